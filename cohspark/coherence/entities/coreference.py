"""Mentions in some order of sentences in, their entities out. It sees only that order, never the original one.

Nouns and names corefer if their heads share a stem, and a lone name also with the first word of an earlier full name.
A pronoun takes the most prominent entity that fits it in its own sentence and the two before.
"""

from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, owners, ranges
from cohspark.coherence.entities.mentions import HE, HEARER, IT, NAME, PLURAL, SHE, SINGULAR, SPEAKER, THEY, Mentions
from cohspark.compiled import inlined, kernel

NOBODY = -1
_SENTENCES_BACK, _MENTIONS_BACK = 2, 40


class Arrangement(NamedTuple):
    """Texts made of a batch's sentences."""

    sentences: Array
    bounds: Array
    """The texts' bounds among those."""

    @classmethod
    def as_given(cls, document_bounds: Array) -> "Arrangement":
        return cls(np.arange(document_bounds[-1]), document_bounds)


class Resolved(NamedTuple):
    """The mentions of an arrangement, in its order."""

    mention: Array
    """Each one's place in the batch's Mentions."""
    row: Array
    """Its sentence's place in the arrangement."""
    entity: Array
    """The place here of its entity's first mention, or NOBODY."""


def resolve(mentions: Mentions, arrangement: Arrangement, *, coreference: bool = True) -> Resolved:
    """Without `coreference`, only equal head words are one entity, and pronouns are none."""
    counts = np.diff(mentions.bounds)[arrangement.sentences]
    bounds = bounds_of(counts)
    order = ranges(mentions.bounds[arrangement.sentences], counts)
    resolved = Resolved(order, owners(bounds), np.full(len(order), NOBODY))
    words = max(keys.max(initial=0) for keys in (mentions.word, mentions.stem, mentions.first_stem)) + 1
    latest = np.full((words + HEARER + 1, 2), NOBODY)  # The last rows are for the speakers and the hearer.
    _resolve(mentions, resolved, bounds[arrangement.bounds], coreference, latest, np.zeros(len(order), np.int8))
    return resolved


@inlined
def _fit(pronoun: int, kind: int, called: int) -> float:
    """How well a mention suits a pronoun, given the pronoun that its entity has been called by, or 0."""
    if called:
        return 3.0 if called == pronoun else -99.0
    if pronoun == THEY:
        return 1.0 if kind == PLURAL else -99.0
    if kind == NAME:
        return 1.5 if pronoun in (HE, SHE) else 0.0
    return (0.5 if pronoun == IT else -1.5) if kind == SINGULAR else -99.0


@inlined
def _antecedent(mentions: Mentions, resolved: Resolved, start: int, here: int, called: Array) -> int:
    best, top = NOBODY, -10.0
    for other in range(here - 1, max(start, here - _MENTIONS_BACK) - 1, -1):
        back = resolved.row[here] - resolved.row[other]
        entity = resolved.entity[other]
        mention = resolved.mention[other]
        if back > _SENTENCES_BACK:
            break
        if entity != NOBODY:
            fit = _fit(mentions.kind[resolved.mention[here]], mentions.kind[mention], called[entity])
            value = fit + mentions.role[mention] - 1.2 * back
            if value > top:
                best, top = entity, value
    return best


@kernel
def _resolve(
    mentions: Mentions, resolved: Resolved, bounds: Array, coreference: bool, latest: Array, called: Array
) -> None:
    """`latest` has, for each word, the last entity with that head, and the last full name that began with it."""
    for text in range(len(bounds) - 1):
        start = bounds[text]
        for here in range(start, bounds[text + 1]):
            mention = resolved.mention[here]
            kind = mentions.kind[mention]
            key = mentions.stem[mention] if coreference else mentions.word[mention]
            if kind > NAME and not coreference:
                continue
            if NAME < kind < SPEAKER:
                resolved.entity[here] = _antecedent(mentions, resolved, start, here, called)
                if resolved.entity[here] != NOBODY:
                    called[resolved.entity[here]] = kind
                continue
            key = len(latest) - 1 - kind if kind >= SPEAKER else key
            is_full = mentions.first[mention] < mentions.head[mention]
            if latest[key, 0] < start:
                by_first_name = coreference and kind == NAME and not is_full and latest[key, 1] >= start
                latest[key, 0] = latest[key, 1] if by_first_name else here
            resolved.entity[here] = latest[key, 0]
            if is_full:
                latest[mentions.first_stem[mention], 1] = latest[key, 0]
