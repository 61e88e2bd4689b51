"""Discrimination of originals from their permutations: the lecture's table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums
from cohspark.coherence.entities import grid
from cohspark.coherence.entities.coreference import Arrangement, resolve
from cohspark.coherence.order.joins import Arranged, Table
from cohspark.coherence.order.profile import Profile
from cohspark.coherence.order.ranker import OrderModel, text_features
from cohspark.coherence.order.svm import fit_ranking, ranking_values
from cohspark.errors import InputError
from cohspark.parallel import ordered_map
from cohspark.results import Result
from cohspark.stats.batch import Batch
from cohspark.stats.rows import concatenate, take
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document, batched

_TABLE = ["+++", "++-", "+-+", "-++", "+--", "-+-", "--+", "---"]
"""The switches for coreference, syntax and salience, in the lecture's order."""
_BATCH_CHARACTERS, _TIE = 200_000, 1e-9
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


class _Pairs(NamedTuple):
    """A row for each original with one of its permutations."""

    documents: Array
    leads: dict[str, Table]
    """For each grid, the original's features less the permutation's."""
    wins: Table
    """For each model that needs no training here."""


def evaluate_order(
    documents: Sequence[Document],
    statistics: Statistics | None,
    model: OrderModel | None,
    *,
    permutations: int = 20,
    parser: str = "builtin",
    seed: int = 0,
) -> list[Discrimination]:
    """Grids are trained on the records whose `split` is `train` and all is measured on the rest. Without such a split,
    each half of the documents is measured by grids trained on the other."""

    def of_batch(item: tuple[int, list[Document]]) -> _Pairs | None:
        first, batch = item
        profile = Profile(Batch.of(batch, statistics), parser)
        pairs = _compare(profile, model, permutations, np.random.default_rng([seed, first]))
        return pairs and pairs._replace(documents=first + pairs.documents)

    batches = list(batched(documents, _BATCH_CHARACTERS))
    firsts = bounds_of([len(batch) for batch in batches]).tolist()
    parts = [part for part in ordered_map(of_batch, zip(firsts, batches, strict=False)) if part]
    if not parts:
        raise InputError("no document has two sentences to reorder; give longer documents")
    owner = np.concatenate([part.documents for part in parts])
    train = np.array([document.field("split") == "train" for document in documents])[owner]
    half = np.unique(owner, return_inverse=True)[1] % 2 == 0
    folds = [train] if 0 < train.sum() < len(train) else [half, ~half]
    tested = ~np.logical_and.reduce(folds)
    grids = [] if half.all() else list(parts[0].leads)
    wins = {name: _grid_wins(concatenate([part.leads[name] for part in parts]), folds) for name in grids}
    full = wins.get(str(grid.GridOptions()))
    wins |= concatenate([part.wins for part in parts])
    return [
        Discrimination(
            name,
            round(100 * float(won[tested].mean()), 1),
            int(tested.sum()),
            "" if full is None else _significance(won[tested], full[tested]),
        )
        for name, won in wins.items()
    ]


def _orders(document: Document, size: int, count: int, random: np.random.Generator) -> list[list[int]]:
    """The record's own permutations, or else `count` different ones. None is the original order."""
    given, original = document.field("permutations"), list(range(size))
    if given is None:
        drawn = dict.fromkeys(tuple(random.permutation(size).tolist()) for _ in range(2 * count))
        return [order for order in map(list, drawn) if order != original][:count]
    if not isinstance(given, list) or any(not isinstance(order, list) or sorted(order) != original for order in given):
        raise InputError(f"a permutation of {document.name} is not one of its {size} sentences; mend the record")
    return [order for order in given if order != original]


def _compare(profile: Profile, model: OrderModel | None, count: int, random: np.random.Generator) -> _Pairs | None:
    batch, pairs = profile.batch, []
    texts: list[Array] = []
    for index, (first, end) in enumerate(pairwise(batch.tokens.document_bounds.tolist())):
        orders = _orders(batch.tokens.documents[index], end - first, count, random)
        pairs += [(index, len(texts), len(texts) + 1 + number) for number in range(len(orders))]
        for order in (range(end - first), *orders):
            sentences = first + np.array(order, np.int64)
            texts.append(sentences[batch.lengths[sentences] > 0])
    if not pairs or not len(batch.tokens.words):
        return None
    documents, originals, permuted = np.array(pairs).T
    arranged = Arranged(profile, Arrangement(np.concatenate(texts), bounds_of([len(text) for text in texts])))
    leads = {
        name: {feature: (column[originals] - column[permuted]).astype(np.float32) for feature, column in table.items()}
        for name, table in _grid_features(arranged)
    }
    wins = {name: values[originals] > values[permuted] + _TIE for name, values in _values(arranged, model).items()}
    return _Pairs(documents, leads, wins)


def _grid_features(arranged: Arranged) -> Iterator[tuple[str, Table]]:
    mentions, arrangement = arranged.profile.mentions, arranged.arrangement
    unlinked = grid.fill_cells(mentions, resolve(mentions, arrangement, coreference=False), arrangement)
    for switches in _TABLE:
        options = grid.GridOptions(switches[0] == "+", switches[1] == "+", switches[2] == "+")
        cells = arranged.cells if options.coreference else unlinked
        yield str(options), grid.transition_features(cells, arrangement.bounds, options)


def _values(arranged: Arranged, model: OrderModel | None) -> Table:
    bounds = arranged.arrangement.bounds
    values = {"entity graph": grid.entity_graph(arranged.cells, bounds)}
    if arranged.profile.batch.has("vectors"):
        values["LSA"] = group_sums(arranged.similarities["vectors_1"], bounds)
    if model:
        cues = model.cue_scores(arranged.profile)
        values["default ranker"] = model.values(text_features(arranged, cues, model.join_log_odds(arranged, cues)))
    return values


def _grid_wins(leads: Table, folds: Sequence[Array]) -> Array:
    """Each fold marks the pairs to train on, and decides the others."""
    wins = np.zeros(len(folds[0]), np.bool_)
    for train in folds:
        wins[~train] = ranking_values(fit_ranking(take(leads, train), cost=_COST), take(leads, ~train)) > _TIE
    return wins


def _significance(won: Array, full: Array) -> str:
    from scipy.stats import binomtest

    differing = won != full
    chance = binomtest(int(won[differing].sum()), int(differing.sum())).pvalue if differing.any() else 1
    return "**" if chance < 0.01 else "*" if chance < 0.05 else ""
