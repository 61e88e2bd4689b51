"""The features of a sentence: the paper's nine classes, and those that it left for future work.

Names begin with their class, so a set of features is chosen by prefix. `docs/methods/sentence-coherence.md` lists them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, ranges
from cohspark.coherence.sentences import kernels
from cohspark.coherence.sentences.densities import Densities, cell_of
from cohspark.coherence.sentences.word_pairs import WordPairs, list_pairs
from cohspark.stats.reading import Reading
from cohspark.stats.rows import Groups, concatenate

Table = dict[str, Array]
MIN_WORDS, MIN_CONTENT_WORDS = 7, 2
FAR = 5
CAI = ("q_mean", "q_median", "q_max", "q_min", "q_variance")
"""A stand-in for the five features of Cai, Rosenfeld and Wasserman (2000), which the paper does not list."""
PAPER = ("q_", "length", "above_", "high_", "low_", "clusters_", "repeat_", "unseen_", "words_", "likelihood_")
_Q_EDGES = np.array([-0.5, -0.25, 0, 0.2, 0.4, 0.5, 0.6, 0.8, 0.9])
_DISTANCE_EDGES = np.array([3, FAR, 10])
_CLUSTER_THRESHOLDS = np.array([0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0])


@dataclass(frozen=True)
class Described:
    """The features of many sentences, but for the likelihood ratio, which needs densities to be fitted first."""

    table: Table
    cells: Array
    """Each pair's place in the densities."""
    bounds: Array
    """The sentences' bounds among the pairs."""
    judged: Array
    """Whether each sentence passes the paper's filters."""

    @classmethod
    def join(cls, parts: Sequence["Described"]) -> "Described":
        bounds = bounds_of(np.concatenate([np.diff(part.bounds) for part in parts]))
        cells, judged = (np.concatenate([getattr(part, name) for part in parts]) for name in ("cells", "judged"))
        return cls(concatenate([part.table for part in parts]), cells, bounds, judged)

    def take(self, rows: Array) -> "Described":
        sizes = np.diff(self.bounds)[rows]
        table = {name: column[rows] for name, column in self.table.items()}
        return Described(table, self.cells[ranges(self.bounds[rows], sizes)], bounds_of(sizes), self.judged[rows])

    def with_ratio(self, densities: Densities) -> Table:
        ratio = group_sums(densities.log_ratios(self.cells), self.bounds)
        return self.table | {
            "likelihood_ratio": ratio,
            "likelihood_ratio_per_pair": ratio / np.maximum(np.diff(self.bounds), 1),
        }


def describe(reading: Reading, also_stop: Array | None = None) -> Described:
    """For a reading with at least one sentence. `also_stop` marks tokens to treat as stop words beside the model's."""
    is_stop = reading.is_stop if also_stop is None else reading.is_stop | also_stop
    is_content, corpus = reading.is_content & ~is_stop, reading.corpus
    content = np.flatnonzero(is_content)
    distinct = Groups.of(reading.sentences[content], corpus.ids[content])
    word_of = np.zeros(len(corpus.ids), np.int64)
    word_of[content] = distinct.numbers
    word_bounds = bounds_of(
        np.bincount(reading.sentences[content[distinct.firsts]], minlength=len(corpus.sentence_lengths))
    )
    parts = []
    for pairs in list_pairs(reading, is_content):
        words = word_bounds[pairs.sentences.start : pairs.sentences.stop + 1]
        table = _statistics(pairs) | _thresholds(pairs) | _clusters(pairs, word_of, words) | _future_work(pairs)
        table = {name: column.astype(np.float32) for name, column in table.items()}
        parts.append(Described(table, cell_of(pairs.q, pairs.distance), pairs.bounds, np.diff(pairs.bounds) > 0))
    joined = Described.join(parts)
    judged = joined.judged & (corpus.sentence_lengths >= MIN_WORDS) & (np.diff(word_bounds) >= MIN_CONTENT_WORDS)
    return Described(joined.table | _surface(reading, is_stop, is_content), joined.cells, joined.bounds, judged)


def _summary(name: str, values: Array, distance: Array, bounds: Array, nearest: int, wanted: Sequence[str]) -> Table:
    rows = np.zeros((len(bounds) - 1, len(kernels.SUMMARY)))
    kernels.summarise(values, distance, bounds, nearest, "median" in wanted, np.empty(len(values) + 1), rows)
    return {f"{name}_{statistic}": rows[:, kernels.SUMMARY.index(statistic)] for statistic in wanted}


def _statistics(pairs: WordPairs) -> Table:
    """Class 1, and class 7, the unseen pairs."""
    table = _summary("q", pairs.q, pairs.distance, pairs.bounds, 1, kernels.SUMMARY)
    table |= _summary("q_far", pairs.q, pairs.distance, pairs.bounds, FAR, kernels.SUMMARY)
    never = pairs.cells.both < pairs.reading.statistics.pairs.min_count
    unseen, count = group_sums(never, pairs.bounds), np.diff(pairs.bounds)
    return table | {"length_pairs": count, "unseen_pairs": unseen, "unseen_share": unseen / np.maximum(count, 1)}


def _thresholds(pairs: WordPairs) -> Table:
    """Classes 3 and 4: shares above thresholds, and high and low Q at large and small distances."""
    counts = np.zeros((len(pairs.bounds) - 1, len(_Q_EDGES) + 1, len(_DISTANCE_EDGES) + 1), np.int32)
    kernels.tabulate(pairs.q, pairs.distance, pairs.bounds, _Q_EDGES, _DISTANCE_EDGES, counts)
    # Entry [i, j] is now the pairs above edge i - 1 that are at least as far apart as edge j - 1.
    above = counts[:, ::-1, ::-1].cumsum(axis=1).cumsum(axis=2)[:, ::-1, ::-1].transpose(1, 2, 0)
    near = above[:, 0] - above[:, 1]
    rows = {edge: row for row, edge in enumerate(_Q_EDGES.tolist(), 1)}
    table = {f"above_{edge:g}": above[row, 0] / np.maximum(above[0, 0], 1) for edge, row in rows.items()}
    for column, distance in enumerate(_DISTANCE_EDGES.tolist(), 1):
        apart = np.maximum(above[0, column], 1)
        table |= {f"high_{edge:g}_from_{distance}": above[rows[edge], column] / apart for edge in (0.5, 0.8, 0.9)}
        table |= {
            f"low_{edge:g}_from_{distance}": (above[0, column] - above[rows[edge], column]) / apart
            for edge in (0, -0.5)
        }
    table |= {f"high_{edge:g}_within_2": near[rows[edge]] / np.maximum(near[0], 1) for edge in (0.5, 0.9)}
    return table | {f"low_{edge:g}_within_2": near[0] - near[rows[edge]] for edge in (0, -0.5)}


def _clusters(pairs: WordPairs, word_of: Array, word_bounds: Array) -> Table:
    """Class 5, and the sizes of the clusters."""
    rows = np.zeros((len(word_bounds) - 1, len(_CLUSTER_THRESHOLDS), 3))
    words = np.maximum(np.diff(word_bounds), 1)
    first = word_of.take(pairs.first) - word_bounds[0]
    second = word_of.take(pairs.second) - word_bounds[0]
    edges = word_bounds - word_bounds[0]
    kernels.cluster(
        pairs.q, first, second, pairs.bounds, np.empty((2, edges[-1]), np.int64), edges, _CLUSTER_THRESHOLDS, rows
    )
    table = {
        f"clusters_{threshold:g}": rows[:, level, 0] for level, threshold in enumerate(_CLUSTER_THRESHOLDS.tolist())
    }
    for level in (0, 3):
        name = f"{_CLUSTER_THRESHOLDS[level]:g}"
        table |= {
            f"cluster_largest_{name}": rows[:, level, 1] / words,
            f"cluster_lone_{name}": rows[:, level, 2] / words,
        }
    return table


def _future_work(pairs: WordPairs) -> Table:
    """Q with its uncertainty, chi, similarity-based estimates, and how well the worst-fitting word fits."""
    cells, distance, bounds = pairs.cells, pairs.distance, pairs.bounds
    table: Table = {}
    chi = np.arcsinh(((cells.both - pairs.expected) / np.sqrt(pairs.expected)).astype(np.float32)).astype(np.float64)
    error = (1 - pairs.smoothed_q**2) / 2 / np.sqrt(cells.both + 1)
    measures = {"smoothed": pairs.smoothed_q, "cautious": pairs.smoothed_q - error, "hopeful": pairs.smoothed_q + error}
    for name, values in (measures | {"chi": chi}).items():
        table |= _summary(name, values, distance, bounds, 3, ("mean", "min"))
    for name, values in (("lift", pairs.lift), ("similar", pairs.similarity), ("estimate", pairs.estimate)):
        table |= _summary(name, values, distance, bounds, 1, ("mean",))
        table |= _summary(f"{name}_from_3", values, distance, bounds, 3, ("mean", "max", "min", "variance"))
        table |= _summary(f"{name}_from_7", values, distance, bounds, 7, ("mean", "max"))
    token_bounds = pairs.reading.corpus.sentence_bounds[pairs.sentences.start : pairs.sentences.stop + 1]
    offset, token_bounds = token_bounds[0], token_bounds - token_bounds[0]
    for name, values in (("fit", pairs.estimate), ("fit_similar", pairs.similarity)):
        fits = np.zeros((token_bounds[-1], 3))
        kernels.word_fits(values, pairs.first - offset, pairs.second - offset, distance, 3, fits)
        partners = fits[:, 0].astype(np.int64)
        table |= _summary(
            f"{name}_average",
            fits[:, 1] / np.maximum(partners, 1),
            partners,
            token_bounds,
            1,
            ("min", "max", "variance"),
        )
        table |= _summary(f"{name}_best", fits[:, 2].copy(), partners, token_bounds, 1, ("mean", "min"))
    return table | _summary(
        "chance_meetings", np.log(pairs.expected.astype(np.float32)).astype(np.float64), distance, bounds, 1, ("mean",)
    )


def _surface(reading: Reading, is_stop: Array, is_content: Array) -> Table:
    """Classes 2, 6 and 8: length, repetition, and content and stop words."""
    corpus = reading.corpus
    rows = np.zeros((len(reading.corpus.sentence_lengths), 5), np.float32)
    kernels.surface(reading.spellings, is_stop, corpus.sentence_bounds, np.zeros(201, np.int32), rows)
    lengths = corpus.sentence_lengths
    stops = group_sums(is_stop, corpus.sentence_bounds)
    names = ("repeat_words", "repeat_phrases", "repeat_longest", "words_content_run", "words_stop_run")
    return dict(zip(names, rows.T, strict=True)) | {
        "length": lengths,
        "length_content": group_sums(is_content, corpus.sentence_bounds),
        "words_content_share": (lengths - stops) / np.maximum(lengths, 1),
        "words_stop_share": stops / np.maximum(lengths, 1),
    }
