"""Documents whose true segments are known, for training and for evaluation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.errors import InputError
from cohspark.parallel import ordered_map
from cohspark.stats.batch import Batch
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document, batched
from cohspark.text.headings import is_heading


@dataclass(frozen=True)
class Labelled:
    document: Document
    masses: list[int]
    """The sentences in each segment."""
    paragraphs: list[bool] | None = None
    """Which sentences open a paragraph, where the document, as a list of sentences, cannot say."""


def read_labels(documents: Iterable[Document], statistics: Statistics | None) -> Iterator[Labelled]:
    """From `masses`, from `paragraph_masses`, or else from the text's headings, which are then taken out."""
    for batch in batched(documents):
        tokens = Batch.of(batch, statistics).tokens
        headings = is_heading(tokens)
        for index, (document, (first, end)) in enumerate(
            zip(batch, pairwise(tokens.document_bounds.tolist()), strict=True)
        ):
            if document.error:
                raise InputError(f"{document.name}: {document.error}")
            paragraphs = tokens.opens_paragraph[first:end]
            if (masses := document.field("masses")) is not None:
                yield Labelled(document, checked_masses(masses, end - first, "sentences", document))
            elif (masses := document.field("paragraph_masses")) is not None:
                edges = bounds_of(checked_masses(masses, int(paragraphs.sum()), "paragraphs", document))
                yield Labelled(document, np.diff(np.append(np.flatnonzero(paragraphs), end - first)[edges]).tolist())
            elif headings[first:end].any():
                body = np.flatnonzero(~headings[first:end])
                spans = tokens.sentence_spans(index)
                units = [document.text[slice(*spans[sentence])] for sentence in body]
                edges = np.unique([0, *np.flatnonzero(np.diff(body) > 1) + 1, len(body)])
                plain = Document("\n".join(units), document.name, units)
                yield Labelled(plain, np.diff(edges).tolist(), paragraphs[body].tolist())
            else:
                raise InputError(f"{document.name} has no segments; give it `masses`, `paragraph_masses` or headings")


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
    labels, paragraphs = np.zeros(len(tokens.opens_paragraph), np.bool_), tokens.opens_paragraph.copy()
    for item, first in zip(labelled, tokens.document_bounds.tolist(), strict=False):
        labels[first + bounds_of(item.masses)[:-1]] = True
        if item.paragraphs:
            paragraphs[first : first + len(item.paragraphs)] = item.paragraphs
    return Batch(replace(tokens, opens_paragraph=paragraphs), statistics), labels


def labelled_batches(labelled: Sequence[Labelled], statistics: Statistics | None) -> list[tuple[Batch, Array]]:
    bounds = bounds_of([len(batch) for batch in batched((item.document for item in labelled), 1_500_000)])
    groups = [labelled[start:end] for start, end in pairwise(bounds)]
    return list(ordered_map(lambda group: labelled_batch(group, statistics), groups))
