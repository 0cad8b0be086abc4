"""Settings from a preset, a TOML file and flags. Flags beat the file, and the file the preset."""

import difflib
import json
import textwrap
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from catint_dask.catalog.options import ReadOptions
from catint_dask.errors import CatintError
from catint_dask.options import ClusterOptions, JobOptions
from catint_dask.settings import PRESETS, Settings

SIDES = ("source", "destination")
_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


def load_settings(
    preset: str | None = None, config: str | Path | None = None, **flags: Any
) -> Settings:
    """A flag of None is not given. `source_X` is one side's reading option, plain `X` both's."""
    preset = preset or "default"
    if preset not in PRESETS:
        raise CatintError(f"There is no preset '{preset}'. Choose from {', '.join(PRESETS)}.")
    values = PRESETS[preset]
    if config is not None:
        values = _overlaid(
            values, _checked(_read_toml(config), Settings.model_fields, f"{config}: ")
        )
    return Settings(**_overlaid(values, _checked(_nested(flags), JobOptions.__annotations__)))


def settings_from(options: Mapping[str, Any]) -> Settings:
    """The settings that an API function's keywords ask for."""
    cluster = ClusterOptions.__annotations__
    return load_settings(**{key: value for key, value in options.items() if key not in cluster})


def cluster_from(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of an API function's keywords that say where and how visibly it runs."""
    return {key: value for key, value in options.items() if key in ClusterOptions.__annotations__}


def plain_fields(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """A model's fields, without each side's reading options."""
    return {name: field for name, field in model.model_fields.items() if name not in SIDES}


def allowed_values(field: FieldInfo) -> str:
    """A field's choices or range in words, or nothing if any value of its type will do."""
    for kind in (field.annotation, *get_args(field.annotation)):
        if get_origin(kind) is Literal:
            return ", ".join(map(str, get_args(kind)))
    return " and ".join(
        f"{words} {getattr(rule, bound)}"
        for rule in field.metadata
        for bound, words in _BOUNDS.items()
        if hasattr(rule, bound)
    )


def to_toml(settings: Settings) -> str:
    """A commented configuration file that loads as these settings."""
    blocks = _toml_entries(settings)
    for side in SIDES:
        blocks += [f"[{side}]", *_toml_entries(getattr(settings, side))]
    return "\n\n".join(blocks) + "\n"


def _toml_entries(section: BaseModel) -> list[str]:
    entries = []
    for name, field in plain_fields(type(section)).items():
        allowed = allowed_values(field)
        about = f"{field.description or ''} {f'({allowed})' if allowed else ''}"
        comment = textwrap.wrap(about, 100, initial_indent="# ", subsequent_indent="# ")
        value = getattr(section, name)
        # JSON's values are TOML's too, except that TOML has no null and wants DEL escaped.
        text = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
        entries.append(
            "\n".join([*comment, f"# {name} =" if value is None else f"{name} = {text}"])
        )
    return entries


def _read_toml(config: str | Path) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(config).expanduser().read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise CatintError(f"Cannot read the settings file {config}: {error.strerror}.") from None
    except ValueError as error:
        raise CatintError(f"{config} is not a TOML file in UTF-8: {error}.") from None


def _nested(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Flat keywords in the shape of a settings file."""
    values = {name: value for name, value in flags.items() if value is not None}
    both = {name: values.pop(name) for name in ReadOptions.model_fields if name in values}
    for side in SIDES:
        flat = {f"{side}_{name}": name for name in ReadOptions.model_fields}
        own = {name: values.pop(key) for key, name in flat.items() if key in values}
        if both or own:
            values[side] = both | own
    return values


def _overlaid(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    sides = {side: under[side] | over[side] for side in SIDES if side in under and side in over}
    return under | over | sides


def _checked(values: dict[str, Any], known: Iterable[str], origin: str = "") -> dict[str, Any]:
    try:
        return Settings.model_validate(values).model_dump(exclude_unset=True)
    except ValidationError as error:
        problems = [_in_words(problem, known) for problem in error.errors()]
        raise CatintError(origin + " ".join(problems)) from None


def _in_words(problem: Mapping[str, Any], known: Iterable[str]) -> str:
    place = [part for part in problem["loc"] if isinstance(part, str)]
    name = ".".join(place)
    if problem["type"] == "extra_forbidden":
        known = ReadOptions.model_fields if len(place) > 1 else known
        return f"There is no setting '{name}'.{_nearest(place[-1], known)}"
    reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] == "tuple_type":
        reason = "it should be a list"
    return f"{name} cannot be {problem['input']!r}: {reason.rstrip('.')}."


def _nearest(name: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(name, list(known), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
