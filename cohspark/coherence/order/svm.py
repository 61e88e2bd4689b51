"""The ranking SVM (Joachims 2002): weights w with w . (better - worse) > 0 for as many pairs as can be.

It minimises |w|^2 / 2 + cost * the sum of the squared hinge losses, in the primal, where weights can be given signs.
"""

from collections.abc import Mapping

import numpy as np

from cohspark.arrays import Array


def fit_ranking(leads: dict[str, Array], *, cost: float, signs: Mapping[str, int] | None = None) -> dict[str, float]:
    """The weight of each feature, from the better text's lead over the worse. Each is scaled by its leads' spread."""
    from scipy.optimize import minimize

    differences = np.column_stack(list(leads.values())).astype(np.float64)
    spread = np.sqrt(np.mean(differences**2, axis=0))
    spread = np.where(spread > 1e-9, spread, np.inf)
    differences /= spread

    def objective(weights: Array) -> tuple[float, Array]:
        slack = np.maximum(1 - differences @ weights, 0)
        return weights @ weights / 2 + cost * slack @ slack, weights - 2 * cost * slack @ differences

    limits = [{1: (0, None), -1: (None, 0), 0: (None, None)}[(signs or {}).get(name, 0)] for name in leads]
    start = np.zeros(len(spread))
    weights = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=limits, options={"maxiter": 1000}).x
    return {name: float(f"{weight:.6g}") for name, weight in zip(leads, weights / spread, strict=True)}


def ranking_values(weights: Mapping[str, float], table: dict[str, Array]) -> Array:
    """The ranking function for each row. A feature that these statistics cannot give counts as 0."""
    return np.add.reduce([weight * table[name] for name, weight in weights.items() if name in table])
