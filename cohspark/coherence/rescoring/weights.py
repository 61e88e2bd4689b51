"""The weights of the parts: the defaults, fitting them to lists with references, and keeping them in a file."""

import json
import os
from collections.abc import Mapping

import numpy as np

from cohspark.arrays import Array, group_sums, owners
from cohspark.errors import SettingsError
from cohspark.files import Location

WITH_SCORES = {
    "score": 1.0,
    "trigram": 0.3,
    "coherence": 0.3,
    "association": 0.15,
    "triggers": 0.15,
    "length": -0.3,
    "unknown": -1.0,
}
"""Fitted on LibriSpeech dev-clean, and drawn towards 0 so as to suit other recognisers."""
WITHOUT_SCORES = {"trigram": 0.7, "coherence": 2.0, "association": 1.1, "triggers": 0.5, "length": 3.0, "unknown": -2.0}
"""Fitted on gap-filling questions made from held-out documents. `length` offsets the trigram's cost for each word."""
_STEPS, _RATE, _PENALTY = 300, 0.03, 0.002


def tune(table: Mapping[str, Array], errors: Array, bounds: Array) -> dict[str, float]:
    """Minimise the expected word errors under a softmax over each list (Smith and Eisner 2006), by Adam."""
    lists, sizes = owners(bounds), np.diff(bounds)[:, None]
    parts = np.column_stack(list(table.values()))
    parts = parts - (group_sums(parts, bounds) / sizes)[lists]
    spread = np.where(parts.std(axis=0) > 1e-9, parts.std(axis=0), np.inf)
    parts = parts / spread
    weights = np.array([float(name in ("score", "trigram")) for name in table])
    mean, square = np.zeros((2, len(weights)))
    for step in range(1, _STEPS + 1):
        totals = parts @ weights
        chances = np.exp(totals - np.maximum.reduceat(totals, bounds[:-1])[lists])
        chances /= group_sums(chances, bounds)[lists]
        excess = errors - group_sums(chances * errors, bounds)[lists]
        gradient = (chances * excess) @ parts / len(sizes) + _PENALTY * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weights -= _RATE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-9)
    fitted = dict(zip(table, weights / spread, strict=True))
    unit = abs(fitted.get("score", 0)) or 1
    return {name: float(f"{weight / unit:.4g}") for name, weight in fitted.items()}


def save_weights(weights: Mapping[str, float], path: str | os.PathLike[str]) -> None:
    Location.parse(path).write(json.dumps(weights, indent=1).encode() + b"\n")


def load_weights(path: str | os.PathLike[str]) -> dict[str, float]:
    try:
        return {name: float(weight) for name, weight in json.loads(Location.parse(path).read()).items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise SettingsError(
            f"cannot read weights from {path} ({error}); make them with --tune and --save-weights"
        ) from error
