"""`catint export`."""

from argparse import ArgumentParser
from typing import Any

from catint_dask.cli import options
from catint_dask.cli.evaluate import add_work
from catint_dask.cli.terminal import safe, say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("catalog", metavar="CATALOG", help="A catalog in any format.")
    parser.add_argument(
        "-o", "--out", required=True, metavar="FILE", help="A .parquet, .csv, .txt or .svm file."
    )
    parser.add_argument(
        "--to", metavar="FORM", help="parquet, csv, urls or svmlight, where the name does not tell."
    )
    parser.add_argument("--overwrite", action="store_true", help="Replace FILE if it exists.")
    add = parser.add_argument_group("SVMlight vectors").add_argument
    add("--positive", metavar="CATEGORY", help="Write this category's +1/-1 training lines.")
    add("--terms-of", metavar="DESTINATION", help="Use the features of this other catalog.")
    add(
        "--lambda",
        dest="lambda_",
        type=float,
        metavar="N",
        help="The labels' share. (default: the destination lambda; with --terms-of the source's)",
    )
    options.add_model_settings(parser)
    options.add_cluster(parser)
    add_work(parser)


def run(**given: Any) -> None:
    from catint_dask.pipeline.study.export import export

    for file, rows in export(**given).items():
        say(f"{safe(file)}: {rows:,} rows")
