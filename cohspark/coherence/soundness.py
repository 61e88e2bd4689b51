"""Signs that a text is not running language at all. Real junk is unlike the samples that the classifier knows."""

import re
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, group_sums, owners
from cohspark.models.linear import combine, sigmoid
from cohspark.stats.batch import Batch
from cohspark.stats.rows import Groups
from cohspark.text.characters import DIGIT, IDEOGRAPH, UPPER, initial_classes

_EXTRACTION_FAULT = re.compile(r"\(cid:\d+\)|\ufffd")
_WORST_EXCESS = 0.4
"""More debris costs no more, so that texts which are all foreign to the corpus can still be ranked."""
_PHRASE = 5
_LONGEST_WORD = 30


class Soundness(NamedTuple):
    """For each document."""

    fluency: Array
    """From 0 to 1: how much better the trigram predicts the words than their frequencies do. NaN without trigrams."""
    debris: Array
    """The share of its bytes in extraction faults, lone letters, and unknown words other than names and numbers."""
    repetition: Array
    """The share of its five-word phrases that it has used before."""

    def factor(self, usual_unknown: float) -> Array:
        """From 0 to 1. Debris up to what the corpus's own rate of new words explains costs nothing."""
        excess = np.clip(self.debris - 2 * usual_unknown, 0, _WORST_EXCESS)
        return np.nan_to_num(self.fluency, nan=1) * np.exp(-15 * excess) * (1 - self.repetition) ** 3


def measure(batch: Batch) -> Soundness:
    return Soundness(_fluency(batch), _debris(batch), _repetition(batch))


def _fluency(batch: Batch) -> Array:
    reading, bounds = batch.reading, batch.tokens.token_bounds
    if not batch.has("trigrams"):
        return np.full(len(bounds) - 1, np.nan)
    total, known = reading.statistics.version.manifest["words"], reading.word_counts > 0
    gains = reading.log10_probabilities[reading.steps] - np.log10(np.maximum(reading.word_counts, 1) / total)
    # A larger corpus predicts real text better: by about 0.15 in log10 for each tenfold.
    usual = max(0.15 * np.log10(total) - 0.55, 0.1)
    mean = (group_sums(np.clip(gains, -2, 2) * known, bounds) + 2 * 0.5 * usual) / (group_sums(known, bounds) + 2)
    return sigmoid(6 * (mean / usual - 0.5))


def _debris(batch: Batch) -> Array:
    tokens, bounds = batch.tokens, batch.tokens.token_bounds
    sizes = tokens.ends - tokens.starts
    initials = initial_classes(tokens.forms.data, tokens.forms.bounds[:-1]).take(tokens.written)
    documents = owners(bounds)
    capitals_tell = group_sums(initials == UPPER, bounds) < 0.7 * np.diff(bounds)
    excused = ((initials == DIGIT) | ((initials == UPPER) & capitals_tell[documents])) & (sizes <= _LONGEST_WORD / 2)
    characters = np.diff(np.append(0, np.cumsum(tokens.forms.data & 0xC0 != 0x80))[tokens.forms.bounds]).take(
        tokens.written
    )
    lone = (characters == 1) & (initials != DIGIT) & (initials != IDEOGRAPH)
    in_run = lone[1:-1] & lone[:-2] & lone[2:] & (documents[:-2] == documents[2:])
    bad = batch.reading.is_unknown & ~excused
    bad[1:-1] |= in_run
    faults = [
        sum(map(len, _EXTRACTION_FAULT.findall(text))) if "(cid:" in text or "\ufffd" in text else 0
        for text in (d.text for d in tokens.documents)
    ]
    return np.minimum((group_sums(sizes * bad, bounds) + faults) / np.maximum(group_sums(sizes, bounds), 1), 1)


def _repetition(batch: Batch) -> Array:
    bounds, words = batch.tokens.token_bounds, batch.word_hashes
    documents = owners(bounds)
    ends = np.flatnonzero(np.arange(len(words)) - bounds[documents] >= _PHRASE - 1)
    phrases = words[ends]
    for back in range(1, _PHRASE):
        phrases = combine(phrases, words[ends - back])
    fresh = Groups.of(documents[ends], (phrases >> np.uint64(24)).astype(np.int64)).firsts
    totals, distinct = (np.bincount(documents[part], minlength=len(bounds) - 1) for part in (ends, ends[fresh]))
    return (totals - distinct) / np.maximum(totals, 1)
