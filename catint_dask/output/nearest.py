"""The categories that a person may have meant."""

from difflib import SequenceMatcher

import numpy as np
import pyarrow.compute as pc

from catint_dask.catalog.records import is_true
from catint_dask.catalog.tree import Tree

_SHORTLIST = 200
_MOST_TRIGRAMS = 24
_LEAST_LIKENESS = 0.5
_NEAR_THE_BEST = 0.8


def nearest_paths(tree: Tree, typed: str, count: int = 3) -> list[str]:
    """Paths that are like `typed`, whole or in their last name, the likest first."""
    path = typed.lower()[-300:]
    name = path.rpartition(">" if ">" in path else "/")[2].strip() or path
    names = pc.utf8_lower(tree.names)
    # Comparing in Python is slow, so shared trigrams make a shortlist first.
    shared = np.zeros(len(tree))
    for at in range(min(max(len(name) - 2, 1), _MOST_TRIGRAMS)):
        shared += is_true(pc.match_substring(names, name[at : at + 3]))
    shared -= np.abs(pc.utf8_length(tree.paths).to_numpy() - len(path)) / 1000
    shortlist = 1 + np.argsort(-shared[1:], kind="stable")[:_SHORTLIST]
    scored = []
    for own_path, own_name in zip(
        tree.paths.take(shortlist).to_pylist(), names.take(shortlist).to_pylist(), strict=True
    ):
        likeness = [_likeness(path, own_path.lower()[-300:]), _likeness(name, own_name[:300])]
        if max(likeness) >= _LEAST_LIKENESS:
            scored.append((-sum(likeness), own_path))
    best = sorted(scored)[:count]
    return [own_path for score, own_path in best if score / best[0][0] >= _NEAR_THE_BEST]


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first, second, autojunk=False).ratio()
