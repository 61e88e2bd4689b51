"""Cohesion curves: the similarity of the text on either side of each gap, and the depth of its valleys."""

from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, frozen, owners
from cohspark.compiled import inlined, kernel, summing

_GRID = 2.0**16
SHAPES = ("mean", "spread", "standard", "depth", "dip")


class Windows(NamedTuple):
    """For the gap before unit i: the left block is units `low[i]` to i, and the right one i to `high[i]`."""

    low: Array
    high: Array

    @classmethod
    def of_units(cls, bounds: Array, size: int) -> "Windows":
        """`size` units a side, or as many as the document has."""
        documents, units = owners(bounds), np.arange(bounds[-1])
        return cls(np.maximum(units - size, bounds[documents]), np.minimum(units + size, bounds[documents + 1]))

    @classmethod
    def of_words(cls, bounds: Array, word_bounds: Array, sizes: tuple[int, ...]) -> dict[int, "Windows"]:
        """For each size, the fewest units that have so many words, a side."""
        documents, starts, words = owners(bounds), word_bounds[:-1], np.array(sizes)[:, None]
        lows = np.maximum(np.searchsorted(word_bounds, starts - words, "right") - 1, bounds[documents])
        highs = np.minimum(np.searchsorted(word_bounds, starts + words), bounds[documents + 1])
        return dict(zip(sizes, map(cls, lows, highs), strict=True))


def block_products(numbers: Array, unit_bounds: Array, squares: Array, windows: Windows) -> Array:
    """For each gap: the inner product of the blocks' weighted term counts, and the squared length of each.

    `squares` are the terms' weights squared. On a grid of 1/256 the sums are exact, whatever came before.
    """
    products = np.empty((len(windows.low), 3))
    counts = np.zeros((len(squares), 2), np.int32)
    _slide(numbers, squares, unit_bounds[windows.low], unit_bounds, unit_bounds[windows.high], counts, products)
    return products


def cosines(products: Array) -> Array:
    """To six decimals, and 0 where a block is empty."""
    values = np.zeros(len(products))
    _cosines(products, values)
    return values


@kernel
def _cosines(products: Array, values: Array) -> None:
    for gap in range(len(values)):
        if min(products[gap, 1], products[gap, 2]) > 1e-6:
            values[gap] = np.rint(products[gap, 0] / np.sqrt(products[gap, 1] * products[gap, 2]) * 1e6) / 1e6


@inlined
def _change(counts: Array, term: int, side: int, step: int, square: float) -> tuple[float, float]:
    """Add `step` to a term's count on one side. Returns the changes to the inner product and that side's length."""
    counts[term, side] += step
    return step * square * counts[term, 1 - side], square * (2 * step * counts[term, side] - 1)


@kernel
def _slide(
    numbers: Array, squares: Array, lows: Array, middles: Array, highs: Array, counts: Array, products: Array
) -> None:
    low = middle = high = 0
    inner = left = right = 0.0
    for gap in range(len(lows)):
        for term in numbers[high : highs[gap]]:
            shared, own = _change(counts, term, 1, 1, squares[term])
            inner, right = inner + shared, right + own
        for term in numbers[middle : middles[gap]]:
            shared, own = _change(counts, term, 1, -1, squares[term])
            inner, right = inner + shared, right + own
            shared, own = _change(counts, term, 0, 1, squares[term])
            inner, left = inner + shared, left + own
        for term in numbers[low : lows[gap]]:
            shared, own = _change(counts, term, 0, -1, squares[term])
            inner, left = inner + shared, left + own
        low, middle, high = lows[gap], middles[gap], highs[gap]
        products[gap, 0], products[gap, 1], products[gap, 2] = inner, left, right


def running_sums(vectors: Array) -> Array:
    """Terms are rounded to a grid on which sums are exact, so no document's result depends on those before it."""
    sums = np.zeros((len(vectors) + 1, vectors.shape[1]))
    _accumulate(vectors, sums)
    return sums


@kernel
def _accumulate(vectors: Array, sums: Array) -> None:
    for row in range(len(vectors)):
        for axis in range(vectors.shape[1]):
            sums[row + 1, axis] = sums[row, axis] + np.rint(vectors[row, axis] * _GRID) / _GRID


def vector_products(sums: Array, windows: Windows) -> Array:
    """As `block_products`, for blocks that are sums of dense vectors."""
    products = np.empty((len(windows.low), 3))
    _dense_products(sums, windows.low, windows.high, products)
    return products


@summing
def _gap_products(low: Array, middle: Array, high: Array) -> tuple[float, float, float]:
    inner = left = right = 0.0
    for axis in range(len(middle)):
        before, after = middle[axis] - low[axis], high[axis] - middle[axis]
        inner += before * after
        left += before * before
        right += after * after
    return inner, left, right


@kernel
def _dense_products(sums: Array, low: Array, high: Array, products: Array) -> None:
    for gap in range(len(low)):
        products[gap, 0], products[gap, 1], products[gap, 2] = _gap_products(sums[low[gap]], sums[gap], sums[high[gap]])


def inner_gaps(bounds: Array) -> Array:
    """Whether each unit has another before it in its document."""
    inner = np.ones(bounds[-1] + 1, np.bool_)
    inner[bounds] = False
    return inner[:-1]


def shifted(scores: Array, bounds: Array, step: int) -> Array:
    """The score `step` gaps on, or that of the document's nearest gap."""
    moved = np.empty(len(scores))
    _shift(frozen(scores, np.float64), bounds, step, moved)
    return moved


@kernel
def _shift(scores: Array, bounds: Array, step: int, moved: Array) -> None:
    for document in range(len(bounds) - 1):
        for gap in range(bounds[document], bounds[document + 1]):
            moved[gap] = scores[min(max(gap + step, bounds[document] + 1), bounds[document + 1] - 1)]


def smooth(scores: Array, bounds: Array, reach: int = 1) -> Array:
    """The mean of each gap's score and those of its neighbours."""
    return np.mean([shifted(scores, bounds, step) for step in range(-reach, reach + 1)], axis=0)


def depths(scores: Array, bounds: Array) -> tuple[Array, Array]:
    """The rises from each gap to the nearest peak on its left and on its right."""
    rises = np.zeros((2, len(scores)))
    _climb(frozen(scores, np.float64), bounds, rises[0], rises[1])
    return rises[0], rises[1]


@kernel
def _climb(scores: Array, bounds: Array, left: Array, right: Array) -> None:
    for document in range(len(bounds) - 1):
        first, last = bounds[document] + 1, bounds[document + 1] - 1
        for gap in range(first + 1, last + 1):
            if scores[gap - 1] >= scores[gap]:
                left[gap] = left[gap - 1] + scores[gap - 1] - scores[gap]
        for gap in range(last - 1, first - 1, -1):
            if scores[gap + 1] >= scores[gap]:
                right[gap] = right[gap + 1] + scores[gap + 1] - scores[gap]


def document_spread(values: Array, counted: Array, bounds: Array) -> tuple[Array, Array]:
    """For each unit, the mean and the standard deviation of its document's counted values; 0 where there are none."""
    mean, deviation = np.empty(len(values)), np.empty(len(values))
    _spread(frozen(values, np.float64), counted, bounds, mean, deviation)
    return mean, deviation


@kernel
def _spread(values: Array, counted: Array, bounds: Array, means: Array, deviations: Array) -> None:
    for document in range(len(bounds) - 1):
        first, end = bounds[document], bounds[document + 1]
        count = total = squares = 0.0
        for unit in range(first, end):
            count, total = count + counted[unit], total + counted[unit] * values[unit]
        mean = total / max(count, 1)
        for unit in range(first, end):
            squares += counted[unit] * (values[unit] - mean) ** 2
        for unit in range(first, end):
            means[unit], deviations[unit] = mean, np.sqrt(squares / max(count, 1))


def shapes(scores: Array, inner: Array, bounds: Array) -> Array:
    """A row for each of SHAPES: how each score stands in its document, how deep its valley is, and how it bends."""
    rows = np.zeros((len(SHAPES) + 4, len(scores)))
    _shapes(frozen(scores, np.float64), inner, bounds, rows)
    return rows[: len(SHAPES)]


@kernel
def _shapes(scores: Array, inner: Array, bounds: Array, rows: Array) -> None:
    mean, deviation, standard, depth, dip = rows[0], rows[1], rows[2], rows[3], rows[4]
    left, right, before, after = rows[5], rows[6], rows[7], rows[8]
    _spread(scores, inner, bounds, mean, deviation)
    _climb(scores, bounds, left, right)
    _shift(scores, bounds, np.int64(-1), before)  # type: ignore[arg-type]
    _shift(scores, bounds, np.int64(1), after)  # type: ignore[arg-type]
    for gap in range(len(scores)):
        unit = deviation[gap] + 0.01
        standard[gap] = (scores[gap] - mean[gap]) / unit
        depth[gap] = (left[gap] + right[gap] + 2 * min(left[gap], right[gap])) / unit
        dip[gap] = (min(before[gap], after[gap]) - scores[gap]) / unit
