"""Examples for the sentence classifier, and fitting it.

Sampled sentences have no unknown words, and their lengths are spread differently. So that neither gives them away,
real sentences with an unknown word are left out, and each of the rest is matched by a sample of the same length.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, owners
from cohspark.coherence.sentences.classifier import SentenceModel
from cohspark.coherence.sentences.densities import Densities
from cohspark.coherence.sentences.features import MIN_WORDS, Described, describe
from cohspark.coherence.sentences.learners import fit_trees
from cohspark.errors import InputError
from cohspark.parallel import ordered_map
from cohspark.stats.corpus import Corpus
from cohspark.stats.reading import Reading
from cohspark.stats.statistics import Statistics
from cohspark.text.documents import Document, batched

FEWEST_EXAMPLES = 200
_LONGEST_EXAMPLE = 80
_PLOTTED = (
    "likelihood_ratio",
    "q_median",
    "q_far_max",
    "unseen_share",
    "clusters_0.6",
    "repeat_words",
    "lift_from_3_mean",
    "similar_from_3_mean",
)
_KEPT_APART = 8
"""One document in this many calibrates the model and measures it."""


@dataclass(frozen=True)
class Examples:
    described: Described
    labels: Array
    """True for a coherent sentence."""
    groups: Array
    """Each one's document. A sample is in the document of the sentence that it matches."""
    sentences: Corpus

    def take(self, rows: Array) -> "Examples":
        sentences = self.sentences.arrange(rows, np.arange(len(rows) + 1))
        return Examples(self.described.take(rows), self.labels[rows], self.groups[rows], sentences)

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        labels, groups = (np.concatenate([getattr(part, name) for part in parts]) for name in ("labels", "groups"))
        return cls(
            Described.join([part.described for part in parts]),
            labels,
            groups,
            Corpus.join([part.sentences for part in parts]),
        )

    def densities(self) -> Densities:
        real = np.repeat(self.labels, np.diff(self.described.bounds))
        return Densities.fit(self.described.cells[real], self.described.cells[~real])


def judged_examples(
    reading: Reading, labels: Array, groups: Array, stop_ids: Array | None, *, known_only: bool
) -> Examples:
    """The sentences that pass the filters, with the label and the group of their documents."""
    corpus, documents = reading.corpus, owners(reading.corpus.document_bounds)
    described = describe(reading, None if stop_ids is None else np.isin(corpus.ids, stop_ids))
    kept = described.judged
    if known_only:
        kept = (
            kept
            & (group_sums(reading.is_unknown, corpus.sentence_bounds) == 0)
            & (corpus.sentence_lengths <= _LONGEST_EXAMPLE)
        )
    return Examples(described, labels[documents], groups[documents], corpus).take(np.flatnonzero(kept))


def text_examples(
    statistics: Statistics,
    documents: Iterable[Document],
    *,
    limit: int,
    stop_ids: Array | None = None,
    labels: Sequence[bool] | None = None,
) -> Examples | None:
    """Up to `limit` sentences of these documents, read without their own counts. Unlabelled ones are coherent."""
    done, parts = 0, []
    for batch in batched(documents, 1_000_000):
        reading = statistics.read(statistics.tokenize(batch))
        groups = np.arange(done, done + len(batch))
        if len(reading.corpus.ids):
            given = np.ones(len(batch), np.bool_) if labels is None else np.array(labels[done : done + len(batch)])
            parts.append(judged_examples(reading, given, groups, stop_ids, known_only=labels is None))
        done += len(batch)
        if sum(len(part.labels) for part in parts) >= limit:
            break
    joined = Examples.join(parts) if parts else None
    return joined.take(np.arange(min(limit, len(joined.labels)))) if joined and len(joined.labels) else None


def against_samples(
    statistics: Statistics, real: Examples, *, seed: int = 0, stop_ids: Array | None = None
) -> Examples:
    """The real sentences that a sample of the same length was found for, and those samples."""
    lengths = real.sentences.sentence_lengths
    lacking, drawn, found = np.bincount(lengths, minlength=_LONGEST_EXAMPLE + 2), 0, []
    wanted = lacking + lacking // 20 + 2 * (lacking > 0)
    for corpus in statistics.sampler.draws(seed):
        sizes = np.minimum(corpus.sentence_lengths, _LONGEST_EXAMPLE + 1)
        useful = (sizes >= MIN_WORDS) & (_ranks(sizes) < wanted[sizes])
        found.append(corpus.select(useful))
        wanted = wanted - np.bincount(sizes[useful], minlength=len(wanted))
        drawn += len(sizes)
        if not wanted.any() or drawn > 4 * len(lengths) + 10_000:
            break

    def examples(corpus: Corpus) -> Examples:
        zeros = np.zeros(len(corpus.sentence_lengths), np.int64)
        return judged_examples(statistics.read_ids(corpus), zeros > 0, zeros, stop_ids, known_only=True)

    if not (found := [corpus for corpus in found if len(corpus.ids)]):
        return real.take(np.zeros(0, np.int64))
    sampled = Examples.join(list(ordered_map(examples, found)))
    keys = [each.sentences.sentence_lengths << 32 | _ranks(each.sentences.sentence_lengths) for each in (real, sampled)]
    _, ours, theirs = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    return Examples.join([real.take(ours), replace(sampled.take(theirs), groups=real.groups[ours])])


def _ranks(values: Array) -> Array:
    """How many equal values stand before each."""
    order, ranks = np.argsort(values, kind="stable"), np.empty(len(values), np.int64)
    ranks[order] = np.arange(len(values)) - bounds_of(np.bincount(values))[values[order]]
    return ranks


def fit_classifier(examples: Examples, learner: str = "boosting") -> SentenceModel:
    from sklearn.linear_model import LogisticRegression

    few_documents = len(np.unique(examples.groups)) < 2 * _KEPT_APART
    draws = np.random.default_rng(0).permutation(max(len(examples.labels), examples.groups.max(initial=0) + 1))
    apart = draws[np.arange(len(examples.labels)) if few_documents else examples.groups] % _KEPT_APART == 0
    train, test = (examples.take(np.flatnonzero(mask)) for mask in (~apart, apart))
    if len(examples.labels) < FEWEST_EXAMPLES or any(len(np.unique(part.labels)) < 2 for part in (train, test)):
        raise InputError(
            f"{len(examples.labels)} sentences can be judged; training needs {FEWEST_EXAMPLES}, of both kinds, with"
            f" {MIN_WORDS} words or more"
        )
    densities = train.densities()
    table = train.described.with_ratio(densities)
    trees, rules = fit_trees(learner, table, train.labels)
    sums = trees.predict(test.described.with_ratio(densities))
    platt = LogisticRegression().fit(sums[:, None], test.labels)
    summary = {
        "learner": learner,
        "examples": len(examples.labels),
        "accuracy": round(float(np.mean((sums > 0) == test.labels)), 4),
    }
    calibration = round(float(platt.coef_.item()), 6), round(float(platt.intercept_.item()), 6)
    histograms = {name: _histogram(table[name], train.labels) for name in _PLOTTED}
    return SentenceModel(densities, trees, calibration, histograms, summary | ({"rules": rules} if rules else {}))


def _histogram(values: Array, labels: Array) -> dict[str, list[float]]:
    low, high = np.percentile(values, [0.5, 99.5]).tolist()
    edges = np.linspace(low, high + 1e-3, 41) if (values % 1).any() else np.arange(int(low), high + 2) - 0.5
    shares = {
        kind: np.histogram(values[mask], edges)[0] / mask.sum()
        for kind, mask in (("real", labels), ("sampled", ~labels))
    }
    return {name: np.round(column, 5).tolist() for name, column in {"edges": edges, **shares}.items()}
