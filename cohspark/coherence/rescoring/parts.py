"""The parts of each hypothesis's total. Each adds up over words, as a log probability does."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cohspark.arrays import Array, group_sums
from cohspark.coherence.rescoring.history import Histories
from cohspark.coherence.rescoring.lists import NBest
from cohspark.coherence.rescoring.rescorer import PARTS, ScoredLists
from cohspark.coherence.sentences import kernels
from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.coherence.sentences.features import describe
from cohspark.coherence.sentences.word_pairs import list_pairs
from cohspark.errors import InputError
from cohspark.models.folder import Models
from cohspark.parallel import ordered_map
from cohspark.stats.corpus import Corpus
from cohspark.stats.ngrams.model import event_bounds
from cohspark.stats.reading import Reading
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document


def score_lists(batches: Iterable[list[NBest]], models: Models, statistics: Statistics) -> Iterator[ScoredLists]:
    """Each batch with a row for each hypothesis, and a column for each of PARTS and of the extra scores so far."""
    model = models.get("sentences", SentenceModel.from_json)

    def of_batch(lists: list[NBest]) -> tuple[list[NBest], dict[str, Array], Corpus]:
        documents = [Document(text, units=[text]) for nbest in lists for text in nbest.texts]
        reading = statistics.read(statistics.tokenize(documents), leave_out=False)
        return lists, _from_statistics(reading, model if documents else None), reading.corpus

    histories = Histories(statistics)
    extra: set[str] = set()
    for lists, table, corpus in ordered_map(of_batch, batches):
        extra |= {name for nbest in lists for scores in nbest.scores for name in scores} - {"score"}
        if taken := sorted(extra.intersection(PARTS)):
            raise InputError(f"an extra score is named {taken[0]!r}, which is one of cohspark's own parts; rename it")
        table |= {name: _given_scores(lists, name) for name in ("score", *extra)}
        table["triggers"] = histories.boosts(lists, corpus, table["score"])
        yield ScoredLists(lists, {name: table[name] for name in (*PARTS, *sorted(extra))})


def _given_scores(lists: Sequence[NBest], name: str) -> Array:
    """A hypothesis that lacks the score gets its list's lowest."""
    column: list[float] = []
    for nbest in lists:
        lowest = min((scores[name] for scores in nbest.scores if name in scores), default=0.0)
        column += (scores.get(name, lowest) for scores in nbest.scores)
    return np.array(column, np.float64)


def _from_statistics(reading: Reading, model: SentenceModel | None) -> dict[str, Array]:
    corpus, statistics = reading.corpus, reading.statistics
    table = {name: np.zeros(len(corpus.sentence_lengths)) for name in ("trigram", "coherence", "association")}
    if statistics.has("trigrams"):
        # An empty hypothesis is still a sentence, and a most unlikely one.
        logs = statistics.trigrams.log10_probabilities(reading.path)
        table["trigram"] = np.log(10) * group_sums(logs, event_bounds(corpus))
    if statistics.has("pairs"):
        fits = np.zeros((len(corpus.ids), 3))
        for pairs in list_pairs(reading, reading.is_content):
            kernels.word_fits(pairs.estimate, pairs.first, pairs.second, pairs.distance, 1, fits)
        table["association"] = group_sums(fits[:, 1] / np.sqrt(np.maximum(fits[:, 0], 1)), corpus.sentence_bounds)
        if model:
            table["coherence"] = np.nan_to_num(model.log_odds(describe(reading)))
    return table | {
        "length": 1.0 * corpus.sentence_lengths,
        "unknown": 1.0 * group_sums(reading.is_unknown, corpus.sentence_bounds),
    }
