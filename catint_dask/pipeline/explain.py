"""`catint explain`: take up the stages that a finished run left in OUT, for one document."""

from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from catint_dask.catalog.files import redact
from catint_dask.errors import CatintError
from catint_dask.output.cells import unescaped
from catint_dask.output.ledger import UNFINISHED, Ledger
from catint_dask.output.out_folder import WORK, reach, stages_of
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.deciding import read_decisions
from catint_dask.pipeline.placing.explaining import explanation
from catint_dask.pipeline.placing.stages import gather_evidence, prepare
from catint_dask.pipeline.run import Run, Stage
from catint_dask.pipeline.session import RUN_RECORD
from catint_dask.pipeline.stored import Catalog, Placed
from catint_dask.pipeline.tasks import compute
from catint_dask.pipeline.train import SavedModel, stage_at
from catint_dask.pipeline.training import Model
from catint_dask.pipeline.versions import versions
from catint_dask.settings import Settings
from catint_dask.storage import Folder


def explain(out: str | Path, id: str) -> dict[str, Any]:
    """Why the run in `out` placed the source document `id` as it did, as plain data.

    The result has the document, its `status`, the `link` if it is in the destination too, and its
    `candidates`, each with the `words`, `neighbours` and `source` evidence behind it.
    """
    folder = reach(out)
    record = _finished_run(folder)
    work, settings = record["work"], Settings(**record["settings"])
    with open_run(stages_of(folder), Where()) as run:
        source = Catalog(_stage(run, work["source"]))
        part, row = _find(run, source, str(id))
        decisions = work["decisions"] and read_decisions(_stage(run, work["decisions"]))
        # Every stage that these two ask for is there already.
        job = prepare(run, source, _model(run, work, settings), settings, decisions)
        _, findings = gather_evidence(run, job)
        placed = Placed(_stage(run, work["placed"]))
        return dict(compute(run, explanation(job, findings, placed, part, row))[0])


def _finished_run(folder: Folder) -> dict[str, Any]:
    name, record = redact(folder.url), Ledger.read(folder, RUN_RECORD).last
    if "work" not in record or folder.exists(UNFINISHED):
        raise CatintError(f"{name} holds no finished run of 'catint integrate'.")
    keys = [stage["key"] for stage in record["stages"] if "key" in stage]
    if not all(stages_of(folder).exists(f"{key}/done.json") for key in keys):
        raise CatintError(f"{name}/{WORK} no longer holds the run's work. Integrate again first.")
    if record["versions"]["catint-dask"] != versions()["catint-dask"]:
        raise CatintError(f"{name} was written by another catint. Integrate again first.")
    return record


def _stage(run: Run, key: str) -> Stage:
    return stage_at(run.work / key, key)


def _model(run: Run, work: dict[str, Any], settings: Settings) -> Model:
    if not work["saved_model"]:
        stages = {name: _stage(run, key) for name, key in work["model"].items()}
        return Model(Catalog(_stage(run, work["destination"])), settings.for_model(), stages)
    saved = SavedModel.find(work["saved_model"])
    if saved is None or saved.manifest["keys"] != work["model"]:
        raise CatintError(
            f"The run's model, {work['saved_model']}, has been moved or replaced. "
            "Integrate again first."
        )
    return saved.load(run)


def _find(run: Run, source: Catalog, id: str) -> tuple[int, int]:
    for spelling in dict.fromkeys([id, unescaped(id)]):  # it may have been copied from a CSV
        for part, row in enumerate(run.map(partial(_row_of, source, spelling), source.parts)):
            if row >= 0:
                return part, row
    raise CatintError(
        f"The source has no document with the id {id!r}. placements.parquet lists the ids."
    )


def _row_of(source: Catalog, id: str, part: int) -> int:
    return int(pc.index(source.documents(part, ["id"])["id"], id).as_py())
