"""All scores of a batch, and the one overall figure.

    score = soundness * sqrt(sentence part * order part)

Each part is drawn towards 1/2 where little of the text could be judged, so a text gains nothing by being short.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cohspark.arrays import Array, group_sums
from cohspark.coherence import explanations, soundness
from cohspark.coherence.entities.mentions import is_english
from cohspark.coherence.entities.table import NOT_ENGLISH
from cohspark.coherence.measures import MEASURES
from cohspark.coherence.order.profile import Profile
from cohspark.coherence.order.ranker import MIN_SENTENCES, OrderModel, Verdict
from cohspark.coherence.result import Score
from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.coherence.sentences.features import MIN_CONTENT_WORDS, MIN_WORDS, describe
from cohspark.coherence.sentences.word_pairs import list_pairs
from cohspark.errors import SettingsError, StatisticsError
from cohspark.models.folder import Models
from cohspark.models.linear import sigmoid
from cohspark.results import numbers
from cohspark.stats.batch import Batch
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document

SCORE_DECIMALS = 6
_FEWEST_WORDS, _FEWEST_BYTES = 3, 20
_TOO_SHORT = {
    "unknown_share": "the text has no words",
    "perplexity": "the text has no words",
    "trigger_perplexity": "the text has no words",
    "mean_q": "no sentence has two content words that the corpus knows",
    "sentence_coherence": f"no sentence has {MIN_WORDS} words and {MIN_CONTENT_WORDS} known content words",
    "order_coherence": f"the text has fewer than {MIN_SENTENCES} sentences",
    "score": f"the text has fewer than {_FEWEST_WORDS} words",
}


@dataclass(frozen=True)
class BatchScorer:
    models: Models
    measures: Collection[str]
    by_sentence: bool = False
    parser: str = "builtin"
    leave_out: bool = True

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.measures) - set(MEASURES)):
            raise SettingsError(f"unknown score {unknown[0]!r}; choose from {', '.join(MEASURES)}")
        if self.models.statistics is None:
            raise StatisticsError("scoring needs corpus statistics; give --stats, which `cohspark build` makes")

    @property
    def statistics(self) -> Statistics:
        assert self.models.statistics
        return self.models.statistics

    def __call__(self, documents: Sequence[Document]) -> list[Score]:
        return self.score(Batch(self.statistics.tokenize(documents), self.statistics, self.leave_out))

    def score(self, batch: Batch) -> list[Score]:
        tokens = batch.tokens
        wanted = set(self.measures) | ({"sentences", "order"} if "score" in self.measures else set())
        words, columns, lacking = np.diff(tokens.token_bounds), {}, {}
        coherence = joins = np.full(len(batch.lengths), np.nan)
        english = np.ones(len(words), np.bool_)
        with np.errstate(invalid="ignore", divide="ignore"):
            columns["unknown_share"] = group_sums(batch.reading.is_unknown, tokens.token_bounds) / words
            for name, measure in (("perplexity", "perplexity"), ("trigger_perplexity", "triggers")):
                if measure in wanted:
                    columns[name], lacking[name] = self._perplexity(batch, measure == "triggers")
            if "sentences" in wanted:
                coherence = self._sentences(batch, columns, lacking)
            if "order" in wanted:
                verdict, lacking["order_coherence"] = self._order(batch)
                columns["order_coherence"], joins, columns["entity_graph"] = verdict
                english = english if lacking["order_coherence"] else batch.derived(is_english)
            if "score" in wanted:
                columns |= self._overall(batch, columns, coherence)
        weak = explanations.weakest_joins(batch, joins)
        sentences = explanations.sentence_scores(batch, coherence, joins) if self.by_sentence else [None] * len(words)
        explained = {name: lacking.get(name) or _TOO_SHORT[name] for name in columns if name in _TOO_SHORT}
        results, rows = [], numbers(np.column_stack(list(columns.values())))
        for index, (document, size, row) in enumerate(zip(tokens.documents, words.tolist(), rows, strict=True)):
            values = dict(zip(columns, row, strict=True))
            reasons = {name: reason for name, reason in explained.items() if values[name] is None}
            note = None if english[index] else NOT_ENGLISH
            details: dict[str, Any] = {"weakest_joins": weak[index], "reasons": reasons, "sentences": sentences[index]}
            if document.error:
                results.append(Score(document.name, error=document.error))
            else:
                results.append(Score(document.name, size, note=note, **values | details))
        return results

    def _not_built(self, part: str, *tables: str) -> str | None:
        """Why a part cannot be used, if it cannot."""
        if missing := [table for table in tables if not self.statistics.has(table)]:
            return f"the statistics have no {missing[0]} table"
        if part and part not in self.statistics.version.manifest["parts"]:
            return f"the statistics were built without the {part} model"
        return f"the corpus had too little held-out text for the {part} model" if part else None

    def _perplexity(self, batch: Batch, with_triggers: bool) -> tuple[Array, str | None]:
        if reason := self._not_built("", "trigrams", *["triggers"] * with_triggers):
            return np.full(len(batch.tokens.documents), np.nan), reason
        reading = batch.reading
        logs = reading.sentence_log10 + (reading.topicality / np.log(10) if with_triggers else 0)
        return reading.perplexities(logs, batch.tokens.document_bounds), None

    def _sentences(self, batch: Batch, columns: dict[str, Array], lacking: dict[str, str | None]) -> Array:
        """Adds the documents' columns, and returns each sentence's probability."""
        model = self.models.get("sentences", SentenceModel.from_json)
        bounds = batch.tokens.document_bounds
        coherence = np.full(len(batch.lengths), np.nan)
        sums, pairs = np.zeros((2, len(batch.lengths)))
        lacking["mean_q"] = self._not_built("", "pairs")
        lacking["sentence_coherence"] = lacking["mean_q"] if model else self._not_built("sentences", "pairs")
        if not lacking["sentence_coherence"] and model and len(batch.lengths):
            described = describe(batch.reading)
            coherence, pairs = sigmoid(model.log_odds(described)), np.diff(described.bounds)
            sums = described.table["q_mean"] * pairs
        elif not lacking["mean_q"]:
            for part in list_pairs(batch.reading, batch.reading.is_content):
                sums[part.sentences] = group_sums(part.q, part.bounds)
                pairs[part.sentences] = np.diff(part.bounds)
        judged = np.isfinite(coherence)
        columns["mean_q"] = group_sums(sums, bounds) / group_sums(pairs, bounds)
        columns["sentence_coherence"] = group_sums(np.nan_to_num(coherence), bounds) / group_sums(judged, bounds)
        columns["judged_share"] = group_sums(batch.lengths * judged, bounds) / np.diff(batch.tokens.token_bounds)
        return coherence

    def _order(self, batch: Batch) -> tuple[Verdict, str | None]:
        model = self.models.get("order", OrderModel.from_json)
        nothing = np.full(len(batch.tokens.documents), np.nan)
        reason = self._not_built("" if model else "order", "pairs")
        if model and not reason and len(batch.tokens.words):
            return model.judge(Profile(batch, self.parser)), None
        return Verdict(nothing, np.full(len(batch.lengths), np.nan), nothing), reason

    def _overall(self, batch: Batch, columns: dict[str, Array], coherence: Array) -> dict[str, Array]:
        tokens, signs = batch.tokens, soundness.measure(batch)
        judged = group_sums(np.isfinite(coherence), tokens.document_bounds)
        words = np.diff(tokens.token_bounds)
        within = (np.nan_to_num(columns["sentence_coherence"]) * judged + 0.5) / (judged + 1)
        if self.models.get("sentences", SentenceModel.from_json) is None:
            within = 0.5 + 0.4 * np.nan_to_num(columns["mean_q"])
        between = 0.3 + 0.7 * np.nan_to_num(columns["order_coherence"], nan=0.5)
        long_enough = (words >= _FEWEST_WORDS) | (
            group_sums(tokens.ends - tokens.starts, tokens.token_bounds) >= _FEWEST_BYTES
        )
        overall = {
            "score": np.round(signs.factor(self.statistics.new_word_rate) * np.sqrt(within * between), SCORE_DECIMALS),
            **signs._asdict(),
        }
        return {name: np.where(long_enough, values, np.nan) for name, values in overall.items()}
