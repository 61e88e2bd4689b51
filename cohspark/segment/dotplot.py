"""Reynar's dotplot (1998): divisive clustering that maximises the density of points in squares on the diagonal.

Two positions with the same term make a point, so a square holds the sum over terms of n(n - 1) points, and no matrix
is needed. Each step makes the cut that most raises all points over all areas. Without a count it stops as C99 does.
"""

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import inlined, kernel
from cohspark.segment.result import Proposal
from cohspark.stats.batch import Batch

_MOST_STEPS = 1000
"""Without a count, the search ends here, so that its time grows linearly with the text."""
_SENTENCES_PER_STEP = 3
_DEVIATIONS = 1.2
_MASK = np.array([1, 2, 4, 8, 4, 2, 1]) / 22


def propose(batch: Batch, count: int | None) -> Proposal:
    terms, bounds = batch.terms, batch.tokens.document_bounds
    chosen, confidence = np.zeros(bounds[-1], np.bool_), np.zeros(bounds[-1])
    counts, parts = np.zeros(terms.count, np.int64), np.zeros((bounds[-1] + 1, 2))
    for first, end in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        steps = min(count, end - first) - 1 if count else min(_MOST_STEPS, (end - first) // _SENTENCES_PER_STEP)
        if steps > 0:
            cuts, densities = np.empty(steps, np.int64), np.zeros(steps + 1)
            steps = _divide(terms.numbers, terms.sentence_bounds, first, end, counts, parts, cuts, densities)
            confidence[cuts[:steps]] = 1 - np.arange(steps) / max(1, steps)
            chosen[cuts[: steps if count else _stop(densities[: steps + 1])]] = True
    return Proposal(chosen, confidence)


def _stop(densities: Array) -> int:
    """The number of cuts up to the last whose smoothed gain in density is unusually large."""
    gains = np.diff(densities)
    if len(gains) < len(_MASK):
        return int(np.sum(gains > 0.3 * densities[:-1]))
    gains = np.convolve(np.pad(gains, len(_MASK) // 2, "edge"), _MASK, "valid")
    large = np.flatnonzero((gains >= gains.mean() + _DEVIATIONS * gains.std()) & (gains > 0))
    return int(large[-1]) + 1 if len(large) else 0


@inlined
def _add_sentence(numbers: Array, bounds: Array, sentence: int, counts: Array) -> int:
    points = 0
    for position in range(bounds[sentence], bounds[sentence + 1]):
        points += 2 * counts[numbers[position]]
        counts[numbers[position]] += 1
    return points


@inlined
def _clear(numbers: Array, start: int, end: int, counts: Array) -> None:
    for position in range(start, end):
        counts[numbers[position]] = 0


@inlined
def _survey(numbers: Array, bounds: Array, first: int, end: int, counts: Array, parts: Array) -> int:
    """Set the points and the area that a cut at each gap of a square would lose, and return the square's points."""
    total = after = 0
    for sentence in range(first, end):
        parts[sentence, 0] = total
        total += _add_sentence(numbers, bounds, sentence, counts)
    _clear(numbers, bounds[first], bounds[end], counts)
    for sentence in range(end - 1, first - 1, -1):
        after += _add_sentence(numbers, bounds, sentence, counts)
        parts[sentence, 0] = total - parts[sentence, 0] - after
        parts[sentence, 1] = 2.0 * (bounds[sentence] - bounds[first]) * (bounds[end] - bounds[sentence])
    _clear(numbers, bounds[first], bounds[end], counts)
    parts[first, 1] = -1
    return total


@kernel
def _divide(
    numbers: Array, bounds: Array, first: int, end: int, counts: Array, parts: Array, cuts: Array, densities: Array
) -> int:
    """Make up to `len(cuts)` cuts. A gap that opens a square has the area -1 in `parts`."""
    points = float(_survey(numbers, bounds, first, end, counts, parts))
    area = float(bounds[end] - bounds[first]) ** 2
    densities[0] = points / max(area, 1)
    for step in range(len(cuts)):
        best, density = -1, -1.0
        for gap in range(first, end):
            if parts[gap, 1] > 0 and points - parts[gap, 0] > density * (area - parts[gap, 1]):
                best, density = gap, (points - parts[gap, 0]) / (area - parts[gap, 1])
        if best < 0:
            return step
        points -= parts[best, 0]
        area -= parts[best, 1]
        cuts[step] = best
        densities[step + 1] = density
        low, high = best, best + 1
        while parts[low, 1] >= 0:
            low -= 1
        while high < end and parts[high, 1] >= 0:
            high += 1
        _survey(numbers, bounds, low, best, counts, parts)
        _survey(numbers, bounds, best, high, counts, parts)
    return len(cuts)
