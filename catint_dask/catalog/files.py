"""Finding a catalog's files on any fsspec file system, and streaming what they hold."""

import glob
import io
import lzma
import re
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import fsspec
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from catint_dask.catalog import limits
from catint_dask.catalog.records import CHUNK_BYTES
from catint_dask.errors import CatintError

_COMPRESSED = re.compile(r"\.(gz|gzip|bz2|xz|zst|zstd|lz4)$")
_MAGIC = {
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY" % level: "bz2" for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"\xfd7zXZ\0": "xz",
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowInvalid)
_VERSION_KEYS = ("mtime", "ETag", "etag", "LastModified", "updated", "generation", "CRC", "created")


def redact(message: str) -> str:
    """The text without the user, password and query of any URL in it."""
    return re.sub(r"(://[^\s?]*)\?\S*=\S*", r"\1", re.sub(r"://[^\s/]*(:\S*)?@", "://", message))


@contextmanager
def reporting(name: str) -> Iterator[None]:
    """Turn a failure to read into a message that names the file."""
    try:
        yield
    except _DAMAGE as error:
        cause = redact(str(error)) or type(error).__name__
        raise CatintError(f"{name} is cut off, damaged or out of reach: {cause}") from None


@dataclass(frozen=True)
class File:
    system: fsspec.AbstractFileSystem
    path: str
    name: str  # for messages, with no credentials
    relative: str  # below the folder that was asked for
    size: int
    version: str  # changes when the content does
    number: int = 0

    @property
    def plain_name(self) -> str:
        """`parts/feed.csv` for `parts/Feed.CSV.gz`."""
        return _COMPRESSED.sub("", self.relative.lower())

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.plain_name).suffix

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's content, unpacked."""
        with reporting(self.name), ExitStack() as stack:
            stream = stack.enter_context(self._open_packed())
            if not self._is_on_web:
                start = stream.read(8)
                stream.seek(0)
            else:
                stream = io.BufferedReader(_Counted(stream, lambda _: None))
                start = stream.peek(8)
            codec = next((name for magic, name in _MAGIC.items() if start.startswith(magic)), None)
            if codec:
                unpack = lzma.open if codec == "xz" else partial(pa.input_stream, compression=codec)
                unpacked = stack.enter_context(unpack(stream))
                stream = io.BufferedReader(
                    _Counted(unpacked, partial(check_unpacked, self.name, self.size)), 1 << 16
                )
            yield stream

    @property
    def _is_on_web(self) -> bool:
        """A web server need not serve ranges, so its files are read from start to end."""
        return self.path.startswith(("http://", "https://"))

    def _open_packed(self) -> Any:
        try:
            return self.system.open(self.path, "rb", block_size=0 if self._is_on_web else None)
        except Exception as error:  # each file system has errors of its own
            raise OSError(_cause(error, self.path)) from None

    def read(self, limit: int) -> bytes:
        """The start of the content."""
        with self.open() as stream:
            return stream.read(limit)

    def whole(self) -> bytes:
        content = bytearray()
        for block in self.blocks():
            content += block
            if len(content) > limits.WHOLE_FILE_BYTES:
                limit = limits.WHOLE_FILE_BYTES // limits.MEGABYTE
                raise CatintError(f"{self.name} is past the limit of {limit:,} MB for its format.")
        return bytes(content)

    def blocks(self) -> Iterator[bytes]:
        with self.open() as stream:
            while block := stream.read(CHUNK_BYTES):
                yield block


class _Counted(io.RawIOBase):
    """A stream that reports how far it has been read."""

    def __init__(self, stream: Any, report: Callable[[int], None]) -> None:
        self._stream, self._report, self._position = stream, report, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = int(self._stream.readinto(buffer))
        self._position += count
        self._report(self._position)
        return count


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * packed):
        raise CatintError(
            f"{name} unpacks to more than {limits.UNPACKED_RATIO} times its size, which is the "
            "limit. If you trust it, unpack it first."
        )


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
            root, details = path.rstrip("/"), _find(system, path, set())
        found = _list(system, root, name, details)
        if not found:
            problem = "holds no files" if system.isdir(path) else "does not exist"
            raise CatintError(f"{redact(location)} {problem}.")
    except CatintError:
        raise
    except Exception as error:  # each file system has errors of its own
        raise CatintError(f"Cannot read {redact(location)}: {_cause(error, location)}") from None
    return found


def _cause(error: Exception, location: str) -> str:
    """A library's message, which may quote a URL's password without the URL around it."""
    message = redact(str(error)) or type(error).__name__
    if login := re.search(r"://(\S*)@", location):
        for secret in filter(None, re.split("[:/]", login[1])):
            message = message.replace(secret, "...")
    return message


def _find(system: fsspec.AbstractFileSystem, folder: str, seen: set[Path]) -> dict[str, Any]:
    """All below a folder. Left to itself, fsspec passes over local links and locked folders."""
    if not isinstance(system, LocalFileSystem):
        return dict(system.find(folder, detail=True))
    if not system.isdir(folder) or Path(folder).resolve() in seen:
        return {}
    seen.add(Path(folder).resolve())
    details: dict[str, Any] = {}
    for path in sorted(system.ls(folder)):
        if not path.rpartition("/")[2].startswith("."):
            info = system.info(path)
            details |= _find(system, path, seen) if info["type"] == "directory" else {path: info}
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
