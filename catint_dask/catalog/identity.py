"""What makes two records the same document."""

import re
from urllib.parse import quote, unquote_to_bytes

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import hash_strings, whole
from catint_dask.catalog.records import TEXT, filled, is_true, rewrite, text

_URL = (
    r"(?s)^(?:(?i:https?)://|//)?(?P<host>[^/?#]*)(?P<path>[^?#]*)(?P<query>[^#]*)(?P<fragment>.*)$"
)
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}|[^!-~]+")
_NO_URL = r"(?i)^(#?n/?a|none|null|nan|tb[ad]|unknown|0|https?://|[-?#.]+)$"
# The long run of zeros is an empty barcode.
_NO_ID = r"(?i)^(#?n/a|n\.a\.?|none|null|\\N|tb[ad]|0{12,14}|[-?#.\x{2013}\x{2014}]+)$"
# These are real ids too, so they count as none only where different records share them.
MAYBE_NO_ID = r"(?i)^(0+(\.0+)?|-1|9{8,}|#?na|nan|nil|x+|unknown|missing|undefined|does not apply)$"


def given_ids(cells: pa.Array, clashing: pa.Array) -> pa.Array:
    """Null where a cell only says that there is no id, or holds one of the `clashing` ids."""
    ids = filled(cells)
    void = pc.or_(pc.match_substring_regex(ids, _NO_ID), pc.is_in(ids, clashing))
    return pc.if_else(void, text(None), ids)


def given_urls(cells: pa.Array) -> pa.Array:
    """Null where a cell only says that there is no URL, which would make all such rows one."""
    urls = filled(cells)
    return pc.if_else(pc.match_substring_regex(urls, _NO_URL), text(None), urls)


def identify(ids: pa.Array, urls: pa.Array, titles: pa.Array, texts: pa.Array) -> pa.Array:
    """Each record's id, else its URL, else a hash of its content."""
    known = pc.coalesce(ids, urls)
    if not known.null_count:
        return known
    unknown = known.is_null()
    contents = pc.binary_join_element_wise(
        titles.filter(unknown), texts.filter(unknown), text("\0")
    )
    digits = hash_strings(contents).astype(">u8").tobytes().hex().encode()
    hashes = pa.array(np.frombuffer(digits, "S16")).cast(TEXT)
    # The letter in front keeps a spreadsheet from reading the hash as a number.
    return pc.replace_with_mask(
        known, unknown, pc.binary_join_element_wise(text("h"), hashes, text(""))
    )


def normalise_urls(urls: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A key that the spellings of one URL share, or null for an empty one.

    It drops http(s), `www.`, a default port, a final slash and a fragment, lowers the host's case
    and evens out percent escapes. The path's case and the query stay, and so does a fragment that
    is a route (`#/` or `#!`).
    """
    parts = pc.extract_regex(filled(whole(urls).cast(TEXT)), _URL)
    host, path, query, fragment = parts.flatten()
    host = pc.replace_substring_regex(pc.utf8_lower(host), r"^www\.|\.?(:80|:443|:)?$", "")
    host = rewrite(host, ~is_true(pc.string_is_ascii(host).fill_null(True)), _ascii_host)
    query = pc.if_else(pc.equal(query, "?"), text(""), query)
    route = pc.if_else(pc.match_substring_regex(fragment, "^#[/!]."), fragment, text(""))
    rest = pc.binary_join_element_wise(pc.utf8_rtrim(path, "/"), query, route, text(""))
    rest = rewrite(rest, is_true(pc.match_substring_regex(rest, "%|[^!-~]")), _even_escapes)
    return filled(pc.binary_join_element_wise(host, rest, text("")))


def _ascii_host(host: str) -> str:
    try:
        return host.encode("idna").decode()
    except UnicodeError:
        return host


def _even_escapes(part: str) -> str:
    return _ESCAPE.sub(lambda found: quote(unquote_to_bytes(found[0]), safe=""), part)
