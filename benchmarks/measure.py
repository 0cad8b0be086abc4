"""Time a whole command, watch its memory, and score its placements."""

import itertools
import json
import os
import platform
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.compute as pc
import pyarrow.parquet as pq

CATINT = [str(Path(sys.executable).with_name("catint"))]
_SAMPLE_SECONDS = 0.05
_SAMPLES_PER_LISTING = 10  # finding a process's children is slow


def measure(command: list, limit: float = 3600, most_memory: float = 0, **popen) -> dict:
    """Run a command. `outcome` is ok, time limit, memory limit, or the end of its errors.

    Memory is resident bytes: summed over all its processes, so that shared pages count in each,
    and for the first process alone.
    """
    most_memory = most_memory or 0.85 * psutil.virtual_memory().total
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        start = time.perf_counter()
        process = psutil.Popen(
            list(map(str, command)),
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
            **popen,
        )
        try:
            outcome, memory = _watch(process, start + limit, most_memory)
            seconds = time.perf_counter() - start
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            status = process.wait()
        errors.seek(0)
        said = errors.read()
    if outcome == "ok" and status:
        outcome = f"exit {int(status)}: {' '.join(said.strip().splitlines()[-1:])}"
    return {"outcome": outcome, "seconds": round(seconds, 3), **memory, "stderr": said[-3000:]}


def _watch(process: psutil.Popen, deadline: float, most_memory: float) -> tuple[str, dict]:
    peaks = {"peak_memory": 0, "client_peak_memory": 0}
    ended = os.pidfd_open(process.pid)  # wakes this loop the moment that the process ends
    try:
        for sample in itertools.count():
            if select.select([ended], [], [], _SAMPLE_SECONDS)[0]:
                return "ok", peaks
            if sample % _SAMPLES_PER_LISTING == 0:
                family = [process, *process.children(recursive=True)]
            sizes = list(map(_resident, family))
            peaks["peak_memory"] = max(peaks["peak_memory"], sum(sizes))
            peaks["client_peak_memory"] = max(peaks["client_peak_memory"], sizes[0])
            if time.perf_counter() > deadline:
                return "time limit", peaks
            if sum(sizes) > most_memory:
                return "memory limit", peaks
    finally:
        os.close(ended)


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def integrate(folder: Path, out: Path, *options) -> list:
    return [*CATINT, "integrate", *pair(folder), "-o", out, *options]


def pair(folder: Path) -> list[Path]:
    return [folder / "source.parquet", folder / "destination.parquet"]


def accuracy(folder: Path, out: Path) -> float:
    """The share of the gold file's documents whose first category is one of their right ones."""
    gold = pq.read_table(folder / "gold.parquet", columns=["id", "category"])
    first = pq.read_table(
        out / "placements.parquet", columns=["id", "category"], filters=pc.field("rank") == 1
    )
    right = gold.join(first.cast(gold.schema), ["id", "category"], join_type="left semi")
    return round(len(pc.unique(right["id"])) / len(pc.unique(gold["id"])), 4)


def save(file: Path | None, results) -> None:
    if file:
        machine = {
            "platform": platform.platform(),
            "cores": len(os.sched_getaffinity(0)),
            "memory": psutil.virtual_memory().total,
        }
        file.write_text(json.dumps({"machine": machine, "results": results}, indent=2))
