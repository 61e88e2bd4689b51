"""The long-range model of Beeferman, Berger and Lafferty (1999), exactly normalised.

    p(w | X) = boost(w) p_tri(w | h) / Z,    boost(w) = exp(sum of the weights of w's active triggers)
    Z = 1 + sum over targets t of (boost(t) - 1) p_tri(t | h)

An interpolated trigram is `own3 + backoff3 * (own2 + backoff2 * unigram)`, and `own` is sparse. The sums over the
unigrams and over the bigrams of the commonest contexts are kept up to date as boosts change, so a position costs only
the short lists of the other contexts.
"""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.compiled import inlined, kernel, summing
from cohspark.stats.corpus import Corpus
from cohspark.stats.ngrams.model import TABLES, Path, TrigramModel, event_bounds
from cohspark.stats.search import ABSENT, values_at
from cohspark.stats.triggers.shares import COLUMNS, Shares, decode_shares
from cohspark.store.cache import cached_arrays
from cohspark.store.versions import Version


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
        key = [*version.checksums(*TABLES), hashlib.sha256(distinct.tobytes()).hexdigest()]
        shares = Shares(**cached_arrays("long-range", key, lambda: decode_shares(trigrams, distinct)))
        return cls(trigrams, shares, triggers, targets, version.manifest["settings"]["triggers"]["window"])

    @cached_property
    def _by_trigger(self) -> tuple[Array, Array, Array]:
        """The order that groups the pairs by trigger, each word's bounds in it, and the targets' numbers."""
        order = np.argsort(self.triggers, kind="stable")
        bounds = bounds_of(np.bincount(self.triggers, minlength=len(self.shares.target_of)))
        return order, bounds, self.shares.target_of[self.targets[order]].astype(np.uint16)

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
        order, bounds, targets = self._by_trigger
        pairs = Pairs(bounds, targets, weights.take(order))
        third = 10.0 ** values_at(trie.bigram_backoff, path.context).astype(float)
        backoffs = np.column_stack([third, third * 10.0 ** trie.unigram_backoff[path.w2].astype(float)])
        state = _State(
            np.zeros(words, np.int32), np.zeros(size), np.zeros(size, np.float32), np.zeros(size, np.int32),
            np.zeros(COLUMNS), np.zeros(COLUMNS), np.zeros(size), np.zeros((size, 3)), np.zeros(size),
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
    for column in range(COLUMNS):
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
        for column in range(COLUMNS):
            state.sums[column] += change * shares.dense[target, column]


@inlined
def _normaliser(shares: Shares, path: Path, backoffs: Array, step: int, state: _State, fitting: bool) -> float:
    previous = path.w2[step]
    context = path.context[step]
    column = shares.column_of[path.w2[step]]
    start, end = shares.bigram_bounds[previous], shares.bigram_bounds[previous + 1]
    first, last = (shares.trigram_bounds[context], shares.trigram_bounds[context + 1]) if context != ABSENT else (0, 0)
    second = _sparse_sum(state.extra, shares.bigram_target, shares.bigram_own, start, end)
    second += state.sums[column] * (column > 0)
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
