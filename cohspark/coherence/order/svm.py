"""The ranking SVM (Joachims 2002): weights w with w . (better - worse) > 0 for as many pairs as can be."""

import warnings

import numpy as np

from cohspark.arrays import Array


def fit_ranking(table: dict[str, Array], better: Array, worse: Array, *, cost: float) -> dict[str, float]:
    """The weight of each column, from pairs of rows. Columns are scaled by the spread of their differences."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    differences = np.column_stack([column[better] - column[worse] for column in table.values()]).astype(np.float64)
    spread = np.sqrt(np.mean(differences**2, axis=0))
    spread = np.where(spread > 1e-9, spread, np.inf)
    signs = np.resize([1, -1], max(2, len(differences)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = LinearSVC(C=cost, dual=False, fit_intercept=False)
        model.fit(np.resize(differences / spread, (len(signs), len(spread))) * signs[:, None], signs)
    return {name: float(f"{weight:.6g}") for name, weight in zip(table, model.coef_[0] / spread, strict=True)}
