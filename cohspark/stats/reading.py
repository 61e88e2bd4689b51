"""A batch of text as the statistics see it.

Every look-up that scoring makes goes through here, so that a document that was counted is always scored without its
own counts, and cannot vouch for itself.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, owners
from cohspark.compiled import kernel
from cohspark.lazy import lazy
from cohspark.stats.corpus import Corpus
from cohspark.stats.ngrams.model import Path, event_bounds
from cohspark.stats.pairs.count import count_pairs
from cohspark.stats.pairs.lookup import PairTable
from cohspark.stats.pairs.measures import Cells
from cohspark.stats.rows import Groups, concatenate
from cohspark.stats.vocabulary import STOP

if TYPE_CHECKING:
    from cohspark.stats.statistics import Statistics

_OTHERS_SHARE = 0.6


@kernel
def _add_vectors(matrix: Array, rows: Array, weights: Array, sentences: Array, sums: Array) -> None:
    for token in range(len(rows)):
        if rows[token]:
            vector, total, weight = matrix[rows[token]], sums[sentences[token]], weights[token]
            for axis in range(len(total)):
                total[axis] += weight * vector[axis]


@dataclass(frozen=True)
class Reading:
    statistics: "Statistics"
    corpus: Corpus
    spellings: Array
    """A number for each token that is equal for equal words, unknown ones too."""
    copies: Array
    """How many times each document was counted."""

    @lazy
    def documents(self) -> Array:
        """Each token's document."""
        return owners(self.corpus.token_bounds)

    @lazy
    def sentences(self) -> Array:
        """Each token's sentence."""
        return owners(self.corpus.sentence_bounds)

    @lazy
    def _words_by_document(self) -> Groups:
        return Groups.of(self.documents, self.corpus.ids)

    def _less_own(self, totals: Array, own: Array) -> Array:
        return np.maximum(totals - self._words_by_document.totals(own * self.copies[self.documents]), 0)

    @lazy
    def word_counts(self) -> Array:
        """How often each token's word occurs in the rest of the corpus."""
        counts = self.statistics.vocabulary.counts.take(self.corpus.ids)
        return self._less_own(counts, np.ones(len(counts), np.int64)) if self.copies.any() else counts

    @lazy
    def word_sentences(self) -> Array:
        """How many sentences of the rest of the corpus hold each token's word."""
        counts = self.statistics.vocabulary.sentences.take(self.corpus.ids)
        return (
            self._less_own(counts, Groups.of(self.sentences, self.corpus.ids).is_first) if self.copies.any() else counts
        )

    @lazy
    def is_unknown(self) -> Array:
        if self.statistics.settings["vocabulary"]["file"]:
            return self.corpus.ids == self.statistics.vocabulary.unknown
        return self.word_counts == 0

    @lazy
    def is_stop(self) -> Array:
        return self.statistics.vocabulary.kinds.take(self.corpus.ids) == STOP

    @lazy
    def is_content(self) -> Array:
        """Whether the pair table covers each token's word."""
        frequent = self.word_counts >= self.statistics.settings["pairs"]["min_word_count"]
        return self.statistics.vocabulary.is_content.take(self.corpus.ids) & frequent

    @lazy
    def _own_pairs(self) -> PairTable:
        """The pairs of each counted document, with a number of its own for each of its words."""
        words = self._words_by_document
        counted = self.is_content[words.firsts] & (self.copies[self.documents[words.firsts]] > 0)
        text = Corpus(words.numbers.astype(np.int32), self.corpus.sentence_bounds, self.corpus.document_bounds)
        none: dict[str, Array] = {
            "a": np.zeros(0, np.int32),
            "b": np.zeros(0, np.int32),
            "count": np.zeros(0, np.int64),
        }
        rows = concatenate([rows for _, rows in count_pairs(text, counted, np.array([0, len(counted)]))] or [none])
        return PairTable(bounds_of(np.bincount(rows["a"], minlength=len(counted))), rows["b"], rows["count"], 1)

    def cells(self, first: Array, second: Array) -> Cells:
        """The 2 by 2 tables of pairs of content tokens that are in one document and are different words."""
        table, total = self.statistics.pairs, self.statistics.version.manifest["sentences"]
        together = table.together(self.corpus.ids.take(first), self.corpus.ids.take(second))
        margins = self.word_sentences.take(first), self.word_sentences.take(second)
        if self.copies.any():
            words, documents = self._words_by_document.numbers, self.documents.take(first)
            own = self._own_pairs.together(words.take(first), words.take(second)) * self.copies.take(documents)
            together = np.clip(together - own, 0, np.minimum(*margins))
            filled = group_sums(self.corpus.sentence_lengths > 0, self.corpus.document_bounds)
            total = np.maximum((total - self.copies * filled).take(documents), margins[0] + margins[1] - together)
        return Cells.from_margins(table.estimate(together, *margins, total), *margins, total)

    @lazy
    def path(self) -> Path:
        return self.statistics.trigrams.walk(self.corpus)

    @lazy
    def steps(self) -> Array:
        """Each token's place in the path, which also has a step for each sentence's end."""
        return np.arange(len(self.corpus.ids)) + self.sentences

    @lazy
    def log10_probabilities(self) -> Array:
        """The trigram model's probability for each step of the path. An empty sentence counts for nothing."""
        result = self.statistics.trigrams.log10_probabilities(self.path)
        bounds = event_bounds(self.corpus)
        empty = bounds[:-1][self.corpus.sentence_lengths == 0]
        if self.copies.any():
            documents = owners(bounds[self.corpus.document_bounds])
            counted = self.copies[documents] > 0
            counted[empty] = False
            path = Path(*(column[counted] for column in self.path))
            documents = documents[counted]
            result[counted] = self.statistics.ngram_counts.log10_probabilities(path, documents, self.copies[documents])
        result[empty] = 0
        return result

    @lazy
    def sentence_log10(self) -> Array:
        return group_sums(self.log10_probabilities, event_bounds(self.corpus))

    @lazy
    def topicality(self) -> Array:
        """For each sentence, ln(p / p_tri) under the long-range model: how much the text before it helps."""
        ratios = self.statistics.long_range.log_ratios(self.corpus, self.path, self.statistics.trigger_table.weight)
        return group_sums(ratios, event_bounds(self.corpus)) * (self.corpus.sentence_lengths > 0)

    @lazy
    def information(self) -> Array:
        """Each token's inverse sentence frequency in the corpus, in nats."""
        return np.log((self.statistics.version.manifest["sentences"] + 1) / (self.word_sentences + 1))

    @lazy
    def vector_rows(self) -> Array:
        """Each token's row of the word vectors; 0 if it has none, or one that is largely this document's doing."""
        rows = self.statistics.vectors.rows.take(self.corpus.ids)
        if not self.copies.any():
            return rows
        frequent = self.word_counts >= self.statistics.settings["vectors"]["min_count"]
        return rows * (
            frequent & (self.word_counts >= _OTHERS_SHARE * self.statistics.vocabulary.counts.take(self.corpus.ids))
        )

    @lazy
    def sentence_vectors(self) -> Array:
        """The sum of each sentence's word vectors, the rarer words weighing more."""
        matrix = self.statistics.vectors.matrix
        weights = np.clip(self.information - 3, 0.2, 6).astype(np.float32)
        sums = np.zeros((len(self.corpus.sentence_lengths), matrix.shape[1]), np.float32)
        _add_vectors(matrix, self.vector_rows, weights, self.sentences, sums)
        return sums

    def perplexities(self, sentence_log10: Array, bounds: Array) -> Array:
        """10^(-log10 p / (words + sentences)) for each group of sentences; NaN where it has no words."""
        lengths = self.corpus.sentence_lengths
        with np.errstate(invalid="ignore"):
            return 10.0 ** -(group_sums(sentence_log10, bounds) / group_sums(lengths + (lengths > 0), bounds))
