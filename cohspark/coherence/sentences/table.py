"""The sentence features as a table for users."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.coherence.sentences.features import describe
from cohspark.errors import InputError
from cohspark.models.folder import Models
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document


def feature_table(models: Models, statistics: Statistics, documents: Sequence[Document]) -> pa.Table:
    """`id`, `sentence`, `start`, `end`, `judged`, and the features. The likelihood ratio needs the sentence model."""
    if fault := next((document for document in documents if document.error), None):
        raise InputError(f"{fault.name}: {fault.error}")
    # An empty sentence at the end gives the table its columns even where there is no text.
    tokens = statistics.tokenize([*documents, Document("", units=[""])])
    described = describe(statistics.read(tokens))
    model = models.get("sentences", SentenceModel.from_json)
    features = described.with_ratio(model.densities) if model else described.table
    places = [
        (str(document.name), number, *span)
        for index, document in enumerate(documents)
        for number, span in enumerate(tokens.sentence_spans(index))
    ]
    kinds = {"id": pa.string(), "sentence": pa.int64(), "start": pa.int64(), "end": pa.int64()}
    columns = {
        name: pa.array([place[column] for place in places], kind) for column, (name, kind) in enumerate(kinds.items())
    }
    return pa.table(
        columns
        | {"judged": described.judged[:-1]}
        | {name: column[:-1].astype(np.float32) for name, column in features.items()}
    )
