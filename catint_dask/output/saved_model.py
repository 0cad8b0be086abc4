"""A saved model's manifest, model.json: its format, its settings and a checksum for each file."""

from typing import Any

from catint_dask.errors import CatintError
from catint_dask.output.files import sealed
from catint_dask.output.ledger import UNFINISHED
from catint_dask.settings import ModelSettings, Settings
from catint_dask.storage import Folder

MANIFEST = "model.json"
KIND = "catint model"

# Raise this whenever a stage's files, or the way text becomes terms, change their meaning.
FORMAT = 2


def model_at(location: str) -> Folder | None:
    """The folder at a destination's location, if it is a saved model or what is left of one."""
    if location.startswith(("http://", "https://")) or "::" in location:
        return None  # these name one file, and some servers answer for any path below it
    try:
        folder = Folder.at(location)
        return (
            folder
            if folder.exists(MANIFEST) or folder.exists("catalog/tree-parent.arrow")
            else None
        )
    except Exception:  # reading it as a catalog will fail too, and say why
        return None


def read_manifest(folder: Folder, name: str) -> dict[str, Any]:
    if folder.exists(UNFINISHED):
        raise damaged(name, "it was left unfinished")
    try:
        manifest = folder.read_json(MANIFEST)
    except FileNotFoundError:
        raise damaged(name, f"{MANIFEST} is missing") from None
    except ValueError:
        raise damaged(name, f"{MANIFEST} is not JSON") from None
    if not isinstance(manifest, dict) or manifest.get("kind") != KIND:
        raise damaged(name, f"{MANIFEST} does not describe a catint model")
    found = manifest.get("format")
    if isinstance(found, int) and found != FORMAT:
        age, advice = ("a newer", "Upgrade catint") if found > FORMAT else ("an older", "Use that")
        raise CatintError(
            f"The model {name} was saved by {age} catint: its format is {found}, and this one "
            f"reads format {FORMAT}. {advice}, or run `catint train` again."
        )
    if manifest != sealed(manifest):
        raise damaged(name, f"{MANIFEST} has been changed")
    return manifest


def damaged(name: str, how: str) -> CatintError:
    return CatintError(
        f"The model {name} is damaged: {how}. Copy it again, or run `catint train` again."
    )


def settings_for(trained: dict[str, Any], asked: Settings) -> Settings:
    """The settings of a run with a saved model: those it was trained with, under those asked for.

    `trained` holds every setting of the training run, so that a preset carries over whole.
    """
    given = asked.model_dump(exclude_unset=True)
    for name in ModelSettings.model_fields:
        if name in given and given[name] != trained[name]:
            raise CatintError(
                f"The model was trained with {name} = {trained[name]!r}, so it cannot be "
                f"{given[name]!r} here. Leave that setting out, or run `catint train` with it."
            )
    for name, value in given.get("destination", {}).items():
        if value not in (trained["destination"][name], given.get("source", {}).get(name)):
            raise CatintError(
                f"The model's catalog was read when it was trained, so destination.{name} cannot "
                "be set here. Leave that setting out, or run `catint train` with it."
            )
    return Settings.model_validate(
        trained | {"source": {}} | given | {"destination": trained["destination"]}
    )
