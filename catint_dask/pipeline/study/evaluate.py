"""`evaluate`: hide documents whose categories are known, integrate, and score."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import pyarrow as pa

from catint_dask.config import settings_from
from catint_dask.errors import CatintError
from catint_dask.evaluation.measures import TOP, Outcome, intervals, measure
from catint_dask.evaluation.tables import category_table, confusion_table
from catint_dask.options import JobOptions
from catint_dask.output.cells import csv_file
from catint_dask.output.files import checksum
from catint_dask.output.out_folder import OutFolder, claim, reach
from catint_dask.pipeline.placing import place
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.run import Run
from catint_dask.pipeline.scratch import inputs_of, scratch_run
from catint_dask.pipeline.session import CatalogLike
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.study.trial import Trial, check_holdout, prepare_trial
from catint_dask.pipeline.train import SavedModel
from catint_dask.pipeline.training import train_model
from catint_dask.settings import Settings

RECORD = "evaluation.json"
TABLES = ("categories.csv", "confusions.csv")
HOPEFUL = (
    "Shared documents give a hopeful estimate: each has a home in the destination, "
    "and the rest of the source may not."
)


@dataclass(frozen=True)
class Evaluation:
    measures: dict[str, float]  # fractions
    intervals: dict[str, tuple[float, float]]  # 95%
    facts: dict[str, Any]  # how many documents were tested, hidden and trained on
    notes: list[str]
    categories: pa.Table
    confusions: pa.Table

    def as_json(self) -> dict[str, Any]:
        return {**self.measures, "intervals": self.intervals, **self.facts, "notes": self.notes}


def evaluate(
    source: CatalogLike,
    destination: CatalogLike,
    *,
    holdout: float = 1.0,
    answers: str | Path | pa.Table | None = None,
    out: str | Path | None = None,
    work: str | Path | None = None,
    **options: Unpack[JobOptions],
) -> Evaluation:
    """Score the placing of the documents that both catalogs list, or of those in `answers`.

    `holdout` is the share of them to test; shared ones that are left stay as known links.
    `out` is a folder for the tables, and `work` one that a cluster's workers share.
    """
    settings = settings_from(options)
    check_holdout(holdout)
    inputs = [*inputs_of(source, settings.source), *inputs_of(destination, settings.destination)]
    with ExitStack() as stack:
        folder = None if out is None else stack.enter_context(claim(reach(out), RECORD))
        if folder:
            folder.refuse_foreign([RECORD, *TABLES])
        with scratch_run(work, options, inputs) as run:
            catalogs = read_pair(run, source, destination, settings)
            trial = prepare_trial(run, *catalogs, settings.link, holdout, answers)
            outcome = try_settings(run, trial, settings)
        tables = category_table(outcome), confusion_table(outcome)
        result = Evaluation(
            measure(outcome), intervals(outcome), trial.facts, notes_on(trial), *tables
        )
        if folder:
            publish(folder, result.as_json(), dict(zip(TABLES, map(csv_file, tables), strict=True)))
        return result


def read_pair(
    run: Run, source: CatalogLike, destination: CatalogLike, settings: Settings
) -> tuple[Catalog, Catalog]:
    if SavedModel.find(destination):
        raise CatintError("A saved model cannot forget test documents. Give its catalog instead.")
    ours, theirs = run.together(
        lambda: read_catalog(run, source, settings.source, "source"),
        lambda: read_catalog(run, destination, settings.destination, "destination"),
    )
    return ours, theirs


def try_settings(run: Run, trial: Trial, settings: Settings) -> Outcome:
    """Train and place as `integrate` does. Stages that were built before are used again."""
    settings = settings.model_copy(update={"runners_up": max(settings.runners_up, TOP - 1)})
    model = train_model(run, trial.destination, settings.for_model())
    return trial.outcome(place(run, trial.source, model, settings))


def notes_on(trial: Trial) -> list[str]:
    facts = trial.facts
    notes = [] if facts["answers"] == "file" else [HOPEFUL]
    if count := facts.get("unknown_ids"):
        notes.append(f"{count:,} ids of the answers are not in the source, and were left out.")
    if unknown := facts.get("unknown_categories"):
        notes.append(
            f"The destination lacks {len(unknown):,} of the answers' categories, such as "
            f"'{unknown[0]}'. They count as missed."
        )
    return notes


def publish(folder: OutFolder, record: dict[str, Any], files: dict[str, bytes]) -> None:
    """Put these files and their record in place together."""
    for name, content in files.items():
        with folder.draft.create(name) as file:
            file.write(content)
    folder.publish(record, {name: checksum(folder.draft, name) for name in files})
