"""The learned methods: boosted trees over each gap's features and a cue-word score."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from json import loads
from typing import Any

import numpy as np

from cohspark.arrays import Array
from cohspark.models.linear import SparseLinear
from cohspark.models.trees import Trees
from cohspark.segment import curves, features
from cohspark.segment.granularity import Granularity, choose
from cohspark.segment.result import Proposal
from cohspark.stats.batch import Batch
from cohspark.text.headings import is_heading

_HEADING_LOG_ODDS = 2.0


@dataclass(frozen=True)
class BoundaryModel:
    method: str
    """Which features it takes."""
    trees: Trees
    cues: SparseLinear
    """The log odds that a sentence opens a paragraph or, from a user's labels, a segment."""
    granularity: Granularity = Granularity()  # noqa: RUF009
    is_default: bool = True
    """False where the built-in model did better on this corpus's own held-out text."""

    def log_odds(self, batch: Batch) -> Array:
        """For each gap. A heading opens a segment rather than ends one, which training text cannot always show."""
        cue = self.cues.predict(features.cue_words(batch), len(batch.lengths))
        odds = self.trees.predict(
            features.describe(batch, self.method) | cue_columns(cue, batch.tokens.document_bounds)
        )
        headings = is_heading(batch.tokens)
        return np.where(np.roll(headings, 1), -12, np.where(headings, np.maximum(odds, -1) + _HEADING_LOG_ODDS, odds))

    def propose(self, batch: Batch, count: int | None) -> Proposal:
        return choose(batch, self.method, self.log_odds(batch), count, self.granularity)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"trees": self.trees.to_json(), "cues": self.cues.to_json()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "BoundaryModel":
        trees, cues = Trees.from_json(stored["trees"]), SparseLinear.from_json(stored["cues"])
        return cls(stored["method"], trees, cues, Granularity(*stored["granularity"]), stored["is_default"])


@cache
def built_in() -> BoundaryModel:
    """The `lexical` model that ships with cohspark."""
    return BoundaryModel.from_json(loads(files("cohspark.segment").joinpath("lexical.json").read_bytes()))


def cue_columns(cue: Array, bounds: Array) -> features.Table:
    centred = cue - curves.document_means(cue, curves.inner_gaps(bounds), bounds)
    return {"cue": cue, "cue_centred": centred} | {
        f"cue_{step}": curves.shifted(centred, bounds, step) for step in (-1, 1)
    }
