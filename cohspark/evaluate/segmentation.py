"""Methods against reference segmentations, beside the baselines that any method must beat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from cohspark.arrays import Array
from cohspark.errors import InputError
from cohspark.models.folder import Models
from cohspark.parallel import ordered_map
from cohspark.results import Result
from cohspark.segment import glue, metrics
from cohspark.segment.boundary_model import BoundaryModel
from cohspark.segment.labelled import Labelled, checked_masses, in_groups, labelled_batch
from cohspark.segment.segmenter import Segmenter
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document, batched
from cohspark.text.tokens import tokenize

BASELINES = ("no boundary", "even", "random")


@dataclass(frozen=True)
class SegmentationScores(Result):
    """Means over documents. Units are sentences."""

    method: str
    documents: int
    pk: float
    window_diff: float
    weighted_window_diff: float
    precision: float
    recall: float
    f1: float
    near_precision: float
    near_recall: float
    near_f1: float
    segments: float
    true_segments: float


def evaluate_segmentation(
    segmenters: Sequence[Segmenter], labelled: Iterable[Labelled], *, tolerance: int = 1, count_given: bool = False
) -> list[SegmentationScores]:
    """A row for each segmenter, and then for each of the baselines."""

    def sums(group: list[Labelled]) -> tuple[int, Array]:
        references = [item.masses for item in group]
        found = [segment_labelled(each, group, count_given=count_given) for each in segmenters] + _baselines(references)
        return len(group), np.array([_sums(references, masses, tolerance) for masses in found])

    names = [each.method for each in segmenters] + list(BASELINES)
    documents, totals = 0, np.zeros(1)
    for count, part in ordered_map(sums, in_groups(labelled)):
        documents, totals = documents + count, totals + part
    if not documents:
        raise InputError("there are no documents to evaluate on; check the input")
    means = np.round(totals / documents, 4).tolist()
    return [SegmentationScores(name, documents, *row) for name, row in zip(names, means, strict=True)]


def _sums(references: Sequence[metrics.Masses], found: Sequence[metrics.Masses], tolerance: int) -> Array:
    """Of the fields of `SegmentationScores`, from `pk` on."""
    rows = [
        (
            *(measure(*pair) for measure in (metrics.pk, metrics.window_diff, metrics.weighted_window_diff)),
            *metrics.precision_recall_f1(*pair),
            *metrics.precision_recall_f1(*pair, tolerance),
            len(pair[1]),
            len(pair[0]),
        )
        for pair in zip(references, found, strict=True)
    ]
    return np.sum(rows, axis=0)


def _baselines(references: Sequence[metrics.Masses]) -> list[list[list[int]]]:
    """No boundary at all, and the true number of segments cut evenly or at random."""
    random = np.random.default_rng(0)
    shapes = [(sum(masses), len(masses)) for masses in references]
    return [
        [[units] for units, _ in shapes],
        [metrics.masses_of(units * np.arange(1, count) // count, units) for units, count in shapes],
        [metrics.masses_of(1 + random.permutation(units - 1)[: count - 1], units) for units, count in shapes],
    ]


def segment_labelled(segmenter: Segmenter, group: Sequence[Labelled], *, count_given: bool = False) -> list[list[int]]:
    if count_given:
        told = (replace(segmenter, limits=replace(segmenter.limits, segments=len(item.masses))) for item in group)
        return [segment_labelled(each, [item])[0] for each, item in zip(told, group, strict=True)]
    batch = labelled_batch(group, segmenter.models.statistics)[0]
    cuts, bounds = segmenter.cut(batch)[0], batch.tokens.document_bounds.tolist()
    return [metrics.masses_of(np.flatnonzero(cuts[first:end]), end - first) for first, end in pairwise(bounds)]


def mean_pk(model: BoundaryModel, labelled: Sequence[Labelled], statistics: Statistics) -> float:
    segmenter = Segmenter(Models(statistics, own={"boundaries": model.to_json()}))
    return evaluate_segmentation([segmenter], labelled)[0].pk


def with_group_opinion(documents: Iterable[Document], agree: int | None) -> Iterator[Document]:
    """Records with `judges`, a list or an object of each judge's masses, get the group's opinion as their `masses`."""
    for document in documents:
        judges = document.field("judges")
        if judges and (agree or document.field("masses") is None):
            each = list(judges.values()) if isinstance(judges, dict) else judges
            units = len(document.units) if document.units is not None else sum(each[0])
            opinion = metrics.group_opinion(
                [checked_masses(masses, units, "units", document) for masses in each], agree
            )
            document = replace(document, fields={**(document.fields or {}), "masses": opinion})
        yield document


def glued_test(
    documents: Iterable[Document], count: int, *, parts: int = 10, words: int = 180, seed: int = 0
) -> list[Labelled]:
    """Documents of excerpts from unrelated ones. A method is then penalised for any real shift within an excerpt."""
    sources = [source for batch in batched(documents) for source in glue.Source.all_of(tokenize(batch))]
    if len(sources) < 2:
        raise InputError("gluing needs at least two documents of three sentences; give more input")
    random = np.random.default_rng(seed)
    return [replace(glue.glue_unrelated(sources, random, parts, words), paragraphs=None) for _ in range(count)]
