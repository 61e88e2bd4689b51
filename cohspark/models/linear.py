"""Linear models: over named columns, and over sparse features that are known by 64-bit keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.compiled import kernel

_KEY_BITS = 53


def sigmoid(log_odds: Array | float) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * np.asarray(log_odds))


class Occurrences(NamedTuple):
    """Sparse features: row `rows[i]` has the feature `keys[i]`."""

    rows: Array
    keys: Array

    @classmethod
    def of(cls, kinds: Sequence[tuple[Array, Array]]) -> "Occurrences":
        """From the rows and the values of several kinds of feature. Equal values of different kinds differ in key."""
        rows, values = zip(*kinds, strict=True)
        numbers = np.arange(1, len(kinds) + 1).repeat(list(map(len, rows)))
        keys = combine(numbers, np.concatenate(values, dtype=np.uint64, casting="unsafe"))
        return cls(np.concatenate(rows), (keys >> np.uint64(64 - _KEY_BITS)).view(np.int64))

    @classmethod
    def join(cls, parts: Sequence["Occurrences"], bounds: Array) -> "Occurrences":
        """The rows of part i begin at `bounds[i]`."""
        rows = [part.rows + first for part, first in zip(parts, bounds, strict=False)]
        return cls(np.concatenate(rows), np.concatenate([part.keys for part in parts]))


def combine(first: Array, second: Array) -> Array:
    """One hash for two."""
    mixed = first.astype(np.uint64)
    _mix_in(mixed, second.astype(np.uint64, copy=False))
    return mixed


@kernel
def _mix_in(hashes: Array, others: Array) -> None:
    for row in range(len(hashes)):
        mixed = hashes[row] * np.uint64(0x9E3779B97F4A7C15) ^ others[row]
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
        hashes[row] = mixed ^ mixed >> np.uint64(32)


@dataclass(frozen=True)
class SparseLinear:
    keys: Array
    """In rising order. They have 53 bits, which JSON readers keep."""
    weights: Array
    bias: float

    @classmethod
    def fit(cls, found: Occurrences, targets: Array, used: Array, *, min_count: int, penalty: float) -> "SparseLinear":
        """On the used rows: logistic regression for true and false targets, and ridge regression for numbers."""
        from scipy.sparse import csr_matrix
        from sklearn.linear_model import LogisticRegression, Ridge

        keys, counts = np.unique(found.keys[used[found.rows]], return_counts=True)
        keys = keys[counts >= min_count]
        if not len(keys) or len(np.unique(targets[used])) < 2:
            return cls(np.zeros(1, np.int64), np.zeros(1), 0.0)
        columns, known = cls(keys, np.zeros(len(keys)), 0.0).locate(found.keys)
        table = csr_matrix((np.ones(known.sum()), (found.rows[known], columns[known])), (len(targets), len(keys)))
        model = LogisticRegression(C=1 / penalty, max_iter=1000) if targets.dtype == np.bool_ else Ridge(penalty)
        model.fit(table[used], targets[used])
        return cls(keys, np.round(model.coef_.ravel(), 4), float(np.ravel(model.intercept_)[0]))

    @cached_property
    def _starts(self) -> tuple[Array, int]:
        """Where the keys with each value of their top bits begin, and the number of their other bits."""
        shift = _KEY_BITS - len(self.keys).bit_length()
        return bounds_of(np.bincount(self.keys >> shift, minlength=1 << (_KEY_BITS - shift))), shift

    def locate(self, wanted: Array) -> tuple[Array, Array]:
        """Each wanted key's place, and whether it is there. Keys are hashes, so their top bits say nearly where."""
        columns = np.empty(len(wanted), np.int64)
        _scan(self.keys, self._starts[0], self._starts[1], wanted, columns)
        return columns, self.keys.take(columns) == wanted

    def predict(self, found: Occurrences, rows: int) -> Array:
        columns, known = self.locate(found.keys)
        return np.bincount(found.rows, self.weights[columns] * known, rows) + self.bias

    def to_json(self) -> dict[str, Any]:
        return {"keys": self.keys.tolist(), "weights": self.weights.tolist(), "bias": self.bias}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "SparseLinear":
        return cls(np.array(stored["keys"], np.int64), np.array(stored["weights"], np.float64), float(stored["bias"]))


@kernel
def _scan(keys: Array, starts: Array, shift: int, wanted: Array, columns: Array) -> None:
    for row in range(len(wanted)):
        column = min(starts[wanted[row] >> shift], len(keys) - 1)
        while column < len(keys) - 1 and keys[column] < wanted[row]:
            column += 1
        columns[row] = column
