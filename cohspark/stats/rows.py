"""Sorting and summing rows of non-negative integers, which is all that counting and merging come to.

Key columns are packed into 64-bit words, which NumPy sorts with vector instructions. Keys that do not fit one word,
as with three ids from a vocabulary over 2^21, take several passes, least significant bits first.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, frozen, group_sums, owners
from cohspark.compiled import kernel
from cohspark.store.tables import Columns

_MERGE_ABOVE = 1 << 24
"""Incoming rows are summed once this many wait, so that a hot key cannot fill a task's memory."""


class _Field(NamedTuple):
    """The bits `shift` to `shift + width` of `values - low`."""

    values: Array
    low: int
    width: int
    shift: int = 0


def _field(values: Array) -> _Field:
    low, high = (int(values.min()), int(values.max())) if len(values) else (0, 0)
    return _Field(values, low, (high - low).bit_length())


def _pack(fields: Sequence[_Field]) -> Array:
    packed = np.zeros(len(fields[0].values), np.uint64)
    for field in fields:
        _append_bits(packed, frozen(field.values), field.low, field.shift, field.width)
    return packed


@kernel
def _append_bits(packed: Array, values: Array, low: int, shift: int, width: int) -> None:
    mask = (np.uint64(1) << np.uint64(width)) - np.uint64(1)
    for row in range(len(packed)):
        packed[row] = packed[row] << np.uint64(width) | (np.uint64(values[row] - low) >> np.uint64(shift)) & mask


@kernel
def extract_bits(packed: Array, shift: int, width: int, low: int, values: Array) -> None:
    mask = (np.uint64(1) << np.uint64(width)) - np.uint64(1)
    for row in range(len(packed)):
        values[row] = np.int64(packed[row] >> np.uint64(shift) & mask) + low


@kernel
def collapse(packed: Array, count_width: int, low: int, counts: Array) -> int:
    """Keep one of each sorted key at the front, and sum their counts: `low` plus the last `count_width` bits."""
    shift = np.uint64(count_width)
    mask = (np.uint64(1) << shift) - np.uint64(1)
    kept, total, previous = -1, 0, ~(packed[0] >> shift)
    for row in range(len(packed)):
        key = packed[row] >> shift
        kept += key != previous
        total = total * (key == previous) + np.int64(packed[row] & mask) + low
        packed[np.uint64(kept)], counts[np.uint64(kept)], previous = key, total, key
    return kept + 1


def sort_order(keys: Sequence[Array]) -> Array:
    """The stable order that sorts rows by these columns, the first being the most significant."""
    size = len(keys[0])
    index = _Field(np.arange(size, dtype=np.int32), 0, size.bit_length())
    pending, order = [field for field in map(_field, keys) if field.width], None
    while pending:
        fields, room = [index], 64 - index.width
        while pending and room:
            field = pending.pop()
            taken = min(room, field.width)
            fields.insert(
                0, field._replace(width=taken, values=field.values if order is None else field.values.take(order))
            )
            if taken < field.width:
                pending.append(field._replace(width=field.width - taken, shift=field.shift + taken))
            room -= taken
        packed = _pack(fields)
        packed.sort()
        packed &= np.uint64((1 << index.width) - 1)
        order = packed.view(np.int64) if order is None else order.take(packed.view(np.int64))
    return np.arange(size) if order is None else order


def sort_rows(rows: Columns, key: str) -> Columns:
    """A stable counting sort by one column of ids."""
    return _placed(rows, _destinations(rows[key])[0])


def _destinations(values: Array) -> tuple[Array, Array]:
    """Where a stable sort puts each row, and where each value's rows end."""
    cursors = np.zeros(int(values.max(initial=0)) + 2, np.int64)
    places = np.empty(len(values), np.uint32)
    _count_and_place(frozen(values), cursors, places)
    return places, cursors[:-1]


def _placed(rows: Columns, places: Array) -> Columns:
    moved = {name: np.empty_like(column) for name, column in rows.items()}
    for name, column in rows.items():
        _scatter(frozen(column).view(f"u{column.itemsize}"), places, moved[name].view(f"u{column.itemsize}"))
    return moved


@kernel
def _count_and_place(values: Array, cursors: Array, places: Array) -> None:
    for value in values:
        cursors[np.uint64(value + 1)] += 1
    for slot in range(1, len(cursors)):
        cursors[slot] += cursors[slot - 1]
    for row in range(len(values)):
        cursor = np.uint64(values[row])
        places[row] = cursors[cursor]
        cursors[cursor] += 1


@kernel
def _scatter(values: Array, places: Array, moved: Array) -> None:
    for row in range(len(values)):
        moved[places[row]] = values[row]


def take(rows: Columns, indices: Array | slice) -> Columns:
    if isinstance(indices, slice) or indices.dtype == np.bool_:
        return {name: column[indices] for name, column in rows.items()}
    return {name: column.take(indices, mode="clip") for name, column in rows.items()}


def concatenate(parts: Sequence[Columns]) -> Columns:
    return parts[0] if len(parts) == 1 else {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def run_bounds(*keys: Array) -> Array:
    """The bounds of the runs of equal rows."""
    changes = np.ones(len(keys[0]) + 1, np.bool_)
    np.not_equal(keys[0][1:], keys[0][:-1], out=changes[1:-1])
    for key in keys[1:]:
        changes[1:-1] |= key[1:] != key[:-1]
    return np.flatnonzero(changes)


def sum_rows(rows: Columns, keys: Sequence[str]) -> Columns:
    """The distinct keys in order, with the other columns summed. With no other column, `count` counts the rows."""
    sums = [name for name in rows if name not in keys]
    fields = [_field(rows[name]) for name in (*keys, *sums)]
    if len(sums) <= 1 and len(fields[0].values) and sum(field.width for field in fields) <= 64:
        return _sum_packed(dict(zip(keys, fields, strict=False)), *((sums[0], fields[-1]) if sums else ("count", None)))
    rows = take(rows, sort_order([rows[name] for name in keys]))
    bounds = run_bounds(*(rows[name] for name in keys))
    totals = {name: group_sums(rows[name], bounds) for name in sums} or {"count": np.diff(bounds)}
    return {name: rows[name][bounds[:-1]] for name in keys} | totals


def _sum_packed(keys: dict[str, _Field], name: str, weights: _Field | None) -> Columns:
    packed = _pack([*keys.values(), *([weights] if weights else [])])
    packed.sort()
    counts = np.empty(len(packed), np.int64)
    size = collapse(packed, weights.width if weights else 0, weights.low if weights else 1, counts)
    rows, shift = {}, sum(field.width for field in keys.values())
    for key, field in keys.items():
        shift -= field.width
        rows[key] = np.empty(size, field.values.dtype)
        extract_bits(packed[:size], shift, field.width, field.low, rows[key])
    return rows | {name: counts[:size]}


def merge_rows(parts: Iterable[Columns], keys: Sequence[str]) -> Columns:
    """The sum of one or more partial counts."""
    waiting: list[Columns] = []
    size, limit = 0, _MERGE_ABOVE
    for part in parts:
        if size > limit:
            waiting = [sum_rows(concatenate(waiting), keys)]
            size = len(waiting[0][keys[0]])
            limit = max(limit, 2 * size)
        waiting.append(part)
        size += len(part[keys[0]])
    rows = concatenate(waiting)
    waiting.clear()
    return sum_rows(rows, keys)


def split_rows(rows: Columns, buckets: Array, *, ordered: bool = False) -> Iterator[tuple[int, Columns]]:
    """The rows of each bucket that has any, in their present order. `ordered` says that the buckets never fall."""
    if ordered:
        ends = np.searchsorted(buckets, np.arange(buckets.max(initial=0) + 1, dtype=buckets.dtype), "right")
    else:
        places, ends = _destinations(buckets)
        rows = _placed(rows, places)
    for bucket, (start, end) in enumerate(pairwise([0, *ends.tolist()])):
        if start < end:
            yield bucket, take(rows, slice(start, end))


class Groups(NamedTuple):
    """Rows with equal keys, left in their order."""

    numbers: Array
    """Each row's group. Groups are numbered in order of key."""
    firsts: Array
    """Each group's first row."""

    @classmethod
    def of(cls, *keys: Array) -> "Groups":
        order = sort_order(keys)
        bounds = run_bounds(*(key.take(order) for key in keys))
        numbers = np.empty(len(order), np.int64)
        numbers[order] = owners(bounds)
        return cls(numbers, order[bounds[:-1]])

    @property
    def is_first(self) -> Array:
        mask = np.zeros(len(self.numbers), np.bool_)
        mask[self.firsts] = True
        return mask

    def totals(self, values: Array) -> Array:
        """For each row, the sum of the values in its group."""
        sums = np.bincount(self.numbers, values, len(self.firsts))
        return (sums if values.dtype.kind == "f" else sums.astype(np.int64)).take(self.numbers)


def count_histogram(counts: Array, highest: int = 1000) -> list[int]:
    """How many rows have each count from 0 to `highest`. The last entry takes in all higher counts."""
    return np.bincount(np.minimum(counts, highest), minlength=highest + 1).tolist()


def threshold_within(histogram: Array, max_rows: int, at_least: int) -> int:
    """The lowest minimum count that leaves at most `max_rows` rows, or the highest that the histogram tells apart."""
    remaining = np.cumsum(histogram[::-1])[::-1]
    return max(at_least, min(int(np.sum(remaining > max_rows)), len(histogram) - 1))
