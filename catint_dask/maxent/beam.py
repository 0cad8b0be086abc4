"""Prediction: a beam down the tree, one shard of classifiers at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, kernel, offsets_of
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.matrices import Packed, Rows, from_pairs, offer, prune, rows_of
from catint_dask.maxent.classifiers import Classifiers
from catint_dask.maxent.passes import normalise, note_row, room_for, score
from catint_dask.maxent.problem import CONSTANT, first_not_below
from catint_dask.simd import LINE, prefetch

# A softmax's path is followed only while it is this likely, or is the likeliest on from its parent.
_LEAST_PROBABILITY = 0.012


@dataclass(frozen=True)
class Rested(Packed):
    """Where documents came to rest."""

    probabilities: csr_array  # documents x categories, likeliest first
    turned_away: Array  # by all of the top level


@dataclass(frozen=True)
class Beam(Packed):
    """Each document's likeliest paths so far, as documents x slots.

    An entry is `2 * category + 1` while the document has yet to meet that category's classifier,
    `2 * category` once it has come to rest there, and -1 in an empty slot.
    """

    vectors: csr_array
    entries: Array
    probabilities: Array
    turned_away: Array

    @classmethod
    def at_root(cls, vectors: csr_array, width: int) -> "Beam":
        shape = (vectors.shape[0], width)
        entries, probabilities = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
        entries[:, 0], probabilities[:, 0] = 2 * ROOT + 1, 1
        return cls(vectors, entries, probabilities, np.zeros(shape[0], np.bool_))

    def waiting_at(self, first: int, last: int) -> "Waiting":
        waits = (self.entries > 2 * first) & (self.entries <= 2 * last + 1) & (self.entries & 1 > 0)
        rows = np.flatnonzero(waits.any(axis=1))
        beam, waits = self.take(rows), waits[rows]
        front = np.arange(waits.shape[1]) < waits.sum(axis=1, keepdims=True)
        for table, blank in ((beam.entries, -1), (beam.probabilities, 0)):
            table[front] = table[waits]
            table[~front] = blank
        return Waiting(len(self.entries), rows, beam)

    def at_rest(self, rows: Array, shape: tuple[int, int]) -> csr_array:
        """The paths that have ended, with each document at its place in `rows`."""
        document, slot = np.nonzero(self.entries & 1 == 0)
        categories = self.entries[document, slot] >> 1
        return from_pairs(rows[document], categories, self.probabilities[document, slot], shape)

    def rested(self, below: Iterable[csr_array], categories: int) -> Rested:
        """The likeliest of its own ends and of those that `Descent.finish` found for it."""
        size, width = self.entries.shape
        found = sum(below, self.at_rest(np.arange(size), (size, categories)))
        return Rested(prune(found, width), self.turned_away)


class Waiting(NamedTuple):
    """Those of some `documents` that wait at a run of categories, with only those paths."""

    documents: int
    rows: Array
    beam: Beam


class Descent:
    """Leads beams past classifiers, to the categories that are `allowed`.

    With yes/no classifiers a document enters each child that accepts it, and rests where none
    does, or enters the best if it may not rest.
    """

    def __init__(self, tree: Tree, allowed: Array, exclusive: bool) -> None:
        self._rules = tree.end, allowed, tree.subtree_sums(allowed) > 0, exclusive
        self._categories = len(tree)

    def lead(self, beam: Beam, shards: Iterable[Classifiers]) -> None:
        """Move the beam's entries on. Parents' classifiers must come before their children's."""
        rows, span_of_term = (
            rows_of(beam.vectors),
            np.zeros(2 * beam.vectors.shape[1] + 2, np.int32),
        )
        state = beam.entries, beam.probabilities, beam.turned_away
        for shard in shards:
            _descend(rows, *shard, *self._rules, span_of_term, *state)

    def finish(self, waiting: Sequence[Waiting], shards: Sequence[Classifiers]) -> list[csr_array]:
        """Where each one's paths end in some whole subtrees. `waiting` stays as it is."""
        documents, rows, beams = zip(*waiting, strict=True)
        starts = offsets_of(np.array(documents))
        # Opening a classifier costs as much as many documents do, so the beams go as one.
        joined = Beam.stack(beams)
        self.lead(joined, shards)
        places = np.concatenate([own + start for own, start in zip(rows, starts, strict=False)])
        found = joined.at_rest(places, (starts[-1], self._categories))
        return [found[start:stop] for start, stop in pairwise(starts)]


@kernel
def _descend(
    rows: Rows,
    categories: Array,
    outcome_offsets: Array,
    outcomes: Array,
    term_offsets: Array,
    terms: Array,
    weight_offsets: Array,
    slots: Array,
    weights: Array,
    end: Array,
    allowed: Array,
    reachable: Array,
    exclusive: bool,
    span_of_term: Array,
    entries: Array,
    probabilities: Array,
    turned_away: Array,
) -> None:
    """Go classifier by classifier, so that each one's terms are looked up in a plain array."""
    offsets, columns, values = rows
    documents, width = entries.shape
    found = room_for(offsets, len(weights))
    last = categories[-1]
    # A document waits in one list only: that of the first classifier that it has yet to meet.
    head, following = np.empty(len(categories), np.int32), np.empty(documents, np.int32)
    for place in range(len(categories)):
        head[place] = -1
    for document in range(documents):
        _enlist(entries, document, categories, last, head, following)

    for place in range(len(categories)):
        if head[place] < 0:
            continue
        category = categories[place]
        choices = outcomes[outcome_offsets[place] : outcome_offsets[place + 1]]
        scores = np.empty(len(choices), np.float32)
        for row in range(term_offsets[place], term_offsets[place + 1]):
            span_of_term[2 * terms[row]] = weight_offsets[row]
            span_of_term[2 * terms[row] + 1] = weight_offsets[row + 1]
        bias = weight_offsets[term_offsets[place]]
        while head[place] >= 0:
            document = head[place]
            head[place] = following[document]
            ahead = max(head[place], 0)
            for line in (0, LINE):
                prefetch(columns, offsets[ahead] + line)
                prefetch(values, offsets[ahead] + line)
            prefetch(entries, ahead * width)
            prefetch(probabilities, ahead * width)
            slot = 0
            while entries[document, slot] != 2 * category + 1:
                slot += 1
            reached = probabilities[document, slot]
            for later in range(slot + 1, width):
                entries[document, later - 1] = entries[document, later]
                probabilities[document, later - 1] = probabilities[document, later]
            entries[document, width - 1], probabilities[document, width - 1] = -1, 0

            found.starts[0], found.values[0] = bias, CONSTANT
            full, sparse = 1, 0
            for at in range(np.uint32(offsets[document]), np.uint32(offsets[document + 1])):
                term = np.uint64(2 * columns[at])
                start, stop = span_of_term[term], span_of_term[term + np.uint64(1)]
                prefetch(weights, start)
                prefetch(slots, start)
                full, sparse = note_row(found, full, sparse, start, stop, values[at], len(choices))
            score(found, full, sparse, slots, weights, scores)
            normalise(scores, exclusive)

            best = -1
            for choice in range(len(choices)):
                outcome = choices[choice]
                if not (allowed[outcome] if outcome == category else reachable[outcome]):
                    scores[choice] = -1
                elif best < 0 or scores[choice] > scores[best]:
                    best = choice
            if not exclusive and (best < 0 or scores[best] <= 0.5):
                if allowed[category]:
                    rest = reached * (1 - scores[best]) if best >= 0 else reached
                    offer(
                        entries, probabilities, document, np.int32(2 * category), np.float32(rest)
                    )
                    best = -1
                turned_away[document] |= category == ROOT
            bar = _LEAST_PROBABILITY / reached if exclusive else 0.5
            for choice in range(len(choices)):
                if scores[choice] > bar or choice == best:
                    probability = max(reached * scores[choice], np.float32(1e-30))
                    if probability > probabilities[document, width - 1]:
                        outcome = choices[choice]
                        goes_on = outcome != category and end[outcome] > outcome + 1
                        offer(
                            entries,
                            probabilities,
                            document,
                            np.int32(2 * outcome + goes_on),
                            probability,
                        )
            _enlist(entries, document, categories, last, head, following)
        for row in range(term_offsets[place], term_offsets[place + 1]):
            span_of_term[2 * terms[row] + 1] = 0


@kernel
def _enlist(
    entries: Array, document: int, categories: Array, last: int, head: Array, following: Array
) -> None:
    first = last + 1
    for slot in range(entries.shape[1]):
        if entries[document, slot] > 2 * categories[0] and entries[document, slot] & 1:
            first = min(first, entries[document, slot] >> 1)
    if first <= last:
        place = first_not_below(categories, first)
        following[document], head[place] = head[place], document
