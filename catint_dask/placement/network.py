"""A network with one hidden layer, small enough to keep as JSON."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catint_dask.arrays import Array

_ROWS_AT_ONCE = 256  # documents whose hidden units fit in the processor's cache


@dataclass(frozen=True)
class Network:
    """`output = relu(x @ hidden + bias) @ out + x @ direct + offset`, where `x` is `features`."""

    features: tuple[str, ...]
    hidden: Array
    bias: Array
    out: Array
    direct: Array
    offset: Array

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Network":
        arrays = {
            key: np.array(value, np.float32) for key, value in saved.items() if key != "features"
        }
        return cls(tuple(saved["features"]), **arrays)

    def __call__(self, inputs: Array) -> Array:
        """From features x documents x slots to outputs x documents x slots."""
        outputs = np.empty((len(self.offset), *inputs.shape[1:]), np.float32)
        for start in range(0, inputs.shape[1], _ROWS_AT_ONCE):
            span = slice(start, start + _ROWS_AT_ONCE)
            x = inputs[:, span].reshape(len(inputs), -1)
            units = self.hidden.T @ x
            units += self.bias[:, None]
            np.maximum(units, 0, out=units)
            result = self.out.T @ units + self.direct.T @ x + self.offset[:, None]
            outputs[:, span] = result.reshape(len(result), -1, inputs.shape[2])
        return outputs
