"""Refitting the learned models on a user's own data. Each writes one model to a folder, for `Scorer(model=...)`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cohspark.api import Path, Scorer
from cohspark.errors import InputError
from cohspark.models.folder import save_model
from cohspark.text.documents import Document
from cohspark.text.inputs import Texts, as_documents

_MOST_SENTENCES = 100_000
_LABELS = {
    "1": True,
    "true": True,
    "yes": True,
    "coherent": True,
    "0": False,
    "false": False,
    "no": False,
    "incoherent": False,
}


def usable(texts: Texts) -> Iterator[Document]:
    """The documents, refusing any that cannot be used: a model or a measure should not quietly miss some."""
    for document in as_documents(texts):
        if document.error:
            raise InputError(f"{document.name}: {document.error}")
        yield document


def train_boundaries(scorer: Scorer, texts: Texts, out: Path) -> dict[str, Any]:
    """From records with `masses` or `paragraph_masses`, or texts with headings."""
    from cohspark.segment.labelled import read_labels
    from cohspark.segment.training import fit_labelled

    labelled = list(read_labels(as_documents(texts), scorer.models.statistics))
    model = fit_labelled(labelled, scorer.models.statistics)
    boundaries = sum(len(item.masses) - 1 for item in labelled)
    return {
        "model": save_model(out, "boundaries", model.to_json()),
        "documents": len(labelled),
        "boundaries": boundaries,
    }


def train_sentences(
    scorer: Scorer, texts: Texts, out: Path, *, learner: str = "boosting", label_field: str = "label"
) -> dict[str, Any]:
    """From records with a label, 1 for coherent and 0 for not; or from good text alone, against samples."""
    from cohspark.coherence.sentences.training import against_samples, fit_classifier, text_examples

    documents, statistics = list(usable(texts)), scorer.statistics
    documents = [documents[index] for index in np.random.default_rng(0).permutation(len(documents))]
    given = [document.field(label_field) for document in documents]
    labels = (
        None
        if all(label is None for label in given)
        else [_label(*pair) for pair in zip(given, documents, strict=True)]
    )
    labels = None if labels and all(labels) else labels
    examples = text_examples(statistics, documents, limit=_MOST_SENTENCES // (1 if labels else 2), labels=labels)
    if examples is None:
        raise InputError("no sentence is long enough to judge; give sentences of 7 words or more")
    model = fit_classifier(examples if labels else against_samples(statistics, examples), learner)
    return {"model": save_model(out, "sentences", model.to_json()), **(model.summary or {})}


def _label(value: Any, document: Document) -> bool:
    text = str(value).strip().lower().removesuffix(".0")
    if text not in _LABELS:
        raise InputError(f"{document.name} has the label {value!r}; give 1 for coherent and 0 for not")
    return _LABELS[text]


def train_order(scorer: Scorer, texts: Texts, out: Path) -> dict[str, Any]:
    """From texts in their right order, or records of a `better` and a `worse` text, less any `split` of `test`."""
    from cohspark.coherence.order.training import fit_own

    records = [record for record in as_documents(texts) if record.field("split") != "test"]
    preferences = any(record.field("better") is not None for record in records)
    sides = [
        {"id": f"{record.name} ({side})", "text": record.field(side)}
        for record in records
        for side in ("better", "worse")
        if preferences
    ]
    model = fit_own(scorer.statistics, list(usable(sides or records)), preferences=preferences, parser=scorer.parser)
    return {"model": save_model(out, "order", model.to_json()), **(model.summary or {})}
