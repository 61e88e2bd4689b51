"""The long-range model of Beeferman, Berger and Lafferty (1999), exactly normalised.

    p(w | X) = boost(w) p_tri(w | h) / Z,    boost(w) = exp(sum of the weights of w's active triggers)
    Z = 1 + sum over targets t of (boost(t) - 1) p_tri(t | h)

An interpolated trigram is `own3 + backoff3 * (own2 + backoff2 * unigram)`, and `own` is sparse. The sums over the
unigrams and over the bigrams of the commonest contexts are kept up to date as boosts change, so a position costs only
the short lists of the other contexts.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, owners
from cohspark.compiled import inlined, kernel, summing
from cohspark.stats.corpus import Corpus
from cohspark.stats.ngrams.model import Path, TrigramModel, checksums, event_bounds
from cohspark.stats.search import ABSENT, find_in_groups, values_at
from cohspark.store.cache import cached_arrays
from cohspark.store.versions import Version

_COLUMNS = 32
_ROWS_AT_ONCE = 1 << 20


class Shares(NamedTuple):
    """The trigram model's mass on the targets, which are numbered from 0."""

    target_of: Array
    """Each word's number as a target, or ABSENT."""
    dense: Array
    """For each target: its unigram probability, then its `own2` after each of the commonest words."""
    column_of: Array
    """Each word's column in `dense` as a context, or 0."""
    bigram_bounds: Array
    bigram_target: Array
    bigram_own: Array
    trigram_bounds: Array
    trigram_target: Array
    trigram_own: Array


class Pairs(NamedTuple):
    """The trigger pairs, grouped by trigger."""

    bounds: Array
    target: Array
    weight: Array


class _State(NamedTuple):
    in_window: Array
    """How often each word is in the window."""
    exponent: Array
    extra: Array
    """Each target's boost, less 1."""
    active: Array
    """The number of each target's active triggers."""
    sums: Array
    """For each column of `dense`, its sum over the targets weighted by `extra`."""
    exposure: Array
    """For each column, its weight in p_tri over Z, summed over the positions so far."""
    sparse: Array
    """For each target, the same sum of its sparse shares."""
    ledger: Array
    """For each target: its unboosted mass when last settled, its expected count, and that weighted by `active`."""
    seen: Array
    """How often each target has occurred."""


def _shares(model: TrigramModel, targets: Array) -> Iterator[tuple[str, Array]]:
    trie, target_of = model.trie, np.full(len(model.vocabulary), ABSENT, np.int32)
    target_of[targets] = np.arange(len(targets))
    rows = np.flatnonzero(target_of[trie.bigram_word] != ABSENT)
    first, word = owners(trie.bigram_bounds)[rows], trie.bigram_word[rows]
    own = 10.0 ** trie.bigram_prob[rows].astype(float) - 10.0 ** (
        trie.unigram_backoff[first].astype(float) + trie.unigram_prob[word]
    )
    commonest = np.argsort(-np.bincount(first, minlength=len(target_of)), kind="stable")[: _COLUMNS - 1]
    column_of = np.zeros(len(target_of), np.int32)
    dense = np.zeros((len(targets), _COLUMNS), np.float32)
    column_of[commonest] = np.arange(1, len(commonest) + 1)
    dense[target_of[word], column_of[first]] = own
    dense[:, 0], listed = 10.0 ** trie.unigram_prob[targets], column_of[first] == 0
    yield from (("target_of", target_of), ("dense", dense), ("column_of", column_of))
    yield "bigram_bounds", bounds_of(np.bincount(first[listed], minlength=len(target_of)))
    yield from (
        ("bigram_target", target_of[word[listed]].astype(np.uint16)),
        ("bigram_own", own[listed].astype(np.float32)),
    )
    kept = 0
    for start in range(0, len(trie.bigram_word), _ROWS_AT_ONCE):
        bounds = trie.trigram_bounds[start : start + _ROWS_AT_ONCE + 1]
        rows = np.flatnonzero(target_of[trie.trigram_word[bounds[0] : bounds[-1]]] != ABSENT)
        context, word = owners(bounds)[rows] + start, trie.trigram_word[bounds[0] + rows]
        lower = trie.bigram_prob[find_in_groups(trie.bigram_word, trie.bigram_bounds, trie.bigram_word[context], word)]
        own = 10.0 ** trie.trigram_prob[bounds[0] + rows].astype(float) - 10.0 ** (
            lower.astype(float) + trie.bigram_backoff[context]
        )
        yield "trigram_bounds", kept + bounds_of(np.bincount(context - start, minlength=len(bounds) - 1))[:-1]
        yield from (("trigram_target", target_of[word].astype(np.uint16)), ("trigram_own", own.astype(np.float32)))
        kept += len(rows)
    yield "trigram_bounds", np.array([kept])
    yield from (("trigram_target", np.zeros(0, np.uint16)), ("trigram_own", np.zeros(0, np.float32)))
    yield from (("bigram_target", np.zeros(0, np.uint16)), ("bigram_own", np.zeros(0, np.float32)))


@dataclass(frozen=True)
class LongRangeModel:
    trigrams: TrigramModel
    shares: Shares
    triggers: Array
    targets: Array
    """The two words of each pair, in the table's order."""
    window: int

    @classmethod
    def load(cls, version: Version, trigrams: TrigramModel, triggers: Array, targets: Array) -> "LongRangeModel":
        distinct = np.unique(targets)
        key = [*checksums(version), hashlib.sha256(distinct.tobytes()).hexdigest()]
        shares = Shares(**cached_arrays("long-range", key, lambda: _shares(trigrams, distinct)))
        return cls(trigrams, shares, triggers, targets, version.manifest["settings"]["triggers"]["window"])

    def log_ratios(self, corpus: Corpus, path: Path, weights: Array) -> Array:
        """ln(p / p_tri) for each step of the path."""
        return self._run(corpus, path, weights, fitting=False)[0]

    def expectations(self, corpus: Corpus, path: Path, weights: Array) -> Array:
        """For each pair: how often it fired, how often the model expects it to, and that times the active triggers."""
        return self._run(corpus, path, weights, fitting=True)[1]

    def _run(self, corpus: Corpus, path: Path, weights: Array, *, fitting: bool) -> tuple[Array, Array]:
        trie = self.trigrams.trie
        words = len(self.shares.target_of)
        size = len(self.shares.dense)
        order = np.argsort(self.triggers, kind="stable")
        bounds = bounds_of(np.bincount(self.triggers, minlength=words))
        pairs = Pairs(bounds, self.shares.target_of[self.targets[order]].astype(np.uint16), weights[order])
        third = 10.0 ** values_at(trie.bigram_backoff, path.context).astype(float)
        backoffs = np.column_stack([third, third * 10.0 ** trie.unigram_backoff[path.w2].astype(float)])
        state = _State(
            np.zeros(words, np.int32), np.zeros(size), np.zeros(size, np.float32), np.zeros(size, np.int32),
            np.zeros(_COLUMNS), np.zeros(_COLUMNS), np.zeros(size), np.zeros((size, 3)), np.zeros(size),
        )  # fmt: skip
        ratios, totals = np.empty(len(path.w3)), np.zeros((len(order) * fitting, 3))
        steps = event_bounds(corpus)[corpus.document_bounds]
        _follow(
            self.shares, pairs, path, backoffs, steps, self.trigrams.vocabulary.end, self.window, state, ratios, totals
        )
        totals[order[: len(totals)]] = totals.copy()
        return ratios, totals


@summing
def _dot(first: Array, row: int, second: Array) -> float:
    total = 0.0
    for column in range(_COLUMNS):
        total += first[row, column] * second[column]
    return total


@summing
def _sparse_sum(extra: Array, targets: Array, own: Array, start: int, end: int) -> float:
    total = np.float32(0)
    for row in range(np.uint64(start), np.uint64(end)):
        total += extra[targets[row]] * own[row]
    return total  # type: ignore[return-value]


@inlined
def _sparse_add(sparse: Array, targets: Array, own: Array, start: int, end: int, factor: float) -> None:
    for row in range(np.uint64(start), np.uint64(end)):
        sparse[targets[row]] += factor * own[row]


@inlined
def _switch(shares: Shares, pairs: Pairs, word: int, sign: int, state: _State, totals: Array) -> None:
    """A trigger enters the window (sign 1) or leaves it (sign -1)."""
    for pair in range(pairs.bounds[word], pairs.bounds[word + 1]):
        target = pairs.target[pair]
        if len(totals):
            mass = _dot(shares.dense, target, state.exposure) + state.sparse[target]
            expected = (mass - state.ledger[target, 0]) * (1 + state.extra[target])
            state.ledger[target, 0] = mass
            state.ledger[target, 1] += expected
            state.ledger[target, 2] += expected * state.active[target]
            totals[pair, 0] -= sign * state.seen[target]
            totals[pair, 1] -= sign * state.ledger[target, 1]
            totals[pair, 2] -= sign * state.ledger[target, 2]
        state.active[target] += sign
        state.exponent[target] = (state.exponent[target] + sign * pairs.weight[pair]) * (state.active[target] > 0)
        before = np.float64(state.extra[target])
        state.extra[target] = np.exp(np.float32(state.exponent[target])) - np.float32(1)
        change = state.extra[target] - before
        for column in range(_COLUMNS):
            state.sums[column] += change * shares.dense[target, column]


@inlined
def _normaliser(shares: Shares, path: Path, backoffs: Array, step: int, state: _State, fitting: bool) -> float:
    previous = path.w2[step]
    context = path.context[step]
    column = shares.column_of[path.w2[step]]
    start, end = shares.bigram_bounds[previous], shares.bigram_bounds[previous + 1]
    first, last = (shares.trigram_bounds[context], shares.trigram_bounds[context + 1]) if context != ABSENT else (0, 0)
    second = _sparse_sum(state.extra, shares.bigram_target, shares.bigram_own, start, end) + state.sums[column] * (
        column > 0
    )
    third = _sparse_sum(state.extra, shares.trigram_target, shares.trigram_own, first, last)
    normaliser = 1 + third + backoffs[step, 0] * second + backoffs[step, 1] * state.sums[0]
    if fitting:
        state.exposure[0] += backoffs[step, 1] / normaliser
        state.exposure[column] += (column > 0) * backoffs[step, 0] / normaliser
        _sparse_add(state.sparse, shares.bigram_target, shares.bigram_own, start, end, backoffs[step, 0] / normaliser)
        _sparse_add(state.sparse, shares.trigram_target, shares.trigram_own, first, last, 1 / normaliser)
    return normaliser


@kernel
def _follow(
    shares: Shares, pairs: Pairs, path: Path, backoffs: Array, steps: Array, end: int, window: int, state: _State,
    ratios: Array, totals: Array,
) -> None:  # fmt: skip
    for document in range(len(steps) - 1):
        oldest, held, last = steps[document], 0, steps[document + 1] - 1
        for step in range(steps[document], last + 1):
            word, target = path.w3[step], shares.target_of[path.w3[step]]
            ratios[step] = -np.log(_normaliser(shares, path, backoffs, step, state, len(totals) > 0))
            if target != ABSENT:
                ratios[step] += state.exponent[target]
                state.seen[target] += 1
            if word != end:
                held += 1
                state.in_window[word] += 1
                if state.in_window[word] == 1:
                    _switch(shares, pairs, word, 1, state, totals)
            while held > (window if step < last else 0):
                word, oldest = path.w3[oldest], oldest + 1
                if word != end:
                    held -= 1
                    state.in_window[word] -= 1
                    if state.in_window[word] == 0:
                        _switch(shares, pairs, word, -1, state, totals)
        state.sums[:] = 0
