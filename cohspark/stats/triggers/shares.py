"""The trigram model's mass on the targets of triggers, laid out for the long-range model's normaliser."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, owners
from cohspark.stats.ngrams.model import TrigramModel
from cohspark.stats.search import ABSENT, find_in_groups

COLUMNS = 32
_ROWS_AT_ONCE = 1 << 20


class Shares(NamedTuple):
    """Targets are numbered from 0."""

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


def _own_share(prob: Array, backoff: Array, lower: Array) -> Array:
    """What an n-gram's probability has beyond its share of the lower order's, from their logarithms."""
    return 10.0 ** prob.astype(float) - 10.0 ** (backoff.astype(float) + lower)


def decode_shares(model: TrigramModel, targets: Array) -> Iterator[tuple[str, Array]]:
    trie, target_of = model.trie, np.full(len(model.vocabulary), ABSENT, np.int32)
    target_of[targets] = np.arange(len(targets))
    rows = np.flatnonzero(target_of[trie.bigram_word] != ABSENT)
    first, word = owners(trie.bigram_bounds)[rows], trie.bigram_word[rows]
    own = _own_share(trie.bigram_prob[rows], trie.unigram_backoff[first], trie.unigram_prob[word])
    commonest = np.argsort(-np.bincount(first, minlength=len(target_of)), kind="stable")[: COLUMNS - 1]
    column_of = np.zeros(len(target_of), np.int32)
    dense = np.zeros((len(targets), COLUMNS), np.float32)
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
        own = _own_share(trie.trigram_prob[bounds[0] + rows], trie.bigram_backoff[context], lower)
        yield "trigram_bounds", kept + bounds_of(np.bincount(context - start, minlength=len(bounds) - 1))[:-1]
        yield from (("trigram_target", target_of[word].astype(np.uint16)), ("trigram_own", own.astype(np.float32)))
        kept += len(rows)
    yield "trigram_bounds", np.array([kept])
    yield from (("trigram_target", np.zeros(0, np.uint16)), ("trigram_own", np.zeros(0, np.float32)))
    yield from (("bigram_target", np.zeros(0, np.uint16)), ("bigram_own", np.zeros(0, np.float32)))
