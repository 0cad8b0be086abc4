"""HTML to plain text: whole pages, and the markup that feeds leave in their text columns."""

import html
import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import utf8
from catint_dask.catalog.records import is_true, rewrite

_UNSEEN = ["script", "style", "noscript", "template", "svg", "iframe", "title"]
_TAGS = "a|b|i|u|p|em|strong|span|div|font|li|ul|ol|td|tr|table|h[1-6]|sub|sup|small|body|html"

# An opening tag alone proves nothing: `vector<int>` and "the <div> element" are plain text.
_MARKUP = rf"(?i)</(?:{_TAGS})\s*>|<br\s*/?>|^\s*<p>|<(?:{_TAGS}|img)\s+[a-z-]+=[\x22']"
_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_UNCOMPOSED = r"[\r\x{300}-\x{36f}\x{1160}-\x{11ff}\x{3099}\x{309a}]"


def page_text(page: str) -> tuple[str, str]:
    """A page's title and the text that a reader sees."""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(page)
    heading = tree.css_first("head > title")
    title = heading.text() if heading else ""
    tree.strip_tags(_UNSEEN)
    body = tree.body.text(separator=" ") if tree.body else ""
    return _tidy(title), _tidy(body)


def plain_text(column: pa.Array) -> pa.Array:
    """A text column without markup, entities, carriage returns or decomposed accents."""
    suspect = _suspect_rows(column)
    if len(suspect):
        pattern = f"{_ENTITY}|{_UNCOMPOSED}|{_MARKUP}"
        suspect = suspect[is_true(pc.match_substring_regex(column.take(suspect), pattern))]
    mask = np.zeros(len(column), bool)
    mask[suspect] = True
    return pc.utf8_trim_whitespace(rewrite(column, mask, _plain))


def _suspect_rows(column: pa.Array) -> np.ndarray:
    """The rows with a byte that could start any of that. A regex over all is ten times slower."""
    offsets, letters = utf8(column)
    found = [np.zeros(0, np.int64)]
    for start in range(offsets[0], offsets[-1], 1 << 17):
        piece = letters[start : min(start + (1 << 17), offsets[-1])]
        marks = (piece == ord("<")) | (piece == ord("&")) | (piece == ord("\r"))
        marks |= ((piece | 1) == 0xCD) | ((piece | 2) == 0xE3)
        found.append(start + np.flatnonzero(marks))
    return np.unique(np.searchsorted(offsets, np.concatenate(found), "right") - 1)


def _plain(value: str) -> str:
    if re.search(_MARKUP, value):
        return page_text(value)[1]
    value = re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), value)
    return unicodedata.normalize("NFC", value.replace("\r\n", "\n").replace("\r", "\n"))


def _tidy(value: str) -> str:
    return unicodedata.normalize("NFC", " ".join(value.split()))
