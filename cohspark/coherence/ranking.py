"""Scores in, ranks out."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from cohspark.arrays import Array
from cohspark.coherence.result import Ranked
from cohspark.stats.rows import run_bounds


def group_key(value: Any) -> str:
    """Equal for values that belong to one group."""
    return json.dumps(value, sort_keys=True, default=str)


def ranks_within(groups: Array, scores: Array) -> Array:
    """1 plus the number of higher scores in the same group. NaN is the lowest."""
    scores = np.nan_to_num(scores, nan=-np.inf)
    order, ranks = np.lexsort((-scores, groups)), np.empty(len(scores), np.int64)
    starts = [
        np.repeat(bounds[:-1], np.diff(bounds))
        for bounds in (run_bounds(groups[order], scores[order]), run_bounds(groups[order]))
    ]
    ranks[order] = starts[0] - starts[1] + 1
    return ranks


def rank_scores(rows: Iterable[tuple[Any, float | None, Any, str | None]]) -> list[Ranked]:
    """From each text's id, score, group and error, in the same order."""
    rows = list(rows)
    numbers: dict[str, int] = {}
    groups = np.array([numbers.setdefault(group_key(group), len(numbers)) for _, _, group, _ in rows], np.int64)
    ranks = ranks_within(groups, np.array([score for _, score, _, _ in rows], np.float64)).tolist()
    return [
        Ranked(name, None if error else rank, score, group, error)
        for (name, score, group, error), rank in zip(rows, ranks, strict=True)
    ]
