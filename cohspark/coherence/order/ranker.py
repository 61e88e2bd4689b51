"""The default ranker: a linear ranking function over the entity grid, the joins, and where words tend to stand.

`order_coherence` sets a text's value against the values of its own shuffles, which takes out its subject. All
features are means over sentences, which takes out its length.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, owners, ranges
from cohspark.coherence.entities import grid
from cohspark.coherence.entities.coreference import Arrangement
from cohspark.coherence.order.joins import Arranged, Table
from cohspark.coherence.order.profile import Profile
from cohspark.coherence.order.svm import ranking_values
from cohspark.models.linear import SparseLinear, combine, sigmoid
from cohspark.models.trees import Trees
from cohspark.stats.rows import take

MIN_SENTENCES = 2
_LOCAL = ("terms_", "vectors_", "centred_1", "joins", "good_joins")
"""The features whose level means the same in a text of any length."""
_GRID = grid.GridOptions(lengths=(2,))
_ACROSS_PARAGRAPHS = 0.5
"""A new paragraph may change the subject, so a join there weighs this much."""
_SHUFFLED_SENTENCES, _FEWEST_SHUFFLES, _MOST_SHUFFLES = 80, 1, 8


class Verdict(NamedTuple):
    coherence: Array
    """For each document, from 0 to 1; NaN if it has too few sentences."""
    joins: Array
    """For each sentence, the probability that it belongs after the last; NaN for a first sentence."""
    graph: Array


def shuffles(profile: Profile, counts: Array, salt: int = 0) -> tuple[Arrangement, Array]:
    """`counts[d]` shuffles of each document without its empty sentences, and each one's document.

    They follow from the sentences' words alone, so all orders of one text get the same shuffles.
    """
    batch = profile.batch
    filled, documents = as_given(profile), np.repeat(np.arange(len(counts)), counts)
    sizes = np.diff(filled.bounds)[documents]
    bounds = bounds_of(sizes)
    sentences = filled.sentences[ranges(filled.bounds[documents], sizes)]
    texts = owners(bounds)
    rounds = (np.arange(len(documents)) - bounds_of(counts)[documents] + salt)[texts]
    keys = combine(rounds + 1 + batch.lengths[sentences], profile.hashes[sentences])
    return Arrangement(sentences[np.lexsort((keys, texts))], bounds), documents


def as_given(profile: Profile) -> Arrangement:
    filled = profile.batch.lengths > 0
    return Arrangement(np.flatnonzero(filled), bounds_of(filled)[profile.batch.tokens.document_bounds])


def join_arrangements(first: Arrangement, second: Arrangement) -> Arrangement:
    return Arrangement(
        np.append(first.sentences, second.sentences), np.append(first.bounds, first.bounds[-1] + second.bounds[1:])
    )


def text_features(arranged: Arranged, cues: Table, joins: Array | None) -> Table:
    """A row for each text. `joins` has the log odds of each of its rows."""
    (sentences, bounds), places = arranged.arrangement, arranged.places
    sizes, batch = np.diff(bounds), arranged.profile.batch
    # Paragraph breaks stay where they are when sentences move.
    given = as_given(arranged.profile)
    breaks = batch.tokens.opens_paragraph[given.sentences[given.bounds[batch.documents[sentences]] + places]]
    weights = (places > 0) * np.where(breaks, _ACROSS_PARAGRAPHS, 1)
    total, size = np.maximum(group_sums(weights, bounds), 1e-9), np.maximum(sizes, 1)

    def mean(values: Array) -> Array:
        return group_sums(values.astype(np.float64), bounds) / size

    table = {name: group_sums(values * weights, bounds) / total for name, values in arranged.similarities.items()}
    if joins is not None:
        for name, values in (("joins", joins), ("good_joins", np.maximum(joins - 1, 0))):
            table[name] = group_sums(values * weights, bounds) / total
    table |= {name: mean(values) for name, values in (arranged.givenness | arranged.spacing).items()}
    slope = (places + 0.5) / size[arranged.texts] - 0.5
    is_last = places == sizes[arranged.texts] - 1
    for name, column in (cues | {"length": np.log1p(batch.lengths)}).items():
        centred = column[sentences] - mean(column[sentences])[arranged.texts]
        table[f"{name}_trend"] = mean(centred * slope)
        for where, mask in (("first", places == 0), ("second", places == 1), ("last", is_last)):
            table[f"{name}_{where}"] = group_sums(centred * mask, bounds) / np.maximum(size, 5)
    years = arranged.profile.traits["year"][sentences]
    dated = np.flatnonzero(years)
    for back in (1, 2, 3):
        later, earlier = dated[back:], dated[:-back]
        steps = np.sign(years[later] - years[earlier]) * (arranged.texts[later] == arranged.texts[earlier])
        table[f"chronology_{back}"] = np.bincount(arranged.texts[later], steps, len(sizes)) / size
    table["graph"] = np.log1p(grid.entity_graph(arranged.cells, bounds))
    transitions = grid.transition_features(arranged.cells, bounds, _GRID)
    return table | {name: shares for name, shares in transitions.items() if "salient" in name}


@dataclass(frozen=True)
class OrderModel:
    cues: dict[str, SparseLinear]
    """From a sentence's wording: `opens`, `closes` and `position`; and the same with `own_` from a user's texts."""
    joins: Trees | None
    weights: dict[str, float]
    calibration: tuple[float, ...]
    """The weights of the columns of `evidence` in the log odds."""
    summary: dict[str, Any] | None = None

    def cue_scores(self, profile: Profile) -> Table:
        return {name: model.predict(profile.wording, len(profile.batch.lengths)) for name, model in self.cues.items()}

    def join_log_odds(self, arranged: Arranged, cues: Table) -> Array | None:
        return self.joins.predict(arranged.join_features(cues)) if self.joins else None

    def values(self, table: Table) -> Array:
        return ranking_values(self.weights, table)

    def evidence(self, table: Table, chance: Array, sizes: Array) -> Array:
        """For each text: its lead over the mean value of its shuffles, its value, the local part of that, and 1.

        The few joins of a short text say less. A long text's shuffles are worse than a short one's, which is no merit
        of the text, so its lead over them is scaled down.
        """
        values = self.values(table)
        local = self.values({name: table[name] for name in table if name.startswith(_LOCAL)})
        lead = (values - chance) * (12 / np.clip(sizes, 12, 300)) ** 0.25
        return np.column_stack([lead, values, local, np.ones(len(values))]) * ((sizes - 1) / (sizes + 1))[:, None]

    def judge(self, profile: Profile) -> Verdict:
        given, cues = as_given(profile), self.cue_scores(profile)
        sizes, count = np.diff(given.bounds), len(given.bounds) - 1
        shuffled, documents = shuffles(profile, shuffle_counts(sizes))
        arranged = Arranged(profile, join_arrangements(given, shuffled))
        log_odds = self.join_log_odds(arranged, cues)
        table = text_features(arranged, cues, log_odds)
        values = self.values(table)
        chance = np.bincount(documents, values[count:], count) / np.maximum(np.bincount(documents, minlength=count), 1)
        joins = np.full(len(profile.batch.lengths), np.nan)
        if log_odds is not None:
            joins[given.sentences] = np.where(arranged.places > 0, sigmoid(log_odds), np.nan)[: len(given.sentences)]
        coherence = sigmoid(self.evidence(take(table, slice(count)), chance, sizes) @ self.calibration)
        return Verdict(np.where(sizes >= MIN_SENTENCES, coherence, np.nan), joins, np.expm1(table["graph"][:count]))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "cues": {name: cue.to_json() for name, cue in self.cues.items()},
            "joins": self.joins and self.joins.to_json(),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "OrderModel":
        cues = {name: SparseLinear.from_json(cue) for name, cue in stored["cues"].items()}
        joins = Trees.from_json(stored["joins"]) if stored["joins"] else None
        return cls(cues, joins, stored["weights"], tuple(stored["calibration"]), stored["summary"])


def shuffle_counts(sizes: Array) -> Array:
    """A long text's one shuffle is already a mean over many joins."""
    counts = np.clip(_SHUFFLED_SENTENCES // np.maximum(sizes, 1), _FEWEST_SHUFFLES, _MOST_SHUFFLES)
    return counts * (sizes >= MIN_SENTENCES)
