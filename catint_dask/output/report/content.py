"""What the page shows, as JSON. Categories go by their numbers, and every list is bounded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, ragged
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.output.report.tally import Plan, Tally
from catint_dask.output.tables import NO_MATCH, first_of

MOST_QUEUED = 2_000
MOST_MAPPED = 4_000
MOST_OFFERED = 25_000
_BRANCHES_DRAWN = 12


@dataclass(frozen=True)
class Findings:
    """All that was gathered for the page."""

    about: dict[str, Any]  # passed to the page as it is
    source: Tree
    destination: Tree
    mapping: pa.Table
    plan: Plan
    tally: Tally
    queue: pa.Table  # `excerpts`, in the order of review
    examples: pa.Table  # `excerpts`, row for row with the tally's examples
    keywords: Callable[[Array], list[list[str]]]


def categories_to_show(source: Tree, mapping: pa.Table, room: float = 1) -> Array:
    """The largest source categories, ascending. A quarter of the room is for the homeless."""
    most, largest = int(MOST_MAPPED * room), _largest_first(source)
    homeless = mapping.filter(pc.equal(mapping["relation"], NO_MATCH))["source_category"]
    first = largest[np.isin(largest, homeless.to_numpy())][: most // 4]
    return np.sort(_distinct(np.concatenate([first, largest[:most]]))[:most]).astype(np.int32)


def excerpts(documents: pa.Table, source: Array, placements: pa.Table) -> pa.Table:
    """Documents cut down to what a person needs to judge them."""
    return pa.table(
        {
            "id": documents["id"],
            "title": _shortened(documents["title"], 160),
            "text": _shortened(documents["text"], 360),
            "url": documents["url"],
            "source": source,
            "categories": pc.list_slice(placements["categories"], 0, 9),
            "confidences": pc.list_slice(placements["confidences"], 0, 9),
            "status": placements["status"],
        }
    )


def content(findings: Findings, room: float) -> dict[str, Any]:
    """The page's data. `room` is the share of the usual limits that the lists may fill."""
    source, tally = findings.source, findings.tally
    shown = categories_to_show(source, findings.mapping, room)
    mapping = findings.mapping.filter(
        np.isin(findings.mapping["source_category"].to_numpy(), shown)
    )
    queue = findings.queue.slice(0, int(MOST_QUEUED * room))
    examples = findings.examples.filter(np.isin(findings.examples["source"].to_numpy(), shown))
    named = np.union1d(shown, queue["source"].to_numpy())
    named = named[named != ROOT]
    suggested = [mapping["destination_category"].to_numpy(), ragged(queue["categories"])[1]]
    filed = first_of(examples["categories"])
    firsts = findings.mapping.filter(pc.equal(findings.mapping["rank"], 1))
    return findings.about | {
        "statuses": findings.plan.statuses,
        "spread": tally.spread.tolist(),
        "reaching": tally.reaching.tolist(),
        "relations": {
            row["values"]: row["counts"] for row in firsts["relation"].value_counts().to_pylist()
        },
        "flow": _flow(findings),
        "sourceCount": len(source) - 1,
        "destinationCount": len(findings.destination) - 1,
        "sources": {
            "number": named.tolist(),
            "path": source.paths.take(named).to_pylist(),
            "end": source.end[named].tolist(),
            "own": source.documents[named].tolist(),
            "documents": source.subtree_sums(source.documents)[named].tolist(),
        },
        "destinations": _destinations(
            findings, np.unique(np.concatenate(suggested)), filed, int(MOST_OFFERED * room)
        ),
        "map": {
            "source": shown.tolist(),
            "statuses": tally.statuses[np.searchsorted(findings.plan.shown, shown)].tolist(),
        },
        "matches": {
            "source": mapping["source_category"].to_pylist(),
            "destination": mapping["destination_category"].to_pylist(),
            "share": _thousandths(mapping["share"].to_numpy()),
            "relation": mapping["relation"].to_pylist(),
        },
        "examples": {
            "source": examples["source"].to_pylist(),
            "title": _captions(examples).to_pylist(),
            "destination": filed.tolist(),
            "status": examples["status"].to_pylist(),
        },
        "queue": queue.drop_columns(["confidences", "status"]).to_pydict()
        | {"confidences": [_thousandths(row) for row in queue["confidences"].to_pylist()]},
    }


def _destinations(findings: Findings, suggested: Array, filed: Array, most: int) -> dict[str, Any]:
    """Every category that the page names, and the largest of the rest for a person to pick from."""
    tree = findings.destination
    offered = np.unique(np.concatenate([suggested, filed, _largest_first(tree)[:most]]))
    offered, suggested = offered[offered != ROOT], suggested[suggested != ROOT]
    keywords = dict(zip(suggested.tolist(), findings.keywords(suggested), strict=True))
    return {
        "number": offered.tolist(),
        "path": tree.paths.take(offered).to_pylist(),
        "keywords": [keywords.get(category, []) for category in offered.tolist()],
    }


def _largest_first(tree: Tree) -> Array:
    return 1 + np.lexsort((tree.depth[1:], -tree.subtree_sums(tree.documents)[1:]))


def _flow(findings: Findings) -> dict[str, Any]:
    flow, plan = findings.tally.flow.tocoo(), findings.plan
    sources, rows = _drawn(findings.source, plan.source_branches, flow.sum(axis=1))
    destinations, columns = _drawn(
        findings.destination, plan.destination_branches, flow.sum(axis=0)
    )
    counts = np.zeros((len(sources), len(destinations)), np.int64)
    np.add.at(counts, (rows[flow.row], columns[flow.col]), flow.data)
    return {"sources": sources, "destinations": destinations, "counts": counts.tolist()}


def _drawn(tree: Tree, branches: Array, sizes: Array) -> tuple[list[dict[str, Any]], Array]:
    """The largest branches and one node for the rest; and each branch's place among these."""
    used = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    kept = used if len(used) <= _BRANCHES_DRAWN + 1 else used[:_BRANCHES_DRAWN]
    names = _shortened(tree.names.take(branches[kept]), 120).to_pylist()
    nodes = [{"name": name or "No category", "rest": False} for name in names]
    if len(kept) < len(used):
        nodes.append({"name": f"{len(used) - len(kept):,} others", "rest": True})
    places = np.full(len(branches), len(kept))
    places[kept] = np.arange(len(kept))
    return nodes, places


def _captions(documents: pa.Table) -> pa.Array:
    """The title, else the text, else the id."""
    caption = documents["id"]
    for column in ("text", "title"):
        caption = pc.if_else(pc.equal(documents[column], ""), caption, documents[column])
    return _shortened(caption, 120)


def _shortened(texts: pa.Array, letters: int) -> pa.Array:
    head = pc.utf8_slice_codeunits(texts, 0, letters + 1)
    cut = pc.utf8_replace_slice(head, letters - 1, letters + 1, "…")
    return pc.if_else(pc.greater(pc.utf8_length(head), letters), cut, head)


def _thousandths(shares: Array | list[float]) -> list[int]:
    return [int(share * 1000) for share in shares]


def _distinct(values: Array) -> Array:
    return values[np.sort(np.unique(values, return_index=True)[1])]
