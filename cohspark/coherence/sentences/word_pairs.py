"""The pairs of content words within each sentence, with what the corpus knows of each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums
from cohspark.compiled import kernel, summing
from cohspark.lazy import lazy
from cohspark.stats.pairs.measures import Cells, smoothed_q, yules_q
from cohspark.stats.reading import Reading

_MOST_PAIRS = 40_000
"""In a sentence of over 200 content words, which only a ready-made one can be, a word meets only those nearby."""
_PAIRS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class WordPairs:
    """The pairs of a run of sentences. A word is not paired with itself, nor where Q is undefined."""

    reading: Reading
    sentences: slice
    bounds: Array
    """The sentences' bounds among the pairs."""
    first: Array
    second: Array
    """The two tokens."""
    cells: Cells
    q: Array

    @lazy
    def distance(self) -> Array:
        return self.second - self.first

    @lazy
    def expected(self) -> Array:
        """The sentences that the words would share by chance."""
        return (self.cells.both + self.cells.first) * (self.cells.both + self.cells.second) / self.cells.total

    @lazy
    def smoothed_q(self) -> Array:
        return smoothed_q(self.cells)

    @lazy
    def lift(self) -> Array:
        """PMI in nats, with half a meeting added to both the seen and the expected count."""
        return np.log(((self.cells.both + 0.5) / (self.expected + 0.5)).astype(np.float32)).astype(np.float64)

    @lazy
    def similarity(self) -> Array:
        """The cosine of the words' vectors; 0 where either has none."""
        cosines = np.zeros(len(self.q))
        if self.reading.statistics.has("vectors"):
            rows = self.reading.vector_rows
            row_products(self.reading.statistics.vectors.matrix, rows.take(self.first), rows.take(self.second), cosines)
        return cosines

    @lazy
    def estimate(self) -> Array:
        """`lift` where the counts can be trusted, and otherwise what the words' similarity suggests (after Dagan)."""
        trust = (self.cells.both + self.expected) / (self.cells.both + self.expected + 2)
        return trust * self.lift + (1 - trust) * (self.lift / 2 + 3 * self.similarity)


def list_pairs(reading: Reading, is_content: Array) -> Iterator[WordPairs]:
    """All sentences, a few at a time, so that memory stays small and the arrays in the processor's cache."""
    tokens = np.flatnonzero(is_content).astype(np.int32)
    edges = np.searchsorted(tokens, reading.corpus.sentence_bounds.astype(np.int32))
    sizes, start = np.diff(edges), 0
    reach = np.maximum(_MOST_PAIRS // np.maximum(sizes, 1), 3)
    room = bounds_of(sizes * np.minimum(sizes, 2 * reach) // 2)
    while start < len(sizes):
        end = int(np.clip(np.searchsorted(room, room[start] + _PAIRS_AT_ONCE), start + 1, len(sizes)))
        first, second = np.empty((2, room[end] - room[start]), np.int64)
        bounds = np.zeros(end - start + 1, np.int64)
        _list(tokens, reading.corpus.ids, edges[start : end + 1], reach[start:end], first, second, bounds)
        first, second = first[: bounds[-1]], second[: bounds[-1]]
        cells = reading.cells(first, second)
        q = yules_q(cells)
        if not (defined := np.isfinite(q)).all():
            bounds = bounds_of(group_sums(defined, bounds))
            cells = Cells(*(cell[defined] for cell in cells))
            first, second, q = first[defined], second[defined], q[defined]
        yield WordPairs(reading, slice(start, end), bounds, first, second, cells, q)
        start = end


@kernel
def _list(tokens: Array, ids: Array, edges: Array, reach: Array, first: Array, second: Array, bounds: Array) -> None:
    filled = 0
    for sentence in range(len(edges) - 1):
        for left in range(edges[sentence], edges[sentence + 1]):
            for right in range(left + 1, min(left + 1 + reach[sentence], edges[sentence + 1])):
                if ids[tokens[left]] != ids[tokens[right]]:
                    first[filled], second[filled] = tokens[left], tokens[right]
                    filled += 1
        bounds[sentence + 1] = filled


@summing
def _dot(first: Array, second: Array) -> float:
    total = np.float32(0)
    for axis in range(len(first)):
        total += first[axis] * second[axis]
    return total  # type: ignore[return-value]


@kernel
def row_products(matrix: Array, first: Array, second: Array, products: Array) -> None:
    for pair in range(len(products)):
        products[pair] = _dot(matrix[first[pair]], matrix[second[pair]])
