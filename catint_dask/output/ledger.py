"""Which files in a folder catint wrote, and whether anyone has changed them since."""

from dataclasses import dataclass
from typing import Any

from catint_dask.output.files import checksum, files_of, sealed
from catint_dask.storage import Folder

UNFINISHED = "UNFINISHED.json"


@dataclass(frozen=True)
class Ledger:
    """The checksums that each file may have: two, if a run stopped while replacing it."""

    folder: Folder
    record: str  # the JSON file that lists the others, and that is sealed with its own checksum
    files: dict[str, list[str]]
    last: dict[str, Any]  # the record as the last run left it, or nothing

    @classmethod
    def read(cls, folder: Folder, record: str) -> "Ledger":
        files = dict(_read(folder, UNFINISHED).get("files", {}))
        last = _read(folder, record)
        if "catint" in last:
            for name, value in last.get("files", {}).items():
                files[name] = [*files.get(name, []), value]
            files.setdefault(record, [])
        return cls(folder, record, files, last)

    @property
    def entries(self) -> set[str]:
        return {name.partition("/")[0] for name in self.files}

    def is_edited(self, entry: str) -> bool:
        """Whether an entry holds anything that catint did not write."""
        if entry == self.record:
            last = _read(self.folder, entry)
            return last != sealed(last)
        return any(
            checksum(self.folder, name) not in self.files.get(name, [])
            for name in files_of(self.folder, entry)
        )

    def announce(self, checksums: dict[str, str]) -> None:
        """Mark the folder as unfinished, and own these files before they arrive."""
        files = {name: list(values) for name, values in self.files.items()}
        files[self.record] = []
        for name, value in checksums.items():
            files.setdefault(name, []).append(value)
        note = "catint stopped while replacing the files in this folder. Run it again."
        self.folder.write_json(UNFINISHED, {"note": note, "files": files})


def _read(folder: Folder, name: str) -> dict[str, Any]:
    try:
        found = folder.read_json(name)
    except (FileNotFoundError, IsADirectoryError, ValueError):
        return {}
    return found if isinstance(found, dict) and isinstance(found.get("files"), dict) else {}
