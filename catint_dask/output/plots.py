"""A sweep's measures against the source lambda."""

import io
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from catint_dask.evaluation.grid import Point, curves, title_of

_MARKERS = "os^Dv"


def plot_sweep(points: Sequence[Point], name: str) -> bytes:
    """A PNG of precision, recall or F1: macro above micro, a column per destination lambda."""
    lambdas = sorted({point.destination_lambda for point in points})
    figure = Figure((1 + 3.2 * len(lambdas), 5.8), layout="constrained")
    panels = figure.subplots(2, len(lambdas), sharex=True, sharey="row", squeeze=False)
    for row, measure in zip(panels, (f"macro_{name}", f"micro_{name}"), strict=True):
        row[0].set_ylabel(title_of(measure))
        for panel, destination in zip(row, lambdas, strict=True):
            draw_curves(panel, points, measure, destination)
    for top, bottom, destination in zip(panels[0], panels[1], lambdas, strict=True):
        top.set_title(f"destination λ = {destination:g}")
        bottom.set_xlabel("source λ")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()


def draw_curves(panel: Axes, points: Sequence[Point], measure: str, destination: float) -> None:
    """One line for each system, at one destination lambda."""
    chosen = [point for point in points if point.destination_lambda == destination]
    for number, ((_, system), curve) in enumerate(curves(chosen, measure).items()):
        marker = _MARKERS[number % len(_MARKERS)]
        panel.plot(*zip(*sorted(curve.items()), strict=True), marker=marker, ms=3, label=system)
    panel.grid(alpha=0.3)
