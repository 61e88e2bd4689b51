"""Fitting the boundary models without labels, on glued excerpts of held-out text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, rolled
from cohspark.models.linear import Occurrences, SparseLinear
from cohspark.models.trees import Trees
from cohspark.parallel import ordered_map
from cohspark.segment import curves, features
from cohspark.segment.boundary_model import BoundaryModel, gap_table
from cohspark.segment.glue import Source, training_documents
from cohspark.segment.labelled import Labelled, in_groups, labelled_batch, with_some_paragraphs
from cohspark.stats.batch import Batch
from cohspark.stats.rows import concatenate, take
from cohspark.stats.statistics import Statistics
from cohspark.text.tokens import Tokens

_KEPT_SHARE, _PLAIN_GAPS = 0.2, 50_000
_REUSE = 3.3
"""The glued text is this many times as long as the text that it is cut from."""
_BLEND = 0.7


class Taught(NamedTuple):
    batch: Batch
    labels: Array
    """Whether each sentence opens something."""


class Examples(NamedTuple):
    """Some gaps of a batch."""

    gaps: Array
    table: features.Table
    labels: Array
    weights: Array

    def where(self, wanted: Array) -> "Examples":
        """Those among the wanted gaps of the batch."""
        rows = wanted[self.gaps]
        return Examples(self.gaps[rows], take(self.table, rows), self.labels[rows], self.weights[rows])


def fit_unlabelled(
    texts: Sequence[Tokens], statistics: Statistics | None, methods: Sequence[str]
) -> list[BoundaryModel]:
    """A model for each method, from glued excerpts of these texts; none if they are too few."""
    sources = [source for tokens in texts for source in Source.all_of(tokens)]
    words = sum(int(source.words[-1]) for source in sources)
    if len(sources) < 4 or words < 5000:
        return []
    cues = fit_cues([Taught(Batch(tokens), tokens.opens_paragraph) for tokens in texts])
    taught = teach(list(training_documents(sources, max(100_000, int(_REUSE * words)))), statistics)
    rounds = int(np.clip(words / 5000, 60, 200))
    gaps = sum(len(item.labels) for item in taught)

    def fit(method: str) -> BoundaryModel:
        def of_batch(item: Taught) -> Examples:
            cue = cues.predict(features.cue_words(item.batch), len(item.labels))
            return choose_examples(item, gap_table(item.batch, method, cue, with_network=False), gaps)

        examples = list(ordered_map(of_batch, taught))
        if method == "beeferman":
            return BoundaryModel(method, fit_trees(examples, rounds // 2), cues)
        return BoundaryModel(method, fit_trees(examples, rounds), cues, blend=_BLEND)

    return list(map(fit, methods))


def teach(labelled: Sequence[Labelled], statistics: Statistics | None) -> list[Taught]:
    batches = ordered_map(lambda group: labelled_batch(group, statistics), in_groups(labelled))
    return [Taught(with_some_paragraphs(batch), labels) for batch, labels in batches]


def fit_cues(taught: Sequence[Taught], parity: int | None = None) -> SparseLinear:
    """With a parity, the documents that have it are left out."""
    offsets = bounds_of([len(item.labels) for item in taught])
    found = Occurrences.join([features.cue_words(item.batch) for item in taught], offsets)
    used = [curves.inner_gaps(batch.tokens.document_bounds) & (batch.documents % 2 != parity) for batch, _ in taught]
    labels = np.concatenate([item.labels for item in taught])
    return SparseLinear.fit(found, labels, np.concatenate(used), min_count=12, penalty=10)


def choose_examples(item: Taught, table: features.Table, all_gaps: int) -> Examples:
    """In a long text, most gaps that are near no boundary are skipped, and those that stay weigh more."""
    batch, labels = item
    telling = labels | rolled(labels, 1) | rolled(labels, -1) | batch.tokens.opens_paragraph
    chance = np.where(telling, 1, np.clip(_PLAIN_GAPS / all_gaps, _KEPT_SHARE, 1))
    drawn = np.random.default_rng(0).random(len(labels)) < chance
    gaps = np.flatnonzero(curves.inner_gaps(batch.tokens.document_bounds) & drawn)
    columns = {name: column[gaps].astype(np.float32) for name, column in table.items()}
    return Examples(gaps, columns, labels[gaps], 1 / chance[gaps])


def fit_trees(examples: Sequence[Examples], rounds: int) -> Trees:
    _, tables, labels, weights = zip(*examples, strict=True)
    return Trees.boosted(concatenate(tables), np.concatenate(labels), np.concatenate(weights), rounds=rounds)
