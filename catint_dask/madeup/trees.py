"""A tree of subjects shaped like a web directory's, and a second directory's view of it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from catint_dask.arrays import Array
from catint_dask.madeup.words import join, topical_words

TOPIC_WORDS = 8
_MAX_DEPTH = 14
_TOP_LEVEL = 16
_MOST_CHILDREN = 300  # times what the least favoured parent of a level may expect


@dataclass(frozen=True)
class Subjects:
    """Numbered level by level, so that a parent comes before its children."""

    parent: Array  # -1 at the top level
    topics: Array  # subjects x TOPIC_WORDS ranks in the vocabulary; the first is the name

    def __len__(self) -> int:
        return len(self.parent)


def make_subjects(count: int, vocabulary: int, random: np.random.Generator) -> Subjects:
    sizes = _level_sizes(count)
    parents, start = [np.full(sizes[0], -1)], 0
    for above, size in pairwise(sizes):
        appeal = np.minimum(1 + random.pareto(1.2, above), _MOST_CHILDREN)
        parents.append(start + np.sort(random.choice(above, size, p=appeal / appeal.sum())))
        start += above
    parent = np.concatenate(parents)
    topics = topical_words(vocabulary, count * TOPIC_WORDS, random).reshape(count, TOPIC_WORDS)
    while len(clashes := _repeats(parent * vocabulary + topics[:, 0])):
        topics[clashes, 0] = topical_words(vocabulary, len(clashes), random)
    return Subjects(parent, topics)


def _level_sizes(count: int) -> list[int]:
    """Depths are log-normal around 7, but the top levels fill first."""
    depths = np.arange(1, _MAX_DEPTH + 1)
    shares = np.exp(-0.5 * (np.log(depths / 7) / 0.28) ** 2) / depths
    sizes = np.zeros(_MAX_DEPTH, np.int64)
    sizes[:3] = np.minimum(_TOP_LEVEL ** depths[:3], max(count // 24, 1))
    ends = np.round(np.cumsum(shares) / shares.sum() * (count - sizes.sum()))
    sizes += np.diff(ends, prepend=0).astype(np.int64)
    return [int(size) for size in sizes if size]


def _repeats(keys: Array) -> Array:
    return np.setdiff1d(np.arange(len(keys)), np.unique(keys, return_index=True)[1])


def lineages(parent: Array) -> Array:
    """A row for each subject: itself, its parent and so on up, then -1s."""
    columns = [np.arange(len(parent), dtype=np.int32)]
    padded = np.append(parent, -1).astype(np.int32)
    while (above := padded[columns[-1]]).max() >= 0:
        columns.append(above)
    return np.stack(columns, axis=1)


def paths(parent: Array, names: Array, words: pa.Array) -> pa.Array:
    downwards = lineages(parent)[:, ::-1]
    present = downwards >= 0
    return join(words, names[downwards[present]], present.sum(axis=1), " > ")


def second_view(
    subjects: Subjects, entries: Array, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """Each subject's parent, name and holding category in a directory with other editors.

    They keep no category for a subject with few `entries`, skip some levels, give half the
    categories other names, and hang one in ten somewhere else.
    """
    count, lineage = len(subjects), lineages(subjects.parent)
    above = lineage[entries]
    below = np.bincount(above[above >= 0], minlength=count)
    kept = (below >= random.lognormal(1.0, 0.7, count)) & (random.random(count) < 0.8)
    kept |= subjects.parent < 0
    holder = lineage[np.arange(count), np.append(kept, False)[lineage].argmax(axis=1)]
    parent = np.where(subjects.parent < 0, -1, holder[subjects.parent])
    moved = np.flatnonzero((random.random(count) < 0.1) & (parent >= 0))
    parent[moved] = holder[random.integers(parent[moved] + 1)]  # a lower number, so no cycle
    names = subjects.topics[np.arange(count), random.integers(2, size=count)]
    return parent, names, holder
