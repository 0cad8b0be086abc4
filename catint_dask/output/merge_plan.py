"""Which documents join the destination, under which ids, and which earlier rows they replace.

A destination may be last week's merged.parquet. Its rows from earlier feeds are "earlier" here.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, hash_strings, whole
from catint_dask.catalog.records import filled, is_true

_PREFIX = "source:"
_CONTENT = ("title", "text", "url", "html")
_EMPTY = np.uint64(0)
_SAME_FEED = 0.8  # the share of equal ids with equal content from which an id alone is enough


@dataclass(frozen=True)
class Plan:
    dropped: Array  # rows of the destination
    added: Array  # for each source document, whether it gets rows


def content_hashes(content: dict[str, pa.Array], rows: int) -> dict[str, Array]:
    """A hash for each part of each row's content, and _EMPTY where it has no such part."""
    hashes = {role: np.full(rows, _EMPTY) for role in _CONTENT}
    for role, column in content.items():
        cells = filled(column)
        hashes[role] = np.where(is_true(cells.is_valid()), hash_strings(cells), _EMPTY)
    return hashes


def plan_merge(documents: pa.Table, earlier: pa.Table | None) -> Plan:
    """A person's decision replaces any earlier row of its document; a guess only a guess.

    `documents` has `hash` (of the id) and `status`; `earlier` has `hash` (of the source's id),
    `row` and `guess`. If there is an `earlier`, both have `content_hashes`.
    """
    decided, auto, linked = (
        is_true(pc.is_in(documents["status"], pa.array(names)))
        for names in (["corrected", "pinned"], ["auto"], ["linked"])
    )
    if earlier is None or not len(documents):
        return Plan(np.zeros(0, np.int64), decided | auto)
    at, document = _same_documents(documents, earlier)
    guess = is_true(earlier["guess"])[at]
    confirmed = np.zeros(len(documents), bool)
    confirmed[document[~guess]] = True
    replaced = decided[document] | (guess & (auto | linked)[document])
    return Plan(earlier["row"].to_numpy()[at[replaced]], decided | (auto & ~confirmed))


def _same_documents(documents: pa.Table, earlier: pa.Table) -> tuple[Array, Array]:
    """Pairs of an earlier row and the document that it was.

    Two suppliers may each number their rows 1, 2, 3, so an equal id is not enough: some of the
    content must be equal too. But where nearly all equal ids pass that test, this is the same
    feed again, and a guess whose document has been reworded is that document still.
    """
    found = pc.index_in(earlier["hash"], whole(documents["hash"])).fill_null(-1).to_numpy()
    at = np.flatnonzero(found >= 0)
    document = found[at]
    then = np.stack([earlier[role].to_numpy()[at] for role in _CONTENT])
    now = np.stack([documents[role].to_numpy()[document] for role in _CONTENT])
    own = np.stack([_is_own(documents[role].to_numpy())[document] for role in _CONTENT])
    same = ((then == now) & own).any(axis=0) | (then == now).all(axis=0)
    if same.sum() >= _SAME_FEED * len(same):
        same |= is_true(earlier["guess"])[at] & ~np.isin(document, document[same])
    return at[same], document[same]


def _is_own(hashes: Array) -> Array:
    """Content that no other document has. A text such as "Free shipping" identifies nothing."""
    _, kind, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    return np.asarray((counts[kind] == 1) & (hashes != _EMPTY))


def free_ids(ids: pa.Array, taken: Array) -> pa.Array:
    """These distinct ids, with a prefix on each whose hash is among the `taken`."""
    hashes = hash_strings(ids)
    clash = is_among(hashes, taken)
    while clash.any():
        taken = np.concatenate([taken, hashes])
        ids = pc.if_else(clash, pc.utf8_replace_slice(ids, 0, 0, _PREFIX), ids)
        hashes = hash_strings(ids)
        clash &= is_among(hashes, taken)
    return ids


def is_among(values: Array, others: Array) -> Array:
    return is_true(pc.is_in(pa.array(values), pa.array(others)))
