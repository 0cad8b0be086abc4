"""The stage that finds known links: documents that both catalogs list, by id or by URL."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, as_lists, hash_strings, offsets_of, owners, ragged, whole
from catint_dask.catalog.identity import normalise_urls
from catint_dask.pipeline.run import URGENT, Facts, Run, Stage, prioritised
from catint_dask.pipeline.stored import Catalog
from catint_dask.placement.likeness import share_alike
from catint_dask.storage import Folder

_KINDS = ("id", "url")
_KEYS_PER_BUCKET = 500_000
# A URL that more documents than this share, such as a shop's home page, names none of them.
_MOST_SHARING = 8
_SAMPLE = 1000
_LEAST_ALIKE = 0.5


def find_links(run: Run, source: Catalog, destination: Catalog, link: str) -> Stage:
    """Writes `links-N.arrow` for each source part, by ascending `row` of that part.

    `link` is the destination document's first row, and `categories` are all that it has there.
    Where several destination documents have the URL, `documents` lists them all.
    """

    def build(folder: Folder) -> Facts:
        kinds = [kind for kind in _KINDS if link in ("auto", kind)]
        buckets = 1 + (source.size + destination.size) // _KEYS_PER_BUCKET
        sides = {"source": source, "destination": destination}
        batches = [(side, part) for side, catalog in sides.items() for part in catalog.parts]
        work = folder / "sent"
        run.map(partial(_send_keys, sides, kinds, buckets, work), batches)
        return match(folder, work, buckets)

    @prioritised(URGENT)  # these short steps would wait behind all of the fitting
    def match(folder: Folder, work: Folder, buckets: int) -> Facts:
        matches = run.map(partial(_match_keys, source, destination, work), range(buckets))

        same_ids, alike = sum(count for count, _ in matches), None
        if same_ids and link == "auto":
            sample = np.concatenate([pairs for _, pairs in matches])[:_SAMPLE]
            alike = run.map(partial(_compare_pairs, source, destination), [sample])[0]
        use_ids = alike is None or alike >= _LEAST_ALIKE
        counts = run.map(partial(_gather_links, use_ids, buckets, work, folder), source.parts)
        folder.remove("sent")
        by_id, by_url = (int(count) for count in np.sum(counts, axis=0))
        return {
            "count": by_id + by_url,
            "by_id": by_id,
            "by_url": by_url,
            "equal_ids": same_ids,
            "share_alike": alike,
            "decision": _decision(link, same_ids, use_ids, by_id, by_url),
        }

    return run.stage("link", [source.stage.key, destination.stage.key, link], build)


def read_links(links: Stage, part: int) -> pa.Table:
    return links.folder.read_table(f"links-{part}.arrow")


def _decision(link: str, same_ids: int, use_ids: bool, by_id: int, by_url: int) -> str:
    if link == "none":
        return "links are turned off"
    found = [f"{count:,} by {kind}" for count, kind in ((by_id, "id"), (by_url, "URL")) if count]
    decision = " and ".join(found) or "no document is in both catalogs"
    if not use_ids:
        decision += f"; {same_ids:,} equal ids name unlike documents (--link id links them anyway)"
    return decision


def _send_keys(
    sides: dict[str, Catalog], kinds: list[str], buckets: int, work: Folder, batch: tuple[str, int]
) -> None:
    side, part = batch
    documents = sides[side].documents(part, ["id", "url", "categories", "rows", "guess"])
    may_link = ~documents["guess"].to_numpy() | (side == "source")
    row_offsets, row_numbers = ragged(documents["rows"])
    tables = []
    for number, kind in enumerate(_KINDS):
        keys = normalise_urls(documents["url"]) if kind == "url" else whole(documents["id"])
        rows = np.flatnonzero(may_link & (kind in kinds) & keys.is_valid().to_numpy(False))
        columns = {
            "key": hash_strings(keys.take(rows)) + np.uint64(number),
            "kind": np.full(len(rows), number, np.int8),
            "part": np.full(len(rows), part, np.int32),
            "row": rows.astype(np.int32),
            "document": row_numbers[row_offsets[rows]],
            "categories": documents["categories"].take(rows),
        }
        tables.append(pa.table(columns))
    table = pa.concat_tables(tables)
    work.write_buckets(f"{side}-{part}", table, table["key"].to_numpy() % buckets, buckets)


def _match_keys(
    source: Catalog, destination: Catalog, work: Folder, bucket: int
) -> tuple[int, Array]:
    """Returns how many ids are equal, and a sample of those pairs as rows of places."""
    ours = work.read_bucket([f"source-{part}" for part in source.parts], bucket)
    theirs = work.read_bucket([f"destination-{part}" for part in destination.parts], bucket)
    our_keys, their_keys = ours["key"].to_numpy(), theirs["key"].to_numpy()
    order = np.argsort(their_keys, kind="stable")
    starts, stops = (
        np.searchsorted(their_keys[order], our_keys, side) for side in ("left", "right")
    )
    _, key, sharing = np.unique(our_keys, return_inverse=True, return_counts=True)
    counts = np.where(np.maximum(stops - starts, sharing[key]) <= _MOST_SHARING, stops - starts, 0)
    offsets = offsets_of(counts)
    left = owners(offsets)
    ours = ours.take(left)
    theirs = theirs.take(order[starts[left] + np.arange(len(left)) - offsets[left]])

    pairs = {name: ours[name] for name in ("row", "kind")}
    pairs |= {name: theirs[name] for name in ("document", "categories")}
    work.write_buckets(
        f"pairs-{bucket}", pa.table(pairs), ours["part"].to_numpy(), len(source.parts)
    )
    places = [ours["part"], ours["row"], theirs["part"], theirs["row"], theirs["document"]]
    by_id = np.column_stack([each.to_numpy() for each in places])[ours["kind"].to_numpy() == 0]
    return len(by_id), by_id[:_SAMPLE]


def _compare_pairs(source: Catalog, destination: Catalog, sample: Array) -> float:
    sample = sample[np.argsort(sample[:, 4])]
    return share_alike(_openings(source, *sample.T[:2]), _openings(destination, *sample.T[2:4]))


def _openings(catalog: Catalog, parts: Array, rows: Array) -> pa.Array:
    """The title and first words of these documents."""
    order = np.argsort(parts, kind="stable")
    texts = pa.concat_tables(
        catalog.documents(part, ["title", "text"]).take(rows[parts == part])
        for part in np.unique(parts).tolist()
    ).take(np.argsort(order))
    space = pa.scalar(" ", pa.large_string())
    return whole(pc.binary_join_element_wise(texts["title"], texts["text"], space))


def _gather_links(
    use_ids: bool, buckets: int, work: Folder, folder: Folder, part: int
) -> list[int]:
    pairs = work.read_bucket([f"pairs-{bucket}" for bucket in range(buckets)], part)
    row, by_url = pairs["row"].to_numpy(), pairs["kind"].to_numpy() == 1
    # An id says more than a URL, which a product's variants may share.
    by_id = ~by_url & use_ids
    pairs = pairs.filter(by_id | (by_url & ~np.isin(row, row[by_id])))
    pairs = pairs.sort_by([("row", "ascending"), ("document", "ascending")])
    rows, first, link = np.unique(pairs["row"].to_numpy(), return_index=True, return_inverse=True)
    offsets, categories = ragged(pairs["categories"])
    filings = np.unique(link[owners(offsets)].astype(np.int64) << 32 | categories)
    documents = pairs["document"].to_numpy()
    table = {
        "row": rows,
        "link": documents[first],
        "categories": as_lists(
            offsets_of(np.bincount(filings >> 32, minlength=len(rows))), filings.astype(np.int32)
        ),
        "documents": as_lists(np.append(first, len(pairs)), documents),
    }
    folder.write_table(f"links-{part}.arrow", pa.table(table))
    return [int(by_id.sum()), len(rows) - int(by_id.sum())]
