"""Documents in, the 2 by 2 tables of trigger pairs out.

The table of (s, t) counts token positions: is the word here t, and is s *active*, having occurred in the window of
tokens before it in the same document? A row has `count` (both), `active` (positions where s is active) and
`documents` (those in which both ever held).
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array, bounds_of
from cohspark.compiled import inlined, kernel
from cohspark.settings import TriggersSettings
from cohspark.stats.corpus import Corpus
from cohspark.stats.pairs.measures import Cells, mutual_information
from cohspark.stats.rows import concatenate, run_bounds, take
from cohspark.stats.vocabulary import Vocabulary
from cohspark.store.tables import Columns, required

SCHEMA = required(
    trigger=pa.int32(), target=pa.int32(), count=pa.int64(), mi=pa.float64(), weight=pa.float64(),
    active=pa.int64(), documents=pa.int64(),
)  # fmt: skip
KEYS = ("trigger", "target")


class Stream(NamedTuple):
    """The tokens that are candidate words, in order."""

    ranks: Array
    """Each one's place among the candidate words."""
    positions: Array
    """Each one's place among all tokens."""
    token_bounds: Array
    """The documents' bounds among all tokens."""


class _Stretches(NamedTuple):
    """Where the trigger that each token of a Stream brings is active, beyond what its last occurrence covered."""

    by_word: Array
    """The tokens, grouped by word."""
    word_bounds: Array
    documents: Array
    reach: Array
    """The first token of the stream that is past each token's window."""


@dataclass(frozen=True)
class TriggerCounter:
    words: Array
    """The ids of the candidate words: the most frequent content words."""
    frequencies: Array
    """The corpus count of every word."""
    total: int
    settings: TriggersSettings

    @classmethod
    def plan(cls, vocabulary: Vocabulary, total: int, settings: TriggersSettings) -> "TriggerCounter":
        words = np.flatnonzero(vocabulary.is_content)[: settings.vocabulary].astype(np.int32)
        return cls(words, vocabulary.counts, total, settings)

    def stream(self, corpus: Corpus) -> Stream:
        rank_of = np.full(len(self.frequencies), len(self.words), np.uint16)
        rank_of[self.words] = np.arange(len(self.words))
        ranks = rank_of.take(corpus.ids)
        positions = np.flatnonzero(ranks < len(self.words))
        return Stream(ranks[positions], positions.astype(np.int32), corpus.token_bounds)

    def search(self, stream: Stream, share: slice, limit: int) -> Columns:
        """The best pairs of this text, for a share of the triggers."""
        stretches, total = self._stretches(stream), int(stream.token_bounds[-1])
        frequencies = np.diff(stretches.word_bounds)
        tallies = np.zeros((len(self.words), 3), np.int32)
        passing = np.empty(len(self.words), np.int32)
        found = [self._rows(0, passing[:0], tallies, 0) | {"mi": np.zeros(0)}]
        waiting = 0
        floor = 0.0
        for trigger in range(len(self.words))[share]:
            active = _scan(stream, stretches, trigger, self.settings.window, tallies)
            size = _screen(tallies, frequencies, active, total, floor, self.settings.min_documents, passing)
            found.append(self._rows(trigger, passing[:size], tallies, active))
            waiting += size
            if waiting > limit or trigger + share.step >= len(self.words):
                rows = concatenate(found[::-1])
                targets = frequencies[np.searchsorted(self.words, rows["target"])]
                rows = _best(rows, targets, total, limit, self.settings.min_documents)
                floor = rows["mi"][-1] if len(rows["mi"]) == limit else floor
                found, waiting = [rows], 0
        return found[0]

    def count(self, stream: Stream, pairs: Columns) -> Columns:
        """The rows of these pairs, which are in order of trigger, in this text."""
        stretches = self._stretches(stream)
        tallies = np.zeros((len(self.words), 3), np.int32)
        triggers, targets = (np.searchsorted(self.words, pairs[key]) for key in KEYS)
        bounds, found = run_bounds(triggers), [self._rows(0, targets[:0], tallies, 0)]
        for start, end in pairwise(bounds):
            active = _scan(stream, stretches, triggers[start], self.settings.window, tallies)
            found.append(self._rows(triggers[start], targets[start:end], tallies, active))
        return concatenate(found)

    def best(self, rows: Columns, limit: int) -> Columns:
        """Of rows that count the whole corpus, the positive associations of most mutual information, in that order."""
        return _best(rows, self.frequencies[rows["target"]], self.total, limit, self.settings.min_documents)

    def _rows(self, trigger: int, targets: Array, tallies: Array, active: int) -> Columns:
        return {
            "trigger": np.repeat(self.words[trigger : trigger + 1], len(targets)),
            "target": self.words[targets],
            "count": tallies[targets, 0].astype(np.int64),
            "documents": tallies[targets, 1].astype(np.int64),
            "active": np.full(len(targets), active),
        }

    def _stretches(self, stream: Stream) -> _Stretches:
        by_word, documents, reach = np.empty((3, len(stream.ranks)), np.int32)
        word_bounds = bounds_of(np.bincount(stream.ranks, minlength=len(self.words)))
        stretches = _Stretches(by_word, word_bounds, documents, reach)
        _index(stream, self.settings.window, word_bounds[:-1].copy(), stretches)
        return stretches


def join_streams(streams: list[Stream]) -> Stream:
    offsets = bounds_of([int(stream.token_bounds[-1]) for stream in streams])
    return Stream(
        np.concatenate([stream.ranks for stream in streams]),
        np.concatenate([stream.positions + np.int32(offset) for stream, offset in zip(streams, offsets, strict=False)]),
        bounds_of(np.concatenate([np.diff(stream.token_bounds) for stream in streams])),
    )


def _best(rows: Columns, target_counts: Array, total: int, limit: int, min_documents: int) -> Columns:
    cells = Cells.from_margins(rows["count"], rows["active"], target_counts, total)
    positive = (cells.both * cells.neither > cells.first * cells.second) & (rows["documents"] >= min_documents)
    rows = take(rows, positive) | {"mi": mutual_information(Cells(*(cell[positive] for cell in cells)))}
    return best_pairs(rows, limit)


def best_pairs(rows: Columns, limit: int) -> Columns:
    """The rows of most mutual information, in that order, with ties in order of id."""
    return take(rows, np.lexsort((rows["target"], rows["trigger"], -rows["mi"]))[:limit])


@kernel
def _index(stream: Stream, window: int, cursors: Array, stretches: _Stretches) -> None:
    document = past = 0
    for token in range(len(stream.ranks)):
        while stream.positions[token] >= stream.token_bounds[document + 1]:
            document += 1
        last = min(stream.positions[token] + window, stream.token_bounds[document + 1] - 1)
        while past < len(stream.ranks) and stream.positions[past] <= last:
            past += 1
        stretches.documents[token], stretches.reach[token] = document, past
        stretches.by_word[cursors[stream.ranks[token]]] = token
        cursors[stream.ranks[token]] += 1


@kernel
def _scan(stream: Stream, stretches: _Stretches, trigger: int, window: int, tallies: Array) -> int:
    """Tally each word where the trigger is active: its tokens, its documents, and the last of those, from 1."""
    tallies[:] = 0
    active = covered = scanned = 0
    for token in stretches.by_word[stretches.word_bounds[trigger] : stretches.word_bounds[trigger + 1]]:
        document, position = stretches.documents[token], stream.positions[token]
        last = min(position + window, stream.token_bounds[document + 1] - 1)
        active += last - max(position, covered)
        _tally(stream.ranks, max(token + 1, scanned), stretches.reach[token], document + 1, tallies)
        covered, scanned = last, stretches.reach[token]
    return active


@inlined
def _tally(ranks: Array, start: int, end: int, mark: int, tallies: Array) -> None:
    for token in range(np.uint64(start), np.uint64(end)):
        word = ranks[token]
        tallies[word, 0] += 1
        tallies[word, 1] += tallies[word, 2] != mark
        tallies[word, 2] = mark


@kernel
def _screen(
    tallies: Array, frequencies: Array, active: int, total: int, floor: float, min_documents: int, passing: Array
) -> int:
    """List the targets that may reach `floor` bits.

    With n seen and e expected, the cell of both adds n ln(n / e) - (n - e) to G-squared over 2, and each other cell
    at most (n - e)^2 over its own expectation.
    """
    size, needed = 0, floor * np.log(2) * total * (1 - 1e-9)
    for target in range(len(tallies)):
        seen, expected = tallies[target, 0], frequencies[target] * (active / total)
        if seen > expected and tallies[target, 1] >= min_documents:
            others = 1 / (frequencies[target] - expected) + 1 / (active - expected)
            others = (seen - expected) ** 2 * (others + 1 / (total - active - frequencies[target] + expected))
            if (seen - expected) ** 2 / expected + others >= needed and (
                seen * np.log(seen / expected) - (seen - expected) + others >= needed
            ):
                passing[size] = target
                size += 1
    return size
