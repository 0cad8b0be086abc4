"""Whole files on any file system: listing, checksums, copies and moves.

An entry is a file, or a folder of files. Names are taken as they are, never as patterns.
"""

import json
import zlib
from pathlib import Path
from typing import IO, Any

from fsspec.implementations.local import LocalFileSystem

from catint_dask.storage import Folder
from catint_dask.traffic import Traffic, count

_BLOCK = 1 << 20


def entries_of(folder: Folder) -> set[str]:
    """The names directly in a folder, which need not exist."""
    system, path = folder.locate()
    try:
        found = system.ls(path, detail=False)
    except FileNotFoundError:
        return set()
    return {name.rstrip("/").rpartition("/")[2] for name in found if name.rstrip("/") != path}


def files_of(folder: Folder, entry: str) -> list[str]:
    """An entry's files, named from `folder`."""
    system, path = folder.locate(entry)
    return sorted(entry + found[len(path) :] for found in system.find(path))


def checksum(folder: Folder, *names: str, copy_to: IO[bytes] | None = None) -> str:
    """The size and CRC-32 of these files end to end. It shows damage and edits, not forgery."""
    size = crc = 0
    for name in names:
        system, path = folder.locate(name)
        with system.open(path, "rb") as file:
            while block := file.read(_BLOCK):
                size, crc = size + len(block), zlib.crc32(block, crc)
                if copy_to:
                    copy_to.write(block)
    count(Traffic(read=size, pieces=size, requests=len(names)))
    return f"{size}-{crc:08x}"


def sealed(record: dict[str, Any]) -> dict[str, Any]:
    """A record with the checksum of its other fields."""
    fields: dict[str, Any] = json.loads(
        json.dumps({key: record[key] for key in record if key != "checksum"})
    )
    return fields | {"checksum": f"{zlib.crc32(json.dumps(fields).encode()):08x}"}


def copy_file(origin: Folder, target: Folder, name: str) -> str:
    """Returns the file's checksum."""
    with target.create(name) as file:
        return checksum(origin, name, copy_to=file)


def move(origin: Folder, target: Folder, entry: str) -> None:
    """Move an entry within one file system."""
    system, old = origin.locate(entry)
    if isinstance(system, LocalFileSystem):
        system.makedirs(target.locate()[1], exist_ok=True)
        Path(old).replace(target.locate(entry)[1])
        return
    for name in files_of(origin, entry):
        system.cp_file(origin.locate(name)[1], target.locate(name)[1])
        system.rm_file(origin.locate(name)[1])
