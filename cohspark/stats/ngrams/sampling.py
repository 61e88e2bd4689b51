"""Exact draws from the trigram model.

A word is drawn from the n-grams that the model lists for its context. Failing that, it is drawn from the next lower
order, again and again until it is not one of those, which is just what backing off means.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import inlined, kernel
from cohspark.errors import StatisticsError
from cohspark.stats.corpus import Corpus
from cohspark.stats.ngrams.model import TABLES, Trie, TrigramModel
from cohspark.stats.search import ABSENT
from cohspark.store.cache import cached_arrays
from cohspark.store.versions import Version
from cohspark.text.lexicon import scramble
from cohspark.text.sentences import LONGEST_SENTENCE

_SENTENCES_AT_ONCE = 4096
_LONGEST_DRAW = 2000
_MOST_RETRIES = 100_000
"""Where a context lists every word, rounding can leave a sliver of mass with no word to give it to."""


class Cumulative(NamedTuple):
    """Running sums of probability within each context."""

    unigrams: Array
    bigrams: Array
    trigrams: Array


@dataclass(frozen=True)
class Sampler:
    model: TrigramModel
    cumulative: Cumulative

    @classmethod
    def load(cls, version: Version, model: TrigramModel) -> "Sampler":
        def decode() -> Iterator[tuple[str, Array]]:
            trie, whole = model.trie, np.array([0, len(model.vocabulary)])
            orders = (
                (trie.unigram_prob, whole),
                (trie.bigram_prob, trie.bigram_bounds),
                (trie.trigram_prob, trie.trigram_bounds),
            )
            for name, (logs, bounds) in zip(Cumulative._fields, orders, strict=True):
                yield name, np.zeros(0)
                for first in range(0, len(bounds) - 1, 1 << 19):
                    part = bounds[first : first + (1 << 19) + 1]
                    sums = np.exp(logs[part[0] : part[-1]] * np.float64(np.log(10)))
                    _accumulate(sums, part - part[0])
                    yield name, sums

        return cls(model, Cumulative(**cached_arrays("sampler", version.checksums(*TABLES), decode)))

    def draws(self, seed: int) -> Iterator[Corpus]:
        """Endless batches of sentences, each a document. They include the empty sentence, and `<unk>`."""
        vocabulary = self.model.vocabulary
        state = np.random.SeedSequence(seed).generate_state(1, np.uint64)
        ids = np.empty(_SENTENCES_AT_ONCE * _LONGEST_DRAW, np.int32)
        while True:
            lengths = np.zeros(_SENTENCES_AT_ONCE, np.int64)
            _draw_sentences(self.model.trie, self.cumulative, vocabulary.begin, vocabulary.end, state, ids, lengths)
            yield Corpus.of_sentences(ids[: lengths.sum()].copy(), lengths)

    def sentences(self, count: int, seed: int, *, verbatim: bool) -> Iterator[Corpus]:
        """Draws on the condition that the tokenizer could have given them: so not empty, and in raw text, not over
        its longest sentence and without `<unk>`."""
        fruitless = 0
        for corpus in self.draws(seed):
            if count <= 0:
                return
            possible = corpus.sentence_lengths > 0
            if not verbatim:
                unknown = np.append(0, np.cumsum(corpus.ids == self.model.vocabulary.unknown))[corpus.sentence_bounds]
                possible &= (corpus.sentence_lengths <= LONGEST_SENTENCE) & (np.diff(unknown) == 0)
            possible &= np.cumsum(possible) <= count
            count -= int(possible.sum())
            fruitless = 0 if possible.any() else fruitless + 1
            if fruitless > 100:
                raise StatisticsError("the model gives no sentence without <unk>; build with a larger vocabulary")
            yield corpus.select(possible)


@kernel
def _accumulate(sums: Array, bounds: Array) -> None:
    for group in range(len(bounds) - 1):
        for row in range(bounds[group] + 1, bounds[group + 1]):
            sums[row] += sums[row - 1]


@inlined
def _uniform(state: Array) -> float:
    """SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return (scramble(state[0]) >> np.uint64(11)) * 2.0**-53


@inlined
def _first_above(values: Array, start: int, end: int, limit: float) -> int:
    while start < end:
        middle = (start + end) >> 1
        start, end = (start, middle) if values[middle] > limit else (middle + 1, end)
    return start


@inlined
def _row(words: Array, start: int, end: int, word: int) -> int:
    row = _first_above(words, start, end, word) - 1
    return row if row >= start and words[row] == word else ABSENT


@inlined
def _draw_after_word(trie: Trie, cumulative: Cumulative, previous: int, state: Array) -> int:
    start, end = trie.bigram_bounds[previous], trie.bigram_bounds[previous + 1]
    row = _first_above(cumulative.bigrams, start, end, _uniform(state))
    if row < end:
        return trie.bigram_word[row]
    for _ in range(_MOST_RETRIES):
        word = _first_above(
            cumulative.unigrams, 0, len(cumulative.unigrams) - 1, _uniform(state) * cumulative.unigrams[-1]
        )
        if _row(trie.bigram_word, start, end, word) == ABSENT:
            break
    return word


@inlined
def _draw_word(trie: Trie, cumulative: Cumulative, context: int, previous: int, state: Array) -> int:
    start, end = (trie.trigram_bounds[context], trie.trigram_bounds[context + 1]) if context != ABSENT else (0, 0)
    row = _first_above(cumulative.trigrams, start, end, _uniform(state))
    if row < end:
        return trie.trigram_word[row]
    for _ in range(_MOST_RETRIES):
        word = _draw_after_word(trie, cumulative, previous, state)
        if _row(trie.trigram_word, start, end, word) == ABSENT:
            break
    return word


@kernel
def _draw_sentences(
    trie: Trie, cumulative: Cumulative, begin: int, end: int, state: Array, ids: Array, lengths: Array
) -> None:
    filled = 0
    for sentence in range(len(lengths)):
        previous, context = begin, np.int64(ABSENT)
        while lengths[sentence] < _LONGEST_DRAW:
            word = _draw_word(trie, cumulative, context, previous, state)  # type: ignore[arg-type]
            if word == end:
                break
            context = _row(trie.bigram_word, trie.bigram_bounds[previous], trie.bigram_bounds[previous + 1], word)  # type: ignore[assignment]
            ids[filled], previous = word, word
            filled += 1
            lengths[sentence] += 1
