"""Local copies of remote files, so that a process fetches each once and can map it.

The copies have no names on disk: they go when the process does, even if it is killed.
"""

import mmap
import os
import tempfile
import threading
from collections import OrderedDict
from typing import IO

import fsspec

from catint_dask.traffic import Traffic, count

_MOST_FILES = 400  # each holds a descriptor, and the usual limit is 1,024

_copies: OrderedDict[tuple[str, str], tuple[IO[bytes], int]] = OrderedDict()
_lock = threading.Lock()


def mapped(system: fsspec.AbstractFileSystem, path: str, version: str) -> mmap.mmap:
    """The file's contents, fetched unless this version of it is among the recent copies."""
    with _lock:
        if (path, version) in _copies:
            _copies.move_to_end((path, version))
            return map_file(_copies[path, version][0])
    with tempfile.NamedTemporaryFile(prefix="catint-") as draft:
        system.get_file(path, draft.name)
        copy = os.fdopen(os.dup(draft.fileno()), "rb")
    contents = map_file(copy)
    count(Traffic(downloaded=len(contents)))
    most_bytes = float(os.environ.get("CATINT_CACHE_GB", 8)) * 1e9
    with _lock:
        if _copies.setdefault((path, version), (copy, len(contents)))[0] is not copy:
            copy.close()
        while len(_copies) > _MOST_FILES or sum(size for _, size in _copies.values()) > most_bytes:
            _copies.popitem(last=False)[1][0].close()
    return contents


def map_file(file: IO[bytes]) -> mmap.mmap:
    # Writable, though never written: Numba would compile again for read-only arrays.
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def forget() -> None:
    with _lock:
        while _copies:
            _copies.popitem()[1][0].close()
