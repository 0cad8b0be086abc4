"""A list of paths, one to a line: plain, or with ids as Google and Shopify publish them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import is_true, records, strings
from catint_dask.catalog.streams import cut, last_line_end, utf8_blocks

_WITH_IDS = (
    r"^(?P<category_id>[0-9]+)[ \xa0][-\x{2013}\x{2014}][ \xa0](?P<category>.*)$",
    r"^(?P<category_id>gid://[!-~]+)[\s\xa0]*:[ \xa0](?P<category>.*)$",
)


def read(file: File, request: Request) -> Iterator[pa.Table]:
    pattern = None
    for data, first_line in cut(utf8_blocks(file, request), last_line_end, file.name):
        lines = pc.utf8_trim_whitespace(strings(data.decode().split("\n")))
        kept = np.flatnonzero(~is_true(pc.match_substring_regex(lines, r"^(#[^0-9].*|#|)$")))
        lines = lines.take(kept)
        if not len(lines):
            continue
        pattern = pattern or _line_pattern(lines)
        fields = pc.extract_regex(lines, pattern)
        fits = is_true(fields.is_valid())
        faults = dict.fromkeys((first_line + kept[~fits]).tolist(), "no id before the path")
        table = pa.Table.from_struct_array(fields.filter(fits))
        yield records(table, file.number, first_line + kept[fits], faults)


def _line_pattern(lines: pa.Array) -> str:
    """Ids are told from names such as `0 - 3 months` by being on nearly every line, once each."""
    for pattern in _WITH_IDS:
        ids = pc.extract_regex(lines, pattern).flatten()[0]
        if pc.count_distinct(ids).as_py() > 0.9 * len(lines):
            return pattern
    return r"^(?P<category>.*)$"
