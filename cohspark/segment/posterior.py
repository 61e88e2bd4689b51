"""The probability of a boundary at each gap, summed over all segmentations by the forward-backward algorithm.

A segment is scored as a bag of words with a Dirichlet prior (Utiyama and Isahara 2001; Eisenstein and Barzilay 2008),
or as vectors around a mean with a Gaussian prior. Segments have at most SPAN units, which keeps the time linear; long
segments are reached by taking several sentences as a unit.
"""

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import inlined, kernel, summing

SPAN = 32
_ADJUSTMENTS = 7


def bag_scores(numbers: Array, unit_bounds: Array, bounds: Array, vocabularies: Array, prior: float) -> Array:
    """The log likelihood of each unit and the next 0 to SPAN - 1 as one segment."""
    scores = np.zeros((len(unit_bounds) - 1, SPAN))
    longest = int(
        (unit_bounds[np.minimum(np.arange(len(scores)) + SPAN, len(scores))] - unit_bounds[:-1]).max(initial=0)
    )
    logs = np.log(np.arange(longest + 1) + prior)
    counts = np.zeros(numbers.max(initial=0) + 1, np.int32)
    _bag_scores(numbers, unit_bounds, bounds, prior * vocabularies, logs, counts, np.zeros(longest + 1), scores)
    return scores


@kernel
def _bag_scores(
    numbers: Array,
    unit_bounds: Array,
    bounds: Array,
    masses: Array,
    logs: Array,
    counts: Array,
    norms: Array,
    scores: Array,
) -> None:
    for document in range(len(bounds) - 1):
        last = bounds[document + 1]
        for size in range(min(len(norms) - 1, unit_bounds[last] - unit_bounds[bounds[document]])):
            norms[size + 1] = norms[size] + np.log(size + masses[document])
        for first in range(bounds[document], last):
            total, end = 0.0, min(first + SPAN, last)
            for unit in range(first, end):
                for position in range(np.uint64(unit_bounds[unit]), np.uint64(unit_bounds[unit + 1])):
                    term = np.uint32(numbers[position])
                    total += logs[np.uint32(counts[term])]
                    counts[term] += 1
                scores[first, unit - first] = total - norms[unit_bounds[unit + 1] - unit_bounds[first]]
            for position in range(np.uint64(unit_bounds[first]), np.uint64(unit_bounds[end])):
                counts[np.uint32(numbers[position])] = 0


def vector_scores(sums: Array, weights: Array, prior: float) -> Array:
    """The same, up to a constant, from running sums of vectors and of their weights."""
    scores = np.zeros((len(sums) - 1, SPAN))
    _vector_scores(np.ascontiguousarray(sums), weights.astype(np.float64), prior, scores)
    return scores


@summing
def _squared_distance(first: Array, second: Array) -> float:
    total = 0.0
    for axis in range(len(first)):
        total += (first[axis] - second[axis]) ** 2
    return total


@kernel
def _vector_scores(sums: Array, weights: Array, prior: float, scores: Array) -> None:
    for first in range(len(scores)):
        for end in range(first + 1, min(first + SPAN, len(scores)) + 1):
            scores[first, end - first - 1] = _squared_distance(sums[first], sums[end]) / (
                weights[end] - weights[first] + prior
            )


def boundary_log_odds(scores: Array, bounds: Array, penalty: float) -> Array:
    """For the gap before each unit, when each segment costs `penalty`."""
    sums = np.zeros((3, len(scores) + 1))
    _forward_backward(scores, np.full(len(scores), -penalty), bounds, sums, np.empty(SPAN))
    return sums[2, :-1]


def chances_summing_to(expected: Array, scores: Array, evidence: Array, bounds: Array) -> Array:
    """For the gap before each unit, which has this evidence, when a cut costs what gives the expected cuts."""
    chances, openings, sums = np.zeros(len(scores)), np.zeros(len(scores)), np.zeros((3, len(scores) + 1))
    _adjust(expected.astype(np.float64), scores, evidence, bounds, openings, sums, np.empty(SPAN), chances)
    return chances


@kernel
def _adjust(
    expected: Array, scores: Array, evidence: Array, bounds: Array, openings: Array, sums: Array, terms: Array,
    chances: Array,
) -> None:  # fmt: skip
    for document in range(len(expected)):
        offset = 0.0
        for _ in range(_ADJUSTMENTS):
            for unit in range(bounds[document] + 1, bounds[document + 1]):
                openings[unit] = evidence[unit] + offset
            _forward_backward(scores, openings, bounds[document : document + 2], sums, terms)
            total = 0.0
            for unit in range(bounds[document] + 1, bounds[document + 1]):
                chances[unit] = 1 / (1 + np.exp(-sums[2, unit]))
                total += chances[unit]
            offset += min(max(2 * np.log((expected[document] + 0.01) / (total + 0.01)), -3), 3)


@inlined
def _log_sum(terms: Array, size: int) -> float:
    top, total = terms[0], 0.0
    for index in range(size):
        top = max(top, terms[index])
    for index in range(size):
        if terms[index] > top - 15:
            total += np.exp(np.float32(terms[index] - top))
    return top + np.log(total)


@kernel
def _forward_backward(scores: Array, openings: Array, bounds: Array, sums: Array, terms: Array) -> None:
    """A segment adds its score and the opening of its first unit."""
    forward, backward, odds = sums[0], sums[1], sums[2]
    for document in range(len(bounds) - 1):
        first, last = bounds[document], bounds[document + 1]
        forward[first] = backward[last] = 0
        for end in range(first + 1, last + 1):
            for size in range(min(SPAN, end - first)):
                start = end - size - 1
                terms[size] = forward[start] + (scores[start, size] + openings[start])
            forward[end] = _log_sum(terms, min(SPAN, end - first))
        for start in range(last - 1, first - 1, -1):
            for size in range(min(SPAN, last - start)):
                terms[size] = scores[start, size] + openings[start] + backward[start + size + 1]
            backward[start] = _log_sum(terms, min(SPAN, last - start))
            log_chance = min(forward[start] + backward[start] - forward[last], -1e-4)
            odds[start] = max(log_chance - np.log(-np.expm1(log_chance)), -25)
