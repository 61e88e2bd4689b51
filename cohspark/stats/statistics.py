"""An open statistics folder. Each table is loaded when it is first used."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cohspark.arrays import Array
from cohspark.errors import SettingsError
from cohspark.parallel import ordered_map
from cohspark.stats.corpus import Corpus
from cohspark.stats.counted import CountedDocuments
from cohspark.stats.ngrams.leave_out import NgramCounts
from cohspark.stats.ngrams.model import TrigramModel
from cohspark.stats.pairs.lookup import PairTable
from cohspark.stats.pairs.measures import MEASURES, Cells
from cohspark.stats.reading import Reading
from cohspark.stats.triggers.lookup import TriggerTable
from cohspark.stats.vocabulary import CONTENT, KINDS, Vocabulary
from cohspark.store.tables import read_file
from cohspark.store.versions import Version
from cohspark.text.documents import Document, batched
from cohspark.text.inputs import Text, Texts, as_documents, is_single
from cohspark.text.lexicon import Lexicon
from cohspark.text.tokens import Tokens, tokenize

if TYPE_CHECKING:
    from cohspark.stats.ngrams.sampling import Sampler
    from cohspark.stats.relations import Relations
    from cohspark.stats.triggers.long_range import LongRangeModel
    from cohspark.stats.vectors import WordVectors

T = TypeVar("T")
Words = str | Iterable[str]


@dataclass(frozen=True)
class Neighbour:
    word: str
    count: int
    """The sentences that hold both words."""
    value: float


@dataclass(frozen=True)
class Trigger:
    trigger: str
    target: str
    count: int
    mi: float
    """Average mutual information, in bits."""
    boost: float
    """The factor on the target's probability while the trigger is active."""


class Statistics:
    """The newest complete version in a statistics folder, or the version that the path names."""

    def __init__(self, path: "str | os.PathLike[str] | Version") -> None:
        self.version = path if isinstance(path, Version) else Version.open(path)
        self.settings: dict[str, dict[str, Any]] = self.version.manifest["settings"]
        self.pretokenized: bool = self.version.manifest["pretokenized"]
        self._models: dict[str, Any] = {}

    def __repr__(self) -> str:
        return f"Statistics({str(self.version.location)!r})"

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Statistics, (str(self.version.location),)

    def has(self, table: str) -> bool:
        return table in self.version.tables

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self.version)

    @cached_property
    def pairs(self) -> PairTable:
        return PairTable.load(self.version, self.vocabulary)

    @cached_property
    def trigrams(self) -> TrigramModel:
        self.version.files("trigrams")
        return TrigramModel.load(self.version, self.vocabulary)

    @cached_property
    def ngram_counts(self) -> NgramCounts:
        return NgramCounts.load(self.version, self.trigrams)

    @cached_property
    def sampler(self) -> "Sampler":
        from cohspark.stats.ngrams.sampling import Sampler

        return Sampler.load(self.version, self.trigrams)

    @cached_property
    def trigger_table(self) -> TriggerTable:
        return TriggerTable.load(self.version)

    @cached_property
    def long_range(self) -> "LongRangeModel":
        from cohspark.stats.triggers.long_range import LongRangeModel

        return LongRangeModel.load(self.version, self.trigrams, self.trigger_table.trigger, self.trigger_table.target)

    @cached_property
    def vectors(self) -> "WordVectors":
        from cohspark.stats.vectors import WordVectors

        return WordVectors.load(self.version, self.vocabulary)

    @cached_property
    def relations(self) -> "Relations":
        from cohspark.stats.relations import Relations

        return Relations.load(self.version, self.vocabulary)

    @cached_property
    def counted(self) -> CountedDocuments:
        return CountedDocuments.load(self.version)

    @cached_property
    def new_word_rate(self) -> float:
        """Good and Turing's estimate of the share of unknown words in more text like the corpus."""
        manifest = self.version.manifest
        return float((np.count_nonzero(self.vocabulary.counts == 1) + manifest["unknown_words"]) / manifest["words"])

    def model(self, name: str, parse: Callable[[Any], T]) -> T | None:
        """A learned model of this version, or None if it was not built."""
        if name not in self._models:
            entries = [e for e in self.version.tables.get("models", ()) if e["path"] == f"models/{name}.json"]
            if not entries:
                return None
            self._models[name] = parse(json.loads(read_file(self.version.location, entries[0]).to_pybytes()))
        return self._models[name]

    def tokenize(self, documents: Sequence[Document]) -> Tokens:
        """Tokenize as the corpus was."""
        return tokenize(documents, pretokenized=self.pretokenized)

    def read(self, tokens: Tokens, *, leave_out: bool = True) -> Reading:
        copies = (
            self.counted.times_counted(tokens.document_hashes) if leave_out else np.zeros(len(tokens.documents), int)
        )
        return Reading(self, self.vocabulary.encode(tokens), tokens.words, copies)

    def read_ids(self, corpus: Corpus) -> Reading:
        """Text that is known not to have been counted, such as samples."""
        return Reading(self, corpus, corpus.ids, np.zeros(len(corpus.document_bounds) - 1, np.int64))

    def ids(self, words: Words) -> Array:
        """The id of each word, folded as text is; that of `<unk>` for a word that the corpus lacks."""
        lexicon = Lexicon.of([words] if isinstance(words, str) else getattr(words, "to_pylist", lambda: words)())
        if self.pretokenized:
            return self.vocabulary.find(lexicon)
        folded, numbers = lexicon.folded()
        return self.vocabulary.find(folded)[numbers]

    def kind(self, word: str) -> str:
        """Whether a word is `content`, and so has pairs, or is `stop`, `rare` or `unknown`."""
        word_id = self.ids(word)[0]
        return "unknown" if word_id == self.vocabulary.unknown else KINDS[self.vocabulary.kinds[word_id]]

    def association(self, first: Words, second: Words, measure: str = "q") -> Any:
        """A measure for two words, or an array for two lists; NaN unless both are content words, and different.

        The measures are `q`, `smoothed_q`, `pmi`, `npmi`, `llr`, `chi_square` and `count`.
        """
        a, b = np.broadcast_arrays(self.ids(first), self.ids(second))
        covered = (self.vocabulary.kinds[a] == CONTENT) & (self.vocabulary.kinds[b] == CONTENT) & (a != b)
        values = np.full(len(a), np.nan)
        values[covered] = self._measure(measure, self.pairs.together(a[covered], b[covered]), a[covered], b[covered])
        return float(values[0]) if isinstance(first, str) and isinstance(second, str) else values

    def neighbours(self, word: str, *, limit: int = 20, measure: str = "llr") -> list[Neighbour]:
        """The words that share sentences with this one more often than chance, strongest first."""
        word_id, vocabulary = int(self.ids(word)[0]), self.vocabulary
        others, counts = self.pairs.neighbours(word_id, vocabulary.is_content)
        values = self._measure(measure, counts, np.array([word_id]), others)
        chance = vocabulary.sentences[others] * (vocabulary.sentences[word_id] / self.version.manifest["sentences"])
        order = np.lexsort((others, -values))
        best = order[counts[order] > chance[order]][:limit]
        return [Neighbour(vocabulary.word(others[row]), int(counts[row]), float(values[row])) for row in best]

    def _measure(self, measure: str, counts: Array, a: Array, b: Array) -> Array:
        if measure == "count":
            return counts
        if measure not in MEASURES:
            raise SettingsError(f"unknown measure {measure!r}; choose from {', '.join(MEASURES)}, count")
        margins = self.vocabulary.sentences[a], self.vocabulary.sentences[b], self.version.manifest["sentences"]
        return MEASURES[measure](Cells.from_margins(self.pairs.estimate(counts, *margins), *margins))

    def triggers(self, word: str | None = None, *, limit: int = 20, with_self: bool = True) -> list[Trigger]:
        """The pairs that this word triggers, or all pairs, by falling mutual information."""
        table, name = self.trigger_table, self.vocabulary.word
        wanted = (table.trigger != table.target) | with_self
        rows = np.flatnonzero(wanted if word is None else wanted & (table.trigger == self.ids(word)[0]))[:limit]
        return [
            Trigger(
                name(table.trigger[r]),
                name(table.target[r]),
                int(table.count[r]),
                float(table.mi[r]),
                float(np.exp(table.weight[r])),
            )
            for r in rows
        ]

    def sample(self, count: int, *, seed: int = 0) -> Iterator[str]:
        """Sentences drawn from the trigram model. A larger count with the same seed begins with the same ones."""
        for corpus in self.sampler.sentences(count, seed, verbatim=self.pretokenized):
            yield from map(" ".join, self.spell(corpus))

    def spell(self, corpus: Corpus) -> list[list[str]]:
        """Each sentence's words."""
        ids, numbers = np.unique(corpus.ids, return_inverse=True)
        names = [self.vocabulary.word(word) for word in ids.tolist()]
        words = [names[number] for number in numbers.tolist()]
        return [words[start:end] for start, end in pairwise(corpus.sentence_bounds.tolist())]

    def perplexity(self, texts: Text | Texts, *, leave_out: bool = True) -> Any:
        """The trigram perplexity of one document, or an array for a batch; NaN where there are no words."""

        def of_batch(batch: list[Document]) -> Array:
            reading = self.read(self.tokenize(batch), leave_out=leave_out)
            return reading.perplexities(reading.sentence_log10, reading.corpus.document_bounds)

        values = np.concatenate([[], *ordered_map(of_batch, batched(as_documents(texts)))])
        return float(values[0]) if is_single(texts) else values

    def sentence_log10(self, sentences: Iterable[str]) -> Array:
        """The log10 probability of each string as one sentence, with its end, as KenLM's `score` gives it."""
        return self._of_sentences(sentences, lambda reading: reading.sentence_log10)

    def sentence_perplexity(self, sentences: Iterable[str]) -> Array:
        return self._of_sentences(
            sentences, lambda text: text.perplexities(text.sentence_log10, text.corpus.document_bounds)
        )

    def _of_sentences(self, sentences: Iterable[str], measure: Callable[[Reading], Array]) -> Array:
        def of_batch(batch: list[Document]) -> Array:
            tokens = self.tokenize(batch)
            corpus = Corpus.of_sentences(self.vocabulary.encode(tokens).ids, np.diff(tokens.token_bounds))
            return measure(self.read_ids(corpus))

        return np.concatenate([[], *ordered_map(of_batch, batched(as_documents(sentences)))])
