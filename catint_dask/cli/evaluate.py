"""`catint evaluate`."""

from argparse import ArgumentParser
from typing import TYPE_CHECKING, Any

from catint_dask.cli import options
from catint_dask.cli.terminal import safe, say, say_json, table

if TYPE_CHECKING:
    from catint_dask.pipeline.study.evaluate import Evaluation

_NAMES = {
    "accuracy": "accuracy",
    "top3_accuracy": "top-3 accuracy",
    "hierarchical_f1": "hierarchical F1",
    "micro_precision": "micro precision",
    "micro_recall": "micro recall",
    "micro_f1": "micro F1",
    "macro_precision": "macro precision",
    "macro_recall": "macro recall",
    "macro_f1": "macro F1",
    "hands_free": "hands-free share at 90% accuracy",
    "auto_share": "share filed without review",
    "auto_accuracy": "accuracy of those",
    "calibration_error": "calibration error",
}
_CONFUSIONS_SHOWN = 5


def add_arguments(parser: ArgumentParser) -> None:
    add_test_set(parser)
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")
    parser.add_argument("-o", "--out", help="A folder for the per-category table and confusions.")
    options.add_settings(parser)
    options.add_cluster(parser)
    add_work(parser)


def add_test_set(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="The catalog whose documents are filed.")
    parser.add_argument("destination", metavar="DESTINATION", help="The catalog to file them in.")
    parser.add_argument(
        "--holdout",
        type=float,
        metavar="SHARE",
        help="Test on this share of the shared documents; the rest stay as links. (default: 1)",
    )
    parser.add_argument(
        "--answers", metavar="FILE", help="Test on these source ids and right categories instead."
    )


def add_work(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--work", metavar="FOLDER", help="For temporary files; a cluster's workers must share it."
    )


def run(json: bool = False, **given: Any) -> None:
    from catint_dask.pipeline.study.evaluate import evaluate

    result = evaluate(**given)
    if json:
        say_json(result.as_json())
    else:
        say(_summary(result))


def describe_split(facts: dict[str, Any]) -> str:
    return (
        "Tested on {test_documents:,} documents, with {training_documents:,} in the destination "
        "({hidden_documents:,} hidden) and {known_links:,} known links."
    ).format(**facts)


def _summary(result: "Evaluation") -> str:
    rows = [
        (label, f"{result.measures[name]:.3f}", "{:.3f} to {:.3f}".format(*result.intervals[name]))
        for name, label in _NAMES.items()
        if name != "auto_accuracy" or result.measures["auto_share"]
    ]
    blocks = [describe_split(result.facts), table(rows, ["measure", "value", "95% interval"])]
    if confusions := result.confusions[:_CONFUSIONS_SHOWN].to_pylist():
        header = ["right category", "most often confused with", "documents"]
        blocks.append(table([list(row.values()) for row in confusions], header))
    return "\n\n".join([*blocks, *map(safe, result.notes)])
