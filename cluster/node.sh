#!/bin/sh
# Run a scheduler, or a host's workers, with mutual TLS. Further options go to Dask.
#     node.sh scheduler CERTIFICATES
#     node.sh worker CERTIFICATES tls://SCHEDULER:8786 --nworkers 8
set -eu
[ $# -ge 2 ] || { echo "usage: $0 scheduler|worker CERTIFICATES [OPTION...]" >&2; exit 2; }
role=$1 certificates=$2
shift 2

export DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=True
# Every task on a dead worker is a suspect, so Dask's 3 would soon condemn an innocent one.
export DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES=10
# Most of a worker's resident memory is mapped files, which the system drops when it is short.
# Judged by that figure, workers would pause or be killed for nothing.
export DASK_DISTRIBUTED__WORKER__MEMORY__SPILL=False
export DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE=False
export DASK_DISTRIBUTED__WORKER__MEMORY__TERMINATE=False
# Dask's default makes every large NumPy array fault its pages in afresh.
export DASK_DISTRIBUTED__NANNY__PRE_SPAWN_ENVIRON="{'MALLOC_TRIM_THRESHOLD_': None}"

[ "$role" = scheduler ] || set -- --nthreads 1 "$@"
# The HTTP server has no authentication and cannot be turned off, so it stays on loopback.
exec dask "$role" --protocol tls --no-dashboard --dashboard-address 127.0.0.1:0 \
    --tls-ca-file "$certificates/ca.pem" \
    --tls-cert "$certificates/$role.pem" --tls-key "$certificates/$role.key" "$@"
