"""Perplexity on unseen text: the trigram, the trigger model, and a whole-sentence exponential model (Rosenfeld 1997).

    p(s) = p_tri(s) exp(f(s)) / Z

f is the sentence classifier's log odds, within limits; it is 0 for a sentence that is too short or has an unknown
word, as the classifier was not trained on those. Z is the mean of exp(f) over exact samples from the trigram.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from cohspark.arrays import Array, group_sums
from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.coherence.sentences.features import describe
from cohspark.errors import InputError
from cohspark.parallel import ordered_map
from cohspark.results import Result
from cohspark.stats.reading import Reading
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document, batched

PAPERS_BOUND = 4.01
_LIMITS = (-6.0, 6.0)
_RESAMPLES, _SAMPLES_PER_DRAW = 400, 4096


@dataclass(frozen=True)
class Perplexity(Result):
    model: str
    perplexity: float | None
    reduction: float
    """In percent of the trigram's."""
    low: float | None = None
    high: float | None = None
    """The reduction's 95% interval, from resampling the documents and the samples behind Z."""


def _exponents(model: SentenceModel, reading: Reading) -> Array:
    if not len(reading.corpus.sentence_lengths):
        return np.zeros(0)
    known = group_sums(reading.is_unknown, reading.corpus.sentence_bounds) == 0
    return np.clip(np.nan_to_num(model.log_odds(describe(reading))), *_LIMITS) * known


def evaluate_perplexity(
    statistics: Statistics,
    model: SentenceModel | None,
    documents: Iterable[Document],
    *,
    samples: int = 200_000,
    seed: int = 0,
) -> list[Perplexity]:
    def totals(batch: list[Document]) -> Array:
        """For each document: words and ends, sentences, ln p_tri, the triggers' gain, and the sum of f."""
        reading = statistics.read(statistics.tokenize(batch))
        lengths = reading.corpus.sentence_lengths
        zeros = np.zeros(len(reading.corpus.sentence_lengths))
        gains = (
            reading.topicality if statistics.has("triggers") else zeros,
            _exponents(model, reading) if model else zeros,
        )
        columns = np.column_stack([lengths + (lengths > 0), lengths > 0, np.log(10) * reading.sentence_log10, *gains])
        return group_sums(columns, reading.corpus.document_bounds)

    rows = np.concatenate([np.zeros((0, 5)), *ordered_map(totals, batched(documents))])
    if not rows[:, 0].sum():
        raise InputError("the input has no words; check the path, and --text-field")
    random, total = np.random.default_rng(seed), rows.sum(axis=0)
    sums = np.array(
        [
            total,
            *(
                np.bincount(random.integers(len(rows), size=len(rows)), minlength=len(rows)) @ rows
                for _ in range(_RESAMPLES)
            ),
        ]
    )
    gains = {"trigram with triggers": sums[:, 3]} if statistics.has("triggers") else {}
    if model:
        draws = islice(statistics.sampler.draws(seed + 1), -(-samples // _SAMPLES_PER_DRAW))
        boosts = np.exp(
            np.concatenate(list(ordered_map(lambda corpus: _exponents(model, statistics.read_ids(corpus)), draws)))
        )
        normalisers = np.array([boosts.mean(), *(random.choice(boosts, len(boosts)).mean() for _ in range(_RESAMPLES))])
        gains["whole-sentence model"] = sums[:, 4] - sums[:, 1] * np.log(normalisers)
    trigram = float(np.exp(-total[2] / total[0]))
    results = [Perplexity("trigram", round(trigram, 2), 0.0)]
    for name, gain in gains.items():
        reduction = -100 * np.expm1(-gain / np.maximum(sums[:, 0], 1))
        figures = np.round(
            [trigram * (1 - reduction[0] / 100), reduction[0], *np.percentile(reduction[1:], [2.5, 97.5])], 2
        )
        results.append(Perplexity(name, *figures.tolist()))
    return [*results, Perplexity("the paper's bound for one binary feature", None, PAPERS_BOUND)]
