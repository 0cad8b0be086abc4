"""A file on any fsspec file system, unpacked as it is read."""

import io
import lzma
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import fsspec
import pyarrow as pa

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


def redact(message: str) -> str:
    """The text without the user, password and query of any URL in it."""
    return re.sub(r"(://[^\s?]*)\?\S*=\S*", r"\1", re.sub(r"://[^\s/]*(:\S*)?@", "://", message))


def cause_of(error: Exception, location: str) -> str:
    """A library's message, which may quote a URL's password without the URL around it."""
    message = redact(str(error)) or type(error).__name__
    if login := re.search(r"://(\S*)@", location):
        for secret in filter(None, re.split("[:/]", login[1])):
            message = message.replace(secret, "...")
    return message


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
        return posixpath.splitext(self.plain_name)[1]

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
            raise OSError(cause_of(error, self.path)) from None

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
        """The content in order. The next block is fetched and unpacked while this one is used."""
        # The pool ends when it is dropped. A `with` would join its thread whenever the garbage
        # collector closed an abandoned reader, which deadlocks if a thread is starting just then.
        blocks, ahead = self._read_blocks(), ThreadPoolExecutor(1)
        block = next(blocks, b"")
        while len(block) == CHUNK_BYTES:
            following = ahead.submit(next, blocks, b"")
            yield block
            block = following.result()
        while block:
            yield block
            block = next(blocks, b"")

    def _read_blocks(self) -> Iterator[bytes]:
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
