"""The scoring module's front door. Each command is a thin call into this."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, overload

from cohspark.errors import InputError, SettingsError, StatisticsError
from cohspark.models.folder import Models
from cohspark.parallel import ordered_map
from cohspark.stats.batch import Batch
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import BATCH_CHARACTERS, Document, batched
from cohspark.text.inputs import Text, Texts, as_documents, is_single
from cohspark.text.tokens import tokenize

if TYPE_CHECKING:
    import pyarrow as pa

    from cohspark.coherence.entities.grid import GridOptions
    from cohspark.coherence.entities.table import EntityGrid
    from cohspark.coherence.rescoring.rescorer import Choice, ScoredLists
    from cohspark.coherence.result import Ranked, Score
    from cohspark.coherence.scorer import BatchScorer
    from cohspark.segment.chains import Chain
    from cohspark.segment.result import Segmentation
    from cohspark.segment.segmenter import Segmenter
    from cohspark.segment.texttiling import TextTiling

T = TypeVar("T")
Path = str | os.PathLike[str]
SCORING_CHARACTERS = BATCH_CHARACTERS // 4
"""Scoring holds hundreds of features for each sentence, so its batches are smaller than those of counting."""


def stream(work: Callable[[list[Document]], Iterable[T]], texts: Text | Texts) -> Iterator[T]:
    """The results of `work` on each batch, in order, on all cores and in bounded memory."""
    for results in ordered_map(work, batched(as_documents(texts), SCORING_CHARACTERS)):
        yield from results


def _one_or_all(work: Callable[[list[Document]], Iterable[T]], texts: Text | Texts) -> Any:
    if not is_single(texts):
        return list(stream(work, texts))
    (document,) = as_documents(texts)
    if document.error:
        raise InputError(document.error)
    return next(iter(work([document])))


class Scorer:
    """Segments, scores and ranks text, with no Spark and no Java.

    `stats` is a statistics folder; segmenting and entity grids work without one. `model` is a folder that `train`
    wrote. Each method takes one text and gives one result, or takes a batch and gives a list. In a batch, a record
    that cannot be used gets a result with `error` set.
    """

    def __init__(
        self,
        stats: Path | Statistics | None = None,
        *,
        model: Path | None = None,
        parser: str = "builtin",
        pretokenized: bool = False,
    ) -> None:
        self._statistics = stats if stats is None or isinstance(stats, Statistics) else Statistics(stats)
        self.models, self.parser = Models(self._statistics, model), parser
        self.pretokenized = self._statistics.pretokenized if self._statistics else pretokenized
        if pretokenized and not self.pretokenized:
            raise SettingsError("these statistics were built from raw text; leave out --pretokenized, or build with it")

    @property
    def statistics(self) -> Statistics:
        if self._statistics is None:
            raise StatisticsError("this needs corpus statistics; give --stats, which `cohspark build` makes")
        return self._statistics

    def batch(self, documents: Sequence[Document]) -> Batch:
        return Batch(tokenize(documents, pretokenized=self.pretokenized), self._statistics)

    def segmenter(
        self,
        method: str = "auto",
        segments: int | None = None,
        min_words: int | None = None,
        max_words: int | None = None,
        tiling: "TextTiling | None" = None,
    ) -> "Segmenter":
        """A function from a list of documents to their segmentations, for `stream`."""
        from cohspark.segment.limits import Limits
        from cohspark.segment.segmenter import Segmenter
        from cohspark.segment.texttiling import TextTiling

        return Segmenter(
            self.models, method, Limits(segments, min_words, max_words), tiling or TextTiling(), self.pretokenized
        )

    def judge(
        self, scores: Collection[str] | None = None, *, sentences: bool = False, leave_out: bool = True
    ) -> "BatchScorer":
        """A function from a list of documents to their scores, for `stream`."""
        from cohspark.coherence.measures import DEFAULT_MEASURES
        from cohspark.coherence.scorer import BatchScorer

        return BatchScorer(
            self.models, DEFAULT_MEASURES if scores is None else scores, sentences, self.parser, leave_out
        )

    @overload
    def segment(self, texts: Text, **options: Any) -> "Segmentation": ...
    @overload
    def segment(self, texts: Texts, **options: Any) -> list["Segmentation"]: ...
    def segment(self, texts: Text | Texts, **options: Any) -> Any:
        """Topic segments. The options are `method`, `segments`, `min_words`, `max_words` and `tiling`."""
        return _one_or_all(self.segmenter(**options), texts)

    @overload
    def score(self, texts: Text, **options: Any) -> "Score": ...
    @overload
    def score(self, texts: Texts, **options: Any) -> list["Score"]: ...
    def score(self, texts: Text | Texts, **options: Any) -> Any:
        """How well each text holds together. The options are `scores`, `sentences` and `leave_out`."""
        return _one_or_all(self.judge(**options), texts)

    def rank(self, texts: Texts, *, group_by: str | None = None) -> list["Ranked"]:
        """Each text's rank by `score`, among all or those with the same `group_by` field, in input order."""
        from cohspark.coherence.ranking import rank_scores

        judge = self.judge(["score"])

        def rows(batch: list[Document]) -> list[tuple[Any, float | None, Any, str | None]]:
            groups = [document.field(group_by) if group_by else None for document in batch]
            return [
                (score.id, score.score, group, score.error) for score, group in zip(judge(batch), groups, strict=True)
            ]

        ranked = rank_scores(stream(rows, texts))
        if group_by and ranked and all(row.group is None for row in ranked):
            raise InputError(f"no record has the field {group_by!r}; check --group-by")
        return ranked

    def tokenize(self, texts: Text | Texts) -> Any:
        """Each text's sentences, as lists of the words that the model sees."""
        return _one_or_all(lambda batch: list(map(self.batch(batch).tokens.sentences, range(len(batch)))), texts)

    def chains(self, texts: Text | Texts, *, min_words: int = 3) -> "list[Chain] | list[list[Chain]]":
        """Each text's lexical chains, longest first."""
        from cohspark.segment.chains import find_chains

        return _one_or_all(lambda batch: find_chains(self.batch(batch), min_words), texts)

    def grid(self, texts: Text | Texts, options: "GridOptions | None" = None) -> "EntityGrid | list[EntityGrid]":
        """Each text's entity grid, with its transition probabilities."""
        from cohspark.coherence.entities.grid import GridOptions
        from cohspark.coherence.entities.table import entity_grids

        return _one_or_all(lambda batch: entity_grids(self.batch(batch), options or GridOptions(), self.parser), texts)

    def features(self, texts: Text | Texts) -> "pa.Table":
        """The coherence features of every sentence, a row each."""
        import pyarrow as pa

        from cohspark.coherence.sentences.table import feature_table

        work = partial(feature_table, self.models, self.statistics)
        return pa.concat_tables(list(stream(lambda batch: [work(batch)], texts)) or [work([])])

    def nbest(self, lists: Texts, *, costs: bool | None = None) -> "ScoredLists":
        """N-best lists with the parts of each hypothesis's total, ready to `tune` on or to `choose` from."""
        from cohspark.coherence.rescoring.rescorer import ScoredLists

        return ScoredLists.join(self.nbest_batches(lists, costs=costs))

    def nbest_batches(self, lists: Texts, *, costs: bool | None = None) -> Iterator["ScoredLists"]:
        """As `nbest`, a batch at a time, for more lists than fit in memory."""
        from cohspark.coherence.rescoring.lists import read_lists
        from cohspark.coherence.rescoring.parts import score_lists

        return score_lists(read_lists(as_documents(lists), costs), self.models, self.statistics)

    def rescore(
        self,
        lists: Any,
        *,
        weights: Mapping[str, float] | None = None,
        costs: bool | None = None,
        explain: bool = False,
    ) -> "Choice | list[Choice]":
        """The best hypothesis of one record with `hypotheses`, or of each in a batch."""
        choices = self.nbest(lists, costs=costs).choose(weights, explain=explain)
        return choices[0] if is_single(lists) else choices
