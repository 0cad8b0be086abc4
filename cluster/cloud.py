"""Integrate on new EC2 machines through dask-cloudprovider, then remove them.

Run it from the same image, inside the VPC: the machines get no public address. The catalogs and
OUT are s3:// URLs that the instance profile may use. The subnet needs a way out, to install Docker
and pull the image, and the security group should admit only its own members and this client.
"""

import argparse

from dask_cloudprovider.aws import EC2Cluster
from distributed import Client

import catint_dask

LOOPBACK = {"dashboard_address": "127.0.0.1:0"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("source", "destination", "out"):
        parser.add_argument(name)
    for name in ("image", "region", "vpc", "subnet", "security-group", "instance-profile"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--machines", type=int, default=8)
    args = parser.parse_args()

    cluster = EC2Cluster(
        region=args.region,
        vpc=args.vpc,
        subnet_id=args.subnet,
        security_groups=[args.security_group],  # the default group is open to the world
        use_private_ip=True,
        iam_instance_profile={"Name": args.instance_profile},
        instance_type="m7i.large",
        docker_image=args.image,
        n_workers=args.machines,
        security=True,  # mutual TLS with keys for this cluster alone, sent in the user data
        scheduler_options=dict(LOOPBACK),
        worker_options={**LOOPBACK, "memory_limit": 0},  # node.sh says why
    )
    with cluster, Client(cluster) as client:
        client.wait_for_workers(args.machines, timeout=900)
        catint_dask.integrate(args.source, args.destination, args.out, progress=True)


if __name__ == "__main__":
    main()
