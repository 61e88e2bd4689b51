"""What is known of each sentence whatever its place, so that many orders of a text can be scored from one reading."""

from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, is_one_of, owners
from cohspark.coherence.entities import tagging as tag
from cohspark.coherence.entities.mentions import HE, Mentions, find_mentions, is_among, tag_with
from cohspark.lazy import lazy
from cohspark.models.linear import Occurrences, combine
from cohspark.stats.batch import Batch
from cohspark.stats.rows import Groups, sort_order, sum_rows
from cohspark.text.gaps import ANY_STOP, HAS_CLOSER, HAS_OPENER, HAS_STOP

KEY_WORDS = 4


@dataclass(frozen=True)
class Profile:
    batch: Batch
    parser: str = "builtin"

    @lazy
    def tagging(self) -> tag.Tagging:
        return tag_with(self.batch, self.parser)

    @lazy
    def mentions(self) -> Mentions:
        return find_mentions(self.batch, self.tagging)

    @lazy
    def sentences(self) -> Array:
        """Each token's sentence."""
        return owners(self.batch.tokens.sentence_bounds)

    @lazy
    def hashes(self) -> Array:
        """Of each sentence's words."""
        return group_sums(self.batch.word_hashes, self.batch.tokens.sentence_bounds)

    @lazy
    def wording(self) -> Occurrences:
        """Each sentence's distinct words, its pairs that begin with a function word, and how it opens and ends."""
        batch = self.batch
        sentences = np.arange(len(self.batch.lengths))
        words = self.batch.word_hashes
        distinct = Groups.of(self.sentences, batch.tokens.words).firsts
        paired = np.flatnonzero((np.diff(self.sentences) == 0) & batch.is_function[:-1])
        first = batch.word_at(0)
        tags = np.append(self.tagging.tags, [0, 0, 0]).astype(np.int64)
        starts = batch.tokens.sentence_bounds[:-1]
        shape = np.sum([tags[starts + step] * (batch.lengths > step) << 4 * step for step in range(3)], axis=0)
        return Occurrences.of([
            (self.sentences[distinct], words[distinct]),
            (self.sentences[paired], combine(words[paired], words[paired + 1])),
            (sentences, first), (sentences, combine(first, batch.word_at(1))), (sentences, shape),
            (sentences, batch.word_at(-1)), (sentences, np.minimum(batch.lengths // 5, 10)),
        ])  # fmt: skip

    @lazy
    def term_bags(self) -> tuple[Array, Array, Array]:
        """Each sentence's distinct terms in order: their bounds, the terms, and their weights."""
        terms = self.batch.terms
        rows = sum_rows({"sentence": terms.sentences, "term": terms.numbers}, ("sentence", "term"))
        return (
            bounds_of(np.bincount(rows["sentence"], minlength=len(self.batch.lengths))),
            rows["term"],
            terms.rarity[rows["term"]],
        )

    @lazy
    def edge_weights(self) -> tuple[Array, Array]:
        """The weights of `term_bags`, leaning to each sentence's start, where the known goes, and to its end."""
        terms, bounds = self.batch.terms, self.batch.tokens.sentence_bounds
        firsts = Groups.of(terms.sentences, terms.numbers).firsts
        tokens, sentences = terms.positions[firsts], terms.sentences[firsts]
        leans = (np.exp(-distance / 6) for distance in (tokens - bounds[sentences], bounds[sentences + 1] - 1 - tokens))
        early, late = (self.term_bags[2] * lean for lean in leans)
        return early, late

    @lazy
    def phrase_bags(self) -> tuple[Array, Array, Array]:
        """The same for pairs of neighbouring words, of which one is not a function word."""
        batch = self.batch
        tokens = np.flatnonzero((np.diff(self.sentences) == 0) & ~(batch.is_function[:-1] & batch.is_function[1:]))
        phrases = (combine(batch.word_hashes[tokens], batch.word_hashes[tokens + 1]) >> np.uint64(34)).astype(np.int32)
        rows = sum_rows({"sentence": self.sentences[tokens], "phrase": phrases}, ("sentence", "phrase"))
        return (
            bounds_of(np.bincount(rows["sentence"], minlength=len(batch.lengths))),
            rows["phrase"],
            np.ones(len(rows["phrase"])),
        )

    @lazy
    def function_bags(self) -> tuple[Array, Array, Array]:
        """The same for function words, which carry tense, person and manner. The commonest weigh least."""
        batch, tokens = self.batch, np.flatnonzero(self.batch.is_function)
        groups = Groups.of(self.sentences[tokens], batch.tokens.words[tokens])
        firsts = tokens[groups.firsts]
        bounds = bounds_of(np.bincount(self.sentences[firsts], minlength=len(batch.lengths)))
        return bounds, batch.tokens.words[firsts], np.minimum(batch.reading.information[firsts], 6)

    @lazy
    def vectors(self) -> tuple[Array, Array]:
        """Of length 1: each sentence's vector, and that less its document's mean."""

        def unit(vectors: Array) -> Array:
            return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-6)[:, None]

        bounds = self.batch.tokens.document_bounds
        plain = unit(self.batch.reading.sentence_vectors)
        means = (group_sums(plain, bounds) / (np.diff(bounds)[:, None] + 1)).astype(np.float32)
        return plain, unit(plain - means[self.batch.documents] * plain.any(axis=1, keepdims=True))

    @lazy
    def key_words(self) -> Array:
        """The tokens of each sentence's rarest content words that are not too rare to have met others; -1 pads."""
        reading = self.batch.reading
        tokens = np.flatnonzero(reading.is_content & (reading.corpus.ids < 20_000) & ~self.batch.is_function)
        tokens = tokens[sort_order([self.sentences[tokens], 20_000 - reading.corpus.ids[tokens]])]
        sentences = self.sentences[tokens]
        table = np.full((len(self.batch.lengths), KEY_WORDS), -1)
        ranks = np.arange(len(tokens)) - bounds_of(np.bincount(sentences))[sentences]
        table[sentences[ranks < KEY_WORDS], ranks[ranks < KEY_WORDS]] = tokens[ranks < KEY_WORDS]
        return table

    @lazy
    def traits(self) -> dict[str, Array]:
        batch, tokens = self.batch, self.batch.tokens
        bounds, lengths = tokens.sentence_bounds, np.maximum(batch.lengths, 1)
        gaps = np.append(tokens.gaps, np.uint16(0))
        last = np.where(batch.lengths > 0, gaps[bounds[1:] - 1], 0)
        inside = np.ones(len(gaps), np.bool_)
        inside[bounds[1:] - 1] = False
        opened = tokens.data[np.append(tokens.starts, 0)[bounds[:-1]] - 1]
        pronouns = np.zeros(len(lengths), np.int64)
        np.bitwise_or.at(
            pronouns, owners(self.mentions.bounds), (self.mentions.kind >= HE) << self.mentions.kind.astype(np.int64)
        )
        return {
            "length": batch.lengths,
            "asks": last & HAS_STOP != 0,
            "unstopped": last & ANY_STOP == 0,
            "closes_quote": last & HAS_CLOSER != 0,
            "opens_quote": is_one_of(opened, 34, 39, 96, 0x98, 0x9C) & (batch.lengths > 0),
            "inner_quotes": group_sums(gaps * inside & (HAS_OPENER | HAS_CLOSER) != 0, bounds),
            "past": np.sign(
                group_sums(is_among(batch, "was were had did"), bounds)
                - group_sums(is_among(batch, "is are has have does"), bounds)
            ),
            "names": group_sums(self.tagging.tags == tag.NAME, bounds) / lengths,
            "numbers": group_sums(self.tagging.tags == tag.NUMBER, bounds) / lengths,
            "typical": group_sums(batch.terms.spread[batch.terms.numbers] > 1, batch.terms.sentence_bounds) / lengths,
            "year": self._years(),
            "pronouns": pronouns,
        }

    def _years(self) -> Array:
        """The last year that each sentence names, or 0."""
        lexicon, words = self.batch.tokens.folded
        values = np.zeros(len(lexicon), np.int64)
        four = np.flatnonzero(np.diff(lexicon.bounds) == 4)
        digits = lexicon.data[lexicon.bounds[four, None] + np.arange(4)].astype(np.int64) - 48
        values[four] = digits @ [1000, 100, 10, 1] * ((digits >= 0) & (digits <= 9)).all(axis=1)
        tokens = np.flatnonzero((values >= 1000)[words] & (values < 2100)[words])
        years = np.zeros(len(self.batch.lengths), np.int64)
        np.maximum.at(years, self.sentences[tokens], values[words[tokens]])
        return years
