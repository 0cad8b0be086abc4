"""Imports point one way, and only the pipeline knows of Dask."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "catint_dask"
LAYERS = "catalog text expansion maxent placement evaluation output madeup pipeline cli".split()  # noqa: SIM905
MODULES = {path.relative_to(PACKAGE).as_posix(): path for path in sorted(PACKAGE.rglob("*.py"))}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_every_folder_has_a_place_in_the_order():
    assert {name.split("/")[0] for name in MODULES if "/" in name} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_those_before_it(layer):
    barred = [["catint_dask", later] for later in LAYERS[LAYERS.index(layer) + 1 :]]
    assert not [
        (name, ".".join(target))
        for name, path in MODULES.items()
        for target in imports(path)
        if name.startswith(f"{layer}/") and target[:2] in barred
    ]


def test_shared_modules_import_no_folder_but_for_the_reading_options():
    assert not [
        (name, ".".join(target))
        for name, path in MODULES.items()
        for target in imports(path)
        if "/" not in name
        and not name.startswith("__")
        and target[:2] in [["catint_dask", layer] for layer in LAYERS]
        and target[1:3] != ["catalog", "options"]
    ]


def test_only_the_pipeline_imports_dask():
    users = {
        name.split("/")[0]
        for name, path in MODULES.items()
        for target in imports(path)
        if target[0] in ("dask", "distributed")
    }
    assert users == {"pipeline"}
