"""Finding the files that a path, a URL or a glob stands for."""

import glob
import os
import re
import stat
import uuid
from pathlib import Path, PurePosixPath
from typing import Any

import fsspec
from fsspec.implementations.local import LocalFileSystem

from catint_dask.catalog.files import File, cause_of, check_unpacked, redact
from catint_dask.errors import CatintError

_VERSION_KEYS = ("mtime", "ETag", "etag", "LastModified", "updated", "generation", "CRC", "created")


def list_files(location: str) -> list[File]:
    """The file, or the files in the folder, zip archive or glob, in their natural order."""
    name = redact(location)
    try:
        system, path = fsspec.url_to_fs(location, use_listings_cache=False)
        if system.isfile(path):
            found = [_file(system, path, name, PurePosixPath(name).name, system.info(path))]
            return _list_zip(found[0], location) if name.lower().endswith(".zip") else found
        if glob.has_magic(path) and not system.isdir(path):
            root = re.split(r"[*?\[]", path)[0].rpartition("/")[0]
            name = re.split(r"[*?\[]", name)[0].rpartition("/")[0]
            details = system.glob(path, detail=True)
        else:
            root, details = path.rstrip("/"), _find(system, path)
        found = _list(system, root, name, details)
        if not found:
            problem = "holds no files" if system.isdir(path) else "does not exist"
            raise CatintError(f"{redact(location)} {problem}.")
    except CatintError:
        raise
    except Exception as error:  # each file system has errors of its own
        raise CatintError(f"Cannot read {redact(location)}: {cause_of(error, location)}") from None
    return found


def _find(system: fsspec.AbstractFileSystem, folder: str) -> dict[str, Any]:
    """All below a folder. Left to itself, fsspec passes over local links and locked folders."""
    if not isinstance(system, LocalFileSystem):
        return dict(system.find(folder, detail=True))
    details = {}
    waiting, seen = [(folder, Path(folder).stat())] if system.isdir(folder) else [], set()
    for path, status in waiting:
        if (status.st_dev, status.st_ino) in seen:
            continue
        seen.add((status.st_dev, status.st_ino))
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            if entry.is_dir():
                waiting.append((entry.path, entry.stat()))
            elif stat.S_ISREG((found := entry.stat()).st_mode):
                details[entry.path] = {
                    "type": "file",
                    "size": found.st_size,
                    "mtime": found.st_mtime_ns,
                }
    return details


def _list_zip(archive: File, location: str) -> list[File]:
    protocol = fsspec.core.split_protocol(location)[0]
    system = fsspec.filesystem("zip", fo=location if protocol else archive.path)
    members = _list(system, "", archive.name, system.find("", detail=True))
    check_unpacked(archive.name, archive.size, sum(member.size for member in members))
    return members


def _list(
    system: fsspec.AbstractFileSystem, root: str, name: str, details: dict[str, Any]
) -> list[File]:
    found = []
    for path, info in details.items():
        relative = path[len(root) :].lstrip("/")
        info = system.info(path) if info.get("islink") else info
        if info["type"] == "file" and not _is_hidden(relative):
            full_name = f"{name.rstrip('/')}/{relative}" if name else relative
            found.append(_file(system, path, full_name, relative, info))
    return sorted(found, key=lambda file: _natural(file.relative))


def _file(
    system: fsspec.AbstractFileSystem, path: str, name: str, relative: str, info: Any
) -> File:
    # With no sign of change to go by, a file counts as new each time.
    version = str([info[key] for key in _VERSION_KEYS if key in info] or uuid.uuid4())
    name, relative = (n.encode(errors="replace").decode() for n in (name, relative))
    return File(system, path, name, relative, info.get("size") or 0, version)


def _is_hidden(relative: str) -> bool:
    """What tools leave beside the data: `.DS_Store`, `_SUCCESS`, a workbook's lock file."""
    return bool(re.search(r"(^|/)(\.|~\$|__MACOSX/|_temporary/|_delta_log/|_[^/.]*$)", relative))


def _natural(name: str) -> list[int | str]:
    """A sort key that puts part-2 before part-10."""
    return [int(run) if at % 2 else run for at, run in enumerate(re.split(r"([0-9]+)", name))]
