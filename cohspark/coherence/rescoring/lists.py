"""N-best lists as users give them, checked, with the recogniser's scores turned so that higher is better."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from cohspark.errors import InputError
from cohspark.text.documents import Document

_ENOUGH_LISTS = 10
_LONGEST_HYPOTHESIS = 100_000


@dataclass(frozen=True)
class NBest:
    id: Any
    texts: list[str] = field(default_factory=list)
    scores: list[dict[str, float]] = field(default_factory=list)
    """For each hypothesis: `score` if it has one, and the extra named scores."""
    document: Any = None
    reference: str | None = None
    error: str | None = None


def _number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _parse(record: Document) -> NBest:
    hypotheses, reference = record.field("hypotheses"), record.field("reference")
    if record.fields is None:
        return NBest(record.name, error=record.error or "the record is text, not an object with `hypotheses`")
    if hasattr(hypotheses, "tolist"):
        hypotheses = hypotheses.tolist()
    if not isinstance(hypotheses, list | tuple) or not hypotheses:
        return NBest(record.name, error="the record has no list of `hypotheses`")
    texts: list[str] = []
    scores: list[dict[str, Any]] = []
    for hypothesis in ({"text": each} if isinstance(each, str) else each for each in hypotheses):
        text = hypothesis.get("text") if isinstance(hypothesis, Mapping) else None
        if (
            not isinstance(text, str)
            or len(text) > _LONGEST_HYPOTHESIS
            or any("\ud800" <= c <= "\udfff" for c in text[: len(text) * (not text.isascii())])
        ):
            return NBest(
                record.name,
                error=f"a hypothesis has no `text` of valid Unicode under {_LONGEST_HYPOTHESIS:,} characters",
            )
        extra = hypothesis.get("scores") or {}
        named = (
            {**extra, **{name: hypothesis.get(name) for name in ("score", "cost")}}
            if isinstance(extra, Mapping)
            else {"scores": ""}
        )
        named = {name: value for name, value in named.items() if value is not None}
        if wrong := [name for name, value in named.items() if not _number(value)]:
            return NBest(record.name, error=f"the `{wrong[0]}` of a hypothesis is not a finite number")
        texts.append(text)
        scores.append(named)
    return NBest(
        record.name, texts, scores, record.field("document"), reference if isinstance(reference, str) else None
    )


def read_lists(records: Iterable[Document], costs: bool | None) -> list[NBest]:
    """`costs` says whether a lower `score` is better. If it is None, scores that look like costs are refused."""
    lists = [_parse(record) for record in records]
    if costs is None and _look_like_costs(
        [[each["score"] for each in nbest.scores if "score" in each] for nbest in lists]
    ):
        raise InputError(
            "the scores look like costs, being positive or rising down each list; give --costs if lower is better,"
            " or --no-costs if higher is"
        )
    for scores in (each for nbest in lists for each in nbest.scores):
        cost = scores.pop("cost", None)
        if "score" in scores:
            scores["score"] *= -1 if costs else 1
        elif cost is not None:
            scores["score"] = -cost
    return lists


def _look_like_costs(lists: Sequence[Sequence[float]]) -> bool:
    varied = [scores for scores in lists if len(set(scores)) > 1]
    rising, falling = (
        sum(all(sign * (b - a) >= 0 for a, b in pairwise(scores)) for scores in varied) for sign in (1, -1)
    )
    positive = bool(varied) and all(min(scores) >= 0 for scores in varied)
    return (positive and falling < len(varied)) or (len(varied) >= _ENOUGH_LISTS and rising > 0.9 * len(varied))
