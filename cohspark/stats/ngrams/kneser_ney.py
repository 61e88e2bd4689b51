"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), with the conventions of KenLM's `lmplz`.

    p(w | h) = (a(h w) - D(a(h w))) / total(h)  +  backoff(h) * p(w | h without its first word)
    backoff(h) = (what the discounts and the pruning took from h) / total(h)

`a` is the adjusted count, and total(h) its sum over w. Every function works on one partition, except `unigrams`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array, bounds_of, group_sums, owners
from cohspark.compiled import kernel
from cohspark.stats.rows import run_bounds, sort_rows, sum_rows, take
from cohspark.store.tables import Columns, required

_ID, _COUNT, _LOG = pa.int32(), pa.int64(), pa.float32()
UNIGRAMS = required(w1=_ID, count=_COUNT, log10_prob=_LOG, log10_backoff=_LOG, adjusted_count=_COUNT, followers=_COUNT)
BIGRAMS = required(w1=_ID, w2=_ID, count=_COUNT, log10_prob=_LOG, log10_backoff=_LOG, adjusted_count=_COUNT)
TRIGRAMS = required(w1=_ID, w2=_ID, w3=_ID, count=_COUNT, log10_prob=_LOG, log10_backoff=_LOG)
NO_TRIGRAMS = {
    name: np.zeros(0, kind) for name, kind in {"w1": "i4", "w2": "i4", "w3": "i4", "count": "i8", "lower": "f4"}.items()
}
NO_BIGRAMS = {
    name: np.zeros(0, kind)
    for name, kind in {"w1": "i4", "w2": "i4", "count": "i8", "adjusted_count": "i8", "prob": "f4"}.items()
}
"""What `interpolate_bigrams` gives, without rows."""
FALLBACK = (0.5, 1.0, 1.5)
NEVER = -99.0
"""The ARPA format's log probability for `<s>`, which is never predicted."""


@dataclass(frozen=True)
class Order:
    """What one order of n-grams needs to know of the whole corpus."""

    discounts: tuple[float, ...]
    """For adjusted counts of 1, 2, and 3 or more."""
    fallback: bool
    min_count: int = 1
    """N-grams with a lower raw count are pruned."""

    @classmethod
    def estimate(cls, histogram: Sequence[int] | Array, min_count: int = 1) -> "Order":
        """Equation 26 of Chen and Goodman, from the number of n-grams with each adjusted count."""
        n = [int(number) for number in histogram[:5]]
        if all(n[1:4]):
            y = n[1] / (n[1] + 2 * n[2])
            discounts = tuple(k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3))
            if all(0 < discount <= k for k, discount in enumerate(discounts, 1)):
                return cls(discounts, False, min_count)
        return cls(FALLBACK, True, min_count)

    def discount(self, adjusted: Array) -> Array:
        return np.array([0, *self.discounts]).take(adjusted, mode="clip")

    def classes(self, adjusted: Array, raw: Array) -> Columns:
        """Integer parts of the mass that goes to the back-off, so that their sums do not depend on their order."""
        kept = raw >= self.min_count
        return {
            "pruned": np.where(kept, 0, adjusted),
            "ones": kept & (adjusted == 1),
            "twos": kept & (adjusted == 2),
            "more": kept & (adjusted > 2),
        }

    def freed(self, sums: Columns) -> Array:
        """The mass that goes to the back-off, from sums of `classes`."""
        one, two, more = self.discounts
        return sums["pruned"] + one * sums["ones"] + two * sums["twos"] + more * sums["more"]


def word_sums(bigrams: Columns, order: Order) -> Columns:
    """What these bigrams add to each word's totals, as a context and as a continuation."""
    bounds = run_bounds(bigrams["w1"])
    parts = {"followers": bigrams["adjusted_count"], **order.classes(bigrams["adjusted_count"], bigrams["count"])}
    contexts = {"word": bigrams["w1"][bounds[:-1]]} | {name: group_sums(part, bounds) for name, part in parts.items()}
    endings = sum_rows({"word": bigrams["w2"]}, ["word"])
    endings = {"word": endings["word"], "adjusted_count": endings["count"]}
    return {
        name: np.concatenate([rows.get(name, np.zeros(len(rows["word"]), np.int64)) for rows in (contexts, endings)])
        for name in contexts | endings
    }


def unigrams(sums: Columns, counts: Array, begin: int, bigram_order: Order) -> tuple[Columns, Order]:
    """The unigram table from every word's totals, with `prob` and `backoff` also at full precision."""
    adjusted, followers = sums["adjusted_count"], sums["followers"]
    order = Order.estimate(np.bincount(np.minimum(adjusted, 5), minlength=5))
    discounts = order.discount(adjusted)
    prob = (adjusted - discounts + discounts.sum() / (len(adjusted) - 1)) / adjusted.sum()
    backoff = np.where(followers > 0, bigram_order.freed(sums) / np.maximum(followers, 1), 1)
    table = {
        "w1": np.arange(len(adjusted), dtype=np.int32),
        "count": counts,
        "log10_prob": np.where(np.arange(len(adjusted)) == begin, NEVER, np.log10(prob)).astype(np.float32),
        "log10_backoff": np.log10(backoff).astype(np.float32),
        "adjusted_count": adjusted,
        "followers": followers,
    }
    return table | {"prob": prob, "backoff": backoff}, order


def interpolate_bigrams(bigrams: Columns, trigrams: Columns, words: Columns, order: Order) -> tuple[Columns, Columns]:
    """The trigrams with p(w3 | w2) beside them as `lower`, and the unpruned bigrams with their `prob`.

    Both then go to the partition of their first two words, where contexts are summed and bigrams get their back-off.
    """
    w1, w2, adjusted = bigrams["w1"], bigrams["w2"], bigrams["adjusted_count"]
    kept = bigrams["count"] >= order.min_count
    own = kept * (adjusted - order.discount(adjusted)) / words["followers"][w1]
    prob = (own + words["backoff"][w1] * words["prob"][w2]).astype(np.float32)
    suffixes = {"w2": w1, "w3": w2, "lower": prob}
    rows = {"w1": w1, "w2": w2, "count": bigrams["count"], "adjusted_count": adjusted, "prob": prob}
    return trigrams | take(suffixes, owners(bounds_of(bigrams["extensions"]))), rows if kept.all() else take(rows, kept)


def finish(trigrams: Columns, bigrams: Columns, end: int, order: Order) -> tuple[Columns, Columns]:
    """The bigram and trigram tables for a range of contexts. Rows come in order of their last two words."""
    trigrams = sort_rows(trigrams, "w1")
    counts = trigrams["count"]
    prob = trigrams.pop("lower")
    bounds = run_bounds(trigrams["w1"], trigrams["w2"])
    backoff = np.empty(len(bounds) - 1, np.float32)
    totals = np.empty(len(bounds) - 1, np.int64)
    _interpolate(counts, bounds, np.array([0, *order.discounts]), order.min_count, prob, backoff, totals)
    trigrams |= {"log10_prob": np.log10(prob, out=prob), "log10_backoff": np.zeros(len(prob), np.float32)}
    # A context's total is its raw count as a bigram, so the unpruned contexts are the bigrams that do not end in </s>.
    bigram_backoff = np.ones(len(bigrams["w1"]), np.float32)
    bigram_backoff[bigrams["w2"] != end] = backoff[totals >= bigrams["count"].min(initial=2**62)]
    bigrams |= {"log10_prob": np.log10(bigrams.pop("prob")), "log10_backoff": np.log10(bigram_backoff)}
    return bigrams, take(trigrams, counts >= order.min_count) if order.min_count > 1 else trigrams


@kernel
def _interpolate(
    counts: Array, bounds: Array, discounts: Array, min_count: int, prob: Array, backoff: Array, totals: Array
) -> None:
    """Turn each trigram's lower-order probability into its own, and give each context its back-off and total."""
    for context in range(len(totals)):
        total = 0
        freed = 0.0
        start = np.uint64(bounds[context])
        end = np.uint64(bounds[context + 1])
        for row in range(start, end):
            total += counts[row]
            freed += discounts[np.uint64(min(counts[row], 3))] if counts[row] >= min_count else counts[row]
        for row in range(start, end):
            prob[row] = (counts[row] - discounts[np.uint64(min(counts[row], 3))] + freed * prob[row]) / total
        backoff[context], totals[context] = freed / total, total
