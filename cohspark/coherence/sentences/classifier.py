"""The sentence classifier: the log odds that a person, not the trigram model, made a sentence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cohspark.arrays import Array
from cohspark.coherence.sentences.densities import Densities
from cohspark.coherence.sentences.features import Described
from cohspark.models.trees import Trees


@dataclass(frozen=True)
class SentenceModel:
    densities: Densities
    trees: Trees
    calibration: tuple[float, float]
    """The slope and the intercept that turn the trees' sum into log odds."""
    histograms: dict[str, dict[str, list[float]]]
    """Of a few features in training, for plots: `edges`, and the shares of `real` and `sampled` sentences."""
    summary: dict[str, Any]
    """The learner, the number of examples, the accuracy on those kept apart, and a tree's rules."""

    def log_odds(self, described: Described) -> Array:
        """NaN for a sentence that is too short to judge."""
        sums = self.trees.predict(described.with_ratio(self.densities))
        return np.where(described.judged, self.calibration[0] * sums + self.calibration[1], np.nan)

    def to_json(self) -> dict[str, Any]:
        densities = {name: table.tolist() for name, table in vars(self.densities).items()}
        return vars(self) | {"densities": densities, "trees": self.trees.to_json()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "SentenceModel":
        densities = Densities(**{name: np.array(table) for name, table in stored["densities"].items()})
        return cls(
            densities,
            Trees.from_json(stored["trees"]),
            tuple(stored["calibration"]),
            stored["histograms"],
            stored["summary"],
        )
