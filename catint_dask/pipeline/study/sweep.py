"""`sweep`: the paper's experiment, as a grid of systems and lambdas on one split."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any, Unpack

import pyarrow as pa

from catint_dask.catalog.options import ReadOptions
from catint_dask.config import settings_from, to_toml
from catint_dask.errors import CatintError
from catint_dask.evaluation import grid
from catint_dask.evaluation.grid import Point
from catint_dask.evaluation.measures import measure
from catint_dask.options import JobOptions
from catint_dask.output.cells import csv_file
from catint_dask.pipeline.progress import Progress
from catint_dask.pipeline.run import Run
from catint_dask.pipeline.scratch import inputs_of
from catint_dask.pipeline.session import CatalogLike, open_session
from catint_dask.pipeline.study.evaluate import notes_on, publish, read_pair, try_settings
from catint_dask.pipeline.study.trial import Trial, check_holdout, prepare_trial
from catint_dask.settings import Settings

RECORD = "sweep.json"
_PLOTS = ("precision", "recall", "f1")
_FILES = (
    *(f"{name}.csv" for name in grid.TABLES),
    *(f"{name}.png" for name in _PLOTS),
    *("tables.md", "results.csv", "best.toml"),
)


@dataclass(frozen=True)
class Sweep:
    points: list[Point]
    best: Point
    settings: Settings  # of the best point
    facts: dict[str, Any]
    notes: list[str]


def sweep(
    source: CatalogLike,
    destination: CatalogLike,
    out: str | Path,
    *,
    systems: Sequence[str] | None = None,
    source_lambdas: Sequence[float] | None = None,
    destination_lambdas: Sequence[float] | None = None,
    alphas: Sequence[float] | None = None,
    best_by: str = "micro_f1",
    holdout: float = 1.0,
    answers: str | Path | pa.Table | None = None,
    **options: Unpack[JobOptions],
) -> Sweep:
    """Evaluate every setting of a grid, and write its tables, plots and best setting to `out`.

    `systems` are presets. A list that is not given is the paper's, or else just the one value
    that `preset`, `source_lambda`, `destination_lambda` or `alpha` gives.
    """
    axes = {
        "preset": systems,
        "alpha": alphas,
        "destination_lambda": destination_lambdas,
        "source_lambda": source_lambdas,
    }
    plan = _plan(axes, options)
    check_holdout(holdout)
    if best_by not in grid.GOALS:
        raise CatintError(f"best_by cannot be '{best_by}'. Choose from {', '.join(grid.GOALS)}.")
    first = plan[0][1]
    inputs = [*inputs_of(source, first.source), *inputs_of(destination, first.destination)]
    with open_session(out, RECORD, _FILES, inputs, options) as (run, folder):
        catalogs = read_pair(run, source, destination, first)
        trial = prepare_trial(run, *catalogs, first.link, holdout, answers)
        points = _try_each(run, trial, plan)
        winner = max(range(len(points)), key=lambda number: points[number].measures[best_by])
        result = Sweep(points, points[winner], plan[winner][1], trial.facts, notes_on(trial))
        built = [stage for stage in run.stages if not stage["resumed"]]
        record = {**trial.facts, "best_by": best_by, "best": asdict(result.best), "stages": built}
        publish(folder, record | {"notes": result.notes}, _files(result))
        # `explain` needs the stages of an integration that shares the folder.
        folder.keep_only(folder.earlier_stages if folder.folder.exists("run.json") else ())
    return result


def _plan(
    axes: dict[str, Sequence[Any] | None], options: Mapping[str, Any]
) -> list[tuple[str, Settings]]:
    """Each point's system and settings, with those that share a model next to each other."""
    paper = [grid.SYSTEMS, [None], grid.DESTINATION_LAMBDAS, grid.SOURCE_LAMBDAS]
    lists: list[Any] = []
    for (name, given), usual in zip(axes.items(), paper, strict=True):
        single = options.get(name)
        if given is not None and (single is not None or not len(given)):
            raise CatintError(f"Give the sweep one {name}, or a list of them that is not empty.")
        lists.append(given if given is not None else usual if single is None else [single])
    plan: dict[Settings, str] = {}
    for preset, alpha, *lambdas in product(*lists):
        fixed = preset in grid.WITHOUT_HYPERNYMS
        values = [preset, 0.0 if fixed else alpha, *lambdas]
        settings = settings_from({**options, **dict(zip(axes, values, strict=True))})
        system = preset if fixed or len(lists[1]) == 1 else f"{preset} alpha {settings.alpha:g}"
        other = plan.setdefault(settings, system)
        if other != system and settings.alpha == 0 and alpha == 0:
            continue  # kse-me with no hypernyms is eci-me
        if other != system:
            raise CatintError(
                f"With these settings {other} and {system} are the same system. Leave out of the "
                "flags and the settings file what the presets should decide, or give --systems."
            )
    return [(system, settings) for settings, system in plan.items()]


def _try_each(run: Run, trial: Trial, plan: list[tuple[str, Settings]]) -> list[Point]:
    # A line for each setting, in place of a dozen for its stages.
    display, run.progress = run.progress, Progress()
    points = []
    for number, (system, settings) in enumerate(plan, 1):
        lambdas = settings.destination_lambda, settings.source_lambda
        scores = measure(try_settings(run, trial, settings))
        points.append(Point(system, settings.alpha, *lambdas, scores))
        display.say(
            f"{number}/{len(plan)} {system}, destination lambda {lambdas[0]:g}, "
            f"source lambda {lambdas[1]:g}: micro F1 {scores['micro_f1']:.3f}"
        )
    return points


def _files(result: Sweep) -> dict[str, bytes]:
    from catint_dask.output.plots import plot_sweep  # matplotlib is slow to import

    points = result.points
    rows = [asdict(point) for point in points]
    # How the catalogs were read is no part of the result, and its URLs may hold credentials.
    best = result.settings.model_copy(
        update={"source": ReadOptions(), "destination": ReadOptions()}
    )
    contents = [
        *(csv_file(pa.table(grid.lambda_table(points, name))) for name in grid.TABLES),
        *(plot_sweep(points, name) for name in _PLOTS),
        grid.as_markdown(points).encode(),
        csv_file(pa.Table.from_pylist([row | row["measures"] for row in rows]).drop(["measures"])),
        to_toml(best).encode(),
    ]
    return dict(zip(_FILES, contents, strict=True))
