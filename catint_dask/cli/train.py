"""catint train"""

from argparse import ArgumentParser
from typing import Any

from catint_dask.cli import options
from catint_dask.cli.terminal import safe, say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("destination", metavar="DESTINATION", help="The catalog to learn from.")
    parser.add_argument(
        "-o", "--out", required=True, metavar="MODEL", help="The folder to save the model in."
    )
    options.add_model_settings(parser)
    options.add_cluster(parser)


def run(**given: Any) -> None:
    from catint_dask.catalog.files import redact
    from catint_dask.pipeline.train import train

    model = train(**given)
    path = safe(redact(model.path).rstrip("/"))
    say(
        f"Saved a model of {model.documents:,} documents in {model.categories:,} categories "
        f"as {path} ({model.size / 1e6:,.1f} MB)."
    )
    if model.rejected:
        say(f"Rejected records: {model.rejected:,}. 'catint inspect' says why.")
    for name in model.kept:
        say(f"An edited file was kept as {path}/{name}.")
