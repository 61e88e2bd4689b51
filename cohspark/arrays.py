"""Flat arrays: bounds of ragged groups, and moves between NumPy and Arrow that do not import pandas.

A ragged collection is one flat array plus its *bounds*: group i is `flat[bounds[i]:bounds[i + 1]]`.
"""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cohspark.compiled import kernel

if TYPE_CHECKING:
    import pyarrow as pa

Array: TypeAlias = NDArray[Any]


def bounds_of(lengths: Array | list[int]) -> Array:
    """The bounds of consecutive groups with these lengths."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    bounds[1:] = lengths
    np.add.accumulate(bounds, out=bounds)
    return bounds


def owners(bounds: Array) -> Array:
    """For each element, the group that holds it."""
    groups = np.zeros(bounds[-1] - bounds[0] + 1, np.int32)
    _number_groups(frozen(bounds, np.int64), groups)
    return groups[:-1]


@kernel
def _number_groups(bounds: Array, groups: Array) -> None:
    for group in range(1, len(bounds) - 1):
        groups[np.uint64(bounds[group] - bounds[0])] = group
    latest = groups[0]
    for row in range(len(groups)):
        groups[row] = latest = max(latest, groups[row])


def group_sums(values: Array, bounds: Array) -> Array:
    """The sum of each group, in 64 bits, and unaffected by the other groups. An empty group sums to 0."""
    dtype = np.float64 if values.dtype.kind == "f" else np.uint64 if values.dtype == np.uint64 else np.int64
    sums = np.zeros((len(bounds) - 1, *values.shape[1:]), dtype)
    if values.ndim == 1:
        _sum_groups(frozen(values), frozen(bounds, np.int64), sums)
    elif len(filled := np.flatnonzero(np.diff(bounds))):
        sums[filled] = np.add.reduceat(values[: bounds[-1]], bounds[filled], dtype=dtype)
    return sums


@kernel
def _sum_groups(values: Array, bounds: Array, sums: Array) -> None:
    for group in range(len(sums)):
        total = sums[group]
        for row in range(np.uint64(bounds[group]), np.uint64(bounds[group + 1])):
            total += values[row]
        sums[group] = total


def ranges(starts: Array, lengths: Array) -> Array:
    """The concatenation of `arange(start, start + length)` for each pair."""
    bounds = bounds_of(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])


def rolled(values: Array, step: int) -> Array:
    """As `np.roll`, without the overhead that makes up most of its time on a short text."""
    cut = -step % max(1, len(values))
    return np.concatenate((values[cut:], values[:cut]))


def is_one_of(values: Array, *wanted: int) -> Array:
    """As `np.isin` for values below 256, without its overhead."""
    table = np.zeros(256, np.bool_)
    table[list(wanted)] = True
    return table.take(values)


def frozen(array: Array, dtype: type | None = None) -> Array:
    """A contiguous read-only view, so that a kernel is compiled once for arrays in memory and mapped ones."""
    view = np.ascontiguousarray(array, dtype).view()
    view.setflags(False)  # type: ignore[call-arg]  # The keyword takes longer than all else here.
    return view


def to_numpy(column: "pa.Array | pa.ChunkedArray") -> Array:
    """A numeric column without nulls. `to_numpy` of Arrow would import pandas."""
    chunks = [np.from_dlpack(chunk) for chunk in getattr(column, "chunks", [column]) if len(chunk)]
    if not chunks:
        return np.empty(0, column.type.to_pandas_dtype())
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)


def to_arrow(values: Array) -> "pa.Array":
    """A numeric column that shares the array's memory. `pyarrow.array` would import pandas."""
    import pyarrow as pa

    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])
