"""Bounded samples of documents, chosen by their hashes alone: the held-out slice, and the trigger search's sample.

Documents fall into bins by hash, 32 for each doubling, so a slice can be cut finely at any scale of corpus. A slice is
a range of bins, and so is the same whatever the order of the files or the number of tasks.
"""

import numpy as np

from cohspark.arrays import Array

_STEPS, _DOUBLINGS = 32, 32
BINS = _STEPS * _DOUBLINGS
_EDGES = np.array(
    [(_STEPS + step) << (63 - _DOUBLINGS - 5 + doubling) for doubling in range(_DOUBLINGS) for step in range(_STEPS)]
)[1:]


def bins_of(hashes: Array, seed: int) -> Array:
    """Multiplying by an odd number permutes the hashes, so each seed gives another sample."""
    factor = np.uint64((2 * seed * 0x9E3779B97F4A7C15 + 1) % 2**64)
    return np.searchsorted(_EDGES, (hashes.astype(np.uint64) * factor).astype(np.int64) & (2**63 - 1), "right")


def words_by_bin(hashes: Array, words: Array, seed: int) -> Array:
    return np.bincount(bins_of(hashes, seed), words, BINS).astype(np.int64)


def slice_end(histogram: Array, start: int, words: float) -> int:
    """The end of the longest range of bins from `start` that has at most this many words."""
    return start + int(np.searchsorted(np.cumsum(histogram[start:]), words, "right"))
