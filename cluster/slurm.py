"""Integrate on SLURM through dask-jobqueue, with mutual TLS and no open dashboard.

    cluster/certificates.sh ~/tls
    python cluster/slurm.py SOURCE DESTINATION OUT --certificates ~/tls --queue QUEUE

The catalogs, OUT, the certificates and this Python must be on a file system that nodes share.
"""

import argparse
from pathlib import Path

from dask_jobqueue import SLURMCluster
from distributed import Client, Security

import catint_dask

CORES_PER_JOB = 8


def make_cluster(certificates: Path, queue: str | None) -> SLURMCluster:
    files = {
        f"tls_{role}_{kind}": str(certificates.resolve() / f"{role}.{suffix}")
        for role in ("scheduler", "worker", "client")
        for kind, suffix in (("cert", "pem"), ("key", "key"))
    }
    return SLURMCluster(
        queue=queue,
        cores=CORES_PER_JOB,
        processes=CORES_PER_JOB,
        memory=f"{4 * CORES_PER_JOB}GB",
        walltime="02:00:00",
        security=Security(tls_ca_file=str(certificates.resolve() / "ca.pem"), **files),
        scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        worker_extra_args=["--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        # node.sh says why.
        job_script_prologue=[
            f"export DASK_DISTRIBUTED__WORKER__MEMORY__{action}=False"
            for action in ("SPILL", "PAUSE", "TERMINATE")
        ],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("source", "destination", "out"):
        parser.add_argument(name)
    parser.add_argument("--certificates", type=Path, required=True)
    parser.add_argument("--queue")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()

    with make_cluster(args.certificates, args.queue) as cluster, Client(cluster) as client:
        cluster.scale(jobs=args.jobs)
        client.wait_for_workers(1)  # for as long as the queue takes
        catint_dask.integrate(args.source, args.destination, args.out, progress=True)


if __name__ == "__main__":
    main()
