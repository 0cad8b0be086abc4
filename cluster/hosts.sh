#!/bin/sh
# Run a TLS cluster on plain hosts over SSH until Ctrl-C.
#     hosts.sh CERTIFICATES SCHEDULER_HOST WORKER_HOST...
# SCHEDULER_HOST is the name or address that it listens on and that the others reach it by.
# Each host needs catint's `dask` on its PATH. WORKERS sets the workers to a host (default: cores).
set -eu
[ $# -ge 3 ] || { echo "usage: $0 CERTIFICATES SCHEDULER_HOST WORKER_HOST..." >&2; exit 2; }
certificates=$1 scheduler=$2
shift 2
here=$(cd -- "$(dirname -- "$0")" && pwd)
address="tls://${scheduler#*@}:8786"
sessions=""
trap 'kill $sessions 2>/dev/null' EXIT
trap 'exit 130' HUP INT TERM

start() {
    host=$1 role=$2 options=$3
    folder=".catint-cluster/$role"
    # A host gets its own role's key and no other.
    # shellcheck disable=SC2029
    tar -cf - -C "$certificates" ca.pem "$role.pem" "$role.key" -C "$here" node.sh |
        ssh -- "$host" "umask 077 && mkdir -p $folder && tar -xf - -C $folder"
    # With a terminal, the remote command ends when the connection does.
    ssh -tt -- "$host" "exec sh $folder/node.sh $role $folder $options" </dev/null &
    sessions="$sessions $!"
}

start "$scheduler" scheduler "--host ${scheduler#*@} --port 8786"
for each in "$@"; do
    start "$each" worker "$address --nworkers ${WORKERS:-\$(nproc)}"
done
echo "Use: --scheduler $address --tls-ca $certificates/ca.pem" \
    "--tls-cert $certificates/client.pem --tls-key $certificates/client.key"
wait
