"""A text file as a stream of UTF-8, cut where records end."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from catint_dask.catalog import limits
from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.errors import CatintError

_SAMPLE_BYTES = 200_000


def guess_encoding(data: bytes) -> str:
    import chardet

    return chardet.detect(data, max_bytes=_SAMPLE_BYTES)["encoding"] or "utf-8"


def utf8_blocks(file: File, request: Request) -> Iterator[bytes]:
    """The file as UTF-8, with no byte-order mark and with a line feed for every line end."""
    held = b""
    for block in _transcoded(file, request):
        block = held + block
        if b"\r" in block:
            held = b"\r" if block.endswith(b"\r") else b""
            block = block.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block
    if held:
        yield b"\n"


def _transcoded(file: File, request: Request) -> Iterator[bytes]:
    encoding = request.options.encoding
    decoder = None
    for block in chain(file.blocks(), [b""]):
        if not encoding and block.isascii() and b"\0" not in block:
            yield block  # nothing so far tells one encoding from another
            continue
        first = decoder is None
        encoding = encoding or guess_encoding(_telling_lines(block))
        decoder = decoder or codecs.getincrementaldecoder(encoding)()
        try:
            decoded = decoder.decode(block, final=not block)
        except UnicodeError as error:
            raise CatintError(
                f"{file.name} is not text in {encoding} ({error}). "
                f"Name its encoding with {request.flag('encoding')}."
            ) from None
        yield (decoded.removeprefix("\ufeff") if first else decoded).encode()


def _telling_lines(block: bytes) -> bytes:
    """The lines that say something about the encoding."""
    if b"\0" in block[:1000]:
        return block
    return b"\n".join(line for line in block.split(b"\n") if not line.isascii()) or block


def cut(
    blocks: Iterable[bytes],
    last_end: Callable[[bytes, int], int],
    name: str,
    line: int = 1,
    unclosed: str = "",
) -> Iterator[tuple[bytes, int]]:
    """Runs of whole records, each with its first line's number.

    `last_end(data, line)` says where the last complete record ends in data that starts with one.
    `unclosed` says what is wrong with a file that ends inside a record.
    """
    rest = b""
    for block in blocks:
        data = rest + block
        end = last_end(data, line)
        whole, rest = data[:end], data[end:]
        if whole:
            yield whole, line
            line += whole.count(b"\n")
        if len(rest) > limits.RECORD_BYTES:
            raise CatintError(
                f"{name}, line {line}: a record is past the limit of "
                f"{limits.RECORD_BYTES // limits.MEGABYTE} MB, or is never closed."
            )
    if rest.strip():
        rest += b"\n"
        if last_end(rest, line) < len(rest):
            raise CatintError(f"{name}, line {line}: {unclosed}")
        yield rest, line


def last_line_end(data: bytes, line: int) -> int:
    return data.rfind(b"\n") + 1
