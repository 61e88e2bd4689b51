"""Measures of association on the 2 by 2 table of two words. Each is NaN where a row or a column is empty."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array


class Cells(NamedTuple):
    """Sentences with both words, with only the first, with only the second, and with neither."""

    both: Array
    first: Array
    second: Array
    neither: Array

    @classmethod
    def from_margins(cls, both: Array, first: Array, second: Array, total: Array | int) -> "Cells":
        together = np.asarray(both, np.float64)
        only_first, only_second = first - together, second - together
        return cls(together, only_first, only_second, total - together - only_first - only_second)

    @property
    def total(self) -> Array:
        return self.both + self.first + self.second + self.neither

    def expected(self) -> "Cells":
        """The cells of independent words with the same margins."""
        rows = (self.both + self.first, self.second + self.neither)
        columns = (self.both + self.second, self.first + self.neither)
        total = np.where(rows[0] * rows[1] * columns[0] * columns[1] > 0, self.total, np.nan)
        return Cells(*(row * column / total for row in rows for column in columns))


def yules_q(cells: Cells) -> Array:
    """Equation 1 of Eneva, Hoberman and Lita (2001)."""
    agree, differ = cells.both * cells.neither, cells.first * cells.second
    with np.errstate(invalid="ignore"):
        return (agree - differ) / (agree + differ)


def smoothed_q(cells: Cells) -> Array:
    """Q after adding independent sentences until one more is expected in the smallest cell.

    Two rare words that never met then have about 0, not -1, and a single meeting gives about 1/3, not 1.
    """
    expected = cells.expected()
    scale = 1 / np.minimum.reduce(expected)
    return yules_q(Cells(*(seen + scale * prior for seen, prior in zip(cells, expected, strict=True))))


def pmi(cells: Cells) -> Array:
    """Pointwise mutual information in bits; minus infinity for words that never met."""
    with np.errstate(divide="ignore"):
        return np.log2(cells.both / cells.expected().both)


def npmi(cells: Cells) -> Array:
    """PMI scaled to lie from -1 to 1."""
    raw = pmi(cells)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.isneginf(raw), -1.0, raw / -np.log2(cells.both / cells.total))


def log_likelihood_ratio(cells: Cells) -> Array:
    """Dunning's G-squared."""
    pairs = zip(cells, cells.expected(), strict=True)
    terms = [seen * np.log1p(np.where(seen > 0, seen - expected, 0) / expected) for seen, expected in pairs]
    return 2 * np.maximum(np.sum(terms, axis=0), 0)


def mutual_information(cells: Cells) -> Array:
    """The table's average mutual information, in bits."""
    return log_likelihood_ratio(cells) / (2 * np.log(2) * cells.total)


def chi_square(cells: Cells) -> Array:
    """Pearson's statistic, without a continuity correction."""
    pairs = zip(cells, cells.expected(), strict=True)
    return np.sum([(seen - expected) ** 2 / expected for seen, expected in pairs], axis=0)


MEASURES: dict[str, Callable[[Cells], Array]] = {
    "q": yules_q,
    "smoothed_q": smoothed_q,
    "pmi": pmi,
    "npmi": npmi,
    "llr": log_likelihood_ratio,
    "chi_square": chi_square,
}
