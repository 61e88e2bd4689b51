"""Documents whose true segments are known, for training and for evaluation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.errors import InputError
from cohspark.parallel import ordered_map
from cohspark.segment.curves import inner_gaps
from cohspark.stats.batch import Batch
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document, batched, in_batches
from cohspark.text.headings import is_heading
from cohspark.text.tokens import Tokens


@dataclass(frozen=True)
class Labelled:
    document: Document
    masses: list[int]
    """The sentences in each segment."""
    paragraphs: list[bool] | None = None
    """Which sentences open a paragraph, where the document, as a list of sentences, cannot say."""


def read_labels(documents: Iterable[Document], statistics: Statistics | None) -> Iterator[Labelled]:
    """From `masses`, from `paragraph_masses`, or else from the text's headings, which are then taken out."""

    def of_batch(batch: list[Document]) -> list[Labelled]:
        tokens = Batch.of(batch, statistics).tokens
        headings = is_heading(tokens)
        return [_labelled(tokens, index, headings) for index in range(len(batch))]

    return chain.from_iterable(ordered_map(of_batch, batched(documents)))


def _labelled(tokens: Tokens, index: int, headings: Array) -> Labelled:
    document = tokens.documents[index]
    own = slice(*tokens.document_bounds[index : index + 2])
    paragraphs, body = tokens.opens_paragraph[own], np.flatnonzero(~headings[own])
    if document.error:
        raise InputError(f"{document.name}: {document.error}")
    if (masses := document.field("masses")) is not None:
        return Labelled(document, checked_masses(masses, len(paragraphs), "sentences", document))
    if (masses := document.field("paragraph_masses")) is not None:
        edges = bounds_of(checked_masses(masses, int(paragraphs.sum()), "paragraphs", document))
        return Labelled(document, np.diff(np.append(np.flatnonzero(paragraphs), len(paragraphs))[edges]).tolist())
    if len(body) == len(paragraphs):
        raise InputError(f"{document.name} has no segments; give it `masses`, `paragraph_masses` or headings")
    spans = tokens.sentence_spans(index)
    units = [document.text[slice(*spans[sentence])] for sentence in body]
    edges = np.unique([0, *np.flatnonzero(np.diff(body) > 1) + 1, len(body)])
    return Labelled(
        Document("\n".join(units), document.name, units), np.diff(edges).tolist(), paragraphs[body].tolist()
    )


def checked_masses(masses: Any, units: int, kind: str, document: Document) -> list[int]:
    if not isinstance(masses, list) or not masses or not all(type(mass) is int and mass > 0 for mass in masses):
        raise InputError(f"the masses of {document.name} are not a list of positive whole numbers; mend the record")
    if sum(masses) != units:
        raise InputError(
            f"the masses of {document.name} sum to {sum(masses)}, but it has {units} {kind}; give it as `sentences`"
            " to fix its units"
        )
    return masses


def labelled_batch(labelled: Sequence[Labelled], statistics: Statistics | None) -> tuple[Batch, Array]:
    """The documents as a batch, and whether each sentence opens a segment."""
    documents = [item.document for item in labelled]
    tokens = Batch.of(documents, statistics).tokens
    labels = np.zeros(len(tokens.opens_paragraph), np.bool_)
    paragraphs = tokens.opens_paragraph.copy()
    for item, first in zip(labelled, tokens.document_bounds.tolist(), strict=False):
        labels[first + bounds_of(item.masses)[:-1]] = True
        if item.paragraphs:
            paragraphs[first : first + len(item.paragraphs)] = item.paragraphs
    return Batch(replace(tokens, opens_paragraph=paragraphs), statistics), labels


def in_groups(labelled: Iterable[Labelled]) -> Iterator[list[Labelled]]:
    """Each of a size for one batch."""
    return in_batches(labelled, lambda item: item.document.weight, 1_500_000)


def with_some_paragraphs(batch: Batch) -> Batch:
    """For training. Two documents in three lose their paragraphs, or a model would be lost in a text that has none."""
    kept = (batch.documents % 3 == 2) | ~inner_gaps(batch.tokens.document_bounds)
    return Batch(replace(batch.tokens, opens_paragraph=batch.tokens.opens_paragraph & kept), batch.statistics)
