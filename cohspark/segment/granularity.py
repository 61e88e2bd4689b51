"""From each gap's log odds to boundaries: how many this document should have, and where they go.

1. The model's own count is blended with one that grows slowly with length, so that a long meeting is not cut at every
   change of speaker, nor a long article left whole. Clear evidence, as in a run of unrelated items, prevails.
2. The gaps' odds are combined with how well whole segments of that scale hold together, over all segmentations.
3. Cuts are placed one at a time where they best agree, in expectation, with the unknown true segmentation.

The constants were chosen on the even records of the development sets.
"""

from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, group_sums, owners, rolled
from cohspark.compiled import inlined, kernel
from cohspark.models.linear import sigmoid
from cohspark.segment import curves, features, posterior
from cohspark.segment.result import Proposal
from cohspark.stats.batch import Batch


class Granularity(NamedTuple):
    """A document of n words usually has `factor * n ** power` segments."""

    factor: float = 0.55
    power: float = 0.25
    trust: float = 0.2
    """The weight of the model's own count beside that."""

    def expected_cuts(self, chances: Array, bounds: Array, words: Array) -> Array:
        believed, sure = group_sums(chances, bounds), group_sums(chances**2, bounds)
        usual = np.maximum(self.factor * words**self.power - 1, 0)
        return np.maximum(np.minimum(2.3 * sure, 1.15 * believed), believed**self.trust * usual ** (1 - self.trust))


_UNITS_PER_SEGMENT = 10
_NATURAL_WORDS = 800
"""The segment length at which the gap model and the segment scores count in full."""
_SHARPEN, _EXACTNESS = 1.3, 0.4
_BAG_WEIGHT = {"lexical": 0.115, "learned": 0.09, "beeferman": 0.0}
_DRIFT_WEIGHT = 0.65
_SHORT_WORDS, _LONG_WORDS, _CAUTION = 150, 600, 0.3
"""A cut in a short text must gain this much, as such a text often has one topic. In a long one, any gain will do."""
_AT_LEAST = 0.42
"""The share of the expected segments that is made even where the evidence is diffuse."""


def choose(batch: Batch, method: str, log_odds: Array, count: int | None, granularity: Granularity) -> Proposal:
    bounds = batch.tokens.document_bounds
    sentences = np.diff(bounds)
    words = np.maximum(np.diff(batch.tokens.token_bounds), 1)
    log_odds = np.where(curves.inner_gaps(bounds), log_odds, -40)
    expected = count - 1 if count else granularity.expected_cuts(sigmoid(log_odds), bounds, words)
    cuts = np.minimum(expected, 0.9 * np.maximum(sentences - 1, 0))
    chances = _at_scale(batch, method, log_odds, cuts, words / (cuts + 1))
    widths = np.maximum(1, np.round(sentences / (cuts + 1) / 2)).astype(np.int64)
    fewest = np.full(len(words), count - 1) if count else np.round(_AT_LEAST * (cuts + 1) - 1).astype(np.int64)
    needed = np.interp(words, (_SHORT_WORDS, _LONG_WORDS), (_CAUTION, 0))
    chosen, scratch = np.zeros(len(chances), np.bool_), np.zeros((4, len(chances)))
    _place(chances, bounds, widths, fewest, fewest if count else sentences, needed, scratch, chosen)
    return Proposal(chosen, np.minimum(chances + chosen * (rolled(chances, 1) + rolled(chances, -1)), 1))


def _at_scale(batch: Batch, method: str, log_odds: Array, expected: Array, lengths: Array) -> Array:
    """Each gap's chance, given that the document has about its expected cuts, and segments of about these lengths."""
    unit_words = np.maximum(1, lengths // _UNITS_PER_SEGMENT).astype(np.int64)
    units = features.Units.of(batch, unit_words[batch.documents])
    _, bounds, _, nearest = units
    documents = owners(bounds)
    scores = _BAG_WEIGHT[method] * features.bag_scores(batch, units)
    if method == "learned":
        scores += _DRIFT_WEIGHT * features.drift_scores(batch, units)
    scale = (lengths / _NATURAL_WORDS)[documents]
    scores *= np.minimum(scale**2, scale**-0.5)[:, None]
    odds = np.exp(_SHARPEN * np.minimum(log_odds, 8))
    pooled = np.bincount(nearest, odds, len(documents)) + 1e-12
    evidence = np.log(pooled) * np.minimum(1, scale**-0.7)
    chances = posterior.chances_summing_to(expected, scores, evidence, bounds)
    return chances[nearest] * odds / pooled[nearest]


@inlined
def _appraise(chances: Array, probes: Array, crowding: Array, width: int, low: int, high: int, values: Array) -> None:
    """What a cut at each gap adds to the expected agreement of the probes that span it, and for being exact."""
    total = 0.0
    for probe in range(max(0, low - width), low):
        total += probes[probe]
    for gap in range(low, high):
        values[gap] = total / width + _EXACTNESS * (2 * chances[gap] - 1) - crowding[gap] * (1 - chances[gap])
        values[gap] -= 1e9 * (crowding[gap] >= 1)
        total += probes[gap] - (probes[gap - width] if gap >= width else 0)


@inlined
def _crowd(crowding: Array, cut: int, width: int) -> None:
    for gap in range(max(0, cut - width), min(len(crowding), cut + width)):
        crowding[gap] = max(crowding[gap], 1 - abs(gap - cut) / width)


@kernel
def _place(
    chances: Array,
    bounds: Array,
    widths: Array,
    fewest: Array,
    most: Array,
    needed: Array,
    scratch: Array,
    chosen: Array,
) -> None:
    for document in range(len(widths)):
        first, end, width = bounds[document], bounds[document + 1], widths[document]
        local = chances[first:end]
        uncut = scratch[0, first:end]
        probes = scratch[1, first:end]
        crowding, values = scratch[2, first:end], scratch[3, first:end]
        for gap in range(1, len(local)):
            uncut[gap] = uncut[gap - 1] + np.log1p(-min(local[gap], 0.9999))
        for probe in range(len(local) - width):
            probes[probe] = 1 - 2 * np.exp(uncut[probe + width] - uncut[probe])
        _crowd(crowding, 0, width)
        _crowd(crowding, len(local), width)
        _appraise(local, probes, crowding, width, 0, len(local), values)
        for made in range(min(most[document], len(local) - 1)):
            best = 0
            for gap in range(len(local)):
                best = gap if values[gap] > values[best] else best
            if values[best] < needed[document] and made >= fewest[document]:
                break
            chosen[first + best] = True
            probes[max(0, best - width) : best] = 0
            _crowd(crowding, best, width)
            _appraise(local, probes, crowding, width, max(0, best - width), min(len(local), best + width + 1), values)
