"""A numbered set of distinct words, held in flat arrays so that it can be searched in bulk and memory-mapped."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, frozen, ranges
from cohspark.compiled import inlined, kernel
from cohspark.lazy import lazy
from cohspark.text.characters import fold

if TYPE_CHECKING:
    import pyarrow as pa

MISSING = -1
SEPARATOR = b"\xff"
"""A byte that UTF-8 never has."""
_RECENT_BITS = 14


@dataclass(frozen=True)
class Lexicon:
    data: Array
    """The words' UTF-8 bytes, end to end."""
    bounds: Array
    """Word i is `data[bounds[i]:bounds[i + 1]]`."""
    stored_slots: Array | None = None
    """The hash table, where it has been made already."""

    @classmethod
    def of(cls, words: Iterable[str]) -> "Lexicon":
        encoded = [word.encode(errors="replace") for word in words]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds_of([len(word) for word in encoded]))

    @classmethod
    def from_arrow(cls, words: "pa.Array | pa.ChunkedArray") -> "Lexicon":
        if not len(words):
            return cls.of([])
        array = words.combine_chunks() if hasattr(words, "chunks") else words
        _, offsets, data = array.buffers()
        width = np.int64 if str(array.type).startswith("large") else np.int32
        bounds = np.frombuffer(offsets, width)[array.offset : array.offset + len(array) + 1].astype(np.int64)
        return cls(np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0])

    def to_arrow(self) -> "pa.Array":
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.bounds), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: int) -> str:
        return self.data[self.bounds[index] : self.bounds[index + 1]].tobytes().decode()

    @lazy
    def words(self) -> list[str]:
        return list(map(bytes.decode, self.encoded()))

    def encoded(self) -> list[bytes]:
        text = np.full(len(self.data) + len(self), SEPARATOR[0], np.uint8)
        is_word = np.ones(len(text), np.bool_)
        is_word[self.bounds[1:] + np.arange(len(self))] = False
        text[is_word] = self.data
        return text.tobytes().split(SEPARATOR)[:-1]

    @lazy
    def hashes(self) -> Array:
        """A 64-bit hash of each word, the same on every machine and in every release."""
        hashes = np.empty(len(self), np.uint64)
        _hash_all(frozen(self.data), frozen(self.bounds), hashes)
        return hashes

    @lazy
    def slots(self) -> Array:
        """An open-addressed hash table of word numbers."""
        if self.stored_slots is not None:
            return self.stored_slots
        return _fill_slots(self.hashes, len(self), 1 << (2 * len(self)).bit_length())

    def find(self, wanted: "Lexicon") -> Array:
        """The number here of each wanted word, or MISSING."""
        found = np.empty(len(wanted), np.int32)
        arrays = (self.data, self.bounds, self.slots, wanted.data, wanted.bounds, wanted.hashes)
        _find_all(*map(frozen, arrays), found)  # type: ignore[call-arg]
        return found

    def take(self, indices: Array) -> "Lexicon":
        lengths = self.bounds[indices + 1] - self.bounds[indices]
        return Lexicon(self.data[ranges(self.bounds[indices], lengths)], bounds_of(lengths))

    def folded(self) -> tuple["Lexicon", Array]:
        """The distinct folded forms of these words, and the number of each word's form."""
        starts, ends = self.bounds[:-1].astype(np.int32), self.bounds[1:].astype(np.int32)
        foreign = np.unique(np.searchsorted(self.bounds, np.flatnonzero(self.data >= 0x80), "right") - 1)
        text = self.data.tobytes().lower().replace(b"`", b"'")
        spans = zip(starts[foreign].tolist(), ends[foreign].tolist(), strict=True)
        forms = [fold(text[start:end].decode()).encode() for start, end in spans]
        form_bounds = bounds_of([len(form) for form in forms]) + len(text)
        starts[foreign], ends[foreign] = form_bounds[:-1], form_bounds[1:]
        return intern(np.frombuffer(b"".join([text, *forms]), np.uint8), starts, ends)


def intern(data: Array, starts: Array, ends: Array) -> tuple[Lexicon, Array]:
    """The distinct byte strings among these spans, in order of first appearance, and the number of each span's."""
    starts = starts.astype(np.int32, copy=False)
    ends = ends.astype(np.int32, copy=False)
    numbers, hashes = np.empty(len(starts), np.int32), np.empty(len(starts), np.uint64)
    text, bounds = np.empty(len(data), np.uint8), np.zeros(len(starts) + 1, np.int64)
    recent = np.zeros((1 << min(_RECENT_BITS, len(starts).bit_length()), 2), np.uint64)
    count = _intern(frozen(data), starts, ends, numbers, _Table(text, bounds, hashes, recent))
    return Lexicon(text[: bounds[count]].copy(), bounds[: count + 1].copy()), numbers


@inlined
def scramble(value: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@inlined
def _hash(data: Array, start: int, end: int) -> np.uint64:
    """FNV-1a, scrambled."""
    value = np.uint64(0xCBF29CE484222325)
    for position in range(np.uint64(start), np.uint64(end)):
        value = (value ^ np.uint64(data[position])) * np.uint64(0x100000001B3)
    return scramble(value)


@inlined
def _probe(data: Array, bounds: Array, slots: Array, text: Array, start: int, end: int, hashed: np.uint64) -> int:
    """The slot that holds `text[start:end]`, or the empty one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = hashed & mask
    while slots[slot] != MISSING:
        first = bounds[np.uint64(slots[slot])]
        if bounds[np.uint64(slots[slot] + 1)] - first == end - start:
            difference = 0
            for offset in range(end - start):
                difference |= data[np.uint64(first + offset)] ^ text[np.uint64(start + offset)]
                if difference:
                    break
            if difference == 0:
                break
        slot = (slot + np.uint64(1)) & mask
    return slot  # type: ignore[return-value]


@kernel
def _hash_all(data: Array, bounds: Array, hashes: Array) -> None:
    for word in range(len(hashes)):
        hashes[word] = _hash(data, bounds[word], bounds[word + 1])


@kernel
def _fill_slots(hashes: Array, count: int, size: int) -> Array:
    slots = np.full(size, MISSING, np.int32)
    for word in range(count):
        slot = np.int64(hashes[word] & np.uint64(size - 1))
        while slots[slot] != MISSING:
            slot = (slot + 1) & (size - 1)
        slots[slot] = word
    return slots


@kernel
def _find_all(data: Array, bounds: Array, slots: Array, text: Array, spans: Array, hashes: Array, found: Array) -> None:
    for word in range(len(found)):
        found[word] = slots[_probe(data, bounds, slots, text, spans[word], spans[word + 1], hashes[word])]


@inlined
def _packed(text: Array, start: int, end: int) -> np.uint64:
    """A word of up to seven bytes with its length, as one number; 0 for a longer word."""
    if end - start > 7 or start + 8 > len(text):
        return np.uint64(0)
    value, bits = np.uint64(0), np.uint64(8 * (end - start))
    for offset in range(8):
        value |= np.uint64(text[np.uint64(start) + np.uint64(offset)]) << np.uint64(8 * offset)
    return value & ((np.uint64(1) << bits) - np.uint64(1)) | np.uint64(1) << bits


class _Table(NamedTuple):
    """A lexicon that is being filled."""

    data: Array
    bounds: Array
    hashes: Array
    recent: Array
    """Short words as `_packed` gives them, each beside its number, which spares most tokens the hash table."""


@inlined
def _intern_until_full(
    text: Array, starts: Array, ends: Array, numbers: Array, table: _Table, slots: Array, span: int, count: int
) -> tuple[int, int]:
    data, bounds, hashes, recent = table
    while span < len(starts) and 3 * count < len(slots):
        start, end = starts[span], ends[span]
        packed = _packed(text, start, end)
        place = packed * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _RECENT_BITS) & np.uint64(len(recent) - 1)
        if not packed or recent[place, 0] != packed:
            hashed = _hash(text, start, end)
            slot = _probe(data, bounds, slots, text, start, end, hashed)
            if slots[slot] == MISSING:
                for offset in range(end - start):
                    data[bounds[count] + offset] = text[start + offset]
                slots[slot] = count
                hashes[count] = hashed
                bounds[count + 1] = bounds[count] + end - start
                count += 1
            recent[place, 0], recent[place, 1] = packed, slots[slot]
        numbers[span] = recent[place, 1]
        span += 1
    return span, count


@kernel
def _intern(text: Array, starts: Array, ends: Array, numbers: Array, table: _Table) -> int:
    span, count, size = np.int64(0), np.int64(0), 1024
    while span < len(starts):
        slots = _fill_slots(table.hashes, count, size)  # type: ignore[arg-type]
        span, count = _intern_until_full(text, starts, ends, numbers, table, slots, span, count)  # type: ignore[arg-type, assignment]
        size *= 4
    return count  # type: ignore[return-value]
