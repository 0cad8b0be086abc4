"""Write the files that follow from the settings: `python scripts/generate.py`."""

import re
import subprocess
import sys
from pathlib import Path

from pydantic.fields import FieldInfo

from catint_dask.catalog.options import ReadOptions
from catint_dask.config import SIDES, load_settings, plain_fields, to_toml
from catint_dask.settings import PRESETS, ModelSettings, Settings

REPOSITORY = Path(__file__).resolve().parents[1]
MARK = "Written by scripts/generate.py from the settings' own definitions."

OPTIONS = f'''"""The keywords that catint's functions take, for type checkers and editors.

{MARK}
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypedDict


class ClusterOptions(TypedDict, total=False):
    """Where a job runs, and whether it shows its progress."""

    workers: int | None
    scheduler: str | None
    tls_ca: str | Path | None
    tls_cert: str | Path | None
    tls_key: str | Path | None
    progress: bool


class CatalogOptions(ClusterOptions, total=False):
    """For a function that reads one catalog."""
{{reading}}

class _TrainingOptions(ClusterOptions, total=False):
    preset: str | None
    config: str | Path | None{{training}}

class ModelOptions(CatalogOptions, _TrainingOptions, total=False):
    """For a function that learns from one catalog."""


class JobOptions(_TrainingOptions, total=False):
    """For a function that files one catalog into another."""
{{job}}'''

TRAINING = plain_fields(ModelSettings)
PLACING = {name: field for name, field in plain_fields(Settings).items() if name not in TRAINING}
READING = plain_fields(ReadOptions)


def annotations(fields: dict[str, FieldInfo]) -> str:
    lines = []
    for name, field in fields.items():
        kind = field.annotation
        text = kind.__name__ if isinstance(kind, type) else str(kind).replace("typing.", "")
        text = re.sub(r"Optional\[(.*)\]", r"\1 | None", text).replace("'", '"')
        lines.append(f"    {name}: {text.replace('tuple[str, ...]', 'Sequence[str]')}\n")
    return "\n" + "".join(lines)


def options_module() -> str:
    sides = {f"{side}_{name}": field for side in SIDES for name, field in READING.items()}
    module = OPTIONS.format(
        reading=annotations(READING),
        training=annotations(TRAINING),
        job=annotations(PLACING | sides),
    )
    formatter = [sys.executable, "-m", "ruff", "format", "-"]
    return subprocess.check_output(formatter, input=module, text=True, cwd=REPOSITORY)


def generated() -> dict[Path, str]:
    """What each generated file should hold."""
    files = {REPOSITORY / "catint_dask/options.py": options_module()}
    for preset in PRESETS:
        heading = (
            f"# The preset '{preset}'. Copy it, edit it and pass it as --config.\n# {MARK}\n\n"
        )
        files[REPOSITORY / f"configs/{preset}.toml"] = heading + to_toml(load_settings(preset))
    return files


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
