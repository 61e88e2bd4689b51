"""Picking the hypothesis with the highest weighted total."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.coherence.rescoring import weights as weighting
from cohspark.coherence.rescoring.lists import NBest
from cohspark.coherence.rescoring.word_errors import word_errors
from cohspark.errors import InputError
from cohspark.results import Result

PARTS = ("score", "trigram", "coherence", "association", "triggers", "length", "unknown")


@dataclass(frozen=True, slots=True)
class Hypothesis:
    text: str
    total: float
    parts: dict[str, float]
    """Before weighting."""


@dataclass(frozen=True, slots=True)
class Choice(Result):
    id: Any
    text: str | None = None
    """The winner, as it was given."""
    index: int | None = None
    hypotheses: list[Hypothesis] | None = field(default=None, metadata={"sparse": True})
    error: str | None = field(default=None, metadata={"sparse": True})


@dataclass(frozen=True)
class ScoredLists:
    lists: Sequence[NBest]
    parts: dict[str, Array]

    @classmethod
    def join(cls, batches: Iterable["ScoredLists"]) -> "ScoredLists":
        """The last batch has every part."""
        batches = [cls([], dict.fromkeys(PARTS, np.zeros(0))), *batches]
        parts = {
            name: np.concatenate([batch.parts.get(name, np.zeros(batch.bounds[-1])) for batch in batches])
            for name in batches[-1].parts
        }
        return cls([nbest for batch in batches for nbest in batch.lists], parts)

    @cached_property
    def bounds(self) -> Array:
        return bounds_of([len(nbest.texts) for nbest in self.lists])

    @cached_property
    def errors(self) -> Array:
        """Each hypothesis's word errors."""
        if not self.lists:
            raise InputError("there are no lists; check the input")
        for nbest in self.lists:
            if nbest.error or nbest.reference is None:
                raise InputError(f"{nbest.id}: {nbest.error or 'the list has no `reference`'}; mend it or leave it out")
        return np.array([count for nbest in self.lists for count in word_errors(nbest.reference or "", nbest.texts)])

    def tune(self, names: Sequence[str] | None = None) -> dict[str, float]:
        return weighting.tune({name: self.parts[name] for name in names or self.parts}, self.errors, self.bounds)

    def totals(self, weights: Mapping[str, float] | None) -> Array:
        if weights is None:
            scored = np.repeat(
                [any("score" in each for each in nbest.scores) for nbest in self.lists], np.diff(self.bounds)
            )
            return np.where(scored, self.totals(weighting.WITH_SCORES), self.totals(weighting.WITHOUT_SCORES))
        if missing := [name for name, weight in weights.items() if weight and name not in self.parts]:
            raise InputError(
                f"the weights use the score {missing[0]!r}, which the first lists lack; add it under `scores`"
            )
        return sum((weight * self.parts[name] for name, weight in weights.items() if weight), np.zeros(self.bounds[-1]))

    def choose(self, weights: Mapping[str, float] | None, *, explain: bool = False) -> list[Choice]:
        """Of equal totals, the first wins."""
        totals, choices = self.totals(weights), []
        rows = np.round(np.column_stack([totals, *self.parts.values()]), 4).tolist() if explain else []
        for nbest, first in zip(self.lists, self.bounds.tolist(), strict=False):
            if nbest.error:
                choices.append(Choice(nbest.id, error=nbest.error))
                continue
            best = int(np.argmax(totals[first : first + len(nbest.texts)]))
            own = zip(nbest.texts, rows[first : first + len(nbest.texts)], strict=False)
            shown = [Hypothesis(text, row[0], dict(zip(self.parts, row[1:], strict=True))) for text, row in own]
            choices.append(Choice(nbest.id, nbest.texts[best], best, shown if explain else None))
        return choices
