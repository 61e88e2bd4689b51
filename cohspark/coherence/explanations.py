"""Where a document is weak: each sentence's scores with its weakest word pairs, and the weakest joins."""

import numpy as np

from cohspark.arrays import Array, bounds_of, owners
from cohspark.coherence.result import SentenceScore, WeakJoin, WeakPair
from cohspark.coherence.sentences.word_pairs import list_pairs
from cohspark.results import numbers
from cohspark.stats.batch import Batch
from cohspark.stats.rows import Groups

_SHOWN = 3


def _lowest(values: Array, groups: Array) -> Array:
    """The rows with the lowest few values of each group, in order of group and then value."""
    order = np.lexsort((values, groups))
    return order[np.arange(len(order)) - bounds_of(np.bincount(groups))[groups[order]] < _SHOWN]


def weakest_joins(batch: Batch, joins: Array) -> list[list[WeakJoin]]:
    """Those under even odds. A new paragraph may change the subject, so its odds count double."""
    tokens = batch.tokens
    found: list[list[WeakJoin]] = [[] for _ in tokens.documents]
    joins = np.where(tokens.opens_paragraph, 2 * joins / (1 + joins), joins)
    weak = np.flatnonzero(joins < 0.5)
    weak = weak[_lowest(joins[weak], batch.documents[weak])]
    documents = batch.documents[weak]
    columns = (documents, weak - tokens.document_bounds[documents], tokens.sentence_offsets[weak], joins[weak].round(4))
    for document, sentence, offset, probability in zip(*(column.tolist() for column in columns), strict=True):
        found[document].append(WeakJoin(sentence, offset, probability))
    return found


def _weakest_pairs(batch: Batch) -> list[list[WeakPair]]:
    """By the smoothed estimate, since the Q of two rare words is -1 on no evidence."""
    found: list[list[WeakPair]] = [[] for _ in batch.lengths]
    names, words = batch.tokens.lexicon.words, batch.tokens.words
    for pairs in list_pairs(batch.reading, batch.reading.is_content) if batch.has("pairs") else ():
        sentences = owners(pairs.bounds)
        first = words[pairs.first]
        second = words[pairs.second]
        rows = Groups.of(sentences, np.minimum(first, second), np.maximum(first, second)).firsts
        rows = rows[_lowest(pairs.estimate[rows], sentences[rows])]
        columns = (
            sentences + pairs.sentences.start,
            first,
            second,
            pairs.q.round(3),
            pairs.cells.both.astype(np.int64),
        )
        for sentence, one, other, q, count in zip(*(column[rows].tolist() for column in columns), strict=True):
            found[sentence].append(WeakPair(names[one], names[other], q, count))
    return found


def sentence_scores(batch: Batch, coherence: Array, joins: Array) -> list[list[SentenceScore]]:
    tokens, reading, count = batch.tokens, batch.reading, len(batch.lengths)
    perplexities = (
        reading.perplexities(reading.sentence_log10, np.arange(count + 1))
        if batch.has("trigrams")
        else np.full(count, np.nan)
    )
    rows = list(zip(numbers(perplexities), numbers(coherence), numbers(joins), _weakest_pairs(batch), strict=True))
    return [
        [
            SentenceScore(start, end, document.text[start:end], *row)
            for (start, end), row in zip(
                tokens.sentence_spans(index),
                rows[tokens.document_bounds[index] : tokens.document_bounds[index + 1]],
                strict=True,
            )
        ]
        for index, document in enumerate(tokens.documents)
    ]
