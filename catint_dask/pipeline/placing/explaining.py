"""The evidence on one document, in words that a person can check."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, offsets_of
from catint_dask.matrices import best_slots
from catint_dask.maxent.beam import Rested
from catint_dask.pipeline.placing.filing import MOST_ACCEPTED, Findings
from catint_dask.pipeline.placing.job import Job
from catint_dask.pipeline.placing.ranking import read_pooled
from catint_dask.pipeline.placing.searching import BEAM_WIDTH
from catint_dask.pipeline.placing.visits import classified, neighbours
from catint_dask.pipeline.sorting import NO_DOCUMENT
from catint_dask.pipeline.stored import STATUSES, Catalog, Placed
from catint_dask.pipeline.tasks import Call, task
from catint_dask.placement.evidence import Batch
from catint_dask.placement.pooling import members

Plain = dict[str, Any]

_WORDS = 6
_NEIGHBOURS = 3
_SNIPPET = 300


def explanation(job: Job, findings: Findings | None, placed: Placed, part: int, row: int) -> Call:
    """Without `findings` the classifier ranked alone, so no other evidence is given."""
    batch = task(job.batch, part, np.array([row]))
    found = classified(job, [batch], BEAM_WIDTH if findings else MOST_ACCEPTED)
    for kind in ("words", "grams") if findings else ():
        found += neighbours(job, [batch], kind)
    return task(_explain, job, findings, placed, part, row, batch, *found)


def _explain(
    job: Job,
    findings: Findings | None,
    placed: Placed,
    part: int,
    row: int,
    batch: Batch,
    rested: Rested,
    *cosines: csr_array,
) -> Plain:
    [document] = job.source.documents(part).slice(row, 1).to_pylist()
    [placement] = placed.placements(part).slice(row, 1).to_pylist()
    paths, ends = job.model.catalog.tree().paths, rested.probabilities
    chances = dict(zip(ends.indices.tolist(), ends.data.tolist(), strict=True))
    nearest = _nearest(job, *cosines) if findings else []
    candidates = [
        {
            "category": paths[category].as_py(),
            "confidence": placement["confidences"][place],
            "accepted": place < placement["accepted"],
            "classifier": chances.get(category, 0.0),
            "words": _shared_words(job, batch, category),
            "neighbours": [each for filed, each in nearest if category in filed][:_NEIGHBOURS],
            "source": findings and _from_source(findings, batch, category),
        }
        for place, category in enumerate(placement["categories"])
    ]
    source_paths = job.source.tree().paths
    return {
        "id": document["id"],
        "title": document["title"],
        "url": document["url"],
        "text": document["text"][:_SNIPPET],
        "source_categories": [source_paths[own].as_py() for own in document["categories"]],
        "status": STATUSES[placement["status"]],
        "link": _id_of(job.model.catalog, placement["link"]) if placement["link"] >= 0 else None,
        "candidates": candidates,
    }


def _shared_words(job: Job, batch: Batch, category: int) -> list[str]:
    """The document's words that weigh most in its likeness to the category's documents."""
    shared = batch.text * 0
    for shard in job.model.centroids():
        first, centroids = shard.first, shard.rows
        if first <= category < first + centroids.shape[0]:
            shared = shared + batch.text.multiply(centroids[[category - first]])
    [terms] = best_slots(shared.tocsr(), _WORDS)[0]
    return list(job.model.terms.vocabulary()["word"].take(terms[terms >= 0]).to_pylist())


def _nearest(job: Job, words: csr_array, grams: csr_array) -> list[tuple[Array, Plain]]:
    """Each neighbour's categories and description, the nearest first."""
    likeness: dict[int, tuple[float, str]] = {}
    for cosines, name in ((words, "words"), (grams, "title")):
        for neighbour, cosine in zip(cosines.indices.tolist(), cosines.data.tolist(), strict=True):
            likeness[neighbour] = max(likeness.get(neighbour, (0.0, "")), (cosine, name))
    starts, found = offsets_of(np.array(job.index.sizes)), []
    for shard, (filed, rows) in enumerate(
        zip(job.index.filed(), job.index.shard_rows(), strict=True)
    ):
        for neighbour, (cosine, name) in likeness.items():
            if 0 <= (at := neighbour - starts[shard]) < len(rows):
                about = _describe(job, shard, int(rows[at])) | {"cosine": cosine, "by": name}
                found.append((filed[[at]].indices, about))
    return sorted(found, key=lambda pair: -pair[1]["cosine"])


def _describe(job: Job, shard: int, row: int) -> Plain:
    rows = job.model.rows
    if shard >= len(rows.shards):
        return {"kind": "correction", "id": None, "title": None}
    span = rows.shards[shard][0] + row, rows.shards[shard][0] + row + 1
    document, title = int(rows.rows(*span).document[0]), rows.titles(*span)[0].as_py()
    if document == NO_DOCUMENT:
        return {"kind": "label", "id": None, "title": title}
    return {"kind": "document", "id": _id_of(job.model.catalog, document), "title": title}


def _id_of(catalog: Catalog, row: int) -> str:
    firsts = [first for _, first in catalog.stage.facts["row_parts"]]
    part = int(np.searchsorted(firsts, row, side="right")) - 1
    return str(catalog.rows(part).ids[row - firsts[part]].as_py())


def _from_source(findings: Findings, batch: Batch, category: int) -> Plain:
    """What the document's source categories say about a destination category."""
    evidence, own = read_pooled(findings.pooled), members(batch.membership).indices
    votes, links = evidence.pools.votes, evidence.pools.links
    voted = float(votes.own_total[own].sum())
    return {
        "share": float(votes.own[own][:, [category]].sum()) / voted if voted else 0.0,
        "links_here": float(links.own[own][:, [category]].sum()),
        "links": float(links.own_total[own].sum()),
        "label_likeness": float(evidence.matches[own][:, [category]].max()),
    }
