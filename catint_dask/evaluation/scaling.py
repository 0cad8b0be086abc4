"""Scaling as measured, and a projection of what a job would take on many workers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from catint_dask.evaluation.replay import Network, Replay, Step

Figures = Mapping[str, Any]

PROJECTED_WORKERS = (16, 64, 256)
ASSUMED = Network()
ONE_MACHINE = replace(ASSUMED, bytes_per_second=math.inf, seconds_per_request=0)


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
            "assumed": asdict(ASSUMED),
            "projected": [project(basis, workers) for workers in PROJECTED_WORKERS],
            # The model with no network, beside the runs that it can be held to.
            "check": [
                {
                    "workers": run["workers"],
                    "measured": run["seconds"],
                    "modelled": project(basis, run["threads"], ONE_MACHINE)["seconds"],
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
        **{key: value for key, value in run.items() if key not in ("stages", "trace")},
        "speedup": round(speedup, 3),
        "efficiency": round(speedup * base["workers"] / run["workers"], 3),
    }


def bytes_moved(stage: Figures) -> int:
    """Through Dask and through the work folder, where each file counts as read once."""
    read = max(stage["distinct_read_bytes"], stage["downloaded_bytes"])
    return int(stage["dask_bytes"] + stage["written_bytes"] + read)


def project(run: Figures, workers: int, network: Network = ASSUMED) -> dict[str, Any]:
    """The seconds of a run (its `seconds` and `trace`) on one-thread workers, and their limit."""
    steps = [Step(*step) for step in run["trace"]["steps"]]
    by_stage = Replay(steps, run["trace"]["file_bytes"], workers, network).causes()
    causes = {cause: float(stages.total()) for cause, stages in by_stage.items()}
    limit = max(causes, key=causes.__getitem__)
    causes["start and end"] = run["seconds"] - max(step.started + step.seconds for step in steps)
    return {
        "workers": workers,
        "seconds": round(sum(causes.values()), 2),
        "causes": {cause: round(seconds, 2) for cause, seconds in causes.items()},
        "limit": limit,
        "limiting_stage": by_stage[limit].most_common(1)[0][0],
    }
