"""Sentences in, rows `a, b, count` out, in order: a < b are content words, and `count` sentences hold both."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array, bounds_of
from cohspark.compiled import kernel
from cohspark.stats.corpus import Corpus
from cohspark.stats.pairs.measures import Cells, yules_q
from cohspark.stats.rows import concatenate, sum_rows
from cohspark.stats.vocabulary import Vocabulary
from cohspark.store.tables import Columns, required

SCHEMA = required(a=pa.int32(), b=pa.int32(), count=pa.int64(), q=pa.float32())
KEYS = ("a", "b")
_CHUNK = 1 << 18
"""Pairs are listed and sorted about this many at a time, which keeps them in the processor's cache."""
_LARGEST_YIELD = 1 << 24


def plan_ranges(vocabulary: Vocabulary, sentences: int, blocks: int, rows_per_task: int) -> Array:
    """Bounds on `a` that give each task about the same number of rows to merge.

    Were words independent, a block would hold a pair with probability 1 - exp(-s_a s_b / (sentences * blocks)).
    Rare words keep company far more than that, by about one more partner for each sentence.
    """
    content = np.flatnonzero(vocabulary.is_content)
    if not len(content):
        return np.array([0, len(vocabulary)])
    knots = np.unique(np.geomspace(1, len(content), 300).astype(np.int64)) - 1
    frequency = vocabulary.sentences[content[knots]].astype(np.float64)
    widths = np.diff(knots, append=len(content))
    present = -np.expm1(-np.outer(frequency, frequency) / (max(1, sentences) * blocks))
    rows = blocks * np.triu(present) @ widths + np.minimum(frequency, 100 * blocks)
    load = np.cumsum(np.interp(np.arange(len(content)), knots, rows))
    tasks = max(1, round(load[-1] / rows_per_task))
    cuts = content[np.searchsorted(load, load[-1] * np.arange(1, tasks) / tasks)]
    return np.unique([0, *cuts, len(vocabulary)])


def count_pairs(corpus: Corpus, is_content: Array, ranges: Array) -> Iterator[tuple[int, Columns]]:
    """The counts for each range of `a`. Memory grows with the text, not with the number of its pairs."""
    words, ends = _distinct_content(corpus, is_content)
    occurrences = bounds_of(np.bincount(words, minlength=len(is_content)))
    spans = np.empty((len(words), 2), np.int32)
    loads = np.zeros(len(is_content), np.int64)
    _index_partners(words, ends, occurrences[:-1].copy(), spans, loads)
    listed = bounds_of(loads)
    for bucket in range(len(ranges) - 1):
        first, chunks, size = ranges[bucket], [], 0
        while listed[first] < listed[ranges[bucket + 1]]:
            last = np.clip(np.searchsorted(listed, listed[first] + _CHUNK), first + 1, ranges[bucket + 1])
            a, b = np.empty((2, listed[last] - listed[first]), np.int32)
            _list_pairs(words, spans[occurrences[first] : occurrences[last]], a, b)
            chunks.append(sum_rows({"a": a, "b": b}, KEYS))
            first, size = last, size + len(chunks[-1]["a"])
            if size > _LARGEST_YIELD or listed[first] == listed[ranges[bucket + 1]]:
                yield bucket, concatenate(chunks)
                chunks, size = [], 0


def with_q(rows: Columns, word_sentences: Array, sentences: int) -> Columns:
    """Complete counts with Yule's Q beside them, worked out a cacheful at a time."""
    q = np.empty(len(rows["a"]), np.float32)
    margins = word_sentences.astype(np.float64)
    step = 1 << 14
    for start in range(0, len(q), step):
        a, b, count = (rows[name][start : start + step] for name in (*KEYS, "count"))
        q[start : start + step] = yules_q(Cells.from_margins(count, margins.take(a), margins.take(b), sentences))
    return rows | {"q": q}


def _distinct_content(corpus: Corpus, is_content: Array) -> tuple[Array, Array]:
    """Each sentence's distinct content words in order of id, and where each sentence's end."""
    kept = is_content[corpus.ids]
    sentences = np.repeat(np.arange(len(corpus.sentence_lengths), dtype=np.int32), corpus.sentence_lengths)
    rows = sum_rows({"sentence": sentences[kept], "word": corpus.ids[kept]}, ("sentence", "word"))
    return rows["word"], np.cumsum(np.bincount(rows["sentence"]))


@kernel
def _index_partners(words: Array, ends: Array, cursors: Array, spans: Array, loads: Array) -> None:
    """Group the occurrences by word. Each is a span of `words`: the word, then its sentence's later words."""
    start = 0
    for end in ends:
        for position in range(start, end):
            word = words[position]
            spans[cursors[word], 0], spans[cursors[word], 1] = position, end
            cursors[word] += 1
            loads[word] += end - position - 1
        start = end


@kernel
def _list_pairs(words: Array, spans: Array, a: Array, b: Array) -> None:
    filled = np.uint64(0)
    for occurrence in range(len(spans)):
        word = words[spans[occurrence, 0]]
        for partner in range(np.uint64(spans[occurrence, 0] + 1), np.uint64(spans[occurrence, 1])):
            a[filled], b[filled] = word, words[partner]
            filled += np.uint64(1)
