"""Text as word ids: what every counting kernel and every look-up takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array, bounds_of, ranges
from cohspark.lazy import lazy


@dataclass(frozen=True)
class Corpus:
    ids: Array
    """Each token's word."""
    sentence_bounds: Array
    """Sentence i is tokens `sentence_bounds[i]` to `sentence_bounds[i + 1]`."""
    document_bounds: Array
    """Document i is sentences `document_bounds[i]` to `document_bounds[i + 1]`."""

    @lazy
    def token_bounds(self) -> Array:
        """Document i is tokens `token_bounds[i]` to `token_bounds[i + 1]`."""
        return self.sentence_bounds[self.document_bounds]

    @lazy
    def sentence_lengths(self) -> Array:
        return np.diff(self.sentence_bounds)

    @classmethod
    def of_sentences(cls, ids: Array, lengths: Array) -> "Corpus":
        """Each sentence as a document of its own."""
        return cls(ids, bounds_of(lengths), np.arange(len(lengths) + 1))

    @classmethod
    def join(cls, parts: Sequence["Corpus"]) -> "Corpus":
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.ids for part in parts]),
            bounds_of(np.concatenate([part.sentence_lengths for part in parts])),
            bounds_of(np.concatenate([np.diff(part.document_bounds) for part in parts])),
        )

    def select(self, documents: Array) -> "Corpus":
        """The documents for which this mask is true."""
        if documents.all():
            return self
        sentence_counts = np.diff(self.document_bounds)
        return Corpus(
            self.ids[np.repeat(documents, np.diff(self.token_bounds))],
            bounds_of(self.sentence_lengths[np.repeat(documents, sentence_counts)]),
            bounds_of(sentence_counts[documents]),
        )

    def tokens_of(self, sentences: Array) -> Array:
        """The positions of these sentences' tokens."""
        return ranges(self.sentence_bounds[sentences], self.sentence_lengths[sentences])

    def arrange(self, sentences: Array, document_bounds: Array) -> "Corpus":
        """New documents made of these sentences, in this order."""
        return Corpus(self.ids[self.tokens_of(sentences)], bounds_of(self.sentence_lengths[sentences]), document_bounds)

    def without_empty_sentences(self) -> "Corpus":
        filled = self.sentence_lengths > 0
        if filled.all():
            return self
        return Corpus(self.ids, bounds_of(self.sentence_lengths[filled]), bounds_of(filled)[self.document_bounds])
