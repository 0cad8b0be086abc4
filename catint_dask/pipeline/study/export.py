"""`export`: a catalog as catint read it, as a table, a list of URLs or SVMlight vectors."""

import os
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Literal, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from catint_dask.catalog.files import redact
from catint_dask.catalog.options import ReadOptions
from catint_dask.catalog.records import conform
from catint_dask.config import settings_from
from catint_dask.errors import CatintError
from catint_dask.options import ModelOptions
from catint_dask.output import exports
from catint_dask.output.cells import csv_file, csv_header, csv_rows
from catint_dask.output.files import checksum
from catint_dask.output.merged_rows import category_rows
from catint_dask.output.out_folder import reach
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.run import Run
from catint_dask.pipeline.scratch import inputs_of, scratch_run
from catint_dask.pipeline.session import CatalogLike
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.study.keywords import category_named
from catint_dask.pipeline.terms import count_words
from catint_dask.pipeline.vectors import Vectors, own_vectors, vectors_in
from catint_dask.settings import Settings
from catint_dask.storage import Folder

Form = Literal["parquet", "csv", "urls", "svmlight"]
FORMS: dict[Form, tuple[str, ...]] = {
    "parquet": (".parquet",),
    "csv": (".csv",),
    "urls": (".txt", ".urls"),
    "svmlight": (".svm", ".svmlight", ".libsvm", ".dat"),
}
_VOCABULARY, _LABELS = ".vocabulary.csv", ".labels.csv"
_ROWS_AT_ONCE = 10_000  # of vectors as text, which takes far more room than the vectors


def export(
    catalog: CatalogLike,
    out: str | Path,
    *,
    to: Form | None = None,
    positive: str | None = None,
    terms_of: "CatalogLike | None" = None,
    lambda_: float | None = None,
    overwrite: bool = False,
    work: str | Path | None = None,
    **options: Unpack[ModelOptions],
) -> dict[str, int]:
    """Write `out` in the form `to`, or the one that its name implies. Returns each file's rows.

    For SVMlight, `positive` asks for one category's +1/-1 lines. `terms_of` is a destination
    whose features to use, so that this catalog's lines can test a model trained on that one's.
    """
    lambda_name = "destination_lambda" if terms_of is None else "source_lambda"
    settings = settings_from({**options, **({} if lambda_ is None else {lambda_name: lambda_})})
    head, name = os.path.split(out)
    folder, form = reach(head or "."), _form_of(name, to)
    system, path = folder.locate(name)
    if not name or system.isdir(path):
        raise CatintError(f"{redact(str(out))} names a folder. Give the name of a file to write.")
    beside = [_VOCABULARY, *([_LABELS] if positive is None else [])] if form == "svmlight" else []
    if not beside and any(given is not None for given in (positive, terms_of, lambda_)):
        raise CatintError("--positive, --terms-of and --lambda are only for SVMlight vectors.")
    for taken in filter(folder.exists, [name, *(name + ending for ending in beside)]):
        if not overwrite:
            raise CatintError(f"{taken} is already there. Give --overwrite to replace it.")

    inputs = [*inputs_of(catalog, settings.destination), terms_of]
    with scratch_run(work, options, inputs) as run:
        read = read_catalog(run, catalog, settings.destination, "catalog")
        if form == "svmlight":
            category = None if positive is None else category_named(read.tree(), positive)
            vectors = _vectors_of(run, read, terms_of, settings)
            mix = getattr(settings, lambda_name), settings.alpha
            rows = _export_vectors(run, vectors, mix, category, folder, name)
        else:
            with run.step("export"), folder.create(name) as file:
                write = _export_urls if form == "urls" else partial(_export_table, form)
                rows = {name: write(run, read, file)}
    return {redact(f"{folder.url}/{file}"): count for file, count in rows.items()}


def _form_of(name: str, to: Form | None) -> Form:
    for form, endings in FORMS.items():
        if to == form or (to is None and name.lower().endswith(endings)):
            return form
    problem = f"The name {name} does not say what to write" if to is None else f"'{to}' is unknown"
    raise CatintError(f"{problem}: give --to with one of {', '.join(FORMS)}.")


def _export_table(form: Form, run: Run, catalog: Catalog, file: IO[bytes]) -> int:
    tree = catalog.tree()
    schema = exports.catalog_schema(tree, catalog.stage.facts["columns"])
    empty = conform(category_rows(tree, catalog.listed()), schema)
    rows = len(empty) + sum(run.map(partial(_write_rows, catalog, schema, run.work), catalog.parts))
    pieces = (run.work.read_table(f"piece-{part}") for part in catalog.parts)
    if form == "csv":
        file.write(csv_header(schema.names))
        file.writelines(map(csv_rows, chain(pieces, [empty])))
        return rows
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for piece in chain(pieces, [empty]):
            writer.write_table(piece)
    return rows


def _write_rows(catalog: Catalog, schema: pa.Schema, work: Folder, part: int) -> int:
    rows = exports.document_rows(catalog.documents(part), catalog.tree())
    work.write_table(f"piece-{part}", conform(rows, schema))
    return len(rows)


def _export_urls(run: Run, catalog: Catalog, file: IO[bytes]) -> int:
    rows = sum(run.map(partial(_write_urls, catalog, run.work), catalog.parts))
    if not rows:
        raise CatintError(f"{catalog.stage.facts['name']} has no URLs. --url names their column.")
    _join_pieces(run.work, catalog.parts, file)
    return rows


def _write_urls(catalog: Catalog, work: Folder, part: int) -> int:
    lines = exports.url_lines(catalog.documents(part, ["url"]))
    with work.create(f"piece-{part}") as file:
        file.write(lines)
    return lines.count(b"\n")


def _vectors_of(
    run: Run, catalog: Catalog, terms_of: "CatalogLike | None", settings: Settings
) -> Vectors:
    if terms_of is None:
        return own_vectors(run, catalog, settings)
    other = read_catalog(run, terms_of, ReadOptions(), "other catalog")
    terms = own_vectors(run, other, settings).terms
    counted = count_words(run, catalog, terms.analyzer, settings)
    return vectors_in(run, counted, terms, settings)


def _export_vectors(
    run: Run,
    vectors: Vectors,
    mix: tuple[float, float],
    category: int | None,
    folder: Folder,
    name: str,
) -> dict[str, int]:
    catalog, vocabulary = vectors.counted.catalog, vectors.terms.vocabulary()
    tables = {_VOCABULARY: _numbered("feature", vocabulary.select(["stem", "word"]))}
    if category is None:
        tables[_LABELS] = _numbered("label", pa.table({"category": catalog.tree().paths[1:]}))
    with run.step("export"), folder.create(name) as file:
        lines = run.map(partial(_write_vectors, vectors, mix, category, run.work), catalog.parts)
        _join_pieces(run.work, catalog.parts, file)
        for ending, table in tables.items():
            with folder.create(name + ending) as side_file:
                side_file.write(csv_file(table))
    return {name: sum(lines)} | {name + ending: len(table) for ending, table in tables.items()}


def _write_vectors(
    vectors: Vectors, mix: tuple[float, float], category: int | None, work: Folder, part: int
) -> int:
    catalog = vectors.counted.catalog
    documents, mixed = catalog.documents(part), vectors.mixed(part, *mix)
    if category is None:
        rows, labels = exports.class_labels(documents)
    else:
        rows, labels = exports.binary_labels(documents, catalog.tree(), category)
    with work.create(f"piece-{part}") as file:
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            ids = documents["id"].take(rows[some])
            file.write(exports.svmlight_lines(labels[some], mixed[rows[some]], ids))
    return len(rows)


def _numbered(name: str, table: pa.Table) -> pa.Table:
    return table.add_column(0, name, [np.arange(1, len(table) + 1)])


def _join_pieces(work: Folder, parts: Iterable[int], file: IO[bytes]) -> None:
    for part in parts:
        checksum(work, f"piece-{part}", copy_to=file)
