"""merged.parquet: one task plans the merge from ids and hashes, and the rows follow in parts."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, hash_strings, owners, ragged, whole
from catint_dask.catalog.formats.parquet import with_separator
from catint_dask.catalog.records import TEXT, as_text, conform, is_true
from catint_dask.output import merged_rows
from catint_dask.output.merge_plan import content_hashes, free_ids, is_among, plan_merge
from catint_dask.output.merged_rows import Side
from catint_dask.output.tables import paths_of
from catint_dask.pipeline.run import URGENT, Run, prioritised
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.writing.job import Checksums, Job, Part, first_rows, write_parquet


def list_destination(run: Run, job: Job) -> None:
    """The first step, which needs no placements."""
    side = _side(job.destination, "destination")
    run.map(partial(_list_destination, job, side), job.destination.row_parts)


@prioritised(URGENT)
def write_merged(run: Run, job: Job) -> tuple[Checksums, dict[str, int]]:
    source, destination = _side(job.source, "source"), _side(job.destination, "destination")
    run.map(partial(_list_source, job, source, destination.was_merged), job.source.row_parts)
    [counts] = run.map(partial(_plan, job), [destination.was_merged])
    schema = merged_rows.merged_schema(source, destination, job.destination.tree())
    schema = with_separator(schema, job.destination.stage.facts["separator"])
    parts: list[Part] = [
        *(partial(_destination_part, job, destination, part) for part in job.destination.row_parts),
        *(partial(_source_part, job, source, part) for part in job.source.row_parts),
        partial(_category_part, job.destination),
    ]
    conformed = [partial(_conformed, schema, part) for part in parts]
    documents = job.destination.size + counts["added"]
    return write_parquet(run, job, "merged.parquet", conformed, documents), counts


def _side(catalog: Catalog, name: str) -> Side:
    return Side(name, catalog.row_schema(), catalog.stage.facts["columns"])


def _list_destination(job: Job, side: Side, part: int) -> None:
    rows = job.destination.rows(part)
    held = pa.table({"hash": hash_strings(rows.ids), "category": rows.categories})
    job.scratch.write_piece(f"held-{part}", held)
    if side.was_merged:
        from_source = is_true(rows.table["source_id"].is_valid())
        table = rows.table.filter(from_source)
        earlier = {
            "row": rows.numbers[from_source],
            "hash": hash_strings(as_text(table["source_id"])),
            "guess": is_true(pc.equal(as_text(table["status"]), "auto")),
            **content_hashes(side.content(table), len(table)),
        }
        job.scratch.write_piece(f"earlier-{part}", pa.table(earlier))


def _list_source(job: Job, side: Side, with_content: bool, part: int) -> None:
    rows, verdicts = job.source.rows(part), job.verdicts(part)
    offered = {name: verdicts[name] for name in ("row", "status", "link", "categories")}
    offered |= {"id": rows.ids, "hash": hash_strings(rows.ids)}
    if with_content:
        offered |= content_hashes(side.content(rows.table), len(verdicts))
    job.scratch.write_piece(f"offered-{part}", pa.table(offered).filter(verdicts["is_first"]))


def _plan(job: Job, was_merged: bool) -> dict[str, int]:
    def gathered(name: str, catalog: Catalog) -> pa.Table:
        return job.scratch.read_pieces(f"{name}-{part}" for part in catalog.row_parts)

    offered, held = gathered("offered", job.source), gathered("held", job.destination)
    plan = plan_merge(offered, gathered("earlier", job.destination) if was_merged else None)
    stays = np.ones(len(held), bool)
    stays[plan.dropped] = False
    added = offered.filter(plan.added)
    is_link = np.append(stays, False)[added["link"].to_numpy()]  # -1, for none, reads the False
    new = added.filter(~is_link)
    ids = free_ids(whole(new["id"]), held["hash"].to_numpy()[stays])
    links = _corrected_links(job.destination, added.filter(is_link), held, stays)
    joining = pa.concat_tables([pa.table({"row": new["row"], "id": ids}), links]).sort_by("row")
    job.scratch.write_table("joining", joining.combine_chunks())
    job.scratch.write_arrays("staying", {"rows": stays})
    renamed = int(is_true(pc.not_equal(ids, new["id"])).sum())
    return {"added": len(joining), "renamed": renamed, "replaced_rows": len(plan.dropped)}


def _corrected_links(
    destination: Catalog, links: pa.Table, held: pa.Table, stays: Array
) -> pa.Table:
    """A link that a person filed elsewhere gives the destination's document one more row."""
    targets, hashes = links["link"].to_numpy(), held["hash"].to_numpy()
    filings = hashes + held["category"].to_numpy().astype(np.uint64)
    offsets, categories = ragged(links["categories"])
    is_new = ~is_among(hashes[targets] + categories[offsets[:-1]].astype(np.uint64), filings[stays])
    rows, targets = links["row"].to_numpy()[is_new], targets[is_new]
    starts = first_rows(destination)
    parts = np.searchsorted(starts, targets, side="right") - 1
    tables = [pa.table({"row": rows[:0], "id": pa.nulls(0, TEXT)})]
    for part in np.unique(parts):
        ids = destination.rows(part).ids.take(targets[parts == part] - starts[part])
        tables.append(pa.table({"row": rows[parts == part], "id": ids}))
    return pa.concat_tables(tables)


def _destination_part(job: Job, side: Side, part: int) -> pa.Table:
    rows, tree = job.destination.rows(part), job.destination.tree()
    table = merged_rows.destination_rows(side, rows.table, rows.ids, rows.categories, tree)
    stays = job.scratch.read_arrays("staying")["rows"][rows.numbers]
    return table if stays.all() else table.filter(stays)


def _source_part(job: Job, side: Side, part: int) -> pa.Table:
    rows, first = job.source.rows(part), first_rows(job.source)[part]
    joining = job.scratch.read_table("joining")
    start, stop = np.searchsorted(joining["row"].to_numpy(), [first, first + len(rows.numbers)])
    joining = joining.slice(start, stop - start)
    own = joining["row"].to_numpy() - first
    verdicts = job.verdicts(part).take(own)
    offsets, categories = ragged(verdicts["categories"])
    document = owners(offsets)
    accepted = (
        np.arange(len(document)) - offsets[document] < verdicts["accepted"].to_numpy()[document]
    )
    document = document[accepted]
    return merged_rows.source_rows(
        side,
        rows.table.take(own[document]),
        joining["id"].take(document),
        categories[accepted],
        job.destination.tree(),
        status=verdicts["status"].take(document),
        confidence=ragged(verdicts["confidences"])[1][accepted].astype(np.float64),
        source_id=rows.ids.take(own[document]),
        source_category=paths_of(job.source.tree(), rows.categories[own[document]]),
    )


def _category_part(destination: Catalog) -> pa.Table:
    return merged_rows.category_rows(destination.tree(), destination.listed())


def _conformed(schema: pa.Schema, part: Part) -> pa.Table:
    return conform(part(), schema)
