"""`catint train`, and loading what it saves."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from catint_dask import config
from catint_dask.catalog.files import redact
from catint_dask.options import ModelOptions
from catint_dask.output import saved_model
from catint_dask.output.files import checksum, copy_file, entries_of, files_of
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.run import Run, Stage
from catint_dask.pipeline.session import (
    CatalogLike,
    files_named_by,
    location_of,
    open_session,
    without_credentials,
)
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.training import Model, train_model
from catint_dask.settings import Settings
from catint_dask.storage import Folder

_CATALOG = "catalog"
_STAGES = "stages"


@dataclass(frozen=True)
class Trained:
    """What `train` saved."""

    path: str
    documents: int
    categories: int
    rejected: int
    size: int  # bytes
    kept: list[str]  # copies of files that had been edited, named from `path`


@dataclass(frozen=True)
class SavedModel:
    folder: Folder
    manifest: dict[str, Any]

    @classmethod
    def find(cls, destination: object) -> "SavedModel | None":
        """The saved model that a destination is, if it is one."""
        location = location_of(destination)
        folder = saved_model.model_at(location) if location else None
        return (
            cls(folder, saved_model.read_manifest(folder, redact(folder.url))) if folder else None
        )

    def load(self, run: Run) -> Model:
        """Compiled loops trust the model's arrays, so every file is checked before it is used."""
        files = self.manifest["files"]
        with run.step("check model"):
            found = run.map(partial(_checksum_if_there, self.folder), files)
        for name, value in zip(files, found, strict=True):
            if value != files[name]:
                how = f"{name} has been changed or cut off" if value else f"{name} is missing"
                raise saved_model.damaged(redact(self.folder.url), how)
        folder, keys = self.folder.sealed(self.manifest["checksum"]), self.manifest["keys"]
        stages = {name: stage_at(folder / _STAGES / name, keys[name]) for name in keys}
        catalog = Catalog(stage_at(folder / _CATALOG, self.manifest["catalog_key"]))
        return Model(catalog, Settings(**self.manifest["settings"]).for_model(), stages)


def train(destination: CatalogLike, out: str | Path, **options: Unpack[ModelOptions]) -> Trained:
    """Learn from a destination, and save a model in the folder `out`.

    `integrate` takes that folder in place of the destination, and gives the same placements.
    """
    settings = config.settings_from(options)
    inputs = [destination, *files_named_by(settings.destination)]
    session = open_session(out, saved_model.MANIFEST, [_CATALOG, _STAGES], inputs, options)
    with session as (run, folder):
        catalog = read_catalog(run, destination, settings.destination, "destination")
        model = train_model(run, catalog, settings.for_model())
        homes = {f"{_STAGES}/{name}": stage for name, stage in model.stages.items()}
        files = [
            (stage.folder, home, name)
            for home, stage in {_CATALOG: catalog.stage, **homes}.items()
            for entry in sorted(entries_of(stage.folder))
            for name in files_of(stage.folder, entry)
        ]
        with run.step("save"):
            checksums = dict(run.map(partial(_save_file, folder.draft), files))
        manifest = {
            "kind": saved_model.KIND,
            "format": saved_model.FORMAT,
            "settings": without_credentials(settings.model_dump(mode="json")),
            "facts": model.facts,
            "catalog_key": catalog.stage.key,
            "keys": {name: stage.key for name, stage in model.stages.items()},
        }
        kept = folder.publish(manifest, checksums)["kept"]
        folder.keep_only(())
    facts = catalog.stage.facts
    size = sum(int(value.partition("-")[0]) for value in checksums.values())
    return Trained(str(out), catalog.size, facts["tree_categories"], facts["rejected"], size, kept)


def stage_at(folder: Folder, key: str) -> Stage:
    return Stage(folder, key, folder.read_json("done.json"))


def _save_file(draft: Folder, file: tuple[Folder, str, str]) -> tuple[str, str]:
    origin, home, name = file
    return f"{home}/{name}", copy_file(origin, draft / home, name)


def _checksum_if_there(folder: Folder, name: str) -> str | None:
    try:
        return checksum(folder, name)
    except (FileNotFoundError, NotADirectoryError):
        return None
