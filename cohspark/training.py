"""Refitting the learned models on a user's own data. Each writes one model to a folder, for `Scorer(model=...)`."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from cohspark.api import Path, Scorer
from cohspark.errors import InputError
from cohspark.models.folder import save_model
from cohspark.settings import SAMPLE_WORDS
from cohspark.text.documents import Document
from cohspark.text.inputs import Texts, as_documents
from cohspark.text.sampling import Sample, sample_documents

_MOST_SENTENCES = 100_000
_LABELS = dict.fromkeys(("1", "true", "yes", "coherent"), True) | dict.fromkeys(
    ("0", "false", "no", "incoherent"), False
)


def usable(texts: Texts) -> Iterator[Document]:
    """The documents, refusing any that cannot be used: a model or a measure should not quietly miss some."""
    for document in as_documents(texts):
        if document.error:
            raise InputError(f"{document.name}: {document.error}")
        yield document


def train_boundaries(
    scorer: Scorer, texts: Texts, out: Path, *, sample_words: int = SAMPLE_WORDS["boundaries"]
) -> dict[str, Any]:
    """From records with `masses` or `paragraph_masses`, or texts with headings."""
    from cohspark.segment.labelled import read_labels
    from cohspark.segment.refitting import fit_labelled

    sample = sample_documents(usable(texts), sample_words)
    labelled = list(read_labels(sample.documents, scorer.models.statistics))
    model = fit_labelled(labelled, scorer.models.statistics)
    summary = {"documents": len(labelled), "boundaries": sum(len(item.masses) - 1 for item in labelled)}
    return _saved(out, "boundaries", model.to_json(), summary, sample)


def train_sentences(
    scorer: Scorer,
    texts: Texts,
    out: Path,
    *,
    learner: str = "boosting",
    label_field: str = "label",
    sample_words: int = SAMPLE_WORDS["sentences"],
) -> dict[str, Any]:
    """From records with a label, 1 for coherent and 0 for not; or from good text alone, against samples."""
    from cohspark.coherence.sentences.training import against_samples, fit_classifier, text_examples

    statistics = scorer.statistics
    sample = sample_documents(usable(texts), sample_words)
    documents = [sample.documents[index] for index in np.random.default_rng(0).permutation(len(sample.documents))]
    labels = _labels(documents, label_field)
    examples = text_examples(statistics, documents, limit=_MOST_SENTENCES // (1 if labels else 2), labels=labels)
    if examples is None:
        raise InputError("no sentence is long enough to judge; give sentences of 7 words or more")
    model = fit_classifier(examples if labels else against_samples(statistics, examples), learner)
    return _saved(out, "sentences", model.to_json(), model.summary, sample)


def train_order(
    scorer: Scorer, texts: Texts, out: Path, *, sample_words: int = SAMPLE_WORDS["order"]
) -> dict[str, Any]:
    """From texts in their right order, or records of a `better` and a `worse` text, less any `split` of `test`."""
    from cohspark.coherence.order.training import fit_own

    sample = sample_documents((each for each in as_documents(texts) if each.field("split") != "test"), sample_words)
    records: Texts = sample.documents
    if preferences := any(each.field("better") is not None for each in sample.documents):
        sides = product(sample.documents, ("better", "worse"))
        records = [{"id": f"{each.name} ({side})", "text": each.field(side)} for each, side in sides]
    model = fit_own(scorer.statistics, list(usable(records)), preferences=preferences, parser=scorer.parser)
    return _saved(out, "order", model.to_json(), model.summary or {}, sample)


def _saved(out: Path, name: str, content: dict[str, Any], summary: dict[str, Any], sample: Sample) -> dict[str, Any]:
    left_out = {"left_out_of_sample": sample.left_out} if sample.left_out else {}
    return {"model": save_model(out, name, content), **summary, **left_out}


def _labels(documents: Sequence[Document], field: str) -> list[bool] | None:
    """None where no document has a label, or all are coherent."""
    if all(document.field(field) is None for document in documents):
        return None
    labels = [_label(document.field(field), document) for document in documents]
    return None if all(labels) else labels


def _label(value: Any, document: Document) -> bool:
    text = str(value).strip().lower().removesuffix(".0")
    if text not in _LABELS:
        raise InputError(f"{document.name} has the label {value!r}; give 1 for coherent and 0 for not")
    return _LABELS[text]
