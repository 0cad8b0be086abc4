"""Scaling as measured, and a projection of what a job would take on many workers.

A stage on n workers takes the client's own time, plus its slowest chain of tasks, plus the rest
of its tasks divided by n (Brent's bound), plus scheduling and traffic. Stages are added up, though
a run overlaps some.
"""

from collections.abc import Mapping, Sequence
from typing import Any

Figures = Mapping[str, Any]

PROJECTED_WORKERS = (16, 64, 256)
ASSUMED = {
    "bytes_per_second": 125e6,  # each worker's own link, of 1 Gbit/s, with a store that keeps up
    "seconds_per_task": 0.001,  # in the scheduler, which takes one at a time
    "seconds_per_wait": 0.015,  # from one task's end to the start of one that needs it
}
SHARED = "shared work"


def summarise(strong: Sequence[Figures], weak: Sequence[Figures]) -> dict[str, Any]:
    """Scaling figures from runs in ascending order of size and then of workers."""
    fewest = {run["entries"]: run for run in reversed(strong)}
    basis = fewest[strong[-1]["entries"]]
    return {
        "strong": [_against(run, fewest[run["entries"]]) for run in strong],
        "weak": [_against(run, weak[0]) for run in weak],
        "projection": {
            "note": "A projection from the stages of one measured run, and not a measurement.",
            "entries": basis["entries"],
            "measured_on": basis["workers"],
            "assumed": ASSUMED,
            "projected": [project(basis, workers) for workers in PROJECTED_WORKERS],
            # The model with no network, beside the runs that it can be held to.
            "check": [
                {
                    "workers": run["workers"],
                    "measured": run["seconds"],
                    "modelled": project(basis, run["threads"], network=False)["seconds"],
                }
                for run in strong
                if run["entries"] == basis["entries"]
            ],
        },
    }


def _against(run: Figures, base: Figures) -> dict[str, Any]:
    """The speed-up is in entries a second."""
    speedup = base["seconds"] / run["seconds"] * run["entries"] / base["entries"]
    return {
        **{key: value for key, value in run.items() if key != "stages"},
        "speedup": round(speedup, 3),
        "efficiency": round(speedup * base["workers"] / run["workers"], 3),
    }


def bytes_moved(stage: Figures) -> int:
    """Through Dask and through the work folder, where each file counts as read once."""
    read = max(stage["distinct_read_bytes"], stage["downloaded_bytes"])
    return int(stage["dask_bytes"] + stage["written_bytes"] + read)


def stage_costs(stage: Figures, workers: int, network: bool = True) -> dict[str, float]:
    """Seconds by cause. Only SHARED and part of the traffic shrink as workers are added."""
    # A worker keeps what it has fetched, so it reads no file twice.
    read = min(stage["read_bytes"], stage["distinct_read_bytes"] * workers)
    total, chain = read + stage["written_bytes"] + stage["result_bytes"], stage["chain_bytes"]
    moved = chain + max(total - chain, 0) / workers
    waits = stage["chain_tasks"] + stage["graphs"] if workers > 1 else stage["graphs"]
    return {
        SHARED: (stage["task_seconds"] - stage["chain_seconds"]) / workers,
        "the client": stage["client_seconds"],
        "the slowest chain of tasks": stage["chain_seconds"],
        "scheduling": stage["tasks"] * ASSUMED["seconds_per_task"]
        + waits * ASSUMED["seconds_per_wait"],
        "traffic": moved / ASSUMED["bytes_per_second"] if network else 0.0,
    }


def project(run: Figures, workers: int, network: bool = True) -> dict[str, Any]:
    """The seconds of a run (its `seconds` and `stages`) on one-thread workers, and their limit."""
    costs = [(stage["name"], stage_costs(stage, workers, network)) for stage in run["stages"]]
    causes = {cause: sum(own[cause] for _, own in costs) for cause in costs[0][1]}
    limit = max(causes, key=causes.__getitem__)
    worst = max(costs, key=lambda each: each[1][limit])[0]
    causes["start and end"] = max(run["seconds"] - _covered(run["stages"]), 0.0)
    return {
        "workers": workers,
        "seconds": round(sum(causes.values()), 2),
        "causes": {cause: round(seconds, 2) for cause, seconds in causes.items()},
        "limit": limit,
        "limiting_stage": worst,
    }


def _covered(stages: Sequence[Figures]) -> float:
    """The time during which at least one stage ran."""
    total, reached = 0.0, 0.0
    for start, seconds in sorted((stage["started"], stage["seconds"]) for stage in stages):
        total += max(start + seconds - max(start, reached), 0.0)
        reached = max(reached, start + seconds)
    return total
