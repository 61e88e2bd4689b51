"""A sum of decision trees. Each is stored complete to a fixed depth, so that evaluation needs no branches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import kernel
from cohspark.errors import StatisticsError

_ALWAYS_LEFT = 3e38
_ROWS_IN_STEP, _BINS = 64, 127


class Nodes(NamedTuple):
    """One tree as scikit-learn has it. A row goes left if its feature is at most the threshold."""

    left: Array
    right: Array
    feature: Array
    threshold: Array
    value: Array
    is_leaf: Array


@dataclass(frozen=True)
class Trees:
    names: tuple[str, ...]
    features: Array
    """For each tree and inner node, the feature that it tests. The children of node i are 2i + 1 and 2i + 2."""
    thresholds: Array
    leaves: Array
    bias: float = 0.0

    @classmethod
    def from_nodes(cls, names: Sequence[str], trees: Sequence[Nodes], depth: int, bias: float = 0.0) -> "Trees":
        features, thresholds, leaves = [], [], []
        for tree in trees:
            level, levels = np.zeros(1, np.int64), []
            for _ in range(depth):
                levels.append(level)
                children = np.column_stack([tree.left[level], tree.right[level]]).ravel().astype(np.int64)
                level = np.where(np.repeat(tree.is_leaf[level], 2), np.repeat(level, 2), children)
            inner = np.concatenate(levels)
            features.append(np.where(tree.is_leaf[inner], 0, tree.feature[inner]))
            thresholds.append(
                np.where(tree.is_leaf[inner], _ALWAYS_LEFT, np.minimum(tree.threshold[inner], _ALWAYS_LEFT))
            )
            leaves.append(tree.value[level])
        exact = np.array(thresholds)
        rounded = exact.astype(np.float32)
        rounded = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        return cls(tuple(names), np.array(features, np.uint32), rounded, np.array(leaves, np.float32), bias)

    @classmethod
    def boosted(
        cls, table: dict[str, Array], labels: Array, weights: Array | None = None, *, rounds: int, depth: int = 6
    ) -> "Trees":
        """Gradient boosting for the log odds of a label.

        Columns are binned here, since scikit-learn takes longer over weighted quantiles than over the trees.
        """
        from sklearn.ensemble import HistGradientBoostingClassifier

        edges, bins = binned(table)
        model = HistGradientBoostingClassifier(
            max_iter=rounds, max_depth=depth, max_leaf_nodes=24, min_samples_leaf=40, max_bins=_BINS,
            l2_regularization=5, max_features=0.4, early_stopping=False, random_state=0,
        ).fit(bins.T, labels, weights)  # fmt: skip
        trees = []
        for (tree,) in model._predictors:
            nodes, features = tree.nodes, tree.nodes["feature_idx"]
            thresholds = edges[features, np.minimum(nodes["num_threshold"], _BINS - 1).astype(int)]
            trees.append(Nodes(nodes["left"], nodes["right"], features, thresholds, nodes["value"], nodes["is_leaf"]))
        return cls.from_nodes(list(table), trees, depth, float(model._baseline_prediction.item()))

    def predict(self, table: dict[str, Array]) -> Array:
        if missing := [name for name in self.names if name not in table]:
            raise StatisticsError(
                f"the model needs the feature {missing[0]}; use the statistics that it was trained with"
            )
        rows = matrix(table, self.names)
        sums = np.full(len(rows), self.bias)
        _evaluate(rows, self.features, self.thresholds, self.leaves, np.empty(_ROWS_IN_STEP, np.uint32), sums)
        return sums

    def to_json(self) -> dict[str, Any]:
        def shortest(values: Array) -> list[list[float]]:
            return values.astype(str).astype(np.float64).tolist()

        numbers = {"thresholds": shortest(self.thresholds), "leaves": shortest(self.leaves), "bias": self.bias}
        return {"names": list(self.names), "features": self.features.tolist(), **numbers}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Trees":
        features = np.array(stored["features"], np.uint32)
        thresholds = np.array(stored["thresholds"], np.float32)
        leaves = np.array(stored["leaves"], np.float32)
        count, inner = features.shape
        shaped = thresholds.shape == features.shape and leaves.shape == (count, inner + 1) and not inner & (inner + 1)
        if not shaped or features.max() >= len(stored["names"]):
            raise ValueError("its trees are malformed")
        return cls(tuple(stored["names"]), features, thresholds, leaves, float(stored["bias"]))


def binned(table: dict[str, Array]) -> tuple[Array, Array]:
    """For each column, the upper edges of its bins, and the bin of each value."""
    columns = [column.astype(np.float32) for column in table.values()]
    edges = np.array([_bin_edges(column) for column in columns])
    return edges, np.array([np.searchsorted(*pair) for pair in zip(edges, columns, strict=True)], np.uint8)


def _bin_edges(column: Array) -> Array:
    """The upper edge of each bin: at a quantile, moved halfway on to the next value."""
    ordered = np.sort(column)
    values = np.unique(ordered)
    tops = values if len(values) < _BINS else np.unique(ordered[np.arange(1, _BINS) * len(ordered) // _BINS])
    following = values.take(np.searchsorted(values, tops) + 1, mode="clip")
    edges = np.full(_BINS, _ALWAYS_LEFT)
    edges[: len(tops)] = (tops.astype(np.float64) + following) / 2
    return edges


def matrix(table: dict[str, Array], names: Sequence[str]) -> Array:
    """The named columns side by side."""
    return np.ascontiguousarray(np.array([table[name] for name in names], np.float32).T)


@kernel
def _evaluate(rows: Array, features: Array, thresholds: Array, leaves: Array, nodes: Array, sums: Array) -> None:
    inner = np.uint32(features.shape[1])
    for first in range(0, len(rows), _ROWS_IN_STEP):
        block = rows[first : first + _ROWS_IN_STEP]
        totals = sums[first : first + _ROWS_IN_STEP]
        for tree in range(len(features)):
            tested, limits, values = features[tree], thresholds[tree], leaves[tree]
            for row in range(len(block)):
                nodes[row] = 0
            while nodes[0] < inner:
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = 2 * node + 1 + (block[row, tested[node]] > limits[node])
            for row in range(len(block)):
                totals[row] += values[np.uint32(nodes[row] - inner)]
