"""Sentences in, trigram counts out, in order of their last two words and then the first.

The bigram that opens a sentence has no word to its left, so it travels as the trigram `<s> <s> w`.
"""

from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array, bounds_of, frozen, group_sums
from cohspark.compiled import kernel
from cohspark.stats.corpus import Corpus
from cohspark.stats.rows import run_bounds, sum_rows, take
from cohspark.stats.vocabulary import Vocabulary
from cohspark.store.tables import Columns

BY_SUFFIX = ("w2", "w3", "w1")
_DISTINCT_POWER = 0.9


@dataclass(frozen=True)
class BigramRanges:
    """Cuts the ordered bigrams into ranges of about equal weight, as if neighbouring words were independent.

    A frequent first word spans several ranges, so "the" makes no straggler.
    """

    starts: Array
    """The share of the weight that belongs to lower ids, with 1 at the end."""
    count: int

    @classmethod
    def plan(cls, vocabulary: Vocabulary, words: int, sentences: int, count: int) -> "BigramRanges":
        tokens = vocabulary.counts.copy()
        tokens[[vocabulary.begin, vocabulary.unknown]] = sentences, words - tokens.sum()
        # A frequent word's n-grams repeat, so it brings fewer rows for each token than a rare word.
        weights = np.ceil(tokens**_DISTINCT_POWER).astype(np.int64)
        return cls(bounds_of(weights) / max(1, weights.sum()), count)

    def of(self, first: Array, second: Array) -> Array:
        """The range of each bigram. It never falls as the bigrams rise."""
        ranges = np.empty(len(first), np.int32)
        _assign(self.starts, self.count, frozen(first), frozen(second), ranges)
        return ranges


@kernel
def _assign(starts: Array, count: int, first: Array, second: Array, ranges: Array) -> None:
    for row in range(len(ranges)):
        low, high = starts[first[row]], starts[first[row] + 1]
        ranges[row] = min(int(min(low + (high - low) * starts[second[row]], high) * count), count - 1)


def padded(corpus: Corpus, vocabulary: Vocabulary) -> tuple[Array, Array, Array]:
    """For each word and each sentence's `</s>`: the two words before it, and the word itself."""
    w1, w2, w3 = np.empty((3, len(corpus.ids) + len(corpus.sentence_lengths)), np.int32)
    _pad(corpus.ids, corpus.sentence_bounds, vocabulary.begin, vocabulary.end, w1, w2, w3)
    return w1, w2, w3


@kernel
def _pad(ids: Array, sentence_bounds: Array, begin: int, end: int, w1: Array, w2: Array, w3: Array) -> None:
    for sentence in range(len(sentence_bounds) - 1):
        before = previous = begin
        last = sentence_bounds[sentence + 1]
        for token in range(sentence_bounds[sentence], last + 1):
            word, row = ids[token] if token < last else end, np.uint64(token + sentence)
            w1[row], w2[row], w3[row] = before, previous, word
            before, previous = previous, word


def count_trigrams(corpus: Corpus, vocabulary: Vocabulary) -> Columns:
    return sum_rows(dict(zip(("w1", "w2", "w3"), padded(corpus, vocabulary), strict=True)), BY_SUFFIX)


def split_off_bigrams(merged: Columns, begin: int) -> tuple[Columns, Columns]:
    """From complete counts for a range of suffixes: those bigrams, and the true trigrams.

    A bigram's adjusted count is its number of distinct left extensions, or its raw count after `<s>`.
    `extensions` says how many of the trigrams, which stay in the same order, end in it.
    """
    bounds = run_bounds(merged["w2"], merged["w3"])
    first, counts = merged["w2"][bounds[:-1]], group_sums(merged["count"], bounds)
    extensions = np.where(first == begin, 0, np.diff(bounds))
    bigrams = {
        "w1": first,
        "w2": merged["w3"][bounds[:-1]],
        "count": counts,
        "adjusted_count": np.where(first == begin, counts, extensions),
        "extensions": extensions,
    }
    trigrams = {"w1": merged["w1"], "count": merged["count"]}
    return bigrams, take(trigrams, merged["w2"] != begin) if (first == begin).any() else trigrams
