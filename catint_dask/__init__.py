"""Merge one catalog into another. Each `catint` command is a function of the same name here."""

from importlib import import_module
from typing import TYPE_CHECKING

from catint_dask.errors import CatintError as CatintError

__version__ = "0.1.0"

# Where each function lives. It is imported on first use, because Dask and Arrow are slow to load.
_HOMES: dict[str, str] = {
    "explain": "pipeline.explain",
    "integrate": "pipeline.integrate",
    "evaluate": "pipeline.study.evaluate",
    "sweep": "pipeline.study.sweep",
    "keywords": "pipeline.study.keywords",
    "export": "pipeline.study.export",
    "bench": "pipeline.bench",
    "load_settings": "config",
    "inspect": "pipeline.inspecting",
    "Result": "pipeline.result",
    "train": "pipeline.train",
}

if TYPE_CHECKING:
    from catint_dask.config import load_settings as load_settings
    from catint_dask.pipeline.bench import bench as bench
    from catint_dask.pipeline.explain import explain as explain
    from catint_dask.pipeline.inspecting import inspect as inspect
    from catint_dask.pipeline.integrate import integrate as integrate
    from catint_dask.pipeline.result import Result as Result
    from catint_dask.pipeline.study.evaluate import evaluate as evaluate
    from catint_dask.pipeline.study.export import export as export
    from catint_dask.pipeline.study.keywords import keywords as keywords
    from catint_dask.pipeline.study.sweep import sweep as sweep
    from catint_dask.pipeline.train import train as train
else:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__():
        return [*globals(), *_HOMES]
