"""Segmentation metrics. A segmentation is its masses: the number of units in each segment."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.errors import InputError

Masses = Sequence[int]


def boundaries(masses: Masses) -> Array:
    return bounds_of(list(masses))[1:-1]


def masses_of(cuts: Iterable[int], units: int) -> list[int]:
    return [end - start for start, end in pairwise([0, *sorted(map(int, cuts)), units])]


def probe_width(reference: Masses) -> int:
    """Half the mean reference segment, rounded half to even, and at least 2, as in segeval."""
    return max(2, round(sum(reference) / len(reference) / 2))


def _probes(reference: Masses, hypothesis: Masses, k: int | None) -> tuple[Array, Array]:
    """The boundaries inside each probe. A text too short for a probe of width k gets one over its whole length."""
    if sum(reference) != sum(hypothesis) or not sum(reference):
        raise InputError(
            f"the reference has {sum(reference)} units and the hypothesis {sum(hypothesis)}; they must agree"
        )
    k = min(k or probe_width(reference), sum(reference) - 1)
    labels = [np.repeat(np.arange(len(masses)), masses) for masses in (reference, hypothesis)]
    first, second = (segment[k:] - segment[: len(segment) - k] for segment in labels)
    return first, second


def pk(reference: Masses, hypothesis: Masses, k: int | None = None) -> float:
    """The share of probes on which the two disagree about whether its ends are in one segment."""
    first, second = _probes(reference, hypothesis, k)
    return float(np.mean((first > 0) != (second > 0)))


def window_diff(reference: Masses, hypothesis: Masses, k: int | None = None) -> float:
    """The share of probes in which the two have different numbers of boundaries."""
    first, second = _probes(reference, hypothesis, k)
    return float(np.mean(first != second))


def weighted_window_diff(reference: Masses, hypothesis: Masses, k: int | None = None) -> float:
    """The lecture's form, which adds the size of each difference, and so can exceed 1."""
    first, second = _probes(reference, hypothesis, k)
    return float(np.mean(np.abs(first - second)))


def precision_recall_f1(reference: Masses, hypothesis: Masses, tolerance: int = 0) -> tuple[float, float, float]:
    """Of boundaries, each matched at most once, within `tolerance` units. Where neither has any, all three are 1."""
    true = boundaries(reference).tolist()
    found = boundaries(hypothesis).tolist()
    matches = 0
    next_true = 0
    for cut in found:
        while next_true < len(true) and true[next_true] < cut - tolerance:
            next_true += 1
        if next_true < len(true) and true[next_true] <= cut + tolerance:
            matches, next_true = matches + 1, next_true + 1
    if not true and not found:
        return 1.0, 1.0, 1.0
    return matches / max(1, len(found)), matches / max(1, len(true)), 2 * matches / (len(found) + len(true))


def group_opinion(judges: Sequence[Masses], agree: int | None = None) -> list[int]:
    """The boundaries that at least `agree` judges marked: by default three in seven, as Hearst had it, rounded up."""
    if len({sum(masses) for masses in judges}) != 1:
        raise InputError("the judges' masses have different sums; each must cover the whole text")
    cuts, votes = np.unique(np.concatenate([boundaries(masses) for masses in judges]), return_counts=True)
    return masses_of(cuts[votes >= (agree or -(-3 * len(judges) // 7))], sum(judges[0]))
