"""The trigram model in memory, as a trie: a word's bigrams are one stretch of rows, and so are a bigram's trigrams."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, rolled
from cohspark.compiled import kernel
from cohspark.stats.corpus import Corpus
from cohspark.stats.ngrams import bigram_index
from cohspark.stats.ngrams.count import padded
from cohspark.stats.rows import run_bounds
from cohspark.stats.search import ABSENT, find_in_groups
from cohspark.stats.vocabulary import Vocabulary
from cohspark.store.cache import cached_arrays
from cohspark.store.tables import as_columns
from cohspark.store.versions import Version

TABLES = ("unigrams", "bigrams", "trigrams")


class Trie(NamedTuple):
    """Probabilities and back-offs are base-10 logarithms."""

    unigram_prob: Array
    unigram_backoff: Array
    bigram_bounds: Array
    """The bigrams that begin with word w are rows `bigram_bounds[w]` to `bigram_bounds[w + 1]`."""
    bigram_slots: Array
    """The hash table of `bigram_index`."""
    bigram_word: Array
    bigram_prob: Array
    bigram_backoff: Array
    trigram_bounds: Array
    """The trigrams that begin with bigram row r are rows `trigram_bounds[r]` to `trigram_bounds[r + 1]`."""
    trigram_word: Array
    trigram_prob: Array


class Path(NamedTuple):
    """For each word and each sentence's `</s>`: its trigram, and the rows that the model has for it, or ABSENT."""

    w1: Array
    w2: Array
    w3: Array
    context: Array
    """The row of bigram `w1 w2`."""
    bigram: Array
    """The row of bigram `w2 w3`."""
    trigram: Array


def _decode(version: Version) -> Iterator[tuple[str, Array]]:
    unigrams = as_columns(version.table("unigrams", ["log10_prob", "log10_backoff"]))
    yield from (("unigram_prob", unigrams["log10_prob"]), ("unigram_backoff", unigrams["log10_backoff"]))
    followers, trigrams_before = np.zeros(len(unigrams["log10_prob"]), np.int64), 0
    slots, bigrams_before = bigram_index.empty_slots(version.rows("bigrams")), 0
    # Files of the same number hold the same range of contexts.
    bigram_parts = version.parts("bigrams", ["w1", "w2", "log10_prob", "log10_backoff"])
    trigram_parts = version.parts("trigrams", ["w1", "w2", "w3", "log10_prob"])
    for bigrams, trigrams in zip(map(as_columns, bigram_parts), map(as_columns, trigram_parts), strict=True):
        runs = run_bounds(bigrams["w1"])
        followers[bigrams["w1"][runs[:-1]]] += np.diff(runs)
        starts = np.empty(len(bigrams["w1"]), np.int64)
        _align(bigrams["w1"], bigrams["w2"], trigrams["w1"], trigrams["w2"], starts)
        yield from (("bigram_word", bigrams["w2"]), ("trigram_bounds", starts + trigrams_before))
        yield from (("bigram_prob", bigrams["log10_prob"]), ("bigram_backoff", bigrams["log10_backoff"]))
        yield from (("trigram_word", trigrams["w3"]), ("trigram_prob", trigrams["log10_prob"]))
        bigram_index.insert(slots, bigrams["w1"], bigrams["w2"], bigrams_before)
        bigrams_before += len(starts)
        trigrams_before += len(trigrams["w3"])
    yield "bigram_slots", slots
    yield from (("trigram_bounds", np.array([trigrams_before])), ("bigram_bounds", bounds_of(followers)))


@kernel
def _align(first: Array, second: Array, w1: Array, w2: Array, starts: Array) -> None:
    """The row at which each bigram's trigrams begin."""
    row = 0
    for bigram in range(len(starts)):
        starts[bigram] = row
        while row < len(w1) and w2[row] == second[bigram] and w1[row] == first[bigram]:
            row += 1


@dataclass(frozen=True)
class TrigramModel:
    trie: Trie
    vocabulary: Vocabulary

    @classmethod
    def load(cls, version: Version, vocabulary: Vocabulary) -> "TrigramModel":
        return cls(Trie(**cached_arrays("trigrams", version.checksums(*TABLES), lambda: _decode(version))), vocabulary)

    def walk(self, corpus: Corpus) -> Path:
        trie, (w1, w2, w3) = self.trie, padded(corpus, self.vocabulary)
        bigram = bigram_index.find_bigrams(trie.bigram_slots, trie.bigram_bounds, trie.bigram_word, w2, w3)
        context = rolled(bigram, 1)
        context[event_bounds(corpus)[:-1]] = ABSENT
        return Path(w1, w2, w3, context, bigram, find_in_groups(trie.trigram_word, trie.trigram_bounds, context, w3))

    def log10_probabilities(self, path: Path) -> Array:
        """The probability of each step of the path."""
        result = np.empty(len(path.w3), np.float32)
        _back_off(self.trie, path, result)
        return result


def event_bounds(corpus: Corpus) -> Array:
    """The bounds of each sentence among the steps of a Path."""
    return corpus.sentence_bounds + np.arange(len(corpus.sentence_bounds))


@kernel
def _back_off(trie: Trie, path: Path, result: Array) -> None:
    for step in range(len(result)):
        if path.trigram[step] != ABSENT:
            result[step] = trie.trigram_prob[path.trigram[step]]
            continue
        if path.bigram[step] != ABSENT:
            result[step] = trie.bigram_prob[path.bigram[step]]
        else:
            result[step] = trie.unigram_prob[path.w3[step]] + trie.unigram_backoff[path.w2[step]]
        if path.context[step] != ABSENT:
            result[step] += trie.bigram_backoff[path.context[step]]
