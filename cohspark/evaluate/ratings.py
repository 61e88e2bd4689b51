"""Agreement of the scores with human ratings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cohspark.api import Scorer, stream
from cohspark.arrays import Array
from cohspark.coherence.ranking import group_key
from cohspark.errors import InputError
from cohspark.results import Result
from cohspark.text.documents import Document

_SCORES = ("score", "order_coherence", "sentence_coherence", "entity_graph")


@dataclass(frozen=True)
class Correlation(Result):
    score: str
    spearman: float | None
    kendall: float | None
    groups: int
    """The correlations are means over these, leaving out any in which either side is constant."""


def evaluate_ratings(
    scorer: Scorer, documents: Iterable[Document], field: str, group_by: str | None = None
) -> list[Correlation]:
    """Within each group, among the texts that have the score."""
    judge = scorer.judge()

    def rows(batch: list[Document]) -> list[tuple[str, list[float | None]]]:
        return [
            (
                group_key(document.field(group_by) if group_by else None),
                [_rating(document, field), *(getattr(score, name) for name in _SCORES)],
            )
            for document, score in zip(batch, judge(batch), strict=True)
        ]

    groups: dict[str, list[list[float | None]]] = {}
    for key, row in stream(rows, documents):
        groups.setdefault(key, []).append(row)
    tables = [np.array(members, np.float64) for members in groups.values()]
    return [_correlate(name, [table[:, [0, column]] for table in tables]) for column, name in enumerate(_SCORES, 1)]


def _rating(document: Document, field: str) -> float:
    try:
        return float(document.field(field))
    except (TypeError, ValueError) as error:
        raise InputError(f"{document.name} has no number in the field {field!r}; check --ratings") from error


def _correlate(name: str, groups: Sequence[Array]) -> Correlation:
    from scipy.stats import kendalltau, spearmanr

    known = [pairs[np.isfinite(pairs).all(axis=1)] for pairs in groups]
    varied = [pairs.T for pairs in known if len(pairs) and np.ptp(pairs, axis=0).all()]
    if not varied:
        return Correlation(name, None, None, 0)
    spearman, kendall = (np.mean([test(*sides).statistic for sides in varied]) for test in (spearmanr, kendalltau))
    return Correlation(name, round(float(spearman), 3), round(float(kendall), 3), len(varied))
