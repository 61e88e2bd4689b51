"""Finding an id in a sorted stretch of a large mapped array."""

import numpy as np

from cohspark.arrays import Array, frozen
from cohspark.compiled import kernel

ABSENT = -1
_LANES = 32


def find_in_groups(values: Array, bounds: Array, groups: Array, wanted: Array) -> Array:
    """The position of each wanted value within its group of `values`, or ABSENT. A group may be ABSENT too."""
    found = np.full(len(wanted), ABSENT, np.int64)
    if len(values):
        groups, wanted = frozen(groups.astype(np.int64, copy=False)), frozen(wanted.astype(np.int32, copy=False))
        _search(frozen(values), frozen(bounds), groups, wanted, found, np.empty(_LANES, np.uint64))
    return found


@kernel
def _search(values: Array, bounds: Array, groups: Array, wanted: Array, found: Array, sizes: Array) -> None:
    """Binary searches, many in step and without branches, so that their cache misses overlap."""
    one = np.uint64(1)
    for first in range(0, len(found), _LANES):
        lanes, largest = min(_LANES, len(found) - first), np.uint64(0)
        base, targets = found[first : first + lanes], wanted[first : first + lanes]
        for lane in range(lanes):
            group = max(groups[first + lane], 0)
            base[lane] = min(bounds[group], len(values) - 1)
            sizes[lane] = (bounds[group + 1] - bounds[group]) * (groups[first + lane] >= 0)
            largest = max(largest, sizes[lane])
        while largest > one:
            for lane in range(lanes):
                half = sizes[lane] >> one
                base[lane] += np.int64(half) * (values[np.uint64(base[lane]) + half] <= targets[lane])
                sizes[lane] -= half
            largest -= largest >> one
        for lane in range(lanes):
            hit = (sizes[lane] > 0) & (values[np.uint64(base[lane])] == targets[lane])
            base[lane] = base[lane] if hit else ABSENT


def values_at(values: Array, positions: Array) -> Array:
    """The value at each position, and 0 where it is ABSENT."""
    if not len(values):
        return np.zeros(len(positions), values.dtype)
    return values.take(positions, mode="clip") * (positions != ABSENT)
