"""The paper's experiment as a grid of settings, and its scores laid out as tables."""

from collections.abc import Sequence
from dataclasses import dataclass

SYSTEMS = ("eci-svm", "eci-me", "kse-me")
WITHOUT_HYPERNYMS = ("eci-svm", "eci-me")
SOURCE_LAMBDAS = tuple(step / 10 for step in range(11))
DESTINATION_LAMBDAS = (0.0, 0.01, 0.05)
TABLES = tuple(
    f"{average}_{name}" for average in ("macro", "micro") for name in ("precision", "recall", "f1")
)
GOALS = (*TABLES, "accuracy", "top3_accuracy", "hierarchical_f1", "hands_free")


@dataclass(frozen=True)
class Point:
    """One setting of the grid, and what it scored."""

    system: str  # a preset, with its alpha where the grid varies that
    alpha: float
    destination_lambda: float
    source_lambda: float
    measures: dict[str, float]


def title_of(measure: str) -> str:
    return measure.replace("_", " ").capitalize().replace("f1", "F1")


def curves(points: Sequence[Point], measure: str) -> dict[tuple[float, str], dict[float, float]]:
    """For each destination lambda and system, the measure at each source lambda."""
    found: dict[tuple[float, str], dict[float, float]] = {}
    for point in sorted(points, key=lambda point: point.destination_lambda):
        curve = found.setdefault((point.destination_lambda, point.system), {})
        curve[point.source_lambda] = point.measures[measure]
    return found


def lambda_table(points: Sequence[Point], measure: str) -> dict[str, list[float]]:
    """A row for each source lambda; a column for each system under each destination lambda."""
    lambdas = sorted({point.source_lambda for point in points})
    return {
        "source lambda": lambdas,
        **{
            f"{system} at {destination:g}": [curve[source] for source in lambdas]
            for (destination, system), curve in curves(points, measure).items()
        },
    }


def as_markdown(points: Sequence[Point]) -> str:
    """The six tables in per cent, with the best of each row in bold."""
    lines = ["# Sweep", "", "Per cent. Each column is a system at a destination lambda."]
    for measure in TABLES:
        table = lambda_table(points, measure)
        rows = [list(table), ["---:"] * len(table)]
        for source, *scores in zip(*table.values(), strict=True):
            cells = [f"**{s * 100:.2f}**" if s == max(scores) else f"{s * 100:.2f}" for s in scores]
            rows.append([f"{source:g}", *cells])
        lines += ["", f"## {title_of(measure)}", "", *(f"| {' | '.join(row)} |" for row in rows)]
    return "\n".join(lines) + "\n"
