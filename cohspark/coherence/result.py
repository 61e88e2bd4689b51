"""What scoring and ranking give. A score that could not be had is None, and `reasons` says why."""

from dataclasses import dataclass, field
from typing import Any

from cohspark.results import Result

_SPARSE = {"sparse": True}


@dataclass(frozen=True, slots=True)
class WeakPair:
    first: str
    second: str
    q: float
    count: int
    """The sentences of the corpus that hold both."""


@dataclass(frozen=True, slots=True)
class SentenceScore:
    start: int
    end: int
    text: str
    perplexity: float | None
    coherence: float | None
    """The probability that a person wrote it; None if it is too short to judge."""
    join: float | None
    """The probability that it belongs after the sentence before it."""
    weakest_pairs: list[WeakPair]


@dataclass(frozen=True, slots=True)
class WeakJoin:
    sentence: int
    """The sentence after the join, from 0."""
    offset: int
    probability: float


@dataclass(frozen=True, slots=True)
class Score(Result):
    id: Any
    words: int | None = None
    unknown_share: float | None = None
    perplexity: float | None = None
    mean_q: float | None = None
    sentence_coherence: float | None = None
    judged_share: float | None = None
    """The share of the words that are in sentences long enough to judge."""
    order_coherence: float | None = None
    entity_graph: float | None = None
    fluency: float | None = None
    debris: float | None = None
    repetition: float | None = None
    score: float | None = None
    """The one overall figure, from 0 to 1."""
    trigger_perplexity: float | None = field(default=None, metadata=_SPARSE)
    weakest_joins: list[WeakJoin] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    note: str | None = field(default=None, metadata=_SPARSE)
    sentences: list[SentenceScore] | None = field(default=None, metadata=_SPARSE)
    error: str | None = field(default=None, metadata=_SPARSE)


@dataclass(frozen=True, slots=True)
class Ranked(Result):
    id: Any
    rank: int | None
    """1 is best, and equal scores share a rank. A text too short to score comes last; one with an error has none."""
    score: float | None
    group: Any = field(default=None, metadata=_SPARSE)
    error: str | None = field(default=None, metadata=_SPARSE)
