"""N-best lists as users give them, checked, with the recogniser's scores turned so that higher is better."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from cohspark.errors import InputError
from cohspark.text.documents import Document, in_batches

BATCH_CHARACTERS = 1_500_000
_ENOUGH_LISTS = 10
_LONGEST_HYPOTHESIS = 100_000
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class NBest:
    id: Any
    texts: list[str] = field(default_factory=list)
    scores: list[dict[str, float]] = field(default_factory=list)
    """For each hypothesis: `score` if it has one, and the extra named scores."""
    document: Any = None
    reference: str | None = None
    error: str | None = None


def read_lists(records: Iterable[Document], costs: bool | None) -> Iterator[list[NBest]]:
    """In batches. `costs` says whether a lower `score` is better. If it is None, what looks like costs is refused."""
    signs = _SignsOfCosts()
    for lists in in_batches(map(_parse, records), _size, BATCH_CHARACTERS):
        for nbest in lists:
            signs.add([scores["score"] for scores in nbest.scores if "score" in scores])
            for scores in nbest.scores:
                _turn(scores, bool(costs))
        if costs is None and signs.are_clear:
            raise InputError(
                "the scores look like costs, being positive or rising down each list; give --costs if lower is better,"
                " or --no-costs if higher is"
            )
        yield lists


def _size(nbest: NBest) -> int:
    return sum(map(len, nbest.texts)) + 200 * max(1, len(nbest.texts))


def _parse(record: Document) -> NBest:
    if record.fields is None:
        return NBest(record.name, error=record.error or "the record is text, not an object with `hypotheses`")
    hypotheses = record.field("hypotheses")
    if hasattr(hypotheses, "tolist"):
        hypotheses = hypotheses.tolist()
    if not isinstance(hypotheses, list | tuple) or not hypotheses:
        return NBest(record.name, error="the record has no list of `hypotheses`")
    hypotheses = [each if isinstance(each, dict | Mapping) else {"text": each} for each in hypotheses]
    try:
        texts, scores = list(map(_text, hypotheses)), list(map(_scores, hypotheses))
    except InputError as fault:
        return NBest(record.name, error=str(fault))
    reference = record.field("reference")
    return NBest(
        record.name, texts, scores, record.field("document"), reference if isinstance(reference, str) else None
    )


def _text(hypothesis: Mapping[str, Any]) -> str:
    text = hypothesis.get("text")
    if isinstance(text, str) and len(text) <= _LONGEST_HYPOTHESIS and (text.isascii() or not _SURROGATE.search(text)):
        return text
    raise InputError(f"a hypothesis has no `text` of valid Unicode under {_LONGEST_HYPOTHESIS:,} characters")


def _scores(hypothesis: Mapping[str, Any]) -> dict[str, float]:
    extra = hypothesis.get("scores") or {}
    if not isinstance(extra, dict | Mapping):
        raise InputError("the `scores` of a hypothesis are not an object of named numbers")
    named = {**extra, "score": hypothesis.get("score"), "cost": hypothesis.get("cost")}
    named = {name: value for name, value in named.items() if value is not None}
    for name, value in named.items():
        if not isinstance(value, int | float) or isinstance(value, bool) or not math.isfinite(value):
            raise InputError(f"the `{name}` of a hypothesis is not a finite number")
    return named


def _turn(scores: dict[str, float], are_costs: bool) -> None:
    cost = scores.pop("cost", None)
    if "score" in scores:
        scores["score"] *= -1 if are_costs else 1
    elif cost is not None:
        scores["score"] = -cost


@dataclass
class _SignsOfCosts:
    """Among the lists so far whose scores are not all equal."""

    lists: int = 0
    rising: int = 0
    falling: int = 0
    positive: int = 0

    def add(self, scores: Sequence[float]) -> None:
        if len(set(scores)) > 1:
            self.lists += 1
            self.rising += all(first <= second for first, second in pairwise(scores))
            self.falling += all(first >= second for first, second in pairwise(scores))
            self.positive += min(scores) >= 0

    @property
    def are_clear(self) -> bool:
        mostly_rising = self.lists >= _ENOUGH_LISTS and self.rising > 0.9 * self.lists
        return mostly_rising or self.falling < self.positive == self.lists
