"""Gather a person's decisions from OUT and from --corrections, and match them to this source."""

import hashlib
import json
from collections.abc import Sequence
from functools import partial
from os import fspath
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import whole
from catint_dask.catalog.files import redact
from catint_dask.catalog.records import strings
from catint_dask.catalog.side_files import read_small_table
from catint_dask.output.corrections import Decision, Resolved, decisions_in, resolve
from catint_dask.output.out_folder import OutFolder
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.stored import Catalog
from catint_dask.placement.decisions import Decisions
from catint_dask.storage import Folder

CORRECTIONS = "corrections.csv"
REVIEW = "review.csv"


def gather_decisions(
    out: OutFolder, files: Sequence[str | Path]
) -> tuple[list[Decision], list[str]]:
    """Every decision, oldest first, and a fingerprint of each of `files` for the next run.

    The order is corrections.csv, review.csv if it was filled in, then `files`. But a file that
    the last run was given too comes first, so that repeating a command undoes no later edit.
    """
    given: list[Decision] = []
    own, fingerprints = [], []
    for name in (CORRECTIONS, REVIEW):
        if out.watch(name):
            own.append(f"{out.folder.url}/{name}")
            edited = out.ledger.is_edited(name)
            if edited or name == CORRECTIONS:
                given += _read(own[-1], settled=not edited)
    taken_in = out.ledger.last.get("corrections", {}).get("fingerprints", [])
    for file in (fspath(each) for each in files):
        if (file if "://" in file else Folder.at(file).url) not in own:
            decisions = _read(file, settled=False)
            said = [(each.id, each.source_category, each.category) for each in decisions]
            fingerprints.append(hashlib.sha256(json.dumps(said).encode()).hexdigest()[:16])
            given = decisions + given if fingerprints[-1] in taken_in else given + decisions
    return given, fingerprints


def match_decisions(
    run: Run, given: Sequence[Decision], source: Catalog, destination: Catalog, scratch: Folder
) -> Resolved:
    titles: dict[str, str] = {}
    if ids := [decision.id for decision in given if decision.id]:
        scratch.write_table("decided", pa.table({"id": strings(ids)}))
        for found in run.map(partial(_titles_of_decided, source, scratch), source.parts):
            titles |= found
    return resolve(given, titles, source.tree(), destination.tree())


def keep_decisions(run: Run, decisions: Decisions) -> Stage:
    """For `explain`, which cannot rely on a corrections.csv that anyone may edit."""

    def build(folder: Folder) -> Facts:
        folder.write_table("ids.arrow", pa.table({"id": decisions.ids}))
        folder.write_arrays("numbers", {"categories": decisions.categories, "pins": decisions.pins})
        return {}

    return run.stage("decisions", [decisions.key, len(decisions.pins)], build)


def read_decisions(stage: Stage) -> Decisions:
    ids = whole(stage.folder.read_table("ids.arrow")["id"])
    return Decisions(ids, **stage.folder.read_arrays("numbers"))


def _read(location: str, settled: bool) -> list[Decision]:
    return decisions_in(read_small_table(location), redact(location), settled=settled)


def _titles_of_decided(source: Catalog, scratch: Folder, part: int) -> dict[str, str]:
    documents = source.documents(part, ["id", "title"])
    found = documents.filter(pc.is_in(documents["id"], whole(scratch.read_table("decided")["id"])))
    titles = pc.utf8_slice_codeunits(found["title"], 0, 200)
    return dict(zip(found["id"].to_pylist(), titles.to_pylist(), strict=True))
