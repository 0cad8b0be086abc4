"""Curlie's dump: a tar archive of TSV files with no header and no quoting, or those files."""

import tarfile
from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa

from catint_dask.catalog.files import File
from catint_dask.catalog.formats import delimited
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import CHUNK_BYTES, MEMBER, Block, text
from catint_dask.catalog.streams import cut, last_line_end
from catint_dask.errors import CatintError

# By the end of a file's name: its columns, and how many of them a line must have.
_FILES = {
    "-c.tsv": (("url", "title", "description", "category_id"), 4),
    "-s.tsv": (
        ("category_id", "category", "sites", "category_description", "latitude", "longitude"),
        2,
    ),
}


def read(file: File, request: Request) -> Iterator[Block]:
    if file.suffix == ".tsv":
        yield from _read_member(file, file.relative, "", file.blocks())
        return
    found = set()
    with file.open() as stream:
        try:
            with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 16) as archive:
                for member in archive:
                    hidden = member.name.rpartition("/")[2].startswith(".")
                    if member.isfile() and member.name.endswith(tuple(_FILES)) and not hidden:
                        found.add(member.name[-6:])
                        content = archive.extractfile(member)
                        assert content
                        blocks = iter(partial(content.read, CHUNK_BYTES), b"")
                        yield from _read_member(file, member.name, member.name, blocks)
        except tarfile.TarError as error:
            raise CatintError(f"{file.name} is cut off or damaged: {error}") from None
        while stream.read(CHUNK_BYTES):  # the checksum comes after the archive's end
            pass
    if "-s.tsv" not in found:
        raise CatintError(
            f"{file.name} is not a Curlie dump: it has no *-s.tsv file. "
            "Unpack any other tar archive and give the folder."
        )


def _read_member(file: File, name: str, member: str, blocks: Iterable[bytes]) -> Iterator[Block]:
    names, required = _FILES["-s.tsv" if "-s.tsv" in name else "-c.tsv"]
    layout = delimited.Layout(file.number, "\t", names, required, quoted=False)
    for data, line in cut(blocks, last_line_end, file.name):
        yield Block(data, partial(_parse, layout, member, line))


def _parse(layout: delimited.Layout, member: str, line: int, data: bytes) -> pa.Table:
    data = data.decode("utf-8-sig", errors="replace").encode().replace(b"\r", b"")
    table = delimited.parse(layout, line, data)
    table = table.drop_columns([n for n in ("sites", "latitude", "longitude") if n in layout.names])
    return table.append_column(MEMBER, pa.repeat(text(member or None), len(table)))
