"""Methods against reference segmentations, beside the baselines that any method must beat."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from cohspark.errors import InputError
from cohspark.evaluate import metrics
from cohspark.models.folder import Models
from cohspark.results import Result
from cohspark.segment import glue
from cohspark.segment.boundary_model import BoundaryModel
from cohspark.segment.labelled import Labelled, checked_masses, labelled_batch, labelled_batches
from cohspark.segment.segmenter import Segmenter
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document, batched
from cohspark.text.tokens import tokenize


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


def compare(
    name: str, references: Sequence[metrics.Masses], found: Sequence[metrics.Masses], tolerance: int = 1
) -> SegmentationScores:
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
    return SegmentationScores(
        name, len(rows), *(round(float(np.mean(column)), 4) for column in zip(*rows, strict=True))
    )


def baselines(references: Sequence[metrics.Masses], tolerance: int = 1) -> list[SegmentationScores]:
    """No boundary at all, and the true number of segments cut evenly or at random."""
    random, shapes = np.random.default_rng(0), [(sum(masses), len(masses)) for masses in references]
    cuts: dict[str, list[Any]] = {
        "no boundary": [[] for _ in shapes],
        "even": [units * np.arange(1, count) // count for units, count in shapes],
        "random": [1 + random.permutation(units - 1)[: count - 1] for units, count in shapes],
    }
    return [
        compare(
            name,
            references,
            [metrics.masses_of(*pair) for pair in zip(made, map(sum, references), strict=True)],
            tolerance,
        )
        for name, made in cuts.items()
    ]


def segment_labelled(
    segmenter: Segmenter, labelled: Sequence[Labelled], *, count_given: bool = False
) -> list[list[int]]:
    statistics, found = segmenter.models.statistics, []
    if count_given:
        jobs = [
            (
                replace(segmenter, limits=replace(segmenter.limits, segments=len(item.masses))),
                labelled_batch([item], statistics)[0],
            )
            for item in labelled
        ]
    else:
        jobs = [(segmenter, batch) for batch, _ in labelled_batches(labelled, statistics)]
    for each, batch in jobs:
        cuts, bounds = each.cut(batch)[0], batch.tokens.document_bounds.tolist()
        found += [metrics.masses_of(np.flatnonzero(cuts[a:b]), b - a) for a, b in pairwise(bounds)]
    return found


def mean_pk(model: BoundaryModel, labelled: Sequence[Labelled], statistics: Statistics) -> float:
    segmenter = Segmenter(Models(statistics, own={"boundaries": model.to_json()}))
    return compare("", [item.masses for item in labelled], segment_labelled(segmenter, labelled)).pk


def evaluate_segmentation(
    segmenters: Sequence[Segmenter], labelled: Sequence[Labelled], *, tolerance: int = 1, count_given: bool = False
) -> list[SegmentationScores]:
    if not labelled:
        raise InputError("there are no documents to evaluate on; check the input")
    references = [item.masses for item in labelled]
    rows = [
        compare(each.method, references, segment_labelled(each, labelled, count_given=count_given), tolerance)
        for each in segmenters
    ]
    return rows + baselines(references, tolerance)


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
