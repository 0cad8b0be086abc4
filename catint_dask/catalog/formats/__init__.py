"""One small reader for each format, and the choice between them.

A reader is a module with `read(file, request)`, which yields tables of records or `Block`s.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module

import pyarrow as pa

from catint_dask.catalog import limits
from catint_dask.catalog.columns import header_score
from catint_dask.catalog.files import File
from catint_dask.catalog.formats import delimited, pages
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import Block
from catint_dask.catalog.streams import decode_page, is_binary
from catint_dask.errors import CatintError


@dataclass(frozen=True)
class Format:
    name: str
    module: str  # imported when it is first used
    unit: str  # what a record's place counts
    pattern: str  # of the names of its files, without `.gz` and the like
    separator: str | None = None  # of its paths, where the format fixes that

    def read(self, files: list[File], request: Request) -> Iterator[pa.Table | Block]:
        if self.name == "pages":
            yield from pages.read_many(files, request)
            return
        reader = import_module(f"{__name__}.{self.module}")
        for file in files:
            yield from reader.read(file, request)


FORMATS = {
    entry.name: entry
    for entry in [
        Format("parquet", "parquet", "row", r"\.(parquet|parq|pq)$"),
        Format("curlie", "curlie", "line", r"(-[cs]\.tsv|\.tar|\.tgz)$", "/"),
        Format("csv", "delimited", "line", r"\.(csv|tsv|tab)$"),
        Format("json", "json_records", "record", r"\.(json|jsonl|ndjson)$"),
        Format("excel", "excel", "row", r"\.(xlsx|xlsm|xlsb|xls|ods)$"),
        Format("dmoz", "dmoz", "line", r"\.(rdf|u8)$", "/"),
        Format("pages", "pages", "record", r"\.([xs]?html?|txt|text|md)$|(^|/)[^/.]*$|\.\d+$", "/"),
        Format("taxonomy", "taxonomy", "line", r"\.txt$"),
    ]
}

_SIGNATURES = {
    "parquet": rb"PAR1",
    "excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "curlie": rb"(?s:.{257})ustar",
    "dmoz": rb"\W*(?:<[?!](?s:.*?))?<RDF[\s>]",
}


def choose_format(files: list[File], request: Request) -> tuple[Format, list[File]]:
    """The format of a catalog, and those of the files that belong to it, numbered."""
    name: str = request.options.format
    if name != "auto":
        files = [
            file for file in files if re.search(FORMATS[name].pattern, file.plain_name)
        ] or files
    elif len(files) == 1 and "/" not in files[0].relative:
        name = _format_of(files[0], request)
    else:
        name, files = _format_of_folder(files, request)
    return FORMATS[name], [replace(file, number=number) for number, file in enumerate(files)]


def _by_name(file: File) -> str | None:
    name = file.plain_name.rpartition("/")[2]
    return next((f.name for f in FORMATS.values() if re.search(f.pattern, name)), None)


def _format_of(file: File, request: Request) -> str:
    """By a signature, else by the name, else by how the text starts."""
    start = file.read(1 << 16)
    if not start:
        raise CatintError(f"{file.name} is empty: it has no records.")
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start):
            return name
    if start.startswith(b"WARC/"):
        raise CatintError(
            f"{file.name} is a crawl, which has no categories. Give a catalog of its URLs, and "
            f"the crawl with {request.flag('crawl')}."
        )
    named = _by_name(file)
    if named in ("parquet", "dmoz"):
        return named
    if is_binary(start):
        raise _unknown(file, request)
    if named in ("csv", "json") or file.suffix in pages.HTML_SUFFIXES:
        return named or "pages"
    opening = decode_page(start, request.options.encoding).lstrip()
    if re.match(r'\[\s*\{|\{\s*"', opening):
        return "json"
    lines = opening.splitlines()[: limits.HEADER_LINES]
    rows = [delimited.split_header(line, request.options.delimiter)[1] for line in lines]
    scores = [header_score(row, request.options) for row in rows]
    if max(scores, default=0) > 1 or (scores and scores[0] and len(rows[0]) > 1):
        return "csv"
    if lines and lines[0].strip().lower() in ("category", "path"):
        return "csv"
    if named == "curlie":
        raise CatintError(
            f"{file.name} looks like one part of a Curlie dump. Give the whole dump, or name "
            f"the format with {request.flag('format')}."
        )
    if named != "pages" or opening.startswith("<"):
        raise _unknown(file, request)
    return "csv" if lines and all("\t" in line.strip() for line in lines if line) else "taxonomy"


def _unknown(file: File, request: Request) -> CatintError:
    return CatintError(
        f"{file.name} is in no format that catint knows, or is damaged. "
        f"{request.flag('format')} takes {', '.join(FORMATS)}."
    )


def _format_of_folder(files: list[File], request: Request) -> tuple[str, list[File]]:
    """Tables count before the notes beside them, and pages before a stray table among them."""
    kinds = defaultdict(list)
    for file in files:
        kinds[_by_name(file)].append(file)
    kinds.pop(None, None)
    loose = kinds.pop("pages", [])
    filed = [file for file in loose if "/" in file.relative or file.suffix in pages.HTML_SUFFIXES]
    if loose and not kinds and loose[0].suffix not in pages.HTML_SUFFIXES:
        # Parts of a table often have no telling name: `part-00000`, `export-1.txt`.
        if loose[0].read(4) == b"PAR1":
            return "parquet", loose
        if not filed and (name := _format_of(loose[0], request)) != "taxonomy":
            return name, loose
    if len(filed) > sum(map(len, kinds.values())) or (loose and not kinds):
        return "pages", loose
    if "curlie" in kinds and not any(
        "-s." in f.plain_name or f.suffix != ".tsv" for f in kinds["curlie"]
    ):
        kinds["csv"] = [file for file in files if _by_name(file) in ("csv", "curlie")]
        del kinds["curlie"]
    if len(kinds) > 1:
        raise CatintError(
            f"The files beside {files[0].name} are in several formats: "
            f"{', '.join(map(str, kinds))}. Choose with {request.flag('format')}, or give a glob."
        )
    if not kinds:
        return _format_of(files[0], request), files
    [(kind, chosen)] = kinds.items()
    return str(kind), chosen
