"""`catint integrate`: read, train, place, write."""

import time
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from catint_dask import config
from catint_dask.options import JobOptions
from catint_dask.output.files import checksum
from catint_dask.output.out_folder import WORK
from catint_dask.output.saved_model import settings_for
from catint_dask.pipeline.deciding import (
    CORRECTIONS,
    REVIEW,
    gather_decisions,
    keep_decisions,
    match_decisions,
)
from catint_dask.pipeline.placing import place, train_and_place
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.reporting import write_report
from catint_dask.pipeline.result import Result
from catint_dask.pipeline.run import Facts
from catint_dask.pipeline.session import (
    RUN_RECORD,
    CatalogLike,
    files_named_by,
    open_session,
    without_credentials,
)
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.trace import TRACE
from catint_dask.pipeline.train import SavedModel
from catint_dask.pipeline.versions import versions
from catint_dask.pipeline.writing import Job, write_result
from catint_dask.placement.limits import permitted

# corrections.csv is not among them: one that a person has put there is taken in.
_FILES = (
    "placements.parquet",
    "filed.csv",
    "mapping.csv",
    REVIEW,
    "merged.parquet",
    "rejected.csv",
    "report.html",
)


def integrate(
    source: CatalogLike,
    destination: CatalogLike,
    out: str | Path,
    *,
    corrections: str | Path | Sequence[str | Path] | None = None,
    **options: Unpack[JobOptions],
) -> Result:
    """File each document of `source` into the tree of `destination`, and write the folder `out`.

    A catalog is a path, a URL, an Arrow table, or a pandas or Dask data frame. `destination` may
    also be a model that `train` saved. `corrections` names files of a person's decisions. The
    other keywords are the command's options. A mistake in any of them raises `CatintError`.
    """
    start = time.perf_counter()
    settings = config.settings_from(options)
    saved = SavedModel.find(destination)
    if saved:
        settings = settings_for(saved.manifest["settings"], settings)
    inputs = [source, destination, *files_named_by(settings.source)]
    inputs += [] if saved else files_named_by(settings.destination)
    files = [corrections] if isinstance(corrections, str | PathLike) else corrections or []

    with open_session(out, RUN_RECORD, _FILES, inputs, options) as (run, folder):
        given, fingerprints = gather_decisions(folder, files)
        incoming, known = run.together(
            lambda: read_catalog(run, source, settings.source, "source"),
            lambda: (
                saved.load(run)
                if saved
                else read_catalog(run, destination, settings.destination, "destination")
            ),
        )
        catalog = known if isinstance(known, Catalog) else known.catalog
        # These two come before training, so that a misspelt category costs little time.
        permitted(catalog.tree(), settings.leaves_only, settings.exclude)
        decided = match_decisions(run, given, incoming, catalog, folder.scratch)
        kept = decided.decisions and keep_decisions(run, decided.decisions)
        if saved:
            model, placed = known, place(run, incoming, known, settings, decided.decisions)
        else:
            model, placed = train_and_place(run, incoming, catalog, settings, decided.decisions)

        names = _short_name(incoming), _short_name(catalog)
        with run.step("write"):
            with folder.draft.create(CORRECTIONS) as file:
                file.write(decided.csv)
            written = write_result(
                run,
                Job(incoming, catalog, placed, folder.draft, folder.scratch),
                lambda head: write_report(
                    run, incoming, model, placed, settings, folder.draft, names=names, review=head
                ),
            )
        record = {
            "versions": versions(),
            "settings": settings.model_dump(mode="json"),
            "source": _about(incoming),
            "destination": _about(catalog),
            "model": model.facts,
            **placed.stage.facts,
            "statuses": written.statuses,
            "relations": written.relations,
            "merged": written.merged,
            "corrections": {
                "applied": decided.applied,
                "unmatched": len(decided.unmatched),
                "fingerprints": fingerprints,
            },
            "cluster": run.engine.description,
            "seconds": round(time.perf_counter() - start, 3),
            "stages": run.stages,
            "work": {
                "source": incoming.stage.key,
                "destination": catalog.stage.key,
                "model": {name: stage.key for name, stage in model.stages.items()},
                "saved_model": saved and saved.folder.url,
                "decisions": kept and kept.key,
                "placed": placed.stage.key,
            },
        }
        # corrections.csv goes first: it has what was filled into the review.csv that is leaving.
        checksums = {CORRECTIONS: checksum(folder.draft, CORRECTIONS), **written.checksums}
        record = folder.publish(without_credentials(record), checksums)
        folder.keep_only({stage["key"] for stage in run.stages if "key" in stage})
        (folder.folder / WORK).write_json(TRACE, run.trace.record(), indent=None)

    return Result(
        out=folder.folder.url,
        record=record,
        documents=incoming.size,
        statuses=written.statuses,
        relations=written.relations,
        rejected=record["source"]["rejected"] + record["destination"]["rejected"],
        unmatched=decided.unmatched,
        retitled=decided.retitled,
        kept=record["kept"],
    )


def _about(catalog: Catalog) -> Facts:
    facts: dict[str, Any] = catalog.stage.facts
    return {name: value for name, value in facts.items() if name not in ("parts", "row_parts")}


def _short_name(catalog: Catalog) -> str:
    return str(catalog.stage.facts["name"].rstrip("/").rpartition("/")[2])
