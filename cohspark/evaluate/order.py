"""Discrimination of originals from their permutations, the lecture's table, and agreement with human ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums
from cohspark.coherence.entities import grid
from cohspark.coherence.entities.coreference import Arrangement, resolve
from cohspark.coherence.order.joins import Arranged
from cohspark.coherence.order.profile import Profile
from cohspark.coherence.order.ranker import OrderModel, text_features
from cohspark.coherence.order.svm import fit_ranking, ranking_values
from cohspark.coherence.ranking import group_key
from cohspark.errors import InputError
from cohspark.results import Result
from cohspark.stats.batch import Batch
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document

_TABLE = ["+++", "++-", "+-+", "-++", "+--", "-+-", "--+", "---"]
"""The switches for coreference, syntax and salience, in the lecture's order."""
_COST = 0.3
"""Chosen by cross-validation within the training splits of Earthquakes and Accidents."""


@dataclass(frozen=True)
class Discrimination(Result):
    model: str
    accuracy: float
    """The percentage of pairs whose original is ranked strictly higher."""
    pairs: int
    significance: str
    """Against the full grid, by a sign test: * for p < .05, ** for p < .01."""


@dataclass(frozen=True)
class Correlation(Result):
    score: str
    spearman: float | None
    kendall: float | None
    groups: int
    """The correlations are means over these, leaving out any in which either side is constant."""


@dataclass(frozen=True)
class Orderings:
    """Documents, each followed by its permutations."""

    profile: Profile
    arrangement: Arrangement
    originals: Array
    permuted: Array
    """The pairs, as places among the arrangement's texts."""
    documents: Array
    """Each pair's document."""

    @classmethod
    def of(
        cls, documents: Sequence[Document], statistics: Statistics | None, *, permutations: int, parser: str, seed: int
    ) -> "Orderings":
        batch = Batch.of(documents, statistics)
        tokens, random, pairs = batch.tokens, np.random.default_rng(seed), []
        texts: list[Array] = []
        for index, document in enumerate(documents):
            first, size = tokens.document_bounds[index], int(np.diff(tokens.document_bounds[index : index + 2])[0])
            orders = document.field("permutations")
            if orders is None:
                orders = list(dict.fromkeys(tuple(random.permutation(size).tolist()) for _ in range(2 * permutations)))
            elif not isinstance(orders, list) or any(
                not isinstance(order, list) or sorted(order) != list(range(size)) for order in orders
            ):
                raise InputError(
                    f"a permutation of {document.name} is not one of its {size} sentences; mend the record"
                )
            orders = [order for order in orders if list(order) != sorted(order)][
                : None if document.field("permutations") else permutations
            ]
            pairs += [(len(texts), len(texts) + 1 + number, index) for number in range(len(orders))]
            for order in (range(size), *orders):
                sentences = first + np.array(order, np.int64)
                texts.append(sentences[batch.lengths[sentences] > 0])
        if not pairs or not len(tokens.words):
            raise InputError("no document has two sentences to reorder; give longer documents")
        return cls(
            Profile(batch, parser),
            Arrangement(np.concatenate(texts), bounds_of([len(text) for text in texts])),
            *np.array(pairs).T,
        )

    @cached_property
    def arranged(self) -> Arranged:
        return Arranged(self.profile, self.arrangement)

    def wins(self, values: Array) -> Array:
        return values[self.originals] > values[self.permuted] + 1e-9

    def grid_wins(self, options: grid.GridOptions, folds: Sequence[tuple[Array, Array]]) -> Array:
        mentions = self.profile.mentions
        cells = grid.fill_cells(
            mentions, resolve(mentions, self.arrangement, coreference=options.coreference), self.arrangement
        )
        table, wins = (
            grid.transition_features(cells, self.arrangement.bounds, options),
            np.zeros(len(self.originals), np.bool_),
        )
        for train, test in folds:
            weights = fit_ranking(table, self.originals[train], self.permuted[train], cost=_COST)
            wins[test] = self.wins(ranking_values(weights, table))[test]
        return wins


def evaluate_order(
    documents: Sequence[Document], statistics: Statistics | None, model: OrderModel | None, *, permutations: int = 20,
    parser: str = "builtin", seed: int = 0,
) -> list[Discrimination]:  # fmt: skip
    """Grids are trained on the records whose `split` is `train` and all is measured on the rest. Without such a split,
    each half of the documents is measured by grids trained on the other."""
    from scipy.stats import binomtest

    orderings = Orderings.of(documents, statistics, permutations=permutations, parser=parser, seed=seed)
    train = np.array([document.field("split") == "train" for document in documents])[orderings.documents]
    half = np.unique(orderings.documents, return_inverse=True)[1] % 2 == 0
    folds = [(train, ~train)] if 0 < train.sum() < len(train) else [(half, ~half), (~half, half)]
    tested, wins, arranged = np.logical_or.reduce([test for _, test in folds]), {}, orderings.arranged
    for switches in _TABLE if not half.all() else ():
        options = grid.GridOptions(switches[0] == "+", switches[1] == "+", switches[2] == "+")
        wins[str(options)] = orderings.grid_wins(options, folds)
    full = wins.get(str(grid.GridOptions()))
    wins["entity graph"] = orderings.wins(grid.entity_graph(arranged.cells, arranged.arrangement.bounds))
    if statistics and statistics.has("vectors"):
        wins["LSA"] = orderings.wins(group_sums(arranged.similarities["vectors_1"], arranged.arrangement.bounds))
    if model:
        cues = model.cue_scores(orderings.profile)
        wins["default ranker"] = orderings.wins(
            model.values(text_features(arranged, cues, model.join_log_odds(arranged, cues)))
        )

    def significance(won: Array) -> str:
        differing = int((won != full)[tested].sum()) if full is not None else 0
        p = binomtest(int((won & (won != full))[tested].sum()), differing).pvalue if differing else 1
        return "**" if p < 0.01 else "*" if p < 0.05 else ""

    return [
        Discrimination(name, round(100 * float(won[tested].mean()), 1), int(tested.sum()), significance(won))
        for name, won in wins.items()
    ]


def ratings_of(documents: Sequence[Document], field: str) -> list[float]:
    ratings = []
    for document in documents:
        try:
            ratings.append(float(document.field(field)))
        except (TypeError, ValueError) as error:
            raise InputError(f"{document.name} has no number in the field {field!r}; check --ratings") from error
    return ratings


def correlate(
    name: str, scores: Sequence[float | None], ratings: Sequence[float], groups: Sequence[object]
) -> Correlation:
    """Within each group, among the texts that have the score."""
    from scipy.stats import kendalltau, spearmanr

    members: dict[str, list[tuple[float, float]]] = {}
    for score, rating, group in zip(scores, ratings, groups, strict=True):
        if score is not None:
            members.setdefault(group_key(group), []).append((score, rating))
    varied = [np.array(rows).T for rows in members.values() if np.ptp(rows, axis=0).all()]
    means = [
        round(float(np.mean([test(*rows).statistic for rows in varied])), 3) if varied else None
        for test in (spearmanr, kendalltau)
    ]
    return Correlation(name, means[0], means[1], len(varied))
