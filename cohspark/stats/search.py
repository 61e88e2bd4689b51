"""Finding an id in a sorted stretch of a large mapped array."""

import numpy as np

from cohspark.arrays import Array, frozen
from cohspark.compiled import kernel

ABSENT = -1
_LANES = 256


def find_in_groups(values: Array, bounds: Array, groups: Array, wanted: Array) -> Array:
    """The position of each wanted value within its group of `values`, or ABSENT. A group may be ABSENT too."""
    found = np.full(len(wanted), ABSENT, np.int64)
    if len(values):
        groups, wanted = frozen(groups, np.int64), frozen(wanted, np.int32)
        _search(frozen(values), frozen(bounds), groups, wanted, found, np.empty((_LANES + 1, 4), np.uint64))
    return found


@kernel
def _search(values: Array, bounds: Array, groups: Array, wanted: Array, found: Array, lanes: Array) -> None:
    """Binary searches, many in step and without branches, so that their cache misses overlap.

    A lane has its query, where its stretch begins, the stretch's length and its middle value.
    One that is done gives up its place.
    """
    one, sign = np.uint64(1), np.uint64(63)
    for first in range(0, len(found), _LANES):
        busy = np.uint64(0)
        for query in range(np.uint64(first), np.uint64(min(first + _LANES, len(found)))):
            group = np.uint64(max(groups[query], 0))
            size = (bounds[group + one] - bounds[group]) * (groups[query] >= 0)
            lanes[busy, 0], lanes[busy, 1], lanes[busy, 2] = query, bounds[group], size
            busy += np.uint64(size > 0)
        while busy:
            # Loading first, in a loop with nothing else in it, lets the processor have many loads under way.
            for lane in range(busy):
                lanes[lane, 3] = values[lanes[lane, 1] + (lanes[lane, 2] >> one)]
            going = np.uint64(0)
            for lane in range(busy):
                query = lanes[lane, 0]
                start = lanes[lane, 1]
                size = lanes[lane, 2]
                value = lanes[lane, 3]
                half, target = size >> one, np.uint64(wanted[query])
                above, below = (value - target) >> sign, (target - value) >> sign
                found[query] = np.int64((start + half + one) * (one - above - below)) - 1
                size = (half - (above & ~size)) * (above + below)
                lanes[going, 0], lanes[going, 1], lanes[going, 2] = query, start + above * (half + one), size
                going += (np.uint64(0) - size) >> sign
            busy = going


def values_at(values: Array, positions: Array) -> Array:
    """The value at each position, and 0 where it is ABSENT."""
    if not len(values):
        return np.zeros(len(positions), values.dtype)
    return values.take(positions, mode="clip") * (positions != ABSENT)
