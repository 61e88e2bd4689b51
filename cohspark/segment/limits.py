"""The user's limits on the number and the size of segments, met as near to a method's own choice as can be."""

from dataclasses import dataclass

import numpy as np

from cohspark.arrays import Array, group_sums
from cohspark.compiled import kernel
from cohspark.errors import SettingsError
from cohspark.segment.result import Proposal

_LARGEST_TABLE = 50_000_000
_TOO_SHORT = 1000.0
"""The cost of a segment under the minimum, which is paid only where nothing else will do."""


@dataclass(frozen=True)
class Limits:
    segments: int | None = None
    min_words: int | None = None
    max_words: int | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and value < (0 if name == "min_words" else 1):
                raise SettingsError(f"--{name.replace('_', '-')} is {value}; give a positive number")
        if self.min_words and self.max_words and self.min_words > self.max_words:
            raise SettingsError(f"--min-words {self.min_words} is above --max-words {self.max_words}; swap them")

    def unmet(self, sizes: Array) -> str | None:
        """Which limit segments of these sizes break."""
        if self.max_words and sizes.max() > self.max_words:
            return f"a given sentence is longer than --max-words {self.max_words}"
        if self.segments and len(sizes) != self.segments:
            cause = "--max-words" if len(sizes) > self.segments else "the number of sentences"
            return f"{cause} does not allow exactly {self.segments} segments"
        if self.min_words and sizes.min() < self.min_words:
            return f"the text and the other limits leave a segment under --min-words {self.min_words}"
        return None

    def apply(self, proposal: Proposal, sentence_bounds: Array, document_bounds: Array, paragraphs: Array) -> Array:
        """The gaps to cut at. The maximum always holds, then the count, then the minimum."""
        chosen = proposal.chosen.copy()
        if not (self.segments or self.min_words or self.max_words):
            return chosen
        worth = np.where(chosen, 1 + proposal.confidence, 0.9 * proposal.confidence + 0.05 * paragraphs - 1)
        for document in np.flatnonzero(group_sums(np.ones(len(chosen), np.int8), document_bounds) > 1).tolist():
            first, end = document_bounds[document : document + 2]
            words = sentence_bounds[first : end + 1] - sentence_bounds[first]
            if self.unmet(np.diff(words[[0, *np.flatnonzero(chosen[first:end]), -1]])):
                cuts = self._best_cuts(words, worth[first:end].copy())
                chosen[first:end] = np.isin(np.arange(end - first), cuts)
        return chosen

    def _best_cuts(self, words: Array, worth: Array) -> Array:
        size, ends = len(worth), np.arange(len(words))
        earliest = np.minimum(np.searchsorted(words, words - (self.max_words or words[-1])), np.maximum(ends - 1, 0))
        latest = np.minimum(np.searchsorted(words, words - (self.min_words or 0), "right") - 1, ends - 1)
        count = min(self.segments or 0, size)
        if self.segments or self.max_words:
            # Where a method sees no difference between gaps, even segments are best.
            even = words[-1] / (count or -(-words[-1] // (self.max_words or 1)) or 1)
            worth += 0.01 * np.cos(2 * np.pi * words[:-1] / max(even, 1))
        worth[0], needed, end = 0, 0, size
        while end:
            needed, end = needed + 1, earliest[end]
        count = max(count, needed) if count else 0
        if count * size > _LARGEST_TABLE:
            raise SettingsError(f"{count:,} segments of {size:,} sentences is too large a search; leave out --segments")
        starts = np.zeros((max(1, count), size + 1), np.int32)
        totals, queues = np.full((2, size + 1), -np.inf), np.empty((2, size + 1), np.int64)
        totals[0, 0] = 0
        for layer in range(len(starts)):
            before, after = (totals[layer % 2], totals[1 - layer % 2]) if count else (totals[0], totals[0])
            after[0] = -np.inf if count else 0
            _extend(before, worth, earliest, latest, queues, after, starts[layer])
        cuts: list[int] = []
        end = size
        while end := int(starts[count - 1 - len(cuts) if count else 0, end]):
            cuts.append(end)
        return np.array(cuts, np.int64)


@kernel
def _extend(
    before: Array, worth: Array, earliest: Array, latest: Array, queues: Array, after: Array, starts: Array
) -> None:
    """For each end, the best start of a last segment: among those that meet the minimum, or at a cost among all."""
    heads = np.zeros(2, np.int64)
    tails = np.zeros(2, np.int64)
    offered = np.zeros(2, np.int64)
    for end in range(1, len(after)):
        after[end] = -np.inf
        for lax in range(2):
            queue = queues[lax]
            while offered[lax] <= (end - 1 if lax else latest[end]):
                start = offered[lax]
                while tails[lax] > heads[lax] and (
                    before[queue[tails[lax] - 1]] + worth[queue[tails[lax] - 1]] <= before[start] + worth[start]
                ):
                    tails[lax] -= 1
                queue[tails[lax]], tails[lax], offered[lax] = start, tails[lax] + 1, start + 1
            while heads[lax] < tails[lax] and queue[heads[lax]] < earliest[end]:
                heads[lax] += 1
            if heads[lax] < tails[lax]:
                start = queue[heads[lax]]
                if before[start] + worth[start] - lax * _TOO_SHORT > after[end]:
                    after[end], starts[end] = before[start] + worth[start] - lax * _TOO_SHORT, start
