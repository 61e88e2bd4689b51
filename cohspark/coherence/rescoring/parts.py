"""The parts of each hypothesis's total. Each adds up over words, as a log probability does."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cohspark.arrays import Array, group_sums, ranges
from cohspark.coherence.ranking import group_key
from cohspark.coherence.rescoring.lists import NBest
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
from cohspark.stats.rows import concatenate
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document, batched

PARTS = ("score", "trigram", "coherence", "association", "triggers", "length", "unknown")


def hypothesis_parts(lists: Sequence[NBest], models: Models, statistics: Statistics) -> dict[str, Array]:
    """A row for each hypothesis, with the user's extra scores too. One that lacks a score gets its list's lowest."""
    model = models.get("sentences", SentenceModel.from_json)

    def of_batch(batch: list[Document]) -> tuple[dict[str, Array], Corpus]:
        reading = statistics.read(statistics.tokenize(batch), leave_out=False)
        return _from_statistics(reading, model), reading.corpus

    documents = [Document(text, units=[text]) for nbest in lists for text in nbest.texts]
    if not documents:
        return dict.fromkeys(PARTS, np.zeros(0))
    tables, corpora = zip(*ordered_map(of_batch, batched(documents, 1_500_000)), strict=True)
    table, names = (
        concatenate(tables),
        sorted({name for nbest in lists for scores in nbest.scores for name in scores} | {"score"}),
    )
    if taken := sorted(set(names) & set(PARTS[1:])):
        raise InputError(f"an extra score is named {taken[0]!r}, which is one of cohspark's own parts; rename it")
    for name in names:
        lowest = [min((scores[name] for scores in nbest.scores if name in scores), default=0.0) for nbest in lists]
        table[name] = np.array(
            [scores.get(name, low) for nbest, low in zip(lists, lowest, strict=True) for scores in nbest.scores],
            np.float64,
        )
    table["triggers"] = _trigger_boosts(lists, Corpus.join(corpora), table["score"], statistics)
    return {name: table[name] for name in (*PARTS, *(name for name in names if name != "score"))}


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


def _trigger_boosts(lists: Sequence[NBest], corpus: Corpus, scores: Array, statistics: Statistics) -> Array:
    """The log boosts of each hypothesis's words, from the recogniser's own choices for its document's earlier lists."""
    boosts, first = np.zeros(len(scores)), 0
    if not statistics.has("triggers"):
        return boosts
    (bounds, targets, weights), window = statistics.trigger_table.by_trigger, statistics.settings["triggers"]["window"]
    exponents = np.zeros(len(statistics.vocabulary))
    histories: dict[str, Array] = defaultdict(lambda: np.zeros(0, np.int32))
    for nbest in lists:
        edges, first = corpus.sentence_bounds[first : first + len(nbest.texts) + 1], first + len(nbest.texts)
        if nbest.document is None or not nbest.texts:
            continue
        key, own = group_key(nbest.document), slice(first - len(nbest.texts), first)
        active = np.unique(np.minimum(histories[key], len(bounds) - 2))
        rows = ranges(bounds[active], bounds[active + 1] - bounds[active])
        np.add.at(exponents, targets[rows], weights[rows])
        boosts[own] = group_sums(exponents[corpus.ids[edges[0] : edges[-1]]], edges - edges[0])
        exponents[targets[rows]] = 0
        best = int(np.argmax(scores[own]))
        histories[key] = np.append(histories[key], corpus.ids[edges[best] : edges[best + 1]])[-window:]
    return boosts
