"""The folder that a command writes into. It holds one whole result, and loses nobody's work.

A result is drafted out of sight and then moved into place, with its record (such as run.json)
last. A folder without its record, or with UNFINISHED.json, is unfinished.
"""

import uuid
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import locket
from fsspec.implementations.local import LocalFileSystem

from catint_dask import __version__
from catint_dask.catalog.files import cause_of, redact
from catint_dask.errors import CatintError
from catint_dask.output.files import checksum, copy_file, entries_of, files_of, move, sealed
from catint_dask.output.ledger import UNFINISHED, Ledger
from catint_dask.storage import Folder

WORK = ".catint"
EDITED = "edited"
_OWNER = "owner.json"


class Overtaken(CatintError):
    """The folder changed under a run. Its input was sound, so its stages are worth keeping."""


def reach(location: str | Path) -> Folder:
    """The folder at a location that a user gave. It need not exist yet."""
    name = str(location)
    if not name:
        raise CatintError("The output folder has no name.")
    try:
        folder = Folder.at(name)
        system, path = folder.locate()
        with suppress(FileNotFoundError):
            if system.info(path)["type"] == "file":
                raise NotADirectoryError("it is a file, and must be a folder")
    except Exception as error:  # each file system has errors of its own
        raise CatintError(f"Cannot use {redact(name)}: {cause_of(error, name)}.") from None
    return folder


def stages_of(out: Folder) -> Folder:
    return out / WORK / "stages"


@dataclass
class OutFolder:
    folder: Folder
    ledger: Ledger
    token: str
    made: list[Path]  # WORK and the local folders above it that this run created
    earlier_stages: set[str]
    watched: dict[str, str | None] = field(default_factory=dict)

    @property
    def stages(self) -> Folder:
        return stages_of(self.folder)

    @property
    def scratch(self) -> Folder:
        """This run's own folder, for what no later run needs."""
        return self.folder / WORK / "drafts" / self.token

    @property
    def draft(self) -> Folder:
        """Where the new result is written."""
        return self.scratch / "new"

    def refuse_foreign(self, entries: Collection[str]) -> None:
        """Stop if any of these names is taken by something that catint did not write."""
        foreign = sorted(entries_of(self.folder).intersection(entries) - self.ledger.entries)
        if foreign:
            raise CatintError(
                f"The output folder holds {', '.join(foreign)}, which catint has no record of "
                "writing and will not overwrite. Move that away, or choose another folder."
            )

    def watch(self, name: str) -> bool:
        """Whether a file that is an input too exists. `publish` refuses if it changes later."""
        self.watched[name] = self._state(name)
        return self.watched[name] is not None

    def publish(self, record: dict[str, Any], checksums: dict[str, str]) -> dict[str, Any]:
        """Move the draft's files into place, in the order given.

        Returns the whole record. Its `kept` names the copies that were made of edited entries.
        """
        name = self.ledger.record
        new = list(dict.fromkeys(file.partition("/")[0] for file in checksums))
        old = entries_of(self.folder) & {*new, *self.ledger.entries, name}
        self._check_owner()
        self.refuse_foreign(old - set(self.watched))
        edited = [entry for entry in sorted(old) if self.ledger.is_edited(entry)]
        for watched, state in self.watched.items():
            if self._state(watched) != state:
                raise Overtaken(
                    f"{watched} was changed during the run, so the earlier result stays. "
                    "Run the same command again to take the change in."
                )
        kept = self._keep_copies(edited)
        whole = sealed({"catint": __version__, **record, "kept": kept, "files": checksums})
        self.draft.write_json(name, whole)
        self._swap(old, new, checksums)
        return whole

    def keep_only(self, stages: Collection[str]) -> None:
        """Remove every other stage."""
        for key in entries_of(self.stages).difference(stages):
            self._check_owner()
            # First, so that a stage which is half removed is never taken for a finished one.
            (self.stages / key).remove("done.json")
            self.stages.remove(key)

    def forget_new_stages(self) -> None:
        """Remove the stages that this run began."""
        self.keep_only(self.earlier_stages)

    def _keep_copies(self, entries: list[str]) -> list[str]:
        place = f"{EDITED}/{datetime.now(UTC):%Y-%m-%dT%H%M%SZ}-{self.token[:4]}"
        for entry in entries:
            for name in files_of(self.folder, entry):
                copy_file(self.folder, self.folder / place, name)
        return [f"{place}/{entry}" for entry in entries]

    def _swap(self, old: set[str], new: list[str], checksums: dict[str, str]) -> None:
        """Replace one entry at a time. The record leaves first and arrives last."""
        previous, record = self.scratch / "previous", self.ledger.record
        moves = [(self.folder, previous, record)] if record in old else []
        for entry in [*new, *sorted(old.difference(new, [record]))]:
            moves += [(self.folder, previous, entry)] if entry in old else []
            moves += [(self.draft, self.folder, entry)] if entry in new else []
        moves.append((self.draft, self.folder, record))
        was_whole = not self.folder.exists(UNFINISHED)
        self.ledger.announce(checksums)
        begun = []
        try:
            for step in moves:
                self._check_owner()
                begun.append(step)
                move(*step)
        except BaseException:
            self._check_owner()
            for origin, target, entry in reversed(begun):
                if target.exists(entry):
                    move(target, origin, entry)
            if was_whole:
                self.folder.remove(UNFINISHED)
            raise
        self.folder.remove(UNFINISHED)

    def _clear_drafts(self) -> None:
        """Remove what stopped runs left, once the entry that one was replacing is back in place.

        That entry may be an input: corrections.csv, or merged.parquet as the destination.
        """
        drafts = self.folder / WORK / "drafts"
        system, path = self.folder.locate()
        for token in entries_of(drafts) if self.folder.exists(UNFINISHED) else ():
            previous, new = drafts / token / "previous", drafts / token / "new"
            for entry in entries_of(previous) & entries_of(new) - {self.ledger.record}:
                if not system.isfile(f"{path}/{entry}"):
                    move(new, self.folder, entry)
        drafts.remove()

    def _state(self, name: str) -> str | None:
        return checksum(self.folder, name) if self.folder.exists(name) else None

    def _is_owner(self) -> bool:
        try:
            return bool((self.folder / WORK).read_json(_OWNER) == self.token)
        except FileNotFoundError:
            return False

    def _check_owner(self) -> None:
        if not self._is_owner():
            raise Overtaken("A later run has taken over the output folder, so this one stopped.")

    def _tidy(self) -> None:
        if self.folder.exists(UNFINISHED):
            return
        self.scratch.remove()
        if self._is_owner() and not entries_of(self.stages):
            for name in ("stages", "drafts", _OWNER, "lock"):
                (self.folder / WORK).remove(name)
            for folder in self.made:
                folder.rmdir()  # fails, as it should, if anything is in it


@contextmanager
def claim(folder: Folder, record: str) -> Iterator[OutFolder]:
    """Take a folder for one run.

    On a local disk a second run is refused, by a lock that ends with its process. Object stores
    have no such lock, so there the later run takes over, and the earlier one writes no result.
    """
    system, path = folder.locate()
    with ExitStack() as stack:
        made = []
        if isinstance(system, LocalFileSystem):
            work = Path(path, WORK)
            made = [work, *(each for each in work.parents if not each.exists())]
            work.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(locket.lock_file(str(work / "lock"), timeout=0))
            except locket.LockError:
                raise CatintError(f"Another run of catint is writing into {path}.") from None
        token = uuid.uuid4().hex
        (folder / WORK).write_json(_OWNER, token)
        ledger = Ledger.read(folder, record)
        out = OutFolder(folder, ledger, token, made, entries_of(stages_of(folder)))
        try:
            out._clear_drafts()
            yield out
        finally:
            with suppress(OSError):  # what is left goes with the next run
                out._tidy()
