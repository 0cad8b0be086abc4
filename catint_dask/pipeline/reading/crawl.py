"""The join of a catalog's URLs with the pages in a crawl, through shuffles on both.

Each round looks the wanted URLs up. Pages go on towards their documents, and redirects become
the next round's wanted URLs.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import whole
from catint_dask.catalog import limits
from catint_dask.catalog.files import File
from catint_dask.catalog.identity import normalise_urls
from catint_dask.catalog.records import CHUNK_BYTES, CHUNK_ROWS, TEXT, filled, is_true, join_texts
from catint_dask.pipeline.reading.inputs import group_files
from catint_dask.pipeline.reading.shuffle import receive, send
from catint_dask.pipeline.run import Run
from catint_dask.storage import Folder
from catint_dask.text.html import PageError, page_text, tidy

_CAPTURES = pa.schema(dict.fromkeys(["key", "target", "title", "text"], TEXT))
_BUCKET_BYTES = 128 << 20  # of the archives, which shrink to much less text


@dataclass(frozen=True)
class Pages:
    """Shuffle files of `id`, `chunk`, `row`, `title` and `text`, sent by id."""

    names: tuple[str, ...] = ()
    buckets: int = 1
    text_bytes: int = 0


def join_crawl(run: Run, folder: Folder, files: list[File], chunks: int, row_buckets: int) -> Pages:
    buckets = max(row_buckets, 2 + sum(file.size for file in files) // _BUCKET_BYTES)
    scanned = run.map(partial(_read_crawl, folder, buckets), enumerate(group_files(files)))
    captures = [name for names in scanned for name in names]
    wanted = run.map(partial(_want_pages, folder, chunks, buckets), range(row_buckets))
    pages: list[str] = []
    size = 0
    for step in range(limits.REDIRECTS + 1):
        if not wanted or not captures:
            break
        found = run.map(
            partial(_find_pages, folder, captures, wanted, step, buckets), range(buckets)
        )
        pages += [name for name, _, _ in found if name]
        wanted = [name for _, name, _ in found if name]
        size += sum(text_bytes for _, _, text_bytes in found)
    return Pages(tuple(pages), buckets, size)


def _read_crawl(folder: Folder, buckets: int, task: tuple[int, list[File]]) -> list[str]:
    from catint_dask.catalog.formats.warc import captures

    number, files = task
    names: list[str] = []
    rows: list[dict[str, str | None]] = []

    def flush() -> None:
        table = pa.Table.from_pylist(rows, _CAPTURES)
        key, target = normalise_urls(table["key"]), normalise_urls(table["target"])
        table = pa.table([key, target, table["title"], table["text"]], schema=_CAPTURES)
        # A redirect from http to https, or to a final slash, leads back to its own key.
        useful = pc.or_kleene(table["text"].is_valid(), pc.not_equal(key, target))
        names.append(f"captures-{number}-{len(names)}")
        send(folder, names[-1], table.filter(pc.and_(useful, key.is_valid())), "key", buckets)
        rows.clear()

    size = 0
    for capture in (capture for file in files for capture in captures(file)):
        title, text = "", ""
        if capture.content is not None:
            try:
                title, text = (
                    page_text(capture.content) if capture.is_html else ("", tidy(capture.content))
                )
            except PageError:
                continue
        body = text if title or text else None
        rows.append({"key": capture.url, "target": capture.target, "title": title, "text": body})
        size += len(text)
        if size > 4 * CHUNK_BYTES or len(rows) == CHUNK_ROWS:
            flush()
            size = 0
    if rows:
        flush()
    return names


def _want_pages(folder: Folder, chunks: int, buckets: int, bucket: int) -> str:
    rows = folder.read_bucket([f"rows-{number}" for number in range(chunks)], bucket)
    wanted = rows.select(["id", "chunk", "row"]).append_column("key", normalise_urls(rows["url"]))
    send(folder, f"wanted-0-{bucket}", wanted.drop_null(), "key", buckets)
    return f"wanted-0-{bucket}"


def _find_pages(
    folder: Folder, captures: list[str], wanted: list[str], step: int, buckets: int, bucket: int
) -> tuple[str | None, str | None, int]:
    """The names of the files of pages and of URLs still wanted, if any; and the bytes of text."""
    asking = folder.read_bucket(wanted, bucket)
    if not len(asking):
        return None, None, 0
    known = folder.read_bucket(captures, bucket)
    # A page beats a redirect from the same URL; otherwise the first capture counts.
    order = np.argsort(is_true(known["text"].is_null()), kind="stable")
    at = pc.index_in(asking["key"], whole(known["key"]).take(order))
    found = known.take(pa.array(order).take(at))
    asking = asking.select(["id", "chunk", "row"])
    pages = asking.append_column("title", found["title"]).append_column("text", found["text"])
    pages = pages.drop_null()
    onward = asking.append_column("key", found["target"]).drop_null()
    names = f"pages-{step}-{bucket}", f"wanted-{step + 1}-{bucket}"
    if len(pages):
        send(folder, names[0], pages, "id", buckets)
    if len(onward):
        send(folder, names[1], onward, "key", buckets)
    size = pc.sum(pc.binary_length(pages["text"])).as_py() or 0
    return names[0] if len(pages) else None, names[1] if len(onward) else None, size


def with_pages(
    folder: Folder, pages: Pages, part: int, parts: int, documents: pa.Table
) -> tuple[pa.Table, int]:
    """The documents, each with the page of its first row that has one; and how many have."""
    if not pages.names:
        return documents, 0
    found = receive(folder, pages.names, pages.buckets, part, parts)
    found = found.sort_by([("chunk", "ascending"), ("row", "ascending")])
    at = pc.index_in(documents["id"], whole(found["id"]))
    found = found.take(at)
    title = pc.coalesce(filled(whole(documents["title"])), found["title"]).fill_null("")
    text = join_texts([documents["text"], found["text"].fill_null("")])
    table = documents.set_column(2, "title", title).set_column(3, "text", text)
    return table, len(at) - at.null_count
