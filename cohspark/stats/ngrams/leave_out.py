"""Kneser-Ney probabilities as they would be had a document not been counted.

Its n-grams come out of the raw counts. A trigram that vanishes lowers the adjusted count of its last two words, and a
bigram that vanishes that of its last word. Totals and back-offs follow; the discounts stay. The result is exact in an
unpruned model. In a pruned one, an n-gram that the model lacks is taken to be the document's alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array
from cohspark.stats.ngrams.kneser_ney import Order
from cohspark.stats.ngrams.model import TABLES, Path, TrigramModel
from cohspark.stats.rows import Groups
from cohspark.stats.search import values_at
from cohspark.store.cache import cached_arrays
from cohspark.store.tables import as_columns
from cohspark.store.versions import Version

_COLUMNS = {"unigrams": ["adjusted_count", "followers"], "bigrams": ["count", "adjusted_count"], "trigrams": ["count"]}


@dataclass(frozen=True)
class NgramCounts:
    """The counts behind a TrigramModel, row for row."""

    model: TrigramModel
    columns: dict[str, Array]
    orders: list[Order]
    unigram_total: int

    @classmethod
    def load(cls, version: Version, model: TrigramModel) -> "NgramCounts":
        width = np.int32 if version.manifest["words"] + version.manifest["sentences"] < 2**31 else np.int64

        def decode() -> Iterator[tuple[str, Array]]:
            for table, names in _COLUMNS.items():
                for part in map(as_columns, version.parts(table, names)):
                    yield from ((f"{table}.{name}", part[name].astype(width)) for name in names)

        columns = cached_arrays("ngram-counts", version.checksums(*TABLES), decode)
        orders = [Order(**order) for order in version.manifest["trigrams"]["orders"]]
        return cls(model, columns, orders, int(columns["unigrams.adjusted_count"].sum()))

    def log10_probabilities(self, path: Path, documents: Array, copies: Array) -> Array:
        """For each step, given its document and how many times that was counted."""
        trie = self.model.trie
        columns = self.columns
        opens = path.w2 == self.model.vocabulary.begin
        trigrams = Groups.of(documents, path.w1, path.w2, path.w3)
        bigrams = Groups.of(documents, path.w2, path.w3)
        own_trigram, own_bigram = trigrams.totals(copies), bigrams.totals(copies)

        raw = np.maximum(values_at(columns["trigrams.count"], path.trigram), own_trigram)
        total = values_at(columns["bigrams.count"], path.context)
        backoff = 10.0 ** values_at(trie.bigram_backoff, path.context)
        third = _Change(self.orders[2], raw, raw - own_trigram, raw, raw - own_trigram, trigrams.is_first)
        own3, backoff3 = third.apply(Groups.of(documents, path.w1, path.w2), total, backoff)

        lost = np.where(opens, own_bigram, bigrams.totals(trigrams.is_first & (raw == own_trigram)))
        raw = np.maximum(values_at(columns["bigrams.count"], path.bigram), own_bigram)
        adjusted = np.maximum(values_at(columns["bigrams.adjusted_count"], path.bigram), lost)
        second = _Change(self.orders[1], adjusted, adjusted - lost, raw, raw - own_bigram, bigrams.is_first)
        total = columns["unigrams.followers"][path.w2]
        backoff = 10.0 ** trie.unigram_backoff[path.w2]
        own2, backoff2 = second.apply(Groups.of(documents, path.w2), total, backoff)

        words, first = Groups.of(documents, path.w3), self.orders[0]
        adjusted = columns["unigrams.adjusted_count"][path.w3]
        left = np.maximum(adjusted - words.totals(bigrams.is_first & (raw == own_bigram)), 0)
        uniform = 10.0 ** trie.unigram_prob[path.w3].astype(np.float64) * self.unigram_total
        uniform = np.maximum(uniform - adjusted + first.discount(adjusted), 1e-3)
        remaining = self.unigram_total - Groups.of(documents).totals(words.is_first * (adjusted - left))
        unigram = (left - first.discount(left) + uniform) / np.maximum(remaining, self.unigram_total / 2)
        return np.log10(own3 + backoff3 * (own2 + backoff2 * unigram)).astype(np.float32)


@dataclass(frozen=True)
class _Change:
    """Each step's n-gram of one order, with its adjusted and raw counts before and after its document is taken out."""

    order: Order
    before: Array
    after: Array
    raw_before: Array
    raw_after: Array
    is_first: Array
    """Whether the step is the first of its document with this n-gram."""

    def _kept(self, adjusted: Array, raw: Array) -> Array:
        return (adjusted - self.order.discount(adjusted)) * (raw >= self.order.min_count)

    def apply(self, contexts: Groups, total: Array, backoff: Array) -> tuple[Array, Array]:
        """Each step's own share of its context, and the context's back-off. A context left empty backs off whole."""
        kept = self._kept(self.after, self.raw_after)
        removed = self.before - self.after
        no_longer_freed = removed - self._kept(self.before, self.raw_before) + kept
        left = total - contexts.totals(self.is_first * removed)
        freed = backoff * total - contexts.totals(self.is_first * no_longer_freed)
        share = (left > 0) / np.maximum(left, 1)
        return kept * share, np.where(left > 0, np.maximum(freed, min(self.order.discounts)) * share, 1)
