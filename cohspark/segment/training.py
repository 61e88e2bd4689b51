"""Fitting the boundary models: without labels on held-out text, or on a user's labelled segments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cohspark.arrays import Array, bounds_of, rolled
from cohspark.errors import InputError
from cohspark.models.linear import Occurrences, SparseLinear
from cohspark.models.trees import Trees
from cohspark.parallel import ordered_map
from cohspark.segment import curves, features
from cohspark.segment.boundary_model import BoundaryModel, cue_columns
from cohspark.segment.glue import Source, training_documents
from cohspark.segment.granularity import Granularity
from cohspark.segment.labelled import Labelled, labelled_batches
from cohspark.stats.batch import Batch
from cohspark.stats.statistics import Statistics
from cohspark.text.tokens import Tokens

_KEPT_SHARE, _PLAIN_GAPS = 0.2, 50_000
_REUSE = 3.3
"""The glued text is this many times as long as the text that it is cut from."""
_FEWEST_BOUNDARIES = 20
_BLEND = 0.4


def fit_unlabelled(
    texts: Sequence[Tokens], statistics: Statistics | None, methods: Sequence[str]
) -> list[BoundaryModel]:
    """A model for each method, from glued excerpts of these texts; none if they are too few."""
    sources = [source for tokens in texts for source in Source.all_of(tokens)]
    words = sum(int(source.words[-1]) for source in sources)
    if len(sources) < 4 or words < 5000:
        return []
    cues = fit_cues([(Batch(tokens), tokens.opens_paragraph) for tokens in texts])
    batches = labelled_batches(list(training_documents(sources, max(100_000, int(_REUSE * words)))), statistics)
    rounds = int(np.clip(words / 5000, 60, 200))
    trees = {method: fit_trees(batches, method, [cues], rounds // (1 + (method == "beeferman"))) for method in methods}
    return [BoundaryModel(method, trees[method], cues, blend=_BLEND * (method == "learned")) for method in methods]


def fit_labelled(labelled: Sequence[Labelled], statistics: Statistics | None) -> BoundaryModel:
    """Counted documents are read without their own counts, as they will be when they are segmented."""
    cuts = sum(len(item.masses) - 1 for item in labelled)
    if cuts < _FEWEST_BOUNDARIES or all(set(item.masses) == {1} for item in labelled):
        raise InputError(
            f"the documents have {cuts} boundaries; training needs {_FEWEST_BOUNDARIES}, and gaps that are none"
        )
    method = "learned" if statistics and statistics.has("vectors") else "lexical"
    batches = [_with_some_paragraphs(*pair) for pair in labelled_batches(labelled, statistics)]
    trees = fit_trees(batches, method, [fit_cues(batches, fold) for fold in (0, 1)], int(np.clip(cuts / 10, 50, 300)))
    words = np.concatenate([np.diff(batch.tokens.token_bounds) for batch, _ in batches]) + 1.0
    segments, usual = np.array([len(item.masses) for item in labelled]), Granularity()
    # The slope is drawn towards the usual one, which it stays at if the documents are all of one length.
    lengths, counts = np.log(words) - np.log(words).mean(), np.log(segments)
    power = float(np.clip((lengths @ counts + 5 * usual.power) / (lengths @ lengths + 5), 0, 1))
    granularity = Granularity(float(segments.sum() / (words**power).sum()), power, 0.6)
    return BoundaryModel(method, trees, fit_cues(batches), granularity)


def _with_some_paragraphs(batch: Batch, labels: Array) -> tuple[Batch, Array]:
    """Two documents in three lose their paragraphs, or the model would be lost in a text that has none."""
    kept = (batch.documents % 3 == 0) | ~curves.inner_gaps(batch.tokens.document_bounds)
    return Batch(replace(batch.tokens, opens_paragraph=batch.tokens.opens_paragraph & kept), batch.statistics), labels


def fit_cues(batches: Sequence[tuple[Batch, Array]], fold: int | None = None) -> SparseLinear:
    """From whether each sentence opens something. With a fold, the documents of that parity are left out."""
    offsets = bounds_of([len(labels) for _, labels in batches])
    found = [features.cue_words(batch) for batch, _ in batches]
    rows = np.concatenate([part.rows + offset for part, offset in zip(found, offsets, strict=False)])
    used = np.concatenate(
        [curves.inner_gaps(batch.tokens.document_bounds) & (batch.documents % 2 != fold) for batch, _ in batches]
    )
    occurrences, labels = (
        Occurrences(rows, np.concatenate([part.keys for part in found])),
        np.concatenate([labels for _, labels in batches]),
    )
    return SparseLinear.fit(occurrences, labels, used, min_count=12, penalty=10)


def fit_trees(batches: Sequence[tuple[Batch, Array]], method: str, cues: Sequence[SparseLinear], rounds: int) -> Trees:
    """Document d is scored by `cues[d % len(cues)]`, which did not see it. Most gaps without a boundary are skipped."""

    def examples(item: tuple[Batch, Array]) -> tuple[features.Table, Array, Array]:
        batch, labels = item
        bounds, found = batch.tokens.document_bounds, features.cue_words(batch)
        cue = np.choose(batch.documents % len(cues), [model.predict(found, len(labels)) for model in cues])
        telling = labels | rolled(labels, 1) | rolled(labels, -1) | batch.tokens.opens_paragraph
        chance = np.where(telling, 1, min(1, max(_KEPT_SHARE, _PLAIN_GAPS / total)))
        kept = curves.inner_gaps(bounds) & (np.random.default_rng(0).random(len(labels)) < chance)
        table = features.describe(batch, method) | cue_columns(cue, bounds)
        return {name: column[kept].astype(np.float32) for name, column in table.items()}, labels[kept], 1 / chance[kept]

    total = sum(len(labels) for _, labels in batches)
    tables, labels, weights = zip(*ordered_map(examples, batches), strict=True)
    table = {name: np.concatenate([part[name] for part in tables]) for name in tables[0]}
    return Trees.boosted(table, np.concatenate(labels), np.concatenate(weights), rounds=rounds)
