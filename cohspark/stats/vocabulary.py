"""The vocabulary: ids by falling count, ties by word, and then the three symbols `</s>`, `<s>` and `<unk>`."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array, to_numpy
from cohspark.compiled import kernel
from cohspark.stats.corpus import Corpus
from cohspark.store.cache import cached_arrays
from cohspark.store.versions import Version
from cohspark.text.lexicon import MISSING, Lexicon, intern
from cohspark.text.tokens import Tokens

SYMBOLS = ("</s>", "<s>", "<unk>")
KINDS = ("stop", "content", "rare", "symbol")
STOP, CONTENT, RARE, SYMBOL = range(4)
"""A word is rare if it is too infrequent for the pair table."""
SCHEMA = pa.schema(
    [("id", pa.int32()), ("word", pa.string()), ("count", pa.int64()), ("sentences", pa.int64()), ("kind", pa.string())]
)


@dataclass(frozen=True)
class Vocabulary:
    lexicon: Lexicon
    """The words without the symbols, so that no text can be taken for one."""
    counts: Array
    sentences: Array
    """How many sentences hold each word."""
    kinds: Array

    @classmethod
    def from_table(cls, table: pa.Table) -> "Vocabulary":
        names, kinds = Lexicon.of(KINDS), Lexicon.from_arrow(table["kind"])
        lexicon = Lexicon.from_arrow(table["word"][: len(table) - len(SYMBOLS)])
        return cls(lexicon, to_numpy(table["count"]), to_numpy(table["sentences"]), names.find(kinds).astype(np.uint8))

    @classmethod
    def load(cls, version: Version) -> "Vocabulary":
        def decode() -> Iterator[tuple[str, Array]]:
            read = cls.from_table(version.table("vocabulary"))
            yield from (("data", read.lexicon.data), ("bounds", read.lexicon.bounds), ("slots", read.lexicon.slots))
            yield from (("counts", read.counts), ("sentences", read.sentences), ("kinds", read.kinds))

        arrays = cached_arrays("vocabulary", version.checksums("vocabulary"), decode)
        lexicon = Lexicon(arrays["data"], arrays["bounds"], arrays["slots"])
        return cls(lexicon, arrays["counts"], arrays["sentences"], arrays["kinds"])

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def end(self) -> int:
        return len(self.lexicon)

    @property
    def begin(self) -> int:
        return self.end + 1

    @property
    def unknown(self) -> int:
        return self.end + 2

    @cached_property
    def is_content(self) -> Array:
        return self.kinds == CONTENT

    def word(self, word_id: int) -> str:
        return self.lexicon[word_id] if word_id < self.end else SYMBOLS[word_id - self.end]

    def find(self, lexicon: Lexicon) -> Array:
        """The id of each of these words, or that of `<unk>`."""
        ids = self.lexicon.find(lexicon)
        ids[ids == MISSING] = self.unknown
        return ids

    def encode(self, tokens: Tokens) -> Corpus:
        return Corpus(self.find(tokens.lexicon).take(tokens.words), tokens.sentence_bounds, tokens.document_bounds)


def count_words(corpus: Corpus, lexicon: Lexicon) -> tuple[Lexicon, Array, Array]:
    """The words that occur in text numbered by this lexicon, with their counts of tokens and of sentences."""
    tallies = np.zeros((len(lexicon), 3), np.int64)
    _tally(corpus.ids, corpus.sentence_bounds, tallies)
    seen = np.flatnonzero(tallies[:, 0])
    return lexicon.take(seen), tallies[seen, 0], tallies[seen, 1]


@kernel
def _tally(ids: Array, sentence_bounds: Array, tallies: Array) -> None:
    """The columns are tokens, sentences, and the last sentence that held the word."""
    for sentence in range(1, len(sentence_bounds)):
        for token in range(sentence_bounds[sentence - 1], sentence_bounds[sentence]):
            word = np.uint64(ids[token])
            tallies[word, 0] += 1
            tallies[word, 1] += tallies[word, 2] != sentence
            tallies[word, 2] = sentence


def merge_words(parts: Sequence[pa.Table]) -> pa.Table:
    """The sum of partial tables of `word`, `count` and `sentences`."""
    table = pa.concat_tables(parts)
    words = Lexicon.from_arrow(table["word"])
    distinct, numbers = intern(words.data, words.bounds[:-1], words.bounds[1:])
    sums = {name: np.zeros(len(distinct), np.int64) for name in ("count", "sentences")}
    for name, total in sums.items():
        np.add.at(total, numbers, to_numpy(table[name]))
    return pa.table({"word": distinct.to_arrow(), **sums})


def most_frequent(parts: Iterable[pa.Table], limit: int, fixed: Collection[str] | None) -> pa.Table:
    """The first `limit` words of tables that share none, in order of id. A fixed list has its words and no others."""
    import pyarrow.compute as pc

    def best(tables: list[pa.Table]) -> pa.Table:
        return pa.concat_tables(tables).sort_by([("count", "descending"), ("word", "ascending")])[:limit]

    listed = pa.array(sorted(fixed or ()), pa.large_string())
    zeros = np.zeros(len(listed), np.int64)
    kept = [pa.table({"word": listed, "count": zeros, "sentences": zeros})]
    for part in parts:
        part = part.cast(kept[0].schema).filter(pc.field("word") != SYMBOLS[-1])
        kept.append(part if fixed is None else part.filter(pc.field("word").isin(listed)))
        if fixed is None and sum(map(len, kept)) > 2 * limit:
            kept = [best(kept)]
    return best(kept if fixed is None else [merge_words(kept)])


def vocabulary_table(words: pa.Table, stop_words: int | Collection[str], min_content_count: int) -> pa.Table:
    """The published table, from words in order of id. The stop list is a number of most frequent words, or given."""
    counts, sentences = (np.append(to_numpy(words[name]), [0] * len(SYMBOLS)) for name in ("count", "sentences"))
    kinds = np.where(counts >= min_content_count, CONTENT, RARE)
    if isinstance(stop_words, int):
        kinds[:stop_words] = STOP
    else:
        found = Lexicon.from_arrow(words["word"]).find(Lexicon.of(stop_words))
        kinds[found[found != MISSING]] = STOP
    kinds[len(words) :] = SYMBOL
    names = pa.chunked_array([*words["word"].cast(pa.string()).chunks, pa.array(SYMBOLS)])
    return pa.table(
        [np.arange(len(counts), dtype=np.int32), names, counts, sentences, pa.array(KINDS).take(kinds)], SCHEMA
    )
