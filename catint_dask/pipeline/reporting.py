"""Gather what report.html shows, part by part. Only counts and excerpts reach the client."""

from functools import partial

import numpy as np
import pyarrow as pa

from catint_dask import __version__
from catint_dask.arrays import Array, offsets_of, whole
from catint_dask.matrices import best_slots, with_values
from catint_dask.output.report import content, page
from catint_dask.output.report.tally import Plan, Tally, branches, tally, total
from catint_dask.output.tables import first_of
from catint_dask.pipeline.run import Run
from catint_dask.pipeline.stored import STATUSES, Catalog, Placed
from catint_dask.pipeline.tasks import compute, task
from catint_dask.pipeline.training import Model
from catint_dask.settings import Settings
from catint_dask.storage import Folder
from catint_dask.text.weights import inverse_frequency

_KEYWORDS = 6


def write_report(
    run: Run,
    source: Catalog,
    model: Model,
    placed: Placed,
    settings: Settings,
    folder: Folder,
    *,
    names: tuple[str, str],
    review: pa.Table,
) -> None:
    """`review` has the `part` and `row` of the documents that need a person, in order."""
    source_tree, destination_tree, mapping = source.tree(), model.catalog.tree(), placed.mapping()
    expected = placed.stage.facts["expected_accuracy"]
    plan = Plan(
        statuses=STATUSES,
        thresholds=tuple(entry["threshold"] for entry in expected),
        shown=content.categories_to_show(source_tree, mapping),
        source_branches=branches(source_tree),
        destination_branches=branches(destination_tree),
    )
    counts = total(run.map(partial(_tally_part, source, placed, plan), source.parts))
    queue = review.slice(0, content.MOST_QUEUED)
    parts, rows = (
        np.concatenate([queue[name].to_numpy(), counts.examples[name]]) for name in ("part", "row")
    )
    excerpts = _excerpts(run, source, placed, parts, rows)
    findings = content.Findings(
        about={
            "key": placed.stage.key,
            "version": __version__,
            "names": names,
            "separators": [side.stage.facts["separator"] for side in (source, model.catalog)],
            "destinationDocuments": model.catalog.size,
            "minConfidence": settings.min_confidence,
            "calibrated": model.settings.ranking == "evidence",
            "expected": expected,
        },
        source=source_tree,
        destination=destination_tree,
        mapping=mapping,
        plan=plan,
        tally=counts,
        queue=excerpts.slice(0, len(queue)),
        examples=excerpts.slice(len(queue)),
        keywords=partial(_keywords, run, model),
    )
    with folder.create("report.html") as file:
        file.write(page.render(findings))


def _tally_part(source: Catalog, placed: Placed, plan: Plan, part: int) -> Tally:
    placements = placed.placements(part)
    return tally(
        plan,
        part,
        source=first_of(source.documents(part, ["categories"])["categories"]),
        destination=first_of(placements["categories"]),
        confidence=first_of(placements["confidences"]),
        status=placements["status"].to_numpy(),
    )


def _excerpts(run: Run, source: Catalog, placed: Placed, parts: Array, rows: Array) -> pa.Table:
    """An excerpt of each of these documents, in the order given."""
    wanted = [(part, rows[parts == part]) for part in source.parts]
    by_part = pa.concat_tables(run.map(partial(_excerpt_part, source, placed), wanted))
    return by_part.take(np.argsort(np.argsort(parts, kind="stable")))


def _excerpt_part(source: Catalog, placed: Placed, wanted: tuple[int, Array]) -> pa.Table:
    part, rows = wanted
    documents = source.documents(part, ["id", "title", "text", "url", "categories"]).take(rows)
    placements = placed.placements(part).take(rows)
    return content.excerpts(documents, first_of(documents["categories"]), placements)


def _keywords(run: Run, model: Model, categories: Array) -> list[list[str]]:
    """The most telling words of each category's centroid; none where it has no documents."""
    shards = range(len(model.rows.shards))
    found = [task(_telling_terms, model, categories, shard) for shard in shards]
    [words] = compute(run, task(_spell, model, len(categories), found))
    return list(words.to_pylist())


def _telling_terms(model: Model, categories: Array, number: int) -> tuple[Array, Array]:
    """The places of the categories that a shard has, and their terms."""
    shard, space = model.centroid_shard(number), model.terms.space()
    rows = categories - shard.first
    here = np.flatnonzero((rows >= 0) & (rows < shard.rows.shape[0]))
    chosen = shard.rows[rows[here]]
    rarity = inverse_frequency(space.documents_with_term[chosen.indices], space.documents) - 1
    return here, best_slots(with_values(chosen, chosen.data * rarity), _KEYWORDS)[0]


def _spell(model: Model, categories: int, found: list[tuple[Array, Array]]) -> pa.Array:
    """In Arrow, because Dask would look into each of so many Python lists."""
    terms = np.full((categories, _KEYWORDS), -1, np.int32)
    for here, own in found:
        terms[here] = own
    words = whole(model.terms.vocabulary()["word"].take(terms[terms >= 0]))
    return pa.LargeListArray.from_arrays(offsets_of((terms >= 0).sum(axis=1)), words)
