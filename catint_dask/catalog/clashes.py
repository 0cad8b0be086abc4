"""Ids that different records share, and which therefore name none of them."""

import re
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa

from catint_dask.catalog.identity import MAYBE_NO_ID, normalise_urls

# In Thai, Japanese and Chinese, which have no spaces, each character counts as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")


class _Row(NamedTuple):
    id: str
    url: str | None
    title: str
    text: str
    category: int


def clashing_ids(rows: pa.Table) -> list[str]:
    """`rows` has the columns of a `_Row`, with those of one id together and in file order."""
    rows = rows.select(_Row._fields).set_column(1, "url", normalise_urls(rows["url"]))
    records = map(_Row, *(column.to_pylist() for column in rows.columns))
    return [key for key, own in groupby(records, lambda row: row.id) if _clash(key, list(own))]


def _clash(key: str, rows: list[_Row]) -> bool:
    if re.match(MAYBE_NO_ID, key):
        cells = zip(*((row.url, row.title, row.text) for row in rows), strict=True)
        return any(len(set(filter(None, column))) > 1 for column in cells)
    titled = [row for row in rows if row.title]
    return any(_are_different(titled[0], row) for row in titled[1:])


def _are_different(one: _Row, other: _Row) -> bool:
    """Real catalogs reword a document for each of its categories, so new words are not enough."""
    if one.title.casefold() == other.title.casefold() or (one.url and one.url == other.url):
        return False
    if one.text != other.text or (one.url and other.url):
        words = _words(one.title), _words(other.title)
        are_variants = 2 * len(words[0] & words[1]) > min(map(len, words))
        return (one.category == other.category and not are_variants) or _are_unrelated(one, other)
    return not one.text and _are_unrelated(one, other)


def _are_unrelated(one: _Row, other: _Row) -> bool:
    """No word of either title occurs in the other row."""
    return not any(
        _words(first.title) & _words(f"{second.title} {second.text}")
        for first, second in ((one, other), (other, one))
    )


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))
