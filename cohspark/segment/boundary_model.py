"""The learned methods: boosted trees over each gap's features and a cue-word score, blended with the network."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from json import loads
from typing import Any

import numpy as np

from cohspark.arrays import Array, rolled
from cohspark.models.linear import SparseLinear
from cohspark.models.trees import Trees
from cohspark.segment import curves, features, network
from cohspark.segment.granularity import Granularity, choose
from cohspark.segment.result import Proposal
from cohspark.stats.batch import Batch
from cohspark.text.headings import is_heading

_HEADING_LOG_ODDS, _WORDS_UNDER_HEADING = 2.0, 15
_SPLICE_SHARE = 0.2
_NETWORK_FEATURE = "network_section"


@dataclass(frozen=True)
class BoundaryModel:
    method: str
    """Which features it takes."""
    trees: Trees
    cues: SparseLinear
    """The log odds that a sentence opens a paragraph or, from a user's labels, a segment."""
    granularity: Granularity = Granularity()  # noqa: RUF009
    blend: float = 0.0
    """The share of the log odds that comes from the shipped network, which was trained on other text."""
    is_default: bool = True
    """False where the built-in model did better on this corpus's own held-out text."""

    def log_odds(self, batch: Batch) -> Array:
        cue = self.cues.predict(features.cue_words(batch), len(batch.lengths))
        odds = self.trees.predict(gap_table(batch, self.method, cue, with_network=_NETWORK_FEATURE in self.trees.names))
        return blended(batch, odds, self.blend)

    def propose(self, batch: Batch, count: int | None) -> Proposal:
        """A heading opens a segment rather than ends one, which training text cannot always show."""
        odds, headings = self.log_odds(batch), is_heading(batch.tokens)
        odds = np.where(headings, np.maximum(odds, -1) + _HEADING_LOG_ODDS, odds)
        odds = np.where(_just_under(headings, batch), -12, odds)
        return choose(batch, self.method, odds, count, self.granularity)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"trees": self.trees.to_json(), "cues": self.cues.to_json()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "BoundaryModel":
        trees = Trees.from_json(stored["trees"])
        cues = SparseLinear.from_json(stored["cues"])
        return cls(
            stored["method"], trees, cues, Granularity(*stored["granularity"]), stored["blend"], stored["is_default"]
        )


@cache
def built_in() -> BoundaryModel:
    """The `lexical` model that ships with cohspark."""
    return BoundaryModel.from_json(loads(files("cohspark.segment").joinpath("lexical.json").read_bytes()))


def _just_under(headings: Array, batch: Batch) -> Array:
    """The gaps that would leave a heading with nothing under it, or with little more than a table's header."""
    if not headings.any():
        return headings
    bounds = batch.tokens.sentence_bounds
    latest = np.maximum.accumulate(np.where(headings, np.arange(len(headings)), -1))
    is_own = latest >= batch.tokens.document_bounds[batch.documents]
    return rolled(headings, 1) | (is_own & ~headings & (bounds[:-1] - bounds[latest + 1] < _WORDS_UNDER_HEADING))


def blended(batch: Batch, odds: Array, share: float) -> Array:
    """With this share from the shipped network."""
    if not share:
        return odds
    heads = batch.derived(network.opinions)
    return (1 - share) * odds + share * ((1 - _SPLICE_SHARE) * heads["section"] + _SPLICE_SHARE * heads["splice"])


def gap_table(batch: Batch, method: str, cue: Array, *, with_network: bool) -> features.Table:
    """All that the trees see."""
    bounds = batch.tokens.document_bounds
    table = dict(features.describe(batch, method))
    heads = batch.derived(network.opinions) if with_network else {}
    for name, odds in {"cue": cue, **{f"network_{head}": odds for head, odds in heads.items()}}.items():
        centred = odds - curves.document_spread(odds, curves.inner_gaps(bounds), bounds)[0]
        table |= {name: odds, f"{name}_centred": centred}
        table |= {f"{name}_{step}": curves.shifted(centred, bounds, step) for step in (-1, 1)}
    return table
