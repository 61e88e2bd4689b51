"""A hash table of the bigrams' rows. A frequent word has too many bigrams for a binary search to be quick."""

import numpy as np

from cohspark.arrays import Array, frozen
from cohspark.compiled import inlined, kernel
from cohspark.stats.search import ABSENT
from cohspark.text.lexicon import scramble


def empty_slots(bigrams: int) -> Array:
    return np.full(min(2 * bigrams + 1, 2**32 - 1), ABSENT, np.int32)


def insert(slots: Array, first: Array, second: Array, first_row: int) -> None:
    _insert(slots, _homes(first, second, len(slots)), first_row)


def find_bigrams(slots: Array, bounds: Array, words: Array, first: Array, second: Array) -> Array:
    """Each bigram's row, or ABSENT. Every pass is a plain gather, whose cache misses overlap."""
    homes = _homes(first, second, len(slots))
    rows = slots.take(homes)
    found = np.empty(len(rows), np.int64)
    _probe(slots, bounds, words, first, second, homes, rows, words.take(rows, mode="clip"), found)
    return found


def _homes(first: Array, second: Array, size: int) -> Array:
    homes = np.empty(len(first), np.int64)
    _hash(frozen(first), frozen(second), size, homes)
    return homes


@kernel
def _hash(first: Array, second: Array, size: int, homes: Array) -> None:
    half = np.uint64(32)
    for row in range(len(homes)):
        homes[row] = (scramble(np.uint64(first[row]) << half | np.uint64(second[row])) >> half) * np.uint64(
            size
        ) >> half


@inlined
def _after(slot: int, slots: Array) -> int:
    return slot + 1 if slot + 1 < len(slots) else 0


@kernel
def _insert(slots: Array, homes: Array, first_row: int) -> None:
    for row in range(len(homes)):
        slot = homes[row]
        while slots[slot] != ABSENT:
            slot = _after(slot, slots)
        slots[slot] = first_row + row


@kernel
def _probe(
    slots: Array,
    bounds: Array,
    words: Array,
    first: Array,
    second: Array,
    homes: Array,
    rows: Array,
    seen: Array,
    found: Array,
) -> None:
    """`rows` and `seen` are what each bigram's home slot holds, and that row's second word."""
    for query in range(len(found)):
        slot = homes[query]
        row = rows[query]
        start = bounds[first[query]]
        end = bounds[first[query] + 1]
        hit = seen[query] == second[query] and start <= row < end
        while row != ABSENT and not hit:
            slot = _after(slot, slots)
            row = slots[slot]
            hit = start <= row < end and words[row] == second[query]
        found[query] = row
