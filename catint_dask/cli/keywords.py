"""`catint keywords`."""

from argparse import ArgumentParser
from typing import Any

from catint_dask.cli import options
from catint_dask.cli.evaluate import add_work
from catint_dask.cli.terminal import safe, say, say_json

_HYPERNYMS_SHOWN = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("catalog", metavar="CATALOG", help="A catalog in any format.")
    parser.add_argument("--under", metavar="CATEGORY", help="Show only this one and those below.")
    parser.add_argument("--json", action="store_true", help="Print JSON, with every hypernym.")
    options.add_model_settings(parser)
    options.add_cluster(parser)
    add_work(parser)


def run(json: bool = False, **given: Any) -> None:
    from catint_dask.pipeline.study.keywords import keywords

    found = keywords(**given)
    if json:
        say_json(found.to_pylist())
        return
    for batch in found.to_batches(max_chunksize=1000):
        for row in batch.to_pylist():
            more = len(row["hypernyms"]) - _HYPERNYMS_SHOWN
            rest = f", and {more} more" if more > 0 else ""
            say(safe(row["category"]))
            say(f"  keywords:  {_listed(row['keywords'], 'coefficient')}")
            say(f"  hypernyms: {_listed(row['hypernyms'][:_HYPERNYMS_SHOWN], 'weight')}{rest}")


def _listed(entries: list[dict[str, Any]], value: str) -> str:
    return safe(", ".join(f"{entry['word']} {entry[value]:.3f}" for entry in entries)) or "none"
