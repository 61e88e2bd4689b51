"""The trigger weights, by improved iterative scaling on held-out text, with a Gaussian prior.

The slice is small beside the number of pairs, so the prior's mean matters. It is fitted first, by the same scaling,
with the weights tied within classes of pairs that are alike in the corpus's own counts.
"""

import numpy as np

from cohspark.arrays import Array
from cohspark.parallel import ordered_map
from cohspark.stats.corpus import Corpus
from cohspark.stats.rows import Groups
from cohspark.stats.triggers.long_range import LongRangeModel

_TIED_ROUNDS, _FREE_ROUNDS = 4, 5
_VARIANCE = 0.1
_CLASS_VARIANCE = 4.0
_SHARDS = 8


def fit_weights(model: LongRangeModel, lift: Array, held_out: Corpus) -> Array:
    """`lift` is each pair's ln p(target | trigger active) / p(target) in the corpus."""
    documents = np.arange(len(held_out.document_bounds) - 1)
    shards = [held_out.select(documents % _SHARDS == shard) for shard in range(_SHARDS)]
    walks = [(shard, model.trigrams.walk(shard)) for shard in shards]

    def expectations(weights: Array) -> Array:
        return np.maximum(sum(ordered_map(lambda walk: model.expectations(*walk, weights), walks)), 0).T

    is_self = model.triggers == model.targets
    rivals = np.bincount(model.targets)[model.targets]
    classes = Groups.of(is_self.astype(np.int32), np.log2(rivals).astype(np.int32), (1.5 * lift).astype(np.int32))
    start = np.where(is_self, 0.8 * lift, 0.4 * lift / np.sqrt(rivals))
    mean = start
    for _ in range(_TIED_ROUNDS):
        totals = np.array([classes.totals(row) for row in expectations(mean)])
        mean = mean + _step(totals, mean - start, _CLASS_VARIANCE)
    weights = mean
    for _ in range(_FREE_ROUNDS):
        weights = weights + _step(expectations(weights), weights - mean, _VARIANCE)
    return np.round(weights, 6)


def _step(totals: Array, offset: Array, variance: float) -> Array:
    """Solve observed = expected * exp(step * m) + (offset + step) / variance by Newton's method.

    This is Chen and Rosenfeld's update, with m the mean number of features that fire together with this one.
    """
    observed, expected, crowded = totals
    together = np.maximum(crowded / np.maximum(expected, 1e-12), 1)
    step = np.zeros(len(observed))
    for _ in range(20):
        scaled = expected * np.exp(step * together)
        newton = (observed - scaled - (offset + step) / variance) / (scaled * together + 1 / variance)
        step += np.clip(newton, -1 / together, 1 / together)
    return step
