"""One category's training problem: its documents, and which weights the classifier has.

A classifier chooses among outcomes: a category's children and, where it holds documents itself,
"stays here". It has a weight for each (term, outcome) pair seen in training, so it grows with the
data and not with terms x categories. Weights are stored term by term. A term seen under a quarter
of the outcomes or more gets a full row, which vectorises.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from catint_dask.arrays import Array, kernel
from catint_dask.matrices import Rows, keep_entries, matrix, row_sums, rows_of

# Every document has one more term, with this value. Its weights are the outcomes' biases.
CONSTANT = 0.2
_WIDE = 64
_MOST_PAIRS = 32


@dataclass(frozen=True)
class Examples:
    """A row for each (document, category), sorted by category."""

    vectors: csr_array
    category: Array
    # All the categories of each row's document, ascending.
    category_offsets: Array
    categories: Array
    shown: Array  # other rows are passed over


class Problem(NamedTuple):
    """The documents under one category, each once, with terms numbered from 0 (the constant)."""

    rows: Rows
    terms: Array  # the vocabulary's id of each; the constant's is the vocabulary's size
    largest_sum: Array  # for each term, the largest f# of a document that has it
    observed: Rows  # expectations, terms x outcomes
    outcomes: int


class Gatherer:
    """Makes the problems of many categories from one set of examples, reusing its buffers."""

    def __init__(self, examples: Examples, exclusive: bool) -> None:
        self._examples = examples
        self._rows = rows_of(examples.vectors)
        self._exclusive = exclusive
        self._local_id = np.full(examples.vectors.shape[1] + 1, -1, np.int32)

    def problem(self, category: int, end: int, outcomes: Array) -> Problem:
        """`outcomes` are ascending category numbers, where `category` itself means staying."""
        return self.problem_and_targets(category, end, outcomes)[0]

    def problem_and_targets(self, category: int, end: int, outcomes: Array) -> tuple[Problem, Rows]:
        """Targets are documents x outcomes. Exclusive outcomes share a document's weight of 1."""
        examples = self._examples
        rows, terms, largest_sum, targets = _gather(
            self._rows,
            examples.category,
            examples.category_offsets,
            examples.categories,
            examples.shown,
            category,
            end,
            outcomes,
            self._exclusive,
            self._local_id,
        )
        observed = _observe(rows, targets, len(terms), len(outcomes))
        return Problem(rows, terms, largest_sum, observed, len(outcomes)), targets


@kernel
def first_not_below(values: Array, wanted: int) -> int:
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _gather(
    vectors: Rows,
    row_category: Array,
    category_offsets: Array,
    categories: Array,
    shown: Array,
    category: int,
    end: int,
    outcomes: Array,
    exclusive: bool,
    local_id: Array,
) -> tuple[Rows, Array, Array, Rows]:
    offsets, columns, values = vectors
    start, stop = first_not_below(row_category, category), first_not_below(row_category, end)
    entries = offsets[stop] - offsets[start] + stop - start + 1
    new_offsets, target_offsets = (
        np.empty(stop - start + 1, np.int32),
        np.empty(stop - start + 1, np.int32),
    )
    new_columns, new_values = np.empty(entries, np.int32), np.empty(entries, np.float32)
    most_terms = min(entries, len(local_id))
    terms, largest_sum = np.empty(most_terms, np.int32), np.empty(most_terms, np.float32)
    most_targets = category_offsets[stop] - category_offsets[start]
    targets, shares = np.empty(most_targets, np.int32), np.empty(most_targets, np.float32)
    terms[0], largest_sum[0] = len(local_id) - 1, CONSTANT
    new_offsets[0] = target_offsets[0] = 0
    rows, used, term_count, target_count = 0, 0, 1, 0
    for row in range(start, stop):
        first = category_offsets[row]
        while categories[first] < category:
            first += 1
        # Under one category, the first of a document's rows stands for them all.
        if categories[first] != row_category[row] or not shown[row]:
            continue
        previous = -1
        for at in range(first, category_offsets[row + 1]):
            outcome = first_not_below(outcomes, categories[at] + 1) - 1
            if categories[at] < end and outcome != previous:
                targets[target_count] = previous = outcome
                target_count += 1
        for at in range(target_offsets[rows], target_count):
            shares[at] = 1 / (target_count - target_offsets[rows]) if exclusive else 1
        total = np.float32(CONSTANT)
        for at in range(offsets[row], offsets[row + 1]):
            total += values[np.uint32(at)]
        new_columns[used], new_values[used] = 0, CONSTANT
        largest_sum[0] = max(largest_sum[0], total)
        used += 1
        for at in range(offsets[row], offsets[row + 1]):
            column = np.uint32(columns[np.uint32(at)])
            if local_id[column] < 0:
                local_id[column], terms[term_count], largest_sum[term_count] = term_count, column, 0
                term_count += 1
            term = np.uint32(local_id[column])
            largest_sum[term] = max(largest_sum[term], total)
            new_columns[np.uint32(used)], new_values[np.uint32(used)] = term, values[np.uint32(at)]
            used += 1
        rows += 1
        new_offsets[rows], target_offsets[rows] = used, target_count
    for at in range(term_count):
        local_id[terms[at]] = -1
    return (
        (new_offsets[: rows + 1], new_columns[:used], new_values[:used]),
        terms[:term_count],
        largest_sum[:term_count],
        (target_offsets[: rows + 1], targets[:target_count], shares[:target_count]),
    )


@kernel
def _observe(rows: Rows, targets: Rows, terms: int, outcomes: int) -> Rows:
    """The sparse product of the rows, transposed, and the targets."""
    offsets, columns, values = rows
    target_offsets, target_outcomes, shares = targets
    # Each outcome's targets as a linked list.
    head, following = np.empty(outcomes, np.int32), np.empty(len(shares), np.int32)
    target_row = np.empty(len(shares), np.int32)
    for outcome in range(outcomes):
        head[outcome] = -1
    for row in range(len(offsets) - 2, -1, -1):
        for at in range(target_offsets[row], target_offsets[row + 1]):
            following[at], target_row[at] = head[target_outcomes[at]], row
            head[target_outcomes[at]] = at
    # Sum each outcome's documents, then sort the sums by term.
    most = 0
    for at in range(len(shares)):
        most += offsets[target_row[at] + 1] - offsets[target_row[at]]
    pair_term, pair_sum = np.empty(most, np.int32), np.empty(most, np.float32)
    place, pair_offsets = np.empty(terms, np.int32), np.empty(terms + 1, np.int32)
    for term in range(terms):
        place[term], pair_offsets[term + 1] = -1, 0
    pairs = pair_offsets[0] = 0
    for outcome in range(outcomes):
        first, target = pairs, head[outcome]
        while target >= 0:
            row = target_row[target]
            for at in range(offsets[row], offsets[row + 1]):
                column = np.uint32(columns[np.uint32(at)])
                if place[column] < first:
                    place[column], pair_term[pairs], pair_sum[pairs] = pairs, column, 0
                    pair_offsets[column + 1] += 1
                    pairs += 1
                pair_sum[np.uint32(place[column])] += shares[target] * values[np.uint32(at)]
            target = following[target]
        head[outcome] = pairs
    for term in range(terms):
        place[term] = pair_offsets[term]
        pair_offsets[term + 1] += pair_offsets[term]
    pair_outcomes, sums = np.empty(pairs, np.int32), np.empty(pairs, np.float32)
    outcome = 0
    for pair in range(pairs):
        while pair >= head[outcome]:
            outcome += 1
        at = place[pair_term[pair]]
        pair_outcomes[at], sums[at] = outcome, pair_sum[pair]
        place[pair_term[pair]] += 1
    return pair_offsets, pair_outcomes, sums


def layout_of(
    observed: Rows, largest_sum: Array, outcomes: int, exclusive: bool
) -> tuple[Rows, Array]:
    """Like `lay_out`, but a wide softmax keeps only the pairs that hold a fair part of their term.

    A word that is spread over all outcomes says little, and its long row would be most of the work.
    """
    if exclusive and outcomes > _WIDE:
        table = matrix(*observed, outcomes)
        lengths = np.diff(table.indptr)
        bars = row_sums(table) / _MOST_PAIRS * (lengths > _MOST_PAIRS)
        bars[0] = 0  # the constant
        observed = rows_of(keep_entries(table, table.data >= np.repeat(bars, lengths)))
    return lay_out(observed, largest_sum, outcomes)


@kernel
def lay_out(observed: Rows, largest_sum: Array, outcomes: int) -> tuple[Rows, Array]:
    """The classifier's weights: `observed` with its crowded rows filled out, and each one's f#."""
    offsets, columns, values = observed
    new_offsets = np.empty(len(offsets), np.int32)
    new_offsets[0] = 0
    for term in range(len(offsets) - 1):
        seen = offsets[term + 1] - offsets[term]
        is_full = 4 * seen >= outcomes or term == 0
        new_offsets[term + 1] = new_offsets[term] + (outcomes if is_full else seen)
    size = np.int64(new_offsets[-1])
    new_columns, new_values = np.empty(size, np.int32), np.empty(size, np.float32)
    sums = np.empty(size, np.float32)
    for term in range(len(offsets) - 1):
        start, length = new_offsets[term], new_offsets[term + 1] - new_offsets[term]
        for slot in range(length):
            new_columns[start + slot], new_values[start + slot] = slot, 0
            sums[start + slot] = largest_sum[term]
        for at in range(offsets[term], offsets[term + 1]):
            slot = columns[at] if length == outcomes else at - offsets[term]
            new_columns[start + slot], new_values[start + slot] = columns[at], values[at]
    return (new_offsets, new_columns, new_values), sums
