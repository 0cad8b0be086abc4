"""The options that commands share. A setting's flag follows from its definition."""

from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo

from catint_dask.catalog.options import ReadOptions
from catint_dask.config import SIDES, allowed_values, plain_fields
from catint_dask.settings import PRESETS, ModelSettings, Settings


def add_settings(parser: ArgumentParser) -> None:
    """For a command that files one catalog into another."""
    _add_presets(parser)
    training = plain_fields(ModelSettings)
    placing = {
        name: field for name, field in plain_fields(Settings).items() if name not in training
    }
    _add_fields(parser, "placing", placing)
    _add_fields(parser, "training", training)
    for side in SIDES:
        fields = {f"{side}_{name}": field for name, field in ReadOptions.model_fields.items()}
        _add_fields(parser, f"reading the {side}", fields)


def add_model_settings(parser: ArgumentParser) -> None:
    """For a command that learns from one catalog."""
    _add_presets(parser)
    _add_fields(parser, "training", plain_fields(ModelSettings))
    add_reading(parser)


def add_reading(parser: ArgumentParser) -> None:
    """For a command that reads one catalog."""
    _add_fields(parser, "reading the catalog", plain_fields(ReadOptions))


def add_cluster(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("running").add_argument
    add("--workers", type=int, metavar="N", help="Run on a local cluster of N processes.")
    add("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")
    add("--tls-ca", metavar="FILE", help="The authority's certificate, for a tls:// scheduler.")
    add("--tls-cert", metavar="FILE", help="This client's certificate.")
    add("--tls-key", metavar="FILE", help="This client's private key.")
    add(
        "-q",
        "--quiet",
        dest="progress",
        action="store_false",
        default=True,
        help="Show no progress.",
    )


def _add_presets(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("settings (flags beat the file, and the file the preset)")
    group.add_argument("--preset", metavar="NAME", help=f"One of {', '.join(PRESETS)}.")
    group.add_argument("--config", metavar="FILE", help="A TOML file of settings.")


def _add_fields(parser: ArgumentParser, title: str, fields: dict[str, FieldInfo]) -> None:
    """Values stay text here: the settings convert and check them, as they do a file's."""
    group = parser.add_argument_group(title)
    for name, field in fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        notes = [allowed_values(field)]
        how: dict[str, Any] = {"metavar": "N" if int in kinds or float in kinds else "TEXT"}
        if bool in kinds:
            how = {"action": BooleanOptionalAction}
        elif tuple in map(get_origin, kinds):
            how["action"] = "append"
            notes.append("may be repeated")
        elif field.default is not None:
            notes.append(f"default: {field.default}")
        remarks = "; ".join(filter(None, notes))
        about = f"{field.description or ''} {f'({remarks})' if remarks else ''}"
        group.add_argument(f"--{name.replace('_', '-')}", help=about.replace("%", "%%"), **how)
