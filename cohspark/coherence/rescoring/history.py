"""What the recogniser chose in each document's earlier lists, and the boosts that it gives to later words."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from cohspark.arrays import Array, group_sums, ranges
from cohspark.coherence.ranking import group_key
from cohspark.coherence.rescoring.lists import NBest
from cohspark.stats.corpus import Corpus
from cohspark.stats.statistics import Statistics

OPEN_DOCUMENTS = 100_000
"""A document's history is forgotten once this many other documents have had a list since its last."""


class Histories:
    def __init__(self, statistics: Statistics) -> None:
        self._statistics = statistics
        self._words: OrderedDict[str, Array] = OrderedDict()

    def boosts(self, lists: Sequence[NBest], corpus: Corpus, scores: Array) -> Array:
        """The log boosts of each hypothesis, which is a sentence of the corpus. Lists must come in input order."""
        statistics, boosts, end = self._statistics, np.zeros(len(scores)), 0
        if not statistics.has("triggers"):
            return boosts
        bounds, targets, weights = statistics.trigger_table.by_trigger
        exponents = np.zeros(len(statistics.vocabulary))
        for nbest in lists:
            first, end = end, end + len(nbest.texts)
            if nbest.document is None or not nbest.texts:
                continue
            key, edges = group_key(nbest.document), corpus.sentence_bounds[first : end + 1]
            history = self._words.pop(key, corpus.ids[:0])
            active = np.unique(np.minimum(history, len(bounds) - 2))
            rows = ranges(bounds[active], bounds[active + 1] - bounds[active])
            np.add.at(exponents, targets[rows], weights[rows])
            boosts[first:end] = group_sums(exponents[corpus.ids[edges[0] : edges[-1]]], edges - edges[0])
            exponents[targets[rows]] = 0
            best = int(np.argmax(scores[first:end]))
            self._remember(key, np.append(history, corpus.ids[edges[best] : edges[best + 1]]))
        return boosts

    def _remember(self, key: str, words: Array) -> None:
        self._words[key] = words[-self._statistics.settings["triggers"]["window"] :].copy()
        if len(self._words) > OPEN_DOCUMENTS:
            self._words.popitem(last=False)
