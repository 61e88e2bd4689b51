"""Table 2 of Eneva, Hoberman and Lita, on the user's own text: real sentences against samples from the trigram."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import islice, product

import numpy as np

from cohspark.arrays import Array
from cohspark.coherence.sentences.features import CAI, PAPER, Table
from cohspark.coherence.sentences.learners import LEARNERS, fit_trees
from cohspark.coherence.sentences.training import FEWEST_EXAMPLES, Examples, against_samples, text_examples
from cohspark.errors import InputError
from cohspark.parallel import ordered_map
from cohspark.results import Result
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document
from cohspark.text.word_lists import FUNCTION_WORDS, read_word_list

FOLDS = 5
FEATURE_SETS = {
    "previous features (Cai)": lambda name: name in CAI,
    "likelihood ratio": lambda name: name == "likelihood_ratio",
    "all but likelihood": lambda name: name.startswith(PAPER) and not name.startswith("likelihood"),
    "all features": lambda name: name.startswith(PAPER),
    "with future work": lambda name: True,
}


@dataclass(frozen=True)
class Accuracy(Result):
    """In percent: the mean over the folds, and the standard deviation."""

    features: str
    stop_words: str
    sentences: int
    tree: float
    tree_deviation: float
    adaboost: float
    adaboost_deviation: float
    boosting: float
    boosting_deviation: float


def function_word_ids(statistics: Statistics) -> Array:
    ids = statistics.ids(read_word_list(FUNCTION_WORDS, pretokenized=statistics.pretokenized))
    return ids[ids != statistics.vocabulary.unknown]


def balanced_examples(
    statistics: Statistics, documents: Sequence[Document], limit: int, seed: int, stop_ids: Array | None
) -> Examples:
    shuffled = [documents[index] for index in np.random.default_rng(seed).permutation(len(documents))]
    real = text_examples(statistics, shuffled, limit=limit // 2, stop_ids=stop_ids)
    if real is None:
        raise InputError("no sentence of the input is long enough and has only known words; give more text")
    # The build trains on the samples of seed 0.
    return against_samples(statistics, real, seed=seed + 1, stop_ids=stop_ids)


def evaluate_sentences(
    statistics: Statistics, documents: Sequence[Document], *, limit: int = 60_000, seed: int = 0
) -> Iterator[Accuracy]:
    """Folds are split by document, and the densities are fitted inside each."""
    import_module("sklearn.ensemble")  # Here, so that the threads do not race to load it and its OpenMP.
    own = (
        statistics.settings["vocabulary"]["stop_list"]
        or f"{statistics.settings['vocabulary']['stop_words']} most frequent"
    )
    for stop_words, stop_ids in {FUNCTION_WORDS: function_word_ids(statistics), own: None}.items():
        examples = balanced_examples(statistics, documents, limit, seed, stop_ids)
        _, groups = np.unique(examples.groups, return_inverse=True)
        if len(examples.labels) < FEWEST_EXAMPLES or groups.max() + 1 < FOLDS:
            raise InputError(
                f"cross-validation needs {FEWEST_EXAMPLES // 2} usable sentences in {FOLDS} documents; give more text"
            )
        folds = []
        for fold in range(FOLDS):
            train, test = (examples.take(np.flatnonzero((groups % FOLDS == fold) == held)) for held in (False, True))
            densities = train.densities()
            folds.append([(part.described.with_ratio(densities), part.labels) for part in (train, test)])
        accuracies = ordered_map(lambda trial: _accuracy(*trial), product(FEATURE_SETS, LEARNERS, folds))
        for features in FEATURE_SETS:
            figures: dict[str, float] = {}
            for learner in LEARNERS:
                found = list(islice(accuracies, FOLDS))
                figures[learner] = round(float(np.mean(found)), 2)
                figures[f"{learner}_deviation"] = round(float(np.std(found)), 2)
            yield Accuracy(features, stop_words, len(examples.labels), **figures)


def _accuracy(features: str, learner: str, fold: list[tuple[Table, Array]]) -> float:
    from threadpoolctl import threadpool_limits

    (train, train_labels), (test, test_labels) = fold
    table = {name: column for name, column in train.items() if FEATURE_SETS[features](name)}
    with threadpool_limits(1, "openmp"):  # The trials run side by side.
        trees, _ = fit_trees(learner, table, train_labels)
    return 100 * float(np.mean((trees.predict(test) > 0) == test_labels))
