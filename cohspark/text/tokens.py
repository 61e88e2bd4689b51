"""The tokenizer: a batch of documents in, flat arrays of tokens, sentences and paragraphs out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array, bounds_of, owners
from cohspark.compiled import kernel
from cohspark.lazy import lazy
from cohspark.text.abbreviations import roles_of
from cohspark.text.characters import classes_for
from cohspark.text.documents import Document
from cohspark.text.gaps import BLANK_LINE, LINE_END, describe_gaps, find_openings
from cohspark.text.lexicon import Lexicon, intern, scramble
from cohspark.text.sentences import LONGEST_SENTENCE, PARAGRAPH, SENTENCE, Scan, cut_long_runs, find_breaks
from cohspark.text.words import find_verbatim_words, find_words

TOKENIZER_VERSION = 1
"""Raised by any change to the words or sentences that a text gives, so that stored tokens are not used again."""
SENTENCE_HASH_BITS = 20
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]{0,30}m")


@dataclass(frozen=True)
class Tokens:
    """A tokenized batch. Only a document that came as a list of sentences can have empty ones."""

    documents: Sequence[Document]
    lexicon: Lexicon
    """The batch's distinct words, folded unless the text is pretokenized."""
    words: Array
    """Each token's number in the lexicon."""
    sentence_bounds: Array
    """Sentence i is tokens `sentence_bounds[i]` to `sentence_bounds[i + 1]`."""
    document_bounds: Array
    """Document i is sentences `document_bounds[i]` to `document_bounds[i + 1]`."""
    opens_paragraph: Array
    """For each sentence, whether it is the first of a paragraph."""
    forms: Lexicon
    """The batch's distinct words as they were written."""
    written: Array
    """Each token's number among the forms."""
    gaps: Array
    """What follows each token, as the bits of `text.gaps`."""
    data: Array
    """The texts in UTF-8, each followed by a line feed."""
    byte_bounds: Array
    """Where each document is in the data."""
    starts: Array
    ends: Array
    """Each token's span in the data."""
    unit_starts: Array
    """Where each sentence begins in the data if the record said so, and otherwise -1."""

    @lazy
    def token_bounds(self) -> Array:
        """Document i is tokens `token_bounds[i]` to `token_bounds[i + 1]`."""
        return self.sentence_bounds[self.document_bounds]

    @lazy
    def folded(self) -> tuple[Lexicon, Array]:
        """The folded lexicon and each token's number in it, also where the text is pretokenized."""
        if self.lexicon is not self.forms:
            return self.lexicon, self.words
        lexicon, numbers = self.lexicon.folded()
        return lexicon, numbers.take(self.words)

    @lazy
    def sentence_offsets(self) -> Array:
        """The character in its document at which each sentence begins. A document's first begins at 0."""
        positions, document_of = self.unit_starts.copy(), owners(self.document_bounds)
        is_first = np.arange(len(positions)) == self.document_bounds[document_of]
        positions[is_first] = self.byte_bounds[document_of[is_first]]
        found = np.flatnonzero(positions < 0)
        tokens, openings = self.sentence_bounds[found], np.empty(len(found), np.int64)
        find_openings(self.data, classes_for(self.data), self.ends[tokens - 1], self.starts[tokens], openings)
        positions[found] = openings
        return self._characters(positions, document_of)

    @lazy
    def token_offsets(self) -> tuple[Array, Array]:
        """The characters in its document at which each token begins and ends."""
        document_of = owners(self.token_bounds)
        return self._characters(self.starts, document_of), self._characters(self.ends, document_of)

    def _characters(self, positions: Array, document_of: Array) -> Array:
        trailing, origins = np.flatnonzero(self.data & 0xC0 == 0x80), self.byte_bounds[:-1]
        origins = origins - np.searchsorted(trailing, origins)
        return positions - np.searchsorted(trailing, positions) - origins[document_of]

    def sentence_spans(self, document: int) -> list[tuple[int, int]]:
        """Each sentence's start and end in the document's text, without the white space around it."""
        text = self.documents[document].spoken or self.documents[document].text
        offsets = self.sentence_offsets[self.document_bounds[document] : self.document_bounds[document + 1]].tolist()
        spans = []
        for start, end in zip(offsets, [*offsets[1:], len(text)], strict=False):
            sentence = text[start:end].rstrip()
            spans.append((start + len(sentence) - len(sentence.lstrip()), start + len(sentence)))
        return spans

    def sentences(self, document: int) -> list[list[str]]:
        """The document's sentences, as the words that the model sees."""
        bounds = self.sentence_bounds[self.document_bounds[document] : self.document_bounds[document + 1] + 1]
        names = self.lexicon.words
        words = [names[word] for word in self.words[bounds[0] : bounds[-1]].tolist()]
        edges = (bounds - bounds[0]).tolist()
        return [words[edges[index] : edges[index + 1]] for index in range(len(edges) - 1)]

    def as_lines(self) -> bytes:
        """The words in UTF-8, with a line for each sentence that has any."""
        separators = np.full(len(self.words), ord(" "), np.uint8)
        separators[self.sentence_bounds[1:][np.diff(self.sentence_bounds) > 0] - 1] = ord("\n")
        text = np.empty(int(np.diff(self.lexicon.bounds).take(self.words).sum()) + len(self.words), np.uint8)
        _spell(self.lexicon.data, self.lexicon.bounds, self.words, separators, text)
        return text.tobytes()

    @lazy
    def document_hashes(self) -> Array:
        """A 63-bit hash of each document: the high bits of its bag of words, the low ones of its bag of sentences.

        Spacing, case, punctuation and the order of the sentences do not change it, as they change no count.
        """
        hashes = np.empty(len(self.documents), np.int64)
        _hash_documents(self.lexicon.hashes, self.words, self.sentence_bounds, self.document_bounds, hashes)
        return hashes


def tokenize(
    documents: Sequence[Document], *, pretokenized: bool = False, longest_sentence: int | None = None
) -> Tokens:
    """Split a batch into sentences and words. In pretokenized text, a line is a sentence and tokens are verbatim."""
    texts = [(document.spoken or document.text).encode() for document in documents]
    joined = b"\n".join([*texts, b"\n\n"])
    if not pretokenized and b"\x1b" in joined:
        joined = _COLOUR_CODE.sub(lambda code: b" " * len(code[0]), joined)
    data = np.frombuffer(joined, np.uint8)
    byte_bounds = bounds_of([len(text) + 1 for text in texts])
    classes = classes_for(data)
    starts, ends = find_verbatim_words(data) if pretokenized else _find_words(data, classes)
    forms, written = intern(data, starts, ends)
    token_bounds = np.searchsorted(starts, byte_bounds.astype(np.int32))
    gaps, breaks = np.empty(len(starts), np.uint16), np.zeros(len(starts), np.uint8)
    if pretokenized:
        lexicon, words = forms, written
        _break_at_lines(data, starts, token_bounds, gaps, breaks)
    else:
        lexicon, word_of_form = forms.folded()
        words = word_of_form[written]
        describe_gaps(data, classes, starts, ends, token_bounds, byte_bounds, gaps)
        find_breaks(Scan(data, classes, starts, ends, gaps, roles_of(lexicon)[words]), token_bounds, breaks)
        cut_long_runs(breaks, gaps, LONGEST_SENTENCE)
    if longest_sentence:
        cut_long_runs(breaks, gaps, longest_sentence)
    openings, unit_starts, document_bounds, paragraphs = _sentences(
        documents, starts, byte_bounds, token_bounds, breaks
    )
    return Tokens(
        documents, lexicon, words, np.append(openings, len(words)), document_bounds, paragraphs, forms, written, gaps,
        data, byte_bounds, starts, ends, unit_starts,
    )  # fmt: skip


def _find_words(data: Array, classes: Array) -> tuple[Array, Array]:
    starts = np.empty(len(data) // 2 + 1, np.int32)
    ends = np.empty(len(data) // 2 + 1, np.int32)
    count = find_words(data, classes, starts, ends)
    return starts[:count], ends[:count]


def _break_at_lines(data: Array, starts: Array, token_bounds: Array, gaps: Array, breaks: Array) -> None:
    line_ends = np.bincount(np.searchsorted(starts, np.flatnonzero(data == 10)), minlength=len(starts) + 1)
    gaps[:] = np.where(line_ends[1:] > 1, BLANK_LINE | LINE_END, np.where(line_ends[1:], LINE_END, 0))
    breaks[:] = np.clip(line_ends[:-1], 0, PARAGRAPH)
    breaks[token_bounds[:-1][np.diff(token_bounds) > 0]] = PARAGRAPH


def _sentences(
    documents: Sequence[Document], starts: Array, byte_bounds: Array, token_bounds: Array, breaks: Array
) -> tuple[Array, Array, Array, Array]:
    """Each sentence's first token and given start, the documents' bounds, and which sentences open a paragraph."""
    given = [(index, document.units) for index, document in enumerate(documents) if document.units is not None]
    for index, _ in given:
        breaks[token_bounds[index] : token_bounds[index + 1]] = 0
    openings = np.flatnonzero(breaks)
    unit_starts, paragraphs = np.full(len(openings), -1), breaks[openings] > SENTENCE
    if not given:
        return openings, unit_starts, np.searchsorted(openings, token_bounds), paragraphs
    units = np.concatenate(
        [byte_bounds[index] + bounds_of([len(unit.encode()) + 1 for unit in texts])[:-1] for index, texts in given]
    )
    positions = np.append(starts[openings], units)
    order = np.argsort(positions, kind="stable")
    return (
        np.append(openings, np.searchsorted(starts, units.astype(np.int32)))[order],
        np.append(unit_starts, units)[order],
        np.searchsorted(positions[order], byte_bounds),
        np.append(paragraphs, np.isin(units, byte_bounds))[order],
    )


@kernel
def _spell(data: Array, bounds: Array, words: Array, separators: Array, text: Array) -> None:
    filled = 0
    for token in range(len(words)):
        for position in range(bounds[words[token]], bounds[words[token] + 1]):
            text[filled] = data[position]
            filled += 1
        text[filled] = separators[token]
        filled += 1


@kernel
def _hash_documents(word_hashes: Array, words: Array, sentence_bounds: Array, bounds: Array, hashes: Array) -> None:
    low_bits = np.uint64((1 << SENTENCE_HASH_BITS) - 1)
    for document in range(len(hashes)):
        of_words = of_sentences = np.uint64(0)
        for sentence in range(bounds[document], bounds[document + 1]):
            value = np.uint64(0)
            for token in range(sentence_bounds[sentence], sentence_bounds[sentence + 1]):
                value = value * np.uint64(0x9E3779B97F4A7C15) + word_hashes[words[token]]
                of_words += word_hashes[words[token]]
            of_sentences += scramble(value)
        hashes[document] = (scramble(of_words) >> np.uint64(1)) & ~low_bits | of_sentences & low_bits
