"""DMOZ's `content.rdf.u8` and `structure.rdf.u8`.

They are XML but not valid RDF, and early ones are not quite XML. Each element under the root is
parsed alone, so a broken one costs itself, and no document type or entity is ever read.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from xml.etree import ElementTree

import pyarrow as pa

from catint_dask.catalog.files import File
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import Block, records, strings
from catint_dask.catalog.streams import cut
from catint_dask.errors import CatintError

_NAMES = ("url", "title", "description", "category", "category_id", "category_description")
_Row = tuple[str | None, ...]

_ELEMENT = re.compile(r"<(Topic|ExternalPage|Alias)[\s>]|</RDF\s*>|\Z")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)")
_ILLEGAL = re.compile(r"&#(?:0*(?:[0-8]|1[124-9]|2[0-9]|3[01])|x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]));")
_END = re.compile(rb"</RDF\s*>\s*(?:<!--(?:(?!-->).)*+-->\s*)*+\Z", re.DOTALL)


def read(file: File, request: Request) -> Iterator[Block]:
    encoding = request.options.encoding or "utf-8"
    unclosed = "the file is cut off: it does not end with </RDF>."
    empty = True
    for data, line in cut(file.blocks(), _last_topic_end, file.name, 1, unclosed):
        if line == 1 and b"<!ENTITY" in data:
            raise CatintError(f"{file.name} declares XML entities, which are never expanded.")
        empty = empty and b"<Topic" not in data and b"<ExternalPage" not in data
        yield Block(data, partial(_parse, file.number, line, encoding))
    if empty:
        raise CatintError(f"{file.name} is not a DMOZ dump: it has no Topic and no ExternalPage.")


def _last_topic_end(data: bytes, line: int) -> int:
    """A page may take its category from the Topic before it, so the two stay together."""
    if _END.search(data, max(0, len(data) - 4096)):
        return len(data)
    end = max(data.rfind(b"<Topic "), 0)
    comment = data.rfind(b"<!--", 0, end)
    return (
        max(data.rfind(b"<Topic ", 0, comment), 0) if comment > data.rfind(b"-->", 0, end) else end
    )


def _parse(file: int, line: int, encoding: str, data: bytes) -> pa.Table:
    content = data.translate(None, _CONTROLS).decode(encoding, errors="replace")
    content = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), content)
    content = _BARE_AMPERSAND.sub("&amp;", _ILLEGAL.sub("", content))
    rows: list[_Row] = []
    places, faults = [], {}
    topic, counted = None, 0
    for start, stop in pairwise(_ELEMENT.finditer(content)):
        line += content.count("\n", counted, start.start())
        counted = start.start()
        if start[1] not in ("Topic", "ExternalPage"):
            continue
        if start[1] == "Topic":
            topic = None
        try:
            source = f'<a xmlns:r="r" xmlns:d="d">{content[counted : stop.start()]}</a>'
            element = ElementTree.fromstring(source)[0]
        except ElementTree.ParseError as error:
            faults[line] = f"broken XML: {str(error).partition(':')[0]}"
            continue
        if start[1] == "Topic":
            topic = element.get("{r}id") or element.get("id")
            found = _categories(element, topic)
        else:
            found = [_page(element, topic)]
        rows += found
        places += [line] * len(found)
    columns = {name: strings([row[at] for row in rows]) for at, name in enumerate(_NAMES)}
    return records(pa.table(columns), file, places, faults)


def _page(page: ElementTree.Element, last_topic: str | None) -> _Row:
    url = page.get("about") or page.get("{r}about")
    category = page.findtext("topic") or last_topic
    return url, page.findtext("{d}Title"), page.findtext("{d}Description"), category, None, None


def _categories(topic: ElementTree.Element, path: str | None) -> list[_Row]:
    """The topic and its children. `symbolic`, `related` and `altlang` are only cross-links."""
    own = (None, None, None, path, topic.findtext("catid"), topic.findtext("{d}Description"))
    children = [link.get("{r}resource") for link in topic if link.tag.startswith("narrow")]
    return [row for row in [own, *((None, None, None, c, None, None) for c in children)] if row[3]]
