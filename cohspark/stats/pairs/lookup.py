"""The pair table in memory: for each word, its partners of higher id in order, and their counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.stats.search import find_in_groups, values_at
from cohspark.stats.vocabulary import Vocabulary
from cohspark.store.cache import cached_arrays
from cohspark.store.tables import as_columns
from cohspark.store.versions import Version

_STRETCHES, _MOST_FENCED, _ROWS_PER_FENCED = 384, 12_000, 2048
"""The partners of a frequent word are fenced into stretches by the square root of their ids, for a shorter search."""


@dataclass(frozen=True)
class PairTable:
    bounds: Array
    """The rows of word `a` are `bounds[a]` to `bounds[a + 1]`."""
    partners: Array
    counts: Array
    min_count: int
    """Above 1 the table is pruned, and a pair that it lacks may have met up to `min_count - 1` times."""
    fences: Array | None = None
    """As `bounds`, but with `_STRETCHES` groups for each of the first words."""

    @classmethod
    def load(cls, version: Version, vocabulary: Vocabulary) -> "PairTable":
        width = np.int32 if version.manifest["sentences"] < 2**31 else np.int64

        def decode() -> Iterator[tuple[str, Array]]:
            lengths = np.zeros(len(vocabulary), np.int64)
            for part in map(as_columns, version.parts("pairs", ["a", "b", "count"])):
                lengths += np.diff(np.searchsorted(part["a"], np.arange(len(vocabulary) + 1, dtype=np.int32)))
                yield from (("partners", part["b"]), ("counts", part["count"].astype(width)))
            yield "bounds", bounds_of(lengths)

        checksums = version.checksums("vocabulary", "pairs")
        arrays = cached_arrays("pairs", checksums, decode)
        arrays |= cached_arrays("pair-fences", checksums, lambda: _fences(arrays["bounds"], arrays["partners"]))
        return cls(**arrays, min_count=version.manifest["pairs"]["min_count"])

    def together(self, first: Array, second: Array) -> Array:
        """The table's count for each pair of ids, in either order; 0 for a pair that it lacks."""
        groups, partners = np.minimum(first, second), np.maximum(first, second)
        bounds = self.bounds if self.fences is None else self.fences
        if fenced := (len(bounds) - len(self.bounds)) // (_STRETCHES - 1):
            stretches = np.minimum(np.sqrt(partners, dtype=np.float32), _STRETCHES - 1).astype(np.int32)
            groups = groups + np.minimum(groups, fenced) * (_STRETCHES - 1) + stretches * (groups < fenced)
        return values_at(self.counts, find_in_groups(self.partners, bounds, groups, partners))

    def estimate(self, counts: Array, first: Array, second: Array, sentences: Array | int) -> Array:
        """The counts, with an estimate for each pair that pruning may have hidden.

        It is near the count that independence predicts while that is small, and never reaches `min_count - 1`.
        """
        if self.min_count == 1:
            return counts
        expected = first * (second / sentences)
        hidden = 1 / (1 / np.maximum(expected, 1e-12) + 1 / (self.min_count - 1))
        return np.where(counts >= self.min_count, counts, np.minimum(hidden, np.minimum(first, second)))

    def neighbours(self, word: int, is_content: Array) -> tuple[Array, Array]:
        """Every word that shares a sentence with this one, and the number of those sentences."""
        lower = np.flatnonzero(is_content[:word])
        counts = self.together(lower, np.full(len(lower), word))
        rows = slice(self.bounds[word], self.bounds[word + 1])
        return np.append(lower[counts > 0], self.partners[rows]), np.append(counts[counts > 0], self.counts[rows])


def _fences(bounds: Array, partners: Array) -> Iterator[tuple[str, Array]]:
    fenced = min(_MOST_FENCED, len(partners) // _ROWS_PER_FENCED, len(bounds) - 1)
    firsts = np.arange(_STRETCHES, dtype=partners.dtype) ** 2
    for start, end in pairwise(bounds[: fenced + 1]):
        yield "fences", start + np.searchsorted(partners[start:end], firsts)
    yield "fences", bounds[fenced:]
