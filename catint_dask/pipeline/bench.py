"""`catint bench`: how `integrate` scales with workers and size, on made-up directories."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.system

from catint_dask.errors import CatintError
from catint_dask.evaluation import scaling
from catint_dask.madeup.directories import MIN_ENTRIES, write_pair
from catint_dask.output.out_folder import WORK, claim, reach
from catint_dask.output.scaling_plots import plot_scaling, plot_stages
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.integrate import integrate
from catint_dask.pipeline.progress import open_progress
from catint_dask.pipeline.remote import using_only
from catint_dask.pipeline.study.evaluate import publish
from catint_dask.pipeline.trace import TRACE
from catint_dask.pipeline.versions import versions
from catint_dask.storage import Folder

RECORD = "bench.json"
PLOTS = ("scaling.png", "stages.png")
MAX_ENTRIES = 50_000_000  # the generator keeps some 100 bytes for each in the client
_WARM_UP_ENTRIES = 2000


def bench(
    out: str | Path = "catint-bench",
    *,
    workers: Sequence[int] = (),
    entries: Sequence[int] = (100_000,),
    repeats: int = 1,
    preset: str | None = None,
    config: str | Path | None = None,
    scheduler: str | None = None,
    tls_ca: str | Path | None = None,
    tls_cert: str | Path | None = None,
    tls_key: str | Path | None = None,
    progress: bool = False,
) -> dict[str, Any]:
    """Measure scaling, write bench.json and plots into `out`, and return what bench.json holds.

    Strong scaling runs each size in `entries` on each count in `workers`. Weak scaling starts
    from the least of both and grows them together. The counts default to the powers of two up to
    all the workers: those of `scheduler` or the caller's client, or else this machine's cores.
    """
    if min([repeats, *workers]) < 1 or min(entries, default=0) < MIN_ENTRIES:
        raise CatintError(
            f"--workers and --repeats must be 1 or more, and --entries {MIN_ENTRIES} or more."
        )
    cluster: dict[str, Any] = {
        "scheduler": scheduler,
        "tls_ca": tls_ca,
        "tls_cert": tls_cert,
        "tls_key": tls_key,
    }
    where = Where(**cluster)
    with claim(reach(out), RECORD) as folder:
        folder.refuse_foreign([RECORD, *PLOTS])
        with open_run(folder.scratch, where) as run:
            found = run.engine.description
        local = found["kind"] == "threads"
        most = dask.system.CPU_COUNT if local else found["workers"]
        counts = sorted({*workers} or {most, *(2**n for n in range(most.bit_length()))})
        if not local and counts[-1] > most:
            raise CatintError(f"--workers asks for {counts[-1]}, and the cluster has {most}.")
        strong = [(size, count) for size in sorted({*entries}) for count in counts]
        weak = [(min(entries) * count // counts[0], count) for count in counts]
        if max(strong + weak)[0] > MAX_ENTRIES:
            raise CatintError(f"No job may pass {MAX_ENTRIES:,} entries: lower --entries.")

        trials = _Trials(folder.scratch, {"preset": preset, "config": config, **cluster}, local)
        trials.run(min(_WARM_UP_ENTRIES, *entries), counts[-1])  # so that no point compiles
        runs = {}
        with open_progress(progress) as display:
            for point in sorted({*strong, *weak}):
                repeated = [trials.run(*point) for _ in range(repeats)]
                runs[point] = sorted(repeated, key=lambda each: each["seconds"])[repeats // 2]
                display.say(f"{point[0]:,} entries on {point[1]}: {runs[point]['seconds']:.1f} s")

        result = {
            "versions": versions(),
            "cluster": "local" if local else "scheduler",
            "client_cores": dask.system.CPU_COUNT,
            "repeats": repeats,
            **scaling.summarise([runs[point] for point in strong], [runs[point] for point in weak]),
            "runs": [{key: run[key] for key in run if key != "trace"} for run in runs.values()],
        }
        pictures = plot_scaling(result), plot_stages(result)
        publish(folder, result, dict(zip(PLOTS, pictures, strict=True)))
    return result


@dataclass(frozen=True)
class _Trials:
    folder: Folder
    options: dict[str, Any]
    local: bool

    def run(self, entries: int, workers: int) -> dict[str, Any]:
        """One whole job, from nothing. A local cluster's start is part of it."""
        pair, out = self.folder / str(entries), self.folder / "out"
        if not pair.exists("gold.parquet"):
            write_pair(pair, entries)
        files = (pair / "source.parquet").url, (pair / "destination.parquet").url
        options: dict[str, Any] = self.options | ({"workers": workers} if self.local else {})
        with nullcontext() if self.local else using_only(workers):
            start = time.perf_counter()
            record = integrate(*files, out.url, **options).record
            seconds = time.perf_counter() - start
        trace = (out / WORK).read_json(TRACE)
        out.remove()
        stages = record["stages"]
        return {
            "entries": entries,
            "workers": workers,
            "threads": record["cluster"]["threads"],
            "seconds": round(seconds, 3),
            "bytes_moved": sum(map(scaling.bytes_moved, stages)),
            "peak_memory": max(stage["peak_memory"] for stage in stages),
            "stages": stages,
            "trace": trace,
        }
