"""HTML to plain text: whole pages, and the markup that feeds leave in their text columns."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, utf8
from catint_dask.catalog import limits
from catint_dask.catalog.records import is_true, rewrite, strings

_UNSEEN = ["script", "style", "noscript", "template", "svg", "iframe", "title"]
_TAGS = "a|b|i|u|p|em|strong|span|div|font|li|ul|ol|td|tr|table|h[1-6]|sub|sup|small|body|html"

# An opening tag alone proves nothing: `vector<int>` and "the <div> element" are plain text.
_MARKUP = rf"(?i)</(?:{_TAGS})\s*>|<br\s*/?>|^\s*<p>|<(?:{_TAGS}|img)\s+[a-z-]+=[\x22']"
_EMPHASIS = re.compile(r"</?(?:b|i|u|em|strong|sub|sup)>", re.IGNORECASE)  # may be inside a word
# These add nothing to the text, and left unclosed they cost a parser quadratic time or memory.
_DISPENSABLE = re.compile(
    rb"<(?=[B-FHINOS-Ub-fhinos-u])"  # a quick test first
    rb"(?i:b|big|body|code|d[dt]|em|font|html|i|nobr|option|s|small|strike|strong|tt|u)"
    rb"(?:\s[^<>]*+)?>"
)
_TAG = re.compile(rb"(?s)<(?:!--.*?(?:-->|\Z)|script\b.*?(?:</script|\Z)|(/?)([a-z][^\s/<>]*))")
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_OPENING = re.compile(
    rb"(?i)<(?:!--|(?:(?P<raw>script|style)\b|/?[a-z][^\s/>]*+)(?:%b){0,%d}+(?P<excess>%b)?)"
    % (_ATTRIBUTE, limits.HTML_ATTRIBUTES, _ATTRIBUTE)
)
# Void elements, and those that the next of their kind closes.
_NEVER_NESTED = frozenset(
    b"|a|area|base|br|col|embed|hr|img|input|li|link|meta|p|param|source|td|th|tr|track|wbr"
    b"|path|use|circle|rect|line|polygon|polyline|ellipse|stop".split(b"|")
)
_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_UNCOMPOSED = r"[\r\xa0\x{300}-\x{36f}\x{1160}-\x{11ff}\x{3099}\x{309a}]"


class PageError(ValueError):
    """A page that is past a limit."""


def page_text(page: str | bytes) -> tuple[str, str]:
    """A page's title, and its description with the text that a reader sees. Bytes are UTF-8."""
    from selectolax.lexbor import LexborHTMLParser

    content = _DISPENSABLE.sub(
        b" ", page.encode(errors="replace") if isinstance(page, str) else page
    )
    _check_limits(content)
    tree = LexborHTMLParser(content)
    title = description = ""
    for node in tree.head.iter() if tree.head else ():
        if node.tag == "title":
            title = title or node.text()
        elif node.tag == "meta" and (node.attrs.get("name") or "").lower() == "description":
            description = node.attrs.get("content") or ""
    tree.strip_tags(_UNSEEN)
    return tidy(title), tidy(f"{description} {tree.body.text(separator=' ') if tree.body else ''}")


def pages_text(pages: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The titles and texts of a column of pages. Both are null for a page past a limit."""
    found: list[tuple[str | None, str | None]] = []
    for page in pages.cast(pa.large_binary()).to_pylist():
        try:
            found.append(page_text(page) if page else ("", ""))
        except PageError:
            found.append((None, None))
    return strings([title for title, _ in found]), strings([text for _, text in found])


def _check_limits(content: bytes) -> None:
    """A parser's time grows with the number of tags times their depth, so both are bounded."""
    if len(content) > limits.PAGE_BYTES:
        raise PageError(f"HTML past the limit of {limits.PAGE_BYTES // limits.MEGABYTE} MB")
    # A stretch may start inside a script, so the whole page has the last word.
    crowded = any(_has_crowded_tag(content, *bounds) for bounds in _long_stretches(content))
    if crowded and _has_crowded_tag(content, 0, len(content)):
        raise PageError("HTML with a tag past the limit on attributes")
    if content.count(b"<") <= 2 * limits.HTML_DEPTH:
        return
    depth = work = 0
    unclosed: Counter[bytes] = Counter()
    for closing, name in _TAG.findall(content.lower()):
        if name not in _NEVER_NESTED and (not closing or unclosed[name]):
            step = -1 if closing else 1
            unclosed[name] += step
            depth += step
        work += depth
        if depth > limits.HTML_DEPTH or work > limits.HTML_WORK:
            raise PageError("HTML nested past the limit")


def _long_stretches(content: bytes) -> Iterator[tuple[int, int]]:
    """The few stretches with no `<` that have room for too many attributes."""
    start, room = 0, 3 * limits.HTML_ATTRIBUTES
    while start + room < len(content):
        stop = content.rfind(b"<", start + 1, start + room)
        if stop < 0:
            stop = content.find(b"<", start + room)
            stop = len(content) if stop < 0 else stop
            yield start, stop
        start = stop


def _has_crowded_tag(content: bytes, at: int, stop: int) -> bool:
    """A parser compares each of a tag's attributes with all those before it."""
    while at >= 0 and (tag := _OPENING.search(content, at, stop)):
        if tag["excess"]:
            return True
        end = b"</" + tag["raw"] if tag["raw"] else b"-->" if tag[0] == b"<!--" else b""
        at = content.find(end, tag.end(), stop)
    return False


def plain_text(column: pa.Array) -> pa.Array:
    """A text column with no markup, entity, CR, no-break space or decomposed accent.

    Markup that is past a limit becomes null.
    """
    suspect = _suspect_rows(column)
    if len(suspect):
        pattern = f"{_ENTITY}|{_UNCOMPOSED}|{_MARKUP}"
        suspect = suspect[is_true(pc.match_substring_regex(column.take(suspect), pattern))]
    mask = np.zeros(len(column), bool)
    mask[suspect] = True
    return pc.utf8_trim_whitespace(rewrite(column, mask, _plain))


def _suspect_rows(column: pa.Array) -> Array:
    """The rows with a byte that could start any of that. A regex over all is ten times slower."""
    offsets, letters = utf8(column)
    found = [np.zeros(0, np.int64)]
    for start in range(offsets[0], offsets[-1], 1 << 17):
        piece = letters[start : min(start + (1 << 17), offsets[-1])]
        marks = (piece == ord("<")) | (piece == ord("&")) | (piece == ord("\r"))
        marks |= ((piece | 1) == 0xCD) | (piece == 0xC2) | ((piece | 2) == 0xE3)
        found.append(start + np.flatnonzero(marks))
    return np.unique(np.searchsorted(offsets, np.concatenate(found), "right") - 1)


def _plain(value: str) -> str | None:
    if re.search(_MARKUP, value):
        try:
            return " ".join(filter(None, page_text(_EMPHASIS.sub("", value))))
        except PageError:
            return None
    value = re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), value).replace("\xa0", " ")
    return unicodedata.normalize("NFC", value.replace("\r\n", "\n").replace("\r", "\n"))


def tidy(value: str) -> str:
    return unicodedata.normalize("NFC", " ".join(value.split()))
