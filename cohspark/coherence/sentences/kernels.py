"""Per-sentence reductions of pairs and tokens. Each takes the sentences' bounds and fills one row for each."""

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import inlined, kernel

SUMMARY = ("mean", "median", "max", "min", "range", "variance")
_LONGEST_PHRASE_SEARCH = 200


@inlined
def _select(values: Array, size: int, rank: int) -> float:
    """The value of this rank, leaving no larger one before it. Partitions have no branches, and gather ties."""
    low, high = 0, size
    while True:
        pivot, below = values[(low + high) >> 1], low
        for index in range(low, high):
            value = values[index]
            values[index], values[below] = values[below], value
            below += value < pivot
        if rank < below:
            high = below
            continue
        equal = below
        for index in range(below, high):
            value = values[index]
            values[index], values[equal] = values[equal], value
            equal += value <= pivot
        if rank < equal:
            return pivot
        low = equal


@kernel
def summarise(
    values: Array, distance: Array, bounds: Array, nearest: int, with_median: bool, scratch: Array, rows: Array
) -> None:
    """SUMMARY of the values of pairs at least `nearest` apart. A sentence without any keeps its zeros."""
    for sentence in range(len(rows)):
        size = 0
        for pair in range(bounds[sentence], bounds[sentence + 1]):
            scratch[size] = values[pair]
            size += distance[pair] >= nearest
        if size:
            total, squares, highest, lowest, median = 0.0, 0.0, scratch[0], scratch[0], 0.0
            for value in scratch[:size]:
                total += value
                squares += value * value
                highest = max(highest, value)
                lowest = min(lowest, value)
            if with_median:
                median = _select(scratch, size, size // 2)
                if size % 2 == 0:
                    below = lowest
                    for value in scratch[: size // 2]:
                        below = max(below, value)
                    median = (median + below) / 2
            row, mean = rows[sentence], total / size
            row[0], row[1], row[2], row[3], row[4] = mean, median, highest, lowest, highest - lowest
            row[5] = max(squares / size - mean * mean, 0)


@kernel
def tabulate(q: Array, distance: Array, bounds: Array, q_edges: Array, distance_edges: Array, counts: Array) -> None:
    """Count the pairs by how many of the edges their Q is above, and their distance at or above."""
    for sentence in range(len(counts)):
        for pair in range(bounds[sentence], bounds[sentence + 1]):
            row = column = 0
            for edge in q_edges:
                row += q[pair] > edge
            for edge in distance_edges:
                column += distance[pair] >= edge
            counts[sentence, row, column] += 1


@inlined
def _root(parents: Array, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def cluster(
    values: Array,
    first: Array,
    second: Array,
    bounds: Array,
    words: Array,
    word_bounds: Array,
    thresholds: Array,
    rows: Array,
) -> None:
    """Single-link clusters of each sentence's distinct words at falling thresholds: their number, the size of the
    largest, and the number of lone words. `first` and `second` are numbers among the distinct words."""
    parents, sizes = words[0], words[1]
    for sentence in range(len(rows)):
        start, end = word_bounds[sentence], word_bounds[sentence + 1]
        for word in range(start, end):
            parents[word], sizes[word] = word, 1
        clusters = end - start
        lone = end - start
        largest = min(1, end - start)
        ceiling = np.inf
        for level in range(len(thresholds)):
            for pair in range(bounds[sentence], bounds[sentence + 1] if clusters > 1 else 0):
                if thresholds[level] <= values[pair] < ceiling:
                    one, other = _root(parents, first[pair]), _root(parents, second[pair])
                    if one != other:
                        lone -= (sizes[one] == 1) + (sizes[other] == 1)
                        parents[other], sizes[one] = one, sizes[one] + sizes[other]
                        clusters, largest = clusters - 1, max(largest, sizes[one])
            rows[sentence, level, 0], rows[sentence, level, 1], rows[sentence, level, 2] = clusters, largest, lone
            ceiling = thresholds[level]


@kernel
def word_fits(values: Array, first: Array, second: Array, distance: Array, nearest: int, fits: Array) -> None:
    """For each token, over its pairs at least `nearest` apart: their number, their sum, and their maximum."""
    for pair in range(len(values)):
        if distance[pair] >= nearest:
            for token in (first[pair], second[pair]):
                fits[token, 2] = max(fits[token, 2], values[pair]) if fits[token, 0] else values[pair]
                fits[token, 0] += 1
                fits[token, 1] += values[pair]


@kernel
def surface(spellings: Array, is_stop: Array, bounds: Array, matches: Array, rows: Array) -> None:
    """Repeated content words, repeated two-word phrases, the longest repeated phrase, the longest run of content
    words, and that of stop words. Here every word that is not a stop word is content."""
    for sentence in range(len(rows)):
        start, row, run = bounds[sentence], rows[sentence], 0
        matches[: bounds[sentence + 1] - start + 1] = 0
        for token in range(start, bounds[sentence + 1]):
            longest = 0
            for back in range(1, min(token - start, _LONGEST_PHRASE_SEARCH) + 1):
                matches[back] = (matches[back] + 1) * (spellings[token - back] == spellings[token])
                longest = max(longest, min(matches[back], back))
            run = run + 1 if token > start and is_stop[token] == is_stop[token - 1] else 1
            row[0] += longest > 0 and not is_stop[token]
            row[1] += longest > 1
            row[2] = max(row[2], longest)
            row[3 + is_stop[token]] = max(row[3 + is_stop[token]], run)
