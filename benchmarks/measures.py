"""Measures that several benchmarks take."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

import cohspark
from cohspark.coherence.order.ranker import OrderModel
from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.evaluate.order import Discrimination, evaluate_order
from cohspark.evaluate.segmentation import SegmentationScores, evaluate_segmentation
from cohspark.evaluate.sentences import balanced_examples
from cohspark.segment.labelled import Labelled
from cohspark.text.documents import Document


def auc(good: Iterable[Any], bad: Iterable[Any], name: str = "score") -> float:
    """Of one field of the scores, among the texts that have it."""
    sides = [[value for each in side if (value := getattr(each, name)) is not None] for side in (good, bad)]
    area = roc_auc_score([1] * len(sides[0]) + [0] * len(sides[1]), sides[0] + sides[1])
    return round(float(1 - area if name == "perplexity" else area), 3)


def segmentation(
    scorer: cohspark.Scorer, labelled: Iterable[Labelled], method: str = "auto", count_given: bool = False
) -> SegmentationScores:
    return evaluate_segmentation([scorer.segmenter(method)], labelled, count_given=count_given)[0]


def sentence_accuracy(statistics: cohspark.Statistics, documents: Sequence[Document]) -> float:
    """Of the classifier that the build trained, on real sentences against samples."""
    examples = balanced_examples(statistics, documents, 60_000, 0, None)
    model = statistics.model("sentences", SentenceModel.from_json)
    assert model
    return round(100 * float(np.mean((model.log_odds(examples.described) > 0) == examples.labels)), 1)


def discrimination(scorer: cohspark.Scorer, documents: Sequence[Document]) -> list[Discrimination]:
    return evaluate_order(documents, scorer.statistics, scorer.models.get("order", OrderModel.from_json))
