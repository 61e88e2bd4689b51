"""Word error of rescoring, beside the first hypothesis and the best that any choice could do."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array
from cohspark.coherence.rescoring.rescorer import ScoredLists
from cohspark.coherence.rescoring.word_errors import scored_words
from cohspark.errors import InputError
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


def evaluate_nbest(
    batches: Iterable[ScoredLists], weights: Mapping[str, Mapping[str, float] | None]
) -> list[WordError]:
    errors: Counter[str] = Counter()
    exact: Counter[str] = Counter()
    words = lists = 0
    for batch in batches:
        for name, made in _errors_made(batch, weights).items():
            errors[name] += int(made.sum())
            exact[name] += int(np.sum(made == 0))
        words += sum(len(scored_words(nbest.reference or "")) for nbest in batch.lists)
        lists += len(batch.lists)
    if not lists:
        raise InputError("there are no lists; check the input")
    first = errors["first"]
    return [
        WordError(
            name,
            round(100 * total / max(1, words), 2),
            total,
            round(100 * (first - total) / max(1, first), 1),
            round(exact[name] / lists, 4),
        )
        for name, total in errors.items()
    ]


def _errors_made(batch: ScoredLists, weights: Mapping[str, Mapping[str, float] | None]) -> dict[str, Array]:
    """In each list, by each way to choose."""
    errors, starts = batch.errors, batch.bounds[:-1]
    chosen = {name: starts + [choice.index for choice in batch.choose(each)] for name, each in weights.items()}
    made = {name: errors[rows] for name, rows in ({"first": starts} | chosen).items()}
    return made | {"best possible": np.minimum.reduceat(errors, starts)}
