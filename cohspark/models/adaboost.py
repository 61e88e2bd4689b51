"""Discrete AdaBoost (Freund and Schapire 1997) over decision stumps.

Columns are binned once, where scikit-learn's AdaBoost sorts them again in every round.
"""

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import kernel
from cohspark.models.trees import Nodes, Trees, binned

_COLUMNS_PER_ROUND = 16
_LEAST_ERROR = 1e-9


def boosted_stumps(table: dict[str, Array], labels: Array, rounds: int) -> Trees:
    """Each round adds the stump with the least weighted error on some random columns."""
    edges, bins = binned(table)
    random, stumps = np.random.default_rng(0), []
    signed = np.where(labels, 1.0, -1.0) / len(labels)
    for _ in range(rounds):
        columns = random.permutation(len(bins))[:_COLUMNS_PER_ROUND]
        sums = np.zeros((len(columns), edges.shape[1]))
        _add_to_bins(bins, columns, signed, sums)
        # The weight that a stump gets right less that which it gets wrong, if it says yes above its threshold.
        margins = sums.sum(axis=1, keepdims=True) - 2 * sums.cumsum(axis=1)
        best, top = divmod(int(np.abs(margins).argmax()), margins.shape[1])
        margin = np.clip(margins[best, top], 2 * _LEAST_ERROR - 1, 1 - 2 * _LEAST_ERROR)
        stumps.append(_stump(columns[best], edges[columns[best], top], np.arctanh(margin)))
        _reweigh(bins[columns[best]], top, margin, signed)
        signed /= np.abs(signed).sum()
    return Trees.from_nodes(list(table), stumps, 1)


def _stump(column: int, threshold: float, vote: float) -> Nodes:
    left, right = np.array([[1, -1, -1], [2, -1, -1]])
    return Nodes(left, right, np.full(3, column), np.full(3, threshold), np.array([0, -vote, vote]), left < 0)


@kernel
def _add_to_bins(bins: Array, columns: Array, signed: Array, sums: Array) -> None:
    for number in range(len(columns)):
        column, totals = bins[columns[number]], sums[number]
        for row in range(len(signed)):
            totals[column[row]] += signed[row]


@kernel
def _reweigh(column: Array, top: int, margin: float, signed: Array) -> None:
    """Afterwards the stump is right on half the weight."""
    for row in range(len(signed)):
        signed[row] /= 1 + margin if (column[row] > top) == (signed[row] > 0) else 1 - margin
