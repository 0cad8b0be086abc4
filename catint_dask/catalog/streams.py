"""Bytes to text: a page at once, or a file as a stream of UTF-8 that is cut where records end."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain

from catint_dask.catalog import limits
from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.errors import CatintError

# Those that spreadsheets and sites write. With rarer ones allowed, short Western text goes astray.
_LIKELY = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 "
    "cp1256 koi8-r cp932 euc-jp gb18030 big5 cp949"
)
_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DECLARATION = re.compile(rb"(?i)<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=[\s\"']*([\w-]+)")
# What browsers read for a label, where that is more than Python's codec of the name.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
}


def guess_encoding(data: bytes) -> str:
    if _is_utf8(data):
        return "utf-8"
    import chardet

    if not _is_wide(data):
        data = b"\n".join(line for line in data.split(b"\n") if not line.isascii())
    return chardet.detect(data, include_encodings=_LIKELY.split())["encoding"] or "utf-8"


def _is_utf8(data: bytes) -> bool:
    """Or nearly so: a few damaged characters do not make it another encoding."""
    decoded = codecs.utf_8_decode(data, "replace", False)[0]
    damaged = decoded.count("\ufffd") - data.count("\ufffd".encode()) if "\ufffd" in decoded else 0
    sound = len(decoded) - len(decoded.encode("ascii", "ignore")) - damaged if damaged else 0
    return sound >= 2 * damaged and not _is_wide(data)


def _is_wide(data: bytes) -> bool:
    return data.startswith(_BOMS) or data[:200].count(b"\0") > len(data[:200]) // 4


def is_binary(data: bytes) -> bool:
    start = data[:1000]
    controls = len(start) - len(start.translate(None, bytes([*range(1, 8), *range(14, 27)])))
    return start.startswith(b"%PDF") or (
        controls > 2 + len(start) // 50 and not data.startswith(_BOMS)
    )


def decode_page(data: bytes, label: str | None = None) -> str:
    """A page as text: by its byte-order mark, the server's label, its own, or else a guess.

    Labels are often wrong, so what is sound UTF-8 beyond ASCII is read as that.
    """
    if not data.isascii() and _is_utf8(data):
        return data.decode("utf-8-sig", errors="replace")
    declared = _DECLARATION.search(data, 0, 4096)
    labels = [] if data.startswith(_BOMS) else [label, declared[1].decode() if declared else None]
    for name in filter(None, labels):
        with suppress(LookupError, ValueError):
            codec = codecs.lookup(name).name
            if not codec.startswith(("utf", "unicode", "raw")):
                return data.decode(_SUPERSETS.get(codec, codec), errors="replace")
    return data.decode(guess_encoding(data), errors="replace").removeprefix("\ufeff")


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
        encoding = encoding or guess_encoding(block)
        if first and not request.options.encoding and not encoding.lower().startswith("utf"):
            request.notes.append(
                f"The text is not Unicode and was read as {encoding}. "
                f"If its accents look wrong, give {request.flag('encoding')}."
            )
        decoder = decoder or codecs.getincrementaldecoder(encoding)()
        try:
            decoded = decoder.decode(block, final=not block)
        except UnicodeError as error:
            raise CatintError(
                f"{file.name} is not text in {encoding} ({error}). "
                f"Name its encoding with {request.flag('encoding')}."
            ) from None
        yield (decoded.removeprefix("\ufeff") if first else decoded).encode()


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
