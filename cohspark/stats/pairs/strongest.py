"""The most strongly associated pairs of a whole table."""

from typing import Any

import numpy as np

from cohspark.stats.pairs.lookup import PairTable
from cohspark.stats.pairs.measures import Cells, log_likelihood_ratio, yules_q
from cohspark.stats.rows import count_histogram, threshold_within
from cohspark.stats.vocabulary import Vocabulary

_CANDIDATES, _ROWS_AT_ONCE = 500_000, 1 << 22


def strongest_pairs(pairs: PairTable, vocabulary: Vocabulary, sentences: int, limit: int) -> list[dict[str, Any]]:
    """By log-likelihood ratio, among the positive associations of the most frequent pairs."""
    chunks = [
        (start, pairs.counts[start : start + _ROWS_AT_ONCE])
        for start in range(0, max(1, len(pairs.counts)), _ROWS_AT_ONCE)
    ]
    least = threshold_within(np.sum([count_histogram(counts) for _, counts in chunks], axis=0), _CANDIDATES, 1)
    rows = np.concatenate([start + np.flatnonzero(counts >= least) for start, counts in chunks])
    a, b = np.searchsorted(pairs.bounds, rows, "right") - 1, pairs.partners[rows]
    cells = Cells.from_margins(pairs.counts[rows], vocabulary.sentences[a], vocabulary.sentences[b], sentences)
    q, llr = yules_q(cells), log_likelihood_ratio(cells)
    return [
        {
            "a": vocabulary.word(a[row]),
            "b": vocabulary.word(b[row]),
            "count": int(cells.both[row]),
            "q": float(q[row]),
            "llr": float(llr[row]),
        }
        for row in np.argsort(-np.where(q > 0, llr, 0), kind="stable")[:limit]
        if q[row] > 0
    ]
