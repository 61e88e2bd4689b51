"""The words that carry a topic: stemmed, without function words, and numbered apart in each document."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from cohspark.arrays import Array, owners
from cohspark.compiled import kernel
from cohspark.lazy import lazy
from cohspark.text.lexicon import MISSING, Lexicon
from cohspark.text.tokens import Tokens
from cohspark.text.word_lists import function_words


@cache
def _function_lexicon() -> Lexicon:
    return Lexicon.of(sorted(function_words()))


def is_function_word(lexicon: Lexicon) -> Array:
    """For each folded word. A lone ASCII letter or digit counts as one."""
    first = lexicon.data[np.minimum(lexicon.bounds[:-1], len(lexicon.data) - 1)] if len(lexicon.data) else 0
    return (_function_lexicon().find(lexicon) != MISSING) | ((np.diff(lexicon.bounds) <= 1) & (first < 128))


@dataclass(frozen=True)
class Terms:
    positions: Array
    """The tokens that are not function words."""
    numbers: Array
    """Each one's term. No two documents share a term, and each one's terms are consecutive."""
    sentence_bounds: Array
    """Sentence i has `positions[sentence_bounds[i]:sentence_bounds[i + 1]]`."""
    term_bounds: Array
    """Document i has the terms from `term_bounds[i]` to `term_bounds[i + 1]`."""
    document_bounds: Array
    """The documents' bounds among the sentences."""

    @classmethod
    def of(cls, tokens: Tokens, stems: Array) -> "Terms":
        """`stems` are the `stem_numbers` of the folded lexicon."""
        lexicon, words = tokens.folded
        positions = np.flatnonzero(~is_function_word(lexicon).take(words))
        numbers = stems.take(words[positions])
        bounds = np.searchsorted(positions, tokens.sentence_bounds)
        term_bounds = np.zeros(len(tokens.document_bounds), np.int64)
        _renumber(numbers, bounds[tokens.document_bounds], np.full(len(lexicon), -1), term_bounds)
        return cls(positions, numbers, bounds, term_bounds, tokens.document_bounds)

    @property
    def count(self) -> int:
        return int(self.term_bounds[-1])

    @lazy
    def sentences(self) -> Array:
        """Each position's sentence."""
        return owners(self.sentence_bounds)

    @lazy
    def previous(self) -> Array:
        """For each position, the last one before it with the same term, or -1."""
        previous = np.empty(len(self.numbers), np.int64)
        _link(self.numbers, np.full(self.count, -1), previous)
        return previous

    @lazy
    def spread(self) -> Array:
        """For each term, the number of sentences that hold it."""
        fresh = (self.previous < 0) | (self.sentences[self.previous] != self.sentences)
        return np.bincount(self.numbers[fresh], minlength=self.count)

    @lazy
    def rarity(self) -> Array:
        """For each term, its inverse sentence frequency in its own document."""
        sentences = np.repeat(np.diff(self.document_bounds), np.diff(self.term_bounds))
        return np.log((sentences + 1) / (self.spread + 0.5))


@kernel
def _renumber(numbers: Array, bounds: Array, term_of: Array, term_bounds: Array) -> None:
    count = 0
    for document in range(len(bounds) - 1):
        for position in range(bounds[document], bounds[document + 1]):
            if term_of[numbers[position]] < term_bounds[document]:
                term_of[numbers[position]] = count
                count += 1
            numbers[position] = term_of[numbers[position]]
        term_bounds[document + 1] = count


@kernel
def _link(numbers: Array, latest: Array, previous: Array) -> None:
    for position in range(len(numbers)):
        previous[position], latest[numbers[position]] = latest[numbers[position]], position
