"""Fitting a boundary model on a user's labelled segments.

The trees see the shipped network's opinions too. How far to blend with that network, and how readily to cut, are then
chosen by Pk on documents that trial trees did not see.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array
from cohspark.errors import InputError
from cohspark.models.linear import SparseLinear
from cohspark.parallel import ordered_map
from cohspark.segment import features
from cohspark.segment.boundary_model import BoundaryModel, blended, gap_table
from cohspark.segment.granularity import Granularity, choose
from cohspark.segment.labelled import Labelled
from cohspark.segment.metrics import masses_of, pk
from cohspark.segment.training import Examples, Taught, choose_examples, fit_cues, fit_trees, teach
from cohspark.stats.statistics import Statistics

_FEWEST_BOUNDARIES, _FEWEST_TO_TRY = 20, 12
_FOLDS = 4
_ENOUGH_TO_MEASURE = 500
"""Folds are tried until they have had this many documents."""
_BLENDS, _CAUTIONS = (0.0, 0.35, 0.7), (0.0, 0.5, 1.0, 1.5)


class _Setting(NamedTuple):
    granularity: Granularity
    blend: float
    caution: float
    """Taken off the log odds."""


class _Described(NamedTuple):
    taught: Taught
    table: features.Table
    examples: Examples
    folds: Array
    """Each sentence's."""


def fit_labelled(labelled: Sequence[Labelled], statistics: Statistics | None) -> BoundaryModel:
    """Counted documents are read without their own counts, as they will be when they are segmented."""
    cuts = sum(len(item.masses) - 1 for item in labelled)
    if cuts < _FEWEST_BOUNDARIES or all(set(item.masses) == {1} for item in labelled):
        raise InputError(
            f"the documents have {cuts} boundaries; training needs {_FEWEST_BOUNDARIES}, and gaps that are none"
        )
    method = "learned" if statistics and statistics.has("vectors") else "lexical"
    taught, rounds = teach(labelled, statistics), int(np.clip(cuts / 10, 50, 200))
    *halves, cues = ordered_map(partial(fit_cues, taught), (0, 1, None))
    gaps = sum(len(item.labels) for item in taught)
    described = list(ordered_map(partial(_describe, method, halves, gaps), taught))
    setting = _Setting(_granularity(taught, np.array([len(item.masses) for item in labelled])), _BLENDS[1], 0)
    if len(labelled) >= _FEWEST_TO_TRY:
        setting = _best_setting(described, method, rounds, setting)
    trees = fit_trees([each.examples for each in described], rounds)
    trees = replace(trees, bias=trees.bias - setting.caution / (1 - setting.blend))
    return BoundaryModel(method, trees, cues, setting.granularity, setting.blend)


def _describe(method: str, halves: Sequence[SparseLinear], all_gaps: int, item: Taught) -> _Described:
    """A document's cue score comes from the model that did not see it."""
    batch, found = item.batch, features.cue_words(item.batch)
    cue = np.choose(batch.documents % 2, [model.predict(found, len(item.labels)) for model in halves])
    table = {name: each.astype(np.float32) for name, each in gap_table(batch, method, cue, with_network=True).items()}
    folds = (batch.documents + len(item.labels)) % _FOLDS
    return _Described(item, table, choose_examples(item, table, all_gaps), folds)


def _granularity(taught: Sequence[Taught], segments: Array) -> Granularity:
    """The labels' own. Its power is drawn towards the usual one, where it stays if all documents have one length."""
    words = np.concatenate([np.diff(item.batch.tokens.token_bounds) for item in taught]) + 1.0
    lengths = np.log(words) - np.log(words).mean()
    power = float(np.clip((lengths @ np.log(segments) + 5 * Granularity().power) / (lengths @ lengths + 5), 0, 1))
    return Granularity(float(segments.sum() / (words**power).sum()), power, 0.6)


def _best_setting(described: Sequence[_Described], method: str, rounds: int, own: _Setting) -> _Setting:
    documents = sum(len(each.taught.batch.tokens.documents) for each in described)
    tried = min(_FOLDS, -(-_ENOUGH_TO_MEASURE * _FOLDS // documents))
    odds = [np.zeros(len(each.folds)) for each in described]
    for fold in range(tried):
        examples = [each.examples.where(each.folds != fold) for each in described]
        if len(np.unique(np.concatenate([part.labels for part in examples]))) < 2:
            return own
        trees = fit_trees(examples, rounds)
        for each, found in zip(described, odds, strict=True):
            found[each.folds == fold] = trees.predict(each.table)[each.folds == fold]
    settings = [_Setting(*values) for values in product((own.granularity, Granularity()), _BLENDS, _CAUTIONS)]
    work = partial(_errors, method, settings, tried)
    errors = np.sum(list(ordered_map(work, zip(described, odds, strict=True))), axis=0)
    return settings[int(np.argmin(errors))]


def _errors(method: str, settings: Sequence[_Setting], tried: int, item: tuple[_Described, Array]) -> list[float]:
    """For each setting, the sum of Pk over the documents of the folds that were tried."""
    ((batch, labels), _, _, folds), odds = item
    bounds = batch.tokens.document_bounds.tolist()
    spans = [slice(first, end) for first, end in pairwise(bounds) if first < end and folds[first] < tried]

    def masses(cuts: Array) -> list[list[int]]:
        return [masses_of(np.flatnonzero(cuts[span][1:]) + 1, span.stop - span.start) for span in spans]

    references = masses(labels)
    proposals = (
        choose(batch, method, blended(batch, odds, blend) - caution, None, granularity)
        for granularity, blend, caution in settings
    )
    return [sum(map(pk, references, masses(proposal.chosen))) for proposal in proposals]
