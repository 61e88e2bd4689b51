"""Word error of rescoring, beside the first hypothesis and the best that any choice could do."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cohspark.coherence.rescoring.rescorer import ScoredLists
from cohspark.coherence.rescoring.word_errors import scored_words
from cohspark.results import Result


@dataclass(frozen=True)
class WordError(Result):
    choice: str
    word_error: float
    """In percent of the references' words."""
    errors: int
    fewer_errors: float
    """In percent of the first hypothesis's."""
    exact: float
    """The share of lists whose choice has no error."""


def evaluate_nbest(lists: ScoredLists, weights: Mapping[str, Mapping[str, float] | None]) -> list[WordError]:
    errors, starts = lists.errors, lists.bounds[:-1]
    words = max(1, sum(len(scored_words(nbest.reference or "")) for nbest in lists.lists))
    made = {"first": errors[starts]}
    made |= {name: errors[starts + [choice.index for choice in lists.choose(each)]] for name, each in weights.items()}
    made["best possible"] = np.minimum.reduceat(errors, starts)
    first = int(made["first"].sum())
    return [
        WordError(
            name,
            round(100 * total / words, 2),
            total,
            round(100 * (first - total) / max(1, first), 1),
            round(float(np.mean(each == 0)), 4),
        )
        for name, each in made.items()
        for total in [int(each.sum())]
    ]
