"""The coherence features as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from cohspark.api import Scorer
from cohspark.arrays import Array
from cohspark.text.inputs import Texts, as_documents

_PLACES = ("id", "sentence", "start", "end")


class CoherenceFeatures(TransformerMixin, BaseEstimator):
    """Texts in, a row for each out: the mean of each feature over its sentences, or zeros if it has none."""

    def __init__(self, stats: str) -> None:
        self.stats = stats

    def fit(self, X: Texts, y: Any = None) -> Self:
        self.scorer_ = Scorer(self.stats)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array(self.scorer_.features([]).drop_columns(list(_PLACES)).column_names, object)

    def transform(self, X: Texts) -> Array:
        texts = [
            {"id": number, "text": document.units or document.text} for number, document in enumerate(as_documents(X))
        ]
        table = self.scorer_.features(texts).to_pandas()
        means = table.drop(columns=list(_PLACES)).groupby(table["id"].astype(int)).mean()
        return means.reindex(range(len(texts)), fill_value=0).to_numpy(np.float64)
