"""Choosing a method for each document, applying the limits, and turning cuts into segments."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cohspark.arrays import Array, group_sums
from cohspark.errors import SettingsError, StatisticsError
from cohspark.models.folder import Models
from cohspark.segment import curves, dotplot, texttiling
from cohspark.segment.boundary_model import BoundaryModel, built_in
from cohspark.segment.keywords import keywords
from cohspark.segment.limits import Limits
from cohspark.segment.methods import METHODS
from cohspark.segment.result import Proposal, Segment, Segmentation
from cohspark.segment.texttiling import TextTiling
from cohspark.stats.batch import Batch
from cohspark.text.documents import Document
from cohspark.text.tokens import tokenize

_FAMILIAR = 0.6
"""The share of a document's terms that must have word vectors for the statistics to be of use."""
_ON_CHAINS = TextTiling(score="chains", smoothing=1, spacing=4)


@dataclass(frozen=True)
class Segmenter:
    models: Models
    method: str = "auto"
    limits: Limits = field(default_factory=Limits)
    tiling: TextTiling = field(default_factory=TextTiling)
    pretokenized: bool = False
    """Without statistics; with them, the text is read as the corpus was."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise SettingsError(f"unknown method {self.method!r}; choose from {', '.join(METHODS)}")
        if self.method in ("learned", "beeferman") and self._model() is None:
            lack = "the statistics have no such model" if self.models.statistics else "none were given"
            raise StatisticsError(
                f"--method {self.method} needs statistics from a full build, and {lack}; use --method auto"
            )
        model, statistics = self._model(), self.models.statistics
        if model and model.method == "learned" and not (statistics and statistics.has("vectors")):
            raise StatisticsError("this boundary model needs word vectors; give the --stats that it was trained with")

    def _model(self) -> BoundaryModel | None:
        if self.method not in ("auto", "learned", "beeferman"):
            return built_in() if self.method == "lexical" else None
        return self.models.get("beeferman" if self.method == "beeferman" else "boundaries", BoundaryModel.from_json)

    def prepare(self, documents: Sequence[Document]) -> Batch:
        statistics = self.models.statistics
        pretokenized = statistics.pretokenized if statistics else self.pretokenized
        return Batch(tokenize(documents, pretokenized=pretokenized, longest_sentence=self.limits.max_words), statistics)

    def __call__(self, documents: Sequence[Document]) -> list[Segmentation]:
        return self.segment(self.prepare(documents))

    def segment(self, batch: Batch) -> list[Segmentation]:
        cuts, confidence, verdicts = self.cut(batch)
        tokens = batch.tokens
        bounds = np.append(np.flatnonzero(cuts | ~curves.inner_gaps(tokens.document_bounds)), len(cuts))
        sizes = np.diff(tokens.sentence_bounds[bounds])
        edges = np.searchsorted(bounds, tokens.document_bounds).tolist()
        starts = tokens.sentence_offsets[bounds[:-1]].tolist()
        masses = np.diff(bounds).tolist()
        words = sizes.tolist()
        sure = np.round(confidence[bounds[:-1]], 3).tolist()
        names = keywords(batch, bounds)
        results = []
        for document, first, end, (method, note) in zip(tokens.documents, edges, edges[1:], verdicts, strict=False):
            if first == end:
                # Text without a word, such as a row of emoji, is still one segment.
                parts = [Segment(0, len(document.text), 0, [], None)] if document.text.strip() else []
                results.append(
                    Segmentation(document.name, [1] * len(parts), parts, None, None, document.error, document.text)
                )
                continue
            offsets = [*starts[first:end], len(document.text)]
            parts = [
                Segment(offsets[n - first], offsets[n - first + 1], words[n], names[n], sure[n] if n > first else None)
                for n in range(first, end)
            ]
            unmet = self.limits.unmet(sizes[first:end])
            note = f"{note}; {unmet}" if note and unmet else note or unmet
            parts = _with_times(parts, document) if document.times else parts
            results.append(Segmentation(document.name, masses[first:end], parts, method, note, None, document.text))
        return results

    def cut(self, batch: Batch) -> tuple[Array, Array, list[tuple[str, str | None]]]:
        """The gaps to cut, each gap's confidence, and for each document the method and why it fell back on it."""
        tokens = batch.tokens
        if not len(batch.lengths):
            return np.zeros(0, np.bool_), np.zeros(0), [(self.method, None)] * len(tokens.documents)
        proposal, verdicts = self._propose(batch)
        cuts = self.limits.apply(proposal, tokens.sentence_bounds, tokens.document_bounds, tokens.opens_paragraph)
        return cuts, proposal.confidence, verdicts

    def _propose(self, batch: Batch) -> tuple[Proposal, list[tuple[str, str | None]]]:
        count = self.limits.segments
        model = self._model()
        size = len(batch.tokens.documents)
        if self.method == "dotplot":
            return dotplot.propose(batch, count), [(self.method, None)] * size
        if self.method in ("texttiling", "chains"):
            options = self.tiling if self.method == "texttiling" else _ON_CHAINS
            return texttiling.propose(batch, count, options), [(self.method, None)] * size
        if model and (self.method != "auto" or model.method == "lexical"):
            return model.propose(batch, count), [(model.method, None)] * size
        if not model or not model.is_default:
            why = "the statistics are too small for a better model" if batch.statistics else "no statistics were given"
            note = f"{why}, so the built-in lexical model was used"
            return built_in().propose(batch, count), [("lexical", note)] * size
        terms = batch.terms
        bounds = terms.sentence_bounds[terms.document_bounds]
        known = group_sums(batch.reading.statistics.vectors.rows[batch.reading.corpus.ids[terms.positions]] > 0, bounds)
        foreign = known + 3 < _FAMILIAR * np.diff(bounds)
        note = "the statistics know too few of this text's words, so the built-in lexical model was used"
        proposals = [
            each.propose(batch, count) for each, used in ((model, ~foreign), (built_in(), foreign)) if used.any()
        ]
        merged = (
            np.where(foreign[batch.documents], plain, rich)
            for rich, plain in zip(proposals[0], proposals[-1], strict=True)
        )
        return Proposal(*merged), [("lexical", note) if strange else ("learned", None) for strange in foreign.tolist()]


def _with_times(segments: list[Segment], document: Document) -> list[Segment]:
    """A segment that opens a cue takes in that cue's time and speaker lines. Each gets the times of its cues."""
    cues, spoken = document.times or (), document.spoken or ""
    offsets, starts = [cue[0] for cue in cues], [0]
    for segment in segments[1:]:
        cue = offsets[max(0, bisect_right(offsets, segment.start) - 1)]
        starts.append(cue if cue > starts[-1] and not spoken[cue : segment.start].strip() else segment.start)
    timed = []
    for segment, start, end in zip(segments, starts, [*starts[1:], len(document.text)], strict=True):
        first, last = (cues[max(0, bisect_right(offsets, offset) - 1)] for offset in (start, end - 1))
        timed.append(replace(segment, start=start, end=end, start_time=first[1], end_time=last[2]))
    return timed
