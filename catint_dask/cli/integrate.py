"""catint integrate"""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from catint_dask.cli import options
from catint_dask.cli.terminal import safe, say

if TYPE_CHECKING:
    from catint_dask.pipeline.result import Result

_MEANINGS = {
    "linked": "already in the destination",
    "corrected": "filed by your corrections",
    "pinned": "filed by your pins",
    "auto": "filed with a confidence of {min_confidence:g} or more",
    "review": "need a person",
}
_DECISIONS_SHOWN = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="The catalog whose documents are filed.")
    parser.add_argument(
        "destination",
        metavar="DESTINATION",
        help="The catalog whose tree they go into, or a model that 'catint train' saved.",
    )
    parser.add_argument("-o", "--out", required=True, help="The folder to write: a path or a URL.")
    parser.add_argument(
        "--corrections",
        action="append",
        metavar="FILE",
        help="Decisions to obey and learn from: id (or source_category) and correct_category.",
    )
    options.add_settings(parser)
    options.add_cluster(parser)


def run(**given: Any) -> None:
    from catint_dask.catalog.files import redact
    from catint_dask.pipeline.integrate import integrate

    result = integrate(**given)
    out = safe(redact(given["out"]).rstrip("/"))
    say("\n".join([*_documents(result), *_notes(result, out)]))


def _documents(result: "Result") -> Iterator[str]:
    record = result.record
    into = f"{record['destination']['tree_categories']:,} categories in {record['seconds']:.1f} s"
    if not result.documents:
        yield f"The source has no documents. Its categories were mapped onto {into}."
        return
    yield f"Placed {result.documents:,} document{'s' * (result.documents > 1)} among {into}:"
    width = len(f"{result.documents:,}")
    for status, meaning in _MEANINGS.items():
        count = result.statuses[status]
        if count or status in ("auto", "review"):
            words = meaning.format(**record["settings"])
            yield f"  {status:9} {count:{width},} {count / result.documents:5.0%}  {words}"
    yield f"Known links: {record['links']['decision']}."


def _notes(result: "Result", out: str) -> Iterator[str]:
    record = result.record
    if relations := [f"{count:,} {name}" for name, count in result.relations.items() if count]:
        yield f"Source categories: {', '.join(relations)}."
    for side in ("source", "destination"):
        yield from (f"In the {side}: {safe(problem)}" for problem in record[side]["problems"])
    if result.rejected:
        yield f"{out}/rejected.csv lists each record that was rejected."
    if result.unmatched:
        yield f"Decisions that match nothing: {len(result.unmatched):,}, kept in corrections.csv."
        yield from (f"  {safe(line)}" for line in result.unmatched[:_DECISIONS_SHOWN])
    if result.retitled:
        yield f"Earlier corrections to check, as their titles changed: {len(result.retitled):,}."
        yield from (f"  {safe(line)}" for line in result.retitled[:_DECISIONS_SHOWN])
    yield from (f"An edited file was kept as {out}/{name}." for name in result.kept)
    if result.statuses["review"]:
        yield f"Next: open {out}/report.html, or fill in {out}/review.csv and run again."
    else:
        yield f"Next: open {out}/report.html or {out}/mapping.csv."
