"""The digest that guards checkpoints and workers."""

import shutil
from pathlib import Path

import pytest

import catint_dask
from catint_dask.pipeline.versions import code_digest


@pytest.mark.parametrize(
    "name", ["matrices.py", "placement/weights.json", "expansion/data/wordnet.parquet"]
)
def test_a_change_to_code_or_built_in_data_shows(name, tmp_path):
    package, ignore = Path(catint_dask.__file__).parent, shutil.ignore_patterns("__pycache__")
    original = shutil.copytree(package, tmp_path / "original", ignore=ignore)
    same, changed = (shutil.copytree(original, tmp_path / copy) for copy in ("same", "changed"))
    with (changed / name).open("ab") as file:
        file.write(b" ")
    assert code_digest(same) == code_digest(original) != code_digest(changed)
