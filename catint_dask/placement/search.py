"""Nearest rows by cosine, at a bounded cost for each query."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, kernel
from catint_dask.matrices import (
    Packed,
    Rows,
    from_slots,
    offer,
    prune,
    rows_of,
    unit_rows,
    with_values,
)
from catint_dask.simd import LINE, prefetch
from catint_dask.text.weights import inverse_frequency

_LEVELS = 48
_LEAST_BUDGET = 100  # for a shard, however small
_AHEAD = 24  # how many terms ahead memory is asked for
_SIEVE = 2**14 - 1


@dataclass(frozen=True)
class _Weighing(Packed):
    # Where an index weighs terms for itself, it weighs queries too. Otherwise this is empty.
    term_weights: Array

    def weigh(self, queries: csr_array) -> csr_array:
        return _weighed(queries, self.term_weights) if len(self.term_weights) else queries


@dataclass(frozen=True)
class Postings(_Weighing):
    """For each term of an index, the rows that have it. Only a search needs them."""

    table: csr_array


@dataclass(frozen=True)
class Index(_Weighing):
    """Rows of length 1."""

    rows: csr_array

    @classmethod
    def of_vectors(cls, rows: csr_array) -> "Index":
        return cls(np.empty(0, np.float32), rows)

    @classmethod
    def of_counts(cls, counts: csr_array) -> "Index":
        frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
        weights = inverse_frequency(frequencies, counts.shape[0])
        return cls(weights, _weighed(counts, weights))

    def postings(self) -> Postings:
        return Postings(self.term_weights, self.rows.T.tocsr())


def _weighed(counts: csr_array, weights: Array) -> csr_array:
    return unit_rows(with_values(counts, counts.data * weights[counts.indices]), 2)


@dataclass(frozen=True)
class Shortlist(Packed):
    """Queries x slots: the best rows by partial score, which are worth comparing in full."""

    rows: Array
    scores: Array

    @classmethod
    def of(cls, queries: csr_array, count: int) -> "Shortlist":
        """An empty list, with room for half as many again as the `count` wanted."""
        shape = (queries.shape[0], count + count // 2)
        return cls(np.full(shape, -1, np.int32), np.zeros(shape, np.float32))

    def search(
        self,
        queries: csr_array,
        postings: Postings,
        budget: int,
        first: int = 0,
        barred: Array | None = None,
    ) -> None:
        """Take in an index's rows, but for the `barred`, and number them from `first`.

        A query reads some `budget` postings, those of its most telling terms.
        """
        size = postings.table.shape[1]
        scores, touched = np.zeros(size, np.float32), np.empty(size + 1, np.int32)
        if barred is not None:
            scores[barred] = -1e30
        tables, budget = (rows_of(queries), rows_of(postings.table)), _LEAST_BUDGET + budget
        _search(*tables, budget, first, scores, touched, self.rows, self.scores)


def nearest(
    queries: csr_array, index: Index, postings: Postings, count: int, budget: int
) -> csr_array:
    """Queries x the index's rows: cosines with about the `count` nearest, nearest first."""
    found = Shortlist.of(queries, count)
    found.search(queries, postings, budget)
    exact = cosines(queries, index.rows, found.rows)
    return prune(from_slots(found.rows, exact, index.rows.shape[0]), count)


def cosines(queries: csr_array, table: csr_array, wanted: Array, first: int = 0) -> Array:
    """Query `i` times row `wanted[i, j] - first` of the table, or 0 where it has no such row."""
    products = np.zeros(wanted.shape, np.float32)
    dense = np.zeros(queries.shape[1] + 1, np.float32)
    _multiply(rows_of(queries), rows_of(table), wanted, first, dense, products)
    return products


@kernel
def _search(
    queries: Rows,
    postings: Rows,
    budget: int,
    first: int,
    scores: Array,
    touched: Array,
    best_rows: Array,
    best_scores: Array,
) -> None:
    offsets, terms, weights = queries
    starts, rows, values = postings
    cost, head = np.empty(_LEVELS, np.int32), np.empty(_LEVELS, np.int32)
    following = np.empty(len(terms), np.int32)  # the terms of each level, as a linked list
    last = best_scores.shape[1] - 1
    for query in range(len(offsets) - 1):
        # Terms are levelled by what their postings cost against what they can add to a score.
        for level in range(_LEVELS):
            cost[level], head[level] = 0, -1
        for at in range(offsets[query], offsets[query + 1]):
            prefetch(starts, terms[min(at + 2 * _AHEAD, len(terms) - 1)])
            ahead = starts[terms[min(at + _AHEAD, len(terms) - 1)]]
            prefetch(rows, ahead)
            prefetch(values, ahead)
            length = starts[terms[at] + 1] - starts[terms[at]]
            price = np.float32(1 + length / (weights[at] * weights[at] + 1e-9))
            level = min(_LEVELS - 1, int(3 * math.log(price))) if length else 0
            cost[level] += length
            following[at], head[level] = head[level], at
        left, cut = budget, 0
        while cut < _LEVELS - 1 and cost[cut] <= left:
            left -= cost[cut]
            cut += 1
        # The first level that does not fit is sampled evenly.
        stride = 1 + cost[cut] // (left + 1)
        count = 0
        # The most telling terms go first, so that few later rows displace those on the list.
        for level in range(cut + 1):
            at = head[level]
            while at >= 0:
                weight, step = weights[at], stride if level == cut else 1
                posting, stop = np.int64(starts[terms[at]]), starts[terms[at] + 1]
                while posting < stop:
                    row = np.uint32(rows[np.uint64(posting)])
                    score = scores[row]
                    touched[np.uint64(count)] = row
                    count += score == 0
                    scores[row] = score + weight * values[np.uint64(posting)] + np.float32(1e-12)
                    posting += step
                at = following[at]
        bar = best_scores[query, last]
        for place in range(count):
            row = np.uint32(touched[place])
            if scores[row] > bar:
                offer(best_rows, best_scores, query, np.int32(first + row), scores[row])
                bar = best_scores[query, last]
            scores[row] = 0


@kernel
def _multiply(
    queries: Rows, table: Rows, wanted: Array, first: int, dense: Array, products: Array
) -> None:
    offsets, terms, weights = queries
    starts, columns, values = table
    # `dense` is too large for the cache, so terms that fail this sieve read its spare last place.
    sieve, spare = np.zeros(_SIEVE + 1, np.bool_), np.uint32(len(dense) - 1)
    last, size = len(wanted) - 1, len(starts) - 1
    for query in range(last + 1):
        for slot in range(wanted.shape[1]):
            prefetch(starts, min(max(wanted[min(query + 2, last), slot] - first, 0), size))
            ahead = starts[min(max(wanted[min(query + 1, last), slot] - first, 0), size)]
            for line in (0, LINE):
                prefetch(columns, ahead + line)
                prefetch(values, ahead + line)
        is_spread = False
        for slot in range(wanted.shape[1]):
            row = wanted[query, slot] - first
            if 0 <= row < size:
                if not is_spread:
                    for at in range(offsets[query], offsets[query + 1]):
                        dense[terms[at]] += weights[at]
                        sieve[terms[at] & _SIEVE] = True
                    is_spread = True
                total = np.float32(0)
                for entry in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
                    term = np.uint32(columns[entry])
                    total += dense[term if sieve[term & _SIEVE] else spare] * values[entry]
                products[query, slot] = total
        if is_spread:
            for at in range(offsets[query], offsets[query + 1]):
                dense[terms[at]], sieve[terms[at] & _SIEVE] = 0, False
