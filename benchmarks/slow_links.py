"""The projection beside real runs, on workers whose links are slow enough to be the limit.

Each worker has a network namespace of its own, and they share only an S3 server and the inputs.
It needs root, iproute2 and socat.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import uuid
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from measure import integrate, measure, save

from catint_dask.evaluation.scaling import ASSUMED, project

HEAD = "10.78.0.1"  # has the store, the scheduler and the client
ENVIRONMENT = {
    **os.environ,
    "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9000",
    "AWS_ACCESS_KEY_ID": "dummy-key",
    "AWS_SECRET_ACCESS_KEY": "dummy-secret",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
}
PREPARE = """
import sys, distributed, s3fs
client = distributed.Client(sys.argv[1], timeout=120)
client.wait_for_workers(int(sys.argv[2]), timeout=120)
s3fs.S3FileSystem().mkdir("work")

def warm_up():  # or the workers would all load their libraries at once, on few cores
    import pyarrow, catint_dask.pipeline.integrate
    catint_dask.arrays.hash_strings(pyarrow.array(s3fs.S3FileSystem().ls("")))

client.run(warm_up)
"""
READ_RECORD = "import s3fs; print(s3fs.S3FileSystem().read_text('work/out/run.json'))"


class Hosts(ExitStack):
    """Namespaces on one switch, joined to nothing else."""

    def __init__(self) -> None:
        super().__init__()
        self.name = f"catint-{uuid.uuid4().hex[:8]}"

    def add(self, host: str) -> None:
        subprocess.run(["ip", "netns", "add", f"{self.name}-{host}"], check=True)
        self.callback(subprocess.run, ["ip", "netns", "delete", f"{self.name}-{host}"])

    def on(self, host: str, *command) -> list[str]:
        return ["ip", "netns", "exec", f"{self.name}-{host}", *map(str, command)]

    def run(self, host: str, *command) -> bytes:
        return subprocess.check_output(self.on(host, *command), env=ENVIRONMENT)

    def start(self, host: str, words: str) -> None:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = self.on(host, *words.split())
        process = subprocess.Popen(command, env=ENVIRONMENT, start_new_session=True, **quiet)
        self.callback(process.wait)
        self.callback(os.killpg, process.pid, signal.SIGKILL)

    def join(self, host: str, megabits: float | None) -> None:
        self.add(host)
        port = f"port{host.rpartition('.')[2]}"
        steps = [
            ("hub", f"ip link add {port} type veth peer name eth0 netns {self.name}-{host}"),
            ("hub", f"ip link set {port} master switch up"),
            (host, f"ip address add {host}/24 dev eth0"),
            (host, "ip link set eth0 up"),
            (host, "ip link set lo up"),
        ]
        for side, device in (("hub", port), (host, "eth0")) if megabits else ():
            limit = f"tbf rate {megabits}mbit burst 128kb latency 20ms"
            steps.append((side, f"tc qdisc add dev {device} root {limit}"))
        for side, words in steps:
            self.run(side, *words.split())


def run_on_hosts(folder: Path, options: list[str], workers: int, megabits: float) -> dict:
    scheduler, quiet = f"tcp://{HEAD}:8786", "--no-dashboard --dashboard-address 127.0.0.1:0"
    with Hosts() as hosts:
        hosts.add("hub")
        hosts.run("hub", "ip", "link", "add", "switch", "up", "type", "bridge")
        hosts.join(HEAD, None)
        hosts.start(HEAD, "moto_server -H 0.0.0.0 -p 9000")
        hosts.start(HEAD, f"dask scheduler --host {HEAD} {quiet}")
        for number in range(workers):
            host = f"10.78.0.{number + 2}"
            hosts.join(host, megabits)
            hosts.start(
                host, f"socat -b 262144 TCP-LISTEN:9000,bind=127.0.0.1,fork TCP:{HEAD}:9000"
            )
            hosts.start(host, f"dask worker {scheduler} --nthreads 1 --no-nanny {quiet}")
        hosts.run(HEAD, sys.executable, "-c", PREPARE, scheduler, workers)
        job = integrate(folder, "s3://work/out", "--scheduler", scheduler, *options)
        result = measure(hosts.on(HEAD, *job), env=ENVIRONMENT)
        if result["outcome"] != "ok":
            sys.exit(f"{result['stderr']}\n{result['outcome']}")
        stages = json.loads(hosts.run(HEAD, sys.executable, "-c", READ_RECORD))["stages"]
    return result | {"stages": stages}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path)
    parser.add_argument("--workers", type=int, nargs="+", default=[4, 16])
    parser.add_argument("--megabits", type=float, default=100)
    parser.add_argument("--task-size", default="400000")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()
    options = ["--task-size", args.task_size]

    with tempfile.TemporaryDirectory() as out:
        local = measure(integrate(args.workload, Path(out), "--workers", 2, *options))
        local["trace"] = json.loads(Path(out, ".catint/trace.json").read_text())
    network, results = replace(ASSUMED, bytes_per_second=args.megabits * 1e6 / 8), []
    for workers in args.workers:
        projected = project(local, workers, network)
        measured = run_on_hosts(args.workload, options, workers, args.megabits)
        print(
            f"{workers} workers: projected {projected['seconds']:.0f} s, "
            f"measured {measured['seconds']:.0f} s",
            flush=True,
        )
        results.append({"projected": projected, "measured": measured})
    save(args.json, results)


if __name__ == "__main__":
    main()
