"""Pictures of what `catint bench` measured."""

import io
from collections import Counter
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from catint_dask.evaluation.scaling import bytes_moved

Result = Mapping[str, Any]


def plot_scaling(result: Result) -> bytes:
    """A PNG of strong scaling, weak scaling and the projection."""
    figure = Figure((13, 4.2), layout="constrained")
    strong, weak, projected = figure.subplots(1, 3)
    for entries in sorted({row["entries"] for row in result["strong"]}):
        rows = [row for row in result["strong"] if row["entries"] == entries]
        strong.plot(*_columns(rows, "speedup"), "o-", label=f"{entries:,} entries")
    counts = [row["workers"] for row in result["weak"]]
    strong.plot(counts, [count / counts[0] for count in counts], "k:", label="ideal")
    _finish(strong, "Strong scaling: the same job", "speed-up", counts)

    each = result["weak"][0]["entries"] // counts[0]
    weak.plot(*_columns(result["weak"], "efficiency"), "o-", label=f"{each:,} entries a worker")
    weak.plot(counts, [1] * len(counts), "k:", label="ideal")
    _finish(weak, "Weak scaling: a growing job", "efficiency", counts)

    rows = result["projection"]["projected"]
    labels, below = [str(row["workers"]) for row in rows], [0.0] * len(rows)
    for cause in rows[0]["causes"]:
        seconds = [row["causes"][cause] for row in rows]
        projected.bar(labels, seconds, bottom=below, label=cause)
        below = [sum(pair) for pair in zip(below, seconds, strict=True)]
    title = f"A projection, not measured\n{result['projection']['entries']:,} entries"
    projected.set(title=title, xlabel="workers", ylabel="seconds")
    projected.legend(loc="upper left", bbox_to_anchor=(1, 1), reverse=True)
    return _png(figure)


def plot_stages(result: Result) -> bytes:
    """A PNG of each stage's time, traffic and memory, at the largest size of strong scaling."""
    largest = max(row["entries"] for row in result["strong"])
    runs = [run for run in result["runs"] if run["entries"] == largest]
    names = list(dict.fromkeys(stage["name"] for run in runs for stage in run["stages"]))
    figure = Figure((12, 1.5 + 0.16 * len(names) * (len(runs) + 1)), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    height = 0.8 / len(runs)
    for number, run in enumerate(runs):
        seconds, moved, memory = Counter[str](), Counter[str](), Counter[str]()
        for stage in run["stages"]:
            seconds[stage["name"]] += stage["seconds"]
            moved[stage["name"]] += bytes_moved(stage)
            memory[stage["name"]] = max(memory[stage["name"]], stage["peak_memory"])
        places = [row - 0.4 + height * (number + 0.5) for row in range(len(names))]
        for panel, values, unit in zip(
            panels, (seconds, moved, memory), (1, 1e6, 1e6), strict=True
        ):
            panel.barh(places, [values[name] / unit for name in names], height)
    panels[0].set_yticks(range(len(names)), names)
    panels[0].invert_yaxis()
    for panel, label in zip(panels, ("seconds", "MB moved", "peak MB in all"), strict=True):
        panel.set_xlabel(label)
    figure.legend([str(run["workers"]) for run in runs], title="workers", loc="outside right upper")
    figure.suptitle(f"By stage, at {largest:,} entries")
    return _png(figure)


def _columns(rows: list[Result], key: str) -> tuple[list[int], list[float]]:
    return [row["workers"] for row in rows], [row[key] for row in rows]


def _finish(panel: Axes, title: str, label: str, counts: list[int]) -> None:
    panel.set(title=title, xlabel="workers", ylabel=label, xticks=counts)
    panel.set_ylim(0, panel.get_ylim()[1] * 1.05)
    panel.grid(alpha=0.3)
    panel.legend(loc="lower right")


def _png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
