"""Tokenized text at rest: word numbers with a lexicon of their own, so a block outlives any one vocabulary."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.stats.corpus import Corpus
from cohspark.text.lexicon import Lexicon, intern
from cohspark.text.tokens import Tokens


@dataclass(frozen=True)
class Block:
    lexicon: Lexicon
    corpus: Corpus
    """In the numbers of the lexicon. It has no empty sentences or documents."""
    hashes: Array
    """Each document's hash."""
    pieces: Array
    """For each document, which of its task's pieces it came from."""
    rows: Array
    """Each document's line or row in its piece."""

    @classmethod
    def of(cls, tokens: Tokens, pieces: Array, wanted: Array) -> "Block":
        """The wanted documents of a batch."""
        kept = wanted & (np.diff(tokens.token_bounds) > 0)
        corpus = Corpus(tokens.words, tokens.sentence_bounds, tokens.document_bounds)
        rows = np.array([document.row for document in tokens.documents], np.int64)
        corpus = corpus.select(kept).without_empty_sentences()
        return cls(tokens.lexicon, corpus, tokens.document_hashes[kept], pieces[kept], rows[kept])

    @classmethod
    def join(cls, blocks: Sequence["Block"]) -> "Block":
        bounds = bounds_of(np.concatenate([np.diff(block.lexicon.bounds) for block in blocks]))
        lexicon, numbers = intern(np.concatenate([block.lexicon.data for block in blocks]), bounds[:-1], bounds[1:])
        offsets = bounds_of([len(block.lexicon) for block in blocks])
        parts = [
            replace(block.corpus, ids=numbers[offset:].take(block.corpus.ids))
            for block, offset in zip(blocks, offsets, strict=False)
        ]
        columns = (np.concatenate([getattr(block, name) for block in blocks]) for name in ("hashes", "pieces", "rows"))
        return cls(lexicon, Corpus.join(parts), *columns)

    def to_bytes(self) -> memoryview:
        file = io.BytesIO()
        np.savez(
            file, data=self.lexicon.data, bounds=self.lexicon.bounds, ids=self.corpus.ids, hashes=self.hashes,
            sentence_bounds=self.corpus.sentence_bounds, document_bounds=self.corpus.document_bounds,
            pieces=self.pieces, rows=self.rows,
        )  # fmt: skip
        return file.getbuffer()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Block":
        arrays = np.load(io.BytesIO(content), allow_pickle=False)
        corpus = Corpus(arrays["ids"], arrays["sentence_bounds"], arrays["document_bounds"])
        return cls(
            Lexicon(arrays["data"], arrays["bounds"]), corpus, arrays["hashes"], arrays["pieces"], arrays["rows"]
        )
