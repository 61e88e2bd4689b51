"""WordNet, compiled for the corpus's words: each noun's commonest senses, and the hypernyms of those.

Two words are synonyms if they share a `synset`, siblings if they share a `hypernym`, and one is a hyponym of the other
if its `hypernym` is the other's `synset`. Both are offsets in WordNet's noun file; a root's hypernym is -1.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array, bounds_of
from cohspark.stats.vocabulary import Vocabulary
from cohspark.store.cache import cached_arrays
from cohspark.store.tables import as_columns, as_table, required
from cohspark.store.versions import Version

SCHEMA = required(word=pa.int32(), synset=pa.int32(), hypernym=pa.int32())
HOW_TO_INSTALL = "run `python -m nltk.downloader wordnet`, or point NLTK_DATA at a folder with corpora/wordnet.zip"
_SENSES = 2
_WORDS = 100_000


@dataclass(frozen=True)
class Relations:
    bounds: Array
    """The rows of word w are `bounds[w]` to `bounds[w + 1]`."""
    synset: Array
    hypernym: Array

    @classmethod
    def load(cls, version: Version, vocabulary: Vocabulary) -> "Relations":
        def decode() -> Iterator[tuple[str, Array]]:
            rows = as_columns(version.table("relations"))
            yield "bounds", bounds_of(np.bincount(rows.pop("word"), minlength=len(vocabulary)))
            yield from rows.items()

        checksums = version.checksums("vocabulary", "relations")
        return cls(**cached_arrays("relations", checksums, decode))


def find_wordnet() -> object | None:
    """Where NLTK has WordNet, if it does."""
    try:
        import nltk.data
    except ImportError:
        return None
    for name in ("corpora/wordnet", "corpora/wordnet.zip/wordnet/"):
        try:
            return nltk.data.find(name)
        except LookupError:
            continue
    return None


def compile_relations(vocabulary: Vocabulary) -> pa.Table | None:
    """The table, or None where WordNet is not installed."""
    root = find_wordnet()
    if root is None:
        return None
    from nltk.corpus.reader import WordNetCorpusReader

    class EnglishOnly(WordNetCorpusReader):
        def map_wn(self, version: str = "") -> None:
            """The mapping between WordNet's versions takes seconds, and only other languages need it."""

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        wordnet = EnglishOnly(root, None)
    rows = []
    for word in np.flatnonzero(vocabulary.is_content)[:_WORDS].tolist():
        lemma = wordnet.morphy(vocabulary.word(word).lower(), "n")
        for offset in wordnet._lemma_pos_offset_map[lemma]["n"][:_SENSES] if lemma else ():
            above = sorted(parent.offset() for parent in wordnet.synset_from_pos_and_offset("n", offset).hypernyms())
            rows += [(word, offset, parent) for parent in above or [-1]]
    return as_table(dict(zip(SCHEMA.names, np.array(rows, np.int32).reshape(-1, 3).T, strict=True)), SCHEMA)
