"""cluster/hosts.sh on hosts that are network namespaces, which share an S3 server and no files."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pyarrow.parquet as pq
import pytest

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not (shutil.which("ip") and shutil.which("openssl")),
    reason="needs root, iproute2 and openssl",
)

STORE, CLIENT, SCHEDULER, *WORKERS = HOSTS = [f"10.77.0.{number}" for number in range(1, 7)]
ADDRESS = f"tls://{SCHEDULER}:8786"

# Stands in for `ssh OPTION... -- HOST COMMAND`. The client's folder is hidden from the host.
SSH = """#!/bin/sh
while [ "$1" != -- ]; do shift; done
mkdir -p "$HOMES/$2" && cd "$HOMES/$2" && export HOME="$PWD" TMPDIR="$PWD"
exec ip netns exec "$NETWORK-$2" sh -c 'mount -t tmpfs tmpfs "$PRIVATE" && exec sh -c "$0"' "$3"
"""

# Prints whether the server at HOST PORT says anything to a holder of the FILES, or of none.
KNOCK = """
import socket, ssl, sys
host, port, *files = sys.argv[1:]
context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
if files:
    context.load_cert_chain(*files)
with context.wrap_socket(socket.create_connection((host, port), 30)) as link:
    try:
        print(bool(link.recv(1)))
    except (ssl.SSLError, ConnectionResetError):
        print(False)
"""


@pytest.fixture
def network():
    """The prefix of a namespace for each host. They are joined to each other and nothing else."""
    name = f"catint-{uuid.uuid4().hex[:8]}"
    hub = f"{name}-hub"

    def ip(words):
        subprocess.run(["ip", *words.split()], check=True)

    if subprocess.run(["ip", "netns", "add", hub]).returncode:
        pytest.skip("network namespaces are not allowed here")
    try:
        ip(f"-n {hub} link add switch up type bridge")
        for number, host in enumerate(HOSTS):
            own = f"{name}-{host}"
            ip(f"netns add {own}")
            ip(f"-n {hub} link add port{number} type veth peer name eth0 netns {own}")
            ip(f"-n {hub} link set port{number} master switch up")
            ip(f"-n {own} address add {host}/24 dev eth0")
            ip(f"-n {own} link set eth0 up")
            ip(f"-n {own} link set lo up")
        yield name
    finally:
        for each in ["hub", *HOSTS]:
            subprocess.run(["ip", "netns", "delete", f"{name}-{each}"])


def test_a_tls_cluster_that_shares_only_s3(network, start, until, job, repository, tmp_path):
    private, tls = tmp_path / "private", tmp_path / "private" / "tls"
    private.mkdir()
    ssh = tmp_path / "bin" / "ssh"
    ssh.parent.mkdir()
    ssh.write_text(SSH)
    ssh.chmod(0o755)
    environment = {
        "PATH": f"{ssh.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "AWS_ENDPOINT_URL": f"http://{STORE}:9000",
        "AWS_ACCESS_KEY_ID": "dummy-key",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "NO_PROXY": STORE,
        "no_proxy": STORE,
        "NETWORK": network,
        "HOMES": str(tmp_path / "homes"),
        "PRIVATE": str(private),
        "WORKERS": "1",
    }

    def on(host, *command, **options):
        return start(
            "ip", "netns", "exec", f"{network}-{host}", *command, env=environment, **options
        )

    def ask(host, *command):
        process = on(host, *command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=private)
        process.out, process.err = process.communicate(timeout=300)
        return process

    def python(*script):
        ran = ask(CLIENT, sys.executable, "-c", *script)
        assert ran.returncode == 0, ran.err
        return ran.out.strip()

    def open_ports(host):
        sockets = [line.split()[3] for line in ask(host, "ss", "-ltnH").out.splitlines()]
        return {each.rpartition(":")[2] for each in sockets if not each.startswith("127.0.0.1:")}

    def integrate(source, out, keys=tls):
        files = [source, "s3://data/destination.parquet", "-o", out, *job.options]
        security = ["--tls-ca", tls / "ca.pem"]
        security += ["--tls-cert", keys / "client.pem", "--tls-key", keys / "client.key"]
        return ask(CLIENT, "catint", "integrate", *files, "--scheduler", ADDRESS, *security)

    for folder in (tls, private / "strangers"):
        subprocess.run([repository / "cluster" / "certificates.sh", folder], check=True)
    on(STORE, "moto_server", "-H", STORE, "-p", 9000, stderr=subprocess.DEVNULL)
    on(CLIENT, repository / "cluster" / "hosts.sh", tls, SCHEDULER, *WORKERS)
    until(lambda: open_ports(STORE))
    upload = (
        "import s3fs, sys; s = s3fs.S3FileSystem(); s.mkdir('data'); s.put(sys.argv[1:], 'data/')"
    )
    python(upload, *job.files)
    until(lambda: all(len(open_ports(host)) == 2 for host in WORKERS))  # a worker and its nanny

    ran = integrate("s3://data/source.parquet", "s3://data/out")
    assert ran.returncode == 0, ran.err
    names = ["data/out/placements.parquet", "data/out/run.json"]
    python(f"import s3fs; [s3fs.S3FileSystem().get(name, '.', recursive=True) for name in {names}]")
    assert pq.read_table(private / "placements.parquet").equals(job.placements)
    record = (private / "run.json").read_text()
    assert json.loads(record)["cluster"]["workers"] == 3
    assert "dummy-secret" not in record + ran.err

    assert python(KNOCK, SCHEDULER, 8786, tls / "client.pem", tls / "client.key") == "True"
    for host in (SCHEDULER, *WORKERS):
        assert {python(KNOCK, host, port) for port in open_ports(host)} == {"False"}
    ran = ask(CLIENT, "catint", *job.command("s3://data/out"), "--scheduler", ADDRESS)
    assert (ran.returncode, "needs a certificate" in ran.err) == (2, True)
    environment["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "2s"
    ran = integrate("s3://data/source.parquet", "s3://data/out", private / "strangers")
    assert (ran.returncode, "same certificate authority" in ran.err) == (2, True), ran.err

    ran = integrate("s3://data/source.parquet", "out")
    assert (ran.returncode, "cannot use the output" in ran.err) == (2, True), ran.err
    ran = integrate(shutil.copy(job.files[0], private), "s3://data/out")
    assert (ran.returncode, f"cannot read {private}" in ran.err) == (2, True), ran.err
