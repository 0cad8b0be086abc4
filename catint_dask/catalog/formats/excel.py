"""Workbooks: xlsx, xlsb, xls and ods."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from catint_dask.catalog import limits
from catint_dask.catalog.columns import distinct_names, find_header, header_score
from catint_dask.catalog.files import File, check_unpacked, reporting
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import cell_text, records, strings
from catint_dask.errors import CatintError

_CELL = re.compile(rb'<(?:\w+:)?c [^>/]*?\br="([A-Z]+)([0-9]+)"[^>/]*>')


def read(file: File, request: Request) -> Iterator[pa.Table]:
    content = io.BytesIO(file.whole())
    if zipfile.is_zipfile(content):
        _check_size(content, file)
    content.seek(0)
    try:
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(content), file, request)
    except CalamineError as error:
        raise CatintError(f"{file.name} is not a workbook that can be read: {error}") from None
    top = _top_rows(sheet)
    if not top:
        return
    rows = sheet.to_python(skip_empty_area=False)
    header = find_header(top, request.options)
    names = distinct_names(top[header])
    # Google's taxonomy has no header: an id, then a column for each level.
    if (
        top[0][0].isdigit()
        and len(names) > 2
        and top[0][1]
        and not any(top[0][2:])
        and not header_score(top[header], request.options)
    ):
        header, names = -1, ["category_id", *(f"level {n}" for n in range(1, len(names)))]
    if _has_merges(file):
        _fill_merged(rows, sheet, header)
    used = [at for at, name in enumerate(top[header]) if name or any(row[at] != "" for row in rows)]
    for start in range(header + 1, max(len(rows), header + 2), 20_000):
        batch = rows[start : start + 20_000]
        columns = {names[at]: strings([cell_text(row[at]) for row in batch]) for at in used}
        yield records(pa.table(columns), file.number, start + 1 + np.arange(len(batch)))


def _check_size(content: io.BytesIO, file: File) -> None:
    """A sheet is held as a full grid, so one far cell can ask for any amount of memory."""
    with reporting(file.name), zipfile.ZipFile(content) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_unpacked(file.name, file.size, unpacked)
        too_large = unpacked > limits.WHOLE_FILE_BYTES
        for member in archive.namelist():
            if "worksheets/" in member and not too_large:
                height, letters = 0, set()
                for cell in _CELL.finditer(archive.read(member)):
                    letters.add(cell[1])
                    height = max(height, int(cell[2][:12]))
                too_large = height * max(map(_column_number, letters), default=0) > limits.CELLS
    if too_large:
        raise CatintError(
            f"{file.name} is past the limit of {limits.CELLS:,} cells in a sheet or "
            f"{limits.WHOLE_FILE_BYTES // limits.MEGABYTE:,} MB unpacked. Save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1][:8]))


def _choose_sheet(book: CalamineWorkbook, file: File, request: Request) -> CalamineSheet:
    """The sheet that was named, or the one whose header has the most known columns."""
    flag, wanted = request.flag("sheet"), request.options.sheet
    load = partial(book.get_sheet_by_name, load_merged_cells=_has_merges(file))
    if wanted is not None:
        if wanted not in book.sheet_names:
            listing = ", ".join(map(repr, book.sheet_names))
            raise CatintError(f"{file.name} has no sheet {wanted!r} ({flag}). It has: {listing}.")
        return load(wanted)
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [load(name) for name in shown or book.sheet_names]
    scores = [
        max((header_score(row, request.options) for row in _top_rows(sheet)), default=-1)
        for sheet in sheets
    ]
    best = [sheet for sheet, score in zip(sheets, scores, strict=True) if score == max(scores)]
    rivals = [
        s.name for s, score in zip(sheets, scores, strict=True) if score >= min(3, max(scores))
    ]
    if len(rivals) > 1 and max(scores) > 0:
        listing = ", ".join(map(repr, rivals))
        raise CatintError(
            f"{file.name} has catalogs on several sheets: {listing}. Choose with {flag}."
        )
    return best[0]


def _has_merges(file: File) -> bool:
    """Calamine cannot tell which cells of an OpenDocument sheet are merged."""
    return file.suffix != ".ods"


def _top_rows(sheet: CalamineSheet) -> list[list[str]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=limits.HEADER_LINES) if sheet.end else []
    return [[cell_text(cell) or "" for cell in row] for row in rows]


def _fill_merged(rows: list[list[Any]], sheet: CalamineSheet, header: int) -> None:
    """A cell that is merged down several rows holds for each of them."""
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        if header < top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
