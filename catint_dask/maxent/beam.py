"""Prediction: a beam down the tree, one shard of classifiers at a time."""

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, kernel
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.matrices import Rows, offer, rows_of
from catint_dask.maxent.classifiers import Classifiers
from catint_dask.maxent.passes import normalise, note_row, room_for, score
from catint_dask.maxent.problem import CONSTANT, first_not_below

# A softmax's path is followed only while it is this likely, or is the likeliest on from its parent.
_LEAST_PROBABILITY = 0.012


class Beam:
    """Each document's likeliest paths so far. Give `descend` every shard, in order.

    An entry is `2 * category + 1` while the document has yet to meet that category's classifier,
    and `2 * category` once it has come to rest there. With yes/no classifiers a document enters
    each child that accepts it, and rests where none does, or enters the best if it may not rest.
    """

    def __init__(
        self, vectors: csr_array, tree: Tree, allowed: Array, width: int, exclusive: bool
    ) -> None:
        self._rows = rows_of(vectors)
        self._span_of_term = np.zeros(2 * vectors.shape[1] + 2, np.int32)
        self._exclusive = exclusive
        self._allowed, self._reachable = allowed, tree.subtree_sums(allowed) > 0
        self._end = tree.end
        self._entries = np.full((vectors.shape[0], width), -1, np.int32)
        self.probabilities = np.zeros((vectors.shape[0], width), np.float32)
        self._entries[:, 0], self.probabilities[:, 0] = 2 * ROOT + 1, 1
        self.turned_away = np.zeros(vectors.shape[0], np.bool_)  # by all of the top level

    @property
    def categories(self) -> Array:
        """Documents x slots, likeliest first; -1 in an empty slot."""
        return self._entries >> 1

    def descend(self, shard: Classifiers) -> None:
        _descend(
            self._rows,
            *shard,
            self._end,
            self._allowed,
            self._reachable,
            self._exclusive,
            self._span_of_term,
            self._entries,
            self.probabilities,
            self.turned_away,
        )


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
    found = room_for(offsets)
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
            slot = 0
            while entries[document, slot] != 2 * category + 1:
                slot += 1
            reached = probabilities[document, slot]
            for later in range(slot + 1, width):
                entries[document, later - 1] = entries[document, later]
                probabilities[document, later - 1] = probabilities[document, later]
            entries[document, width - 1], probabilities[document, width - 1] = -1, 0

            found.starts[0], found.values[0] = bias, CONSTANT
            full, sparse = 1, len(found.starts)
            for at in range(np.uint32(offsets[document]), np.uint32(offsets[document + 1])):
                term = np.uint64(2 * columns[at])
                start, stop = span_of_term[term], span_of_term[term + np.uint64(1)]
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
        if entries[document, slot] > 0 and entries[document, slot] & 1:
            first = min(first, entries[document, slot] >> 1)
    if first <= last:
        place = first_not_below(categories, first)
        following[document], head[place] = head[place], document
