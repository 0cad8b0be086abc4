"""A folder tree of HTML or text files, where the folders are the categories."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

import pyarrow as pa

from catint_dask.catalog import limits
from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import CHUNK_BYTES, FAULT, FILE, PLACE, TEXT
from catint_dask.catalog.streams import decode_page, is_binary
from catint_dask.errors import CatintError

HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".shtml")
_HTML_START = re.compile(r"\s*<(!doctype\s+html|html|head|body)\b", re.IGNORECASE)
_SCHEMA = pa.schema(
    dict.fromkeys(["id", "category", "title", "text", "html", FAULT], TEXT)
    | {FILE: pa.int32(), PLACE: pa.int64()}
)


def read_many(files: list[File], request: Request) -> Iterator[pa.Table]:
    """One record for each file. A file that cannot be read costs only that record."""
    rows: list[dict[str, object]] = []
    size = 0
    for file in files:
        try:
            fields = _fields(file, request)
        except CatintError as error:
            fields = {FAULT: str(error).removeprefix(f"{file.name} is ")}
        rows.append({**fields, FILE: file.number, PLACE: 1})
        size += sum(map(len, fields.values()))
        if size > CHUNK_BYTES // 4 or file is files[-1]:
            yield pa.Table.from_pylist(rows, _SCHEMA)
            rows, size = [], 0


def _fields(file: File, request: Request) -> dict[str, str]:
    data = file.read(limits.PAGE_BYTES + 1)
    if len(data) > limits.PAGE_BYTES:
        return {FAULT: f"past the limit of {limits.PAGE_BYTES // limits.MEGABYTE} MB for a page"}
    if is_binary(data):
        return {FAULT: "not text"}
    content = decode_page(data, request.options.encoding)
    folder, _, name = file.relative.rpartition("/")
    known = {"id": file.relative, "category": folder}
    if file.suffix in HTML_SUFFIXES or _HTML_START.match(content):
        return {**known, "html": content}
    return {**known, "title": PurePosixPath(name.removesuffix(".gz")).stem, "text": content}
