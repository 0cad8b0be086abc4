"""WARC and WET files: for each URL in them, its page or where to look next."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import Message
from typing import Any
from urllib.parse import urljoin

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from catint_dask.catalog import limits
from catint_dask.catalog.files import File
from catint_dask.catalog.streams import decode_page, is_binary
from catint_dask.errors import CatintError

_HTML_TYPES = ("text/html", "application/xhtml+xml", "")


@dataclass(frozen=True)
class Capture:
    url: str
    target: str | None = None  # for a redirect, or a copy that the crawler did not store again
    content: str | None = None
    is_html: bool = False


def captures(file: File) -> Iterator[Capture]:
    """Error pages, what is not text, and pages past the size limit are left out."""
    count = 0
    with file.open() as stream:
        records = WARCIterator(stream)
        try:
            for record in records:
                count += 1
                found = list(_captures_of(record))
                while record.raw_stream.read(1 << 20):
                    pass
                if record.length is None or record.raw_stream.limit:
                    raise EOFError(f"record {count} is incomplete")
                yield from found
        except (ArchiveLoadFailed, StatusAndHeadersParserException, AttributeError):
            raise CatintError(
                f"{file.name} is not a WARC or WET file, or is damaged at record {count + 1}."
            ) from None
        if records.offset < stream.tell():
            raise EOFError(f"record {count + 1} is incomplete")
    if not count:
        raise CatintError(f"{file.name} holds no WARC records.")


def _captures_of(record: Any) -> Iterator[Capture]:
    about, http = record.rec_headers, record.http_headers
    url = about.get_header("WARC-Target-URI") or ""
    if record.rec_type not in ("response", "revisit", "resource", "conversion"):
        return
    status = http.get_statuscode() if http else "200"
    digest = about.get_header("WARC-Payload-Digest")
    if status.startswith("3") and (location := http.get_header("Location")):
        try:
            yield Capture(url, target=urljoin(url, location.strip()))
        except ValueError:
            return
    elif status not in ("200", "203", "206") or not url.lower().startswith("http"):
        return
    elif record.rec_type == "revisit":
        original = (about.get_header("WARC-Refers-To-Target-URI") or "").strip("<>")
        yield Capture(url, target=f"digest/{digest}" if digest and not original else original)
    elif page := _page(url, record, (http or about).get_header("Content-Type") or ""):
        yield page
        if digest:
            yield Capture(f"digest/{digest}", target=url)


def _page(url: str, record: Any, content_type: str) -> Capture | None:
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in (*_HTML_TYPES, "text/plain"):
        return None
    try:
        data = record.content_stream().read(limits.PAGE_BYTES + 1)
    except (zlib.error, ValueError):
        return None
    if len(data) > limits.PAGE_BYTES or is_binary(data):
        return None
    header = Message()
    header["Content-Type"] = content_type
    content = decode_page(data, header.get_content_charset())
    return Capture(url, content=content, is_html=media_type in _HTML_TYPES)
