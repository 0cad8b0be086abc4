"""What a person has decided, in the two trees' numbers."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from catint_dask.arrays import Array

UNPINNED = -1


@dataclass(frozen=True)
class Decisions:
    """Corrections of single documents, and pins of whole source categories."""

    ids: pa.Array  # large_string, distinct; each is the id of a source document
    categories: Array  # int32: the destination category of each of `ids`
    pins: Array  # int32: a destination category for each source category, or UNPINNED

    @property
    def key(self) -> str:
        """A fingerprint, for the stages that depend on these decisions."""
        pinned = np.flatnonzero(self.pins != UNPINNED)
        numbers = [self.categories.tolist(), pinned.tolist(), self.pins[pinned].tolist()]
        return hashlib.sha256(json.dumps([self.ids.to_pylist(), numbers]).encode()).hexdigest()
