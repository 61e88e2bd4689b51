"""A tokenized batch with what has been worked out about it, so that segmenting and scoring share the work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cohspark.arrays import Array, owners
from cohspark.errors import StatisticsError
from cohspark.lazy import lazy
from cohspark.stats.reading import Reading
from cohspark.text.documents import Document
from cohspark.text.stems import stem_numbers
from cohspark.text.terms import Terms, is_function_word
from cohspark.text.tokens import Tokens, tokenize

if TYPE_CHECKING:
    from cohspark.stats.statistics import Statistics

T = TypeVar("T")


@dataclass(frozen=True)
class Batch:
    tokens: Tokens
    statistics: "Statistics | None" = None
    leave_out: bool = True
    _derived: dict[object, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, documents: Sequence[Document], statistics: "Statistics | None") -> "Batch":
        """Tokenized as the corpus was, or as raw text where there are no statistics."""
        return cls(statistics.tokenize(documents) if statistics else tokenize(documents), statistics)

    def derived(self, work: Callable[["Batch"], T]) -> T:
        """`work(batch)`, worked out once."""
        if work not in self._derived:
            self._derived[work] = work(self)
        return self._derived[work]

    @lazy
    def reading(self) -> Reading:
        if self.statistics is None:
            raise StatisticsError("this needs corpus statistics; give --stats")
        return self.statistics.read(self.tokens, leave_out=self.leave_out)

    @lazy
    def terms(self) -> Terms:
        return Terms.of(self.tokens, self.stems)

    @lazy
    def stems(self) -> Array:
        return stem_numbers(self.tokens.folded[0])

    @lazy
    def lengths(self) -> Array:
        """The words in each sentence."""
        return np.diff(self.tokens.sentence_bounds)

    @lazy
    def documents(self) -> Array:
        """Each sentence's document."""
        return owners(self.tokens.document_bounds)

    @lazy
    def word_hashes(self) -> Array:
        """The hash of each token's folded word, by which learned models know it whatever the vocabulary."""
        lexicon, words = self.tokens.folded
        return lexicon.hashes.take(words)

    @lazy
    def is_function(self) -> Array:
        lexicon, words = self.tokens.folded
        return is_function_word(lexicon).take(words)

    def word_at(self, place: int) -> Array:
        """The hash of each sentence's word at this place, counted from its end if negative; 0 if it is too short."""
        bounds = self.tokens.sentence_bounds
        tokens = (bounds[:-1] if place >= 0 else bounds[1:]) + place
        present = self.lengths > (place if place >= 0 else -place - 1)
        return np.append(self.word_hashes, np.uint64(0))[np.where(present, tokens, -1)]

    def has(self, table: str) -> bool:
        return self.statistics is not None and self.statistics.has(table)
