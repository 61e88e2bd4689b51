"""What the boundary models see at each gap. The `lexical` set needs no statistics, and `learned` adds word vectors."""

from functools import cache
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, rolled
from cohspark.compiled import kernel
from cohspark.models.linear import Occurrences, combine, sigmoid
from cohspark.segment import curves, posterior
from cohspark.segment.curves import Windows
from cohspark.segment.texttiling import has_paragraphs
from cohspark.stats.batch import Batch

Table = dict[str, Array]
_WINDOW_WORDS = (8, 30, 70, 160, 400, 1000)
_UNIT_WORDS = (12, 60, 240)
"""The posteriors' units: a sentence or a few short turns, a short paragraph, and a page."""


def cue_words(batch: Batch) -> Occurrences:
    """How the sentence after each gap opens, its function words, and how the one before opened and closed."""
    sentences, tokens = np.arange(len(batch.lengths)), np.flatnonzero(batch.is_function)
    first, second = batch.word_at(0), batch.word_at(1)
    owner = np.repeat(sentences, batch.lengths)[tokens]
    early = tokens - batch.tokens.sentence_bounds[owner] < 6
    return Occurrences.of([
        (sentences, first), (sentences, second), (sentences, combine(first, second)),
        (owner[early], batch.word_hashes[tokens[early]]), (owner[~early], batch.word_hashes[tokens[~early]]),
        (sentences, rolled(first, 1)), (sentences, rolled(batch.word_at(-1), 1)),
    ])  # fmt: skip


def layout(batch: Batch) -> Table:
    """Lengths, distances to the document's edges, and paragraph breaks (-1 in a text without paragraphs)."""
    tokens, bounds = batch.tokens, batch.tokens.document_bounds
    before = tokens.sentence_bounds[:-1] - tokens.token_bounds[batch.documents]
    after = tokens.token_bounds[batch.documents + 1] - tokens.sentence_bounds[:-1]
    telling = has_paragraphs(batch) & (group_sums(tokens.opens_paragraph, bounds) < 0.9 * np.diff(bounds))
    return {
        "words_before": np.minimum(before, 1000),
        "words_after": np.minimum(after, 1000),
        "length": batch.lengths,
        "previous_length": np.where(batch.derived(_inner_gaps), rolled(batch.lengths, 1), batch.lengths),
        "paragraph": np.where(telling[batch.documents], tokens.opens_paragraph, -1),
    }


def windows(batch: Batch, words: int) -> Windows:
    """The sentences with this many words on either side of each gap."""
    return batch.derived(_all_windows)[words]


def _all_windows(batch: Batch) -> dict[int, Windows]:
    return Windows.of_words(batch.tokens.document_bounds, batch.tokens.sentence_bounds, _WINDOW_WORDS)


def _inner_gaps(batch: Batch) -> Array:
    return curves.inner_gaps(batch.tokens.document_bounds)


def _curve(name: str, scores: Array, batch: Batch) -> Table:
    shapes = curves.shapes(scores, batch.derived(_inner_gaps), batch.tokens.document_bounds)
    return dict(zip(_curve_names(name), (scores, *shapes), strict=True))


@cache
def _curve_names(name: str) -> list[str]:
    return [name, *(f"{name}_{shape}" for shape in curves.SHAPES)]


class Units(NamedTuple):
    """Runs of sentences of about one length."""

    starts: Array
    """Their bounds among the sentences."""
    bounds: Array
    """The documents' bounds among them."""
    inner: Array
    nearest: Array
    """For each gap between sentences, the unit whose start is nearest."""

    @classmethod
    def of(cls, batch: Batch, words: int | Array) -> "Units":
        tokens = batch.tokens
        stretch = (tokens.sentence_bounds[:-1] - tokens.token_bounds[batch.documents]) // words
        starts, nearest = np.zeros((2, len(stretch) + 1), np.int64)
        bounds = np.zeros(len(tokens.document_bounds), np.int64)
        _find_units(stretch, tokens.document_bounds, starts, bounds, nearest)
        return cls(starts[: bounds[-1] + 1], bounds, curves.inner_gaps(bounds), nearest[:-1])


@kernel
def _find_units(stretch: Array, document_bounds: Array, starts: Array, bounds: Array, nearest: Array) -> None:
    """A unit is a run of a document's sentences that begin in one stretch of words."""
    unit = 0
    for document in range(len(bounds) - 1):
        last = document_bounds[document + 1]
        for end in range(document_bounds[document] + 1, last + 1):
            if end == last or stretch[end] != stretch[end - 1]:
                for sentence in range(starts[unit], end):
                    nearest[sentence] = unit + (end < last and end - sentence < sentence - starts[unit])
                unit += 1
                starts[unit] = end
        bounds[document + 1] = unit


def _all_units(batch: Batch) -> dict[int, Units]:
    return {size: Units.of(batch, size) for size in _UNIT_WORDS}


def _posterior(name: str, scores: Array, units: Units, penalty: float) -> Table:
    _, bounds, inner, nearest = units
    odds = np.where(inner, posterior.boundary_log_odds(scores, bounds, penalty), -25)
    around = np.maximum(curves.shifted(odds, bounds, -1), curves.shifted(odds, bounds, 1))
    rate = curves.document_spread(sigmoid(odds) ** 2, inner, bounds)[0]
    return {name: odds[nearest], f"{name}_lead": (odds - around)[nearest], f"{name}_rate": rate[nearest]}


def lexical(batch: Batch, weights: Array) -> Table:
    """From the repetition of terms, each with a weight."""
    terms = batch.terms
    squares = np.rint(np.square(weights, dtype=np.float64) * 256) / 256
    table: Table = {}
    for size, sides in batch.derived(_all_windows).items():
        products = curves.block_products(terms.numbers, terms.sentence_bounds, squares, sides)
        table |= _curve(f"terms_{size}", np.sqrt(np.maximum(curves.cosines(products), 0)), batch)
    mass = weights[terms.numbers]
    totals = group_sums(mass, terms.sentence_bounds) + 5
    for name, pull in batch.derived(_pulls).items():
        share = np.append(group_sums(mass * pull, terms.sentence_bounds) / totals, 0)
        table |= {f"ties_{name}_{step}": share[others] for step, others in batch.derived(_neighbours).items()}
    return table | batch.derived(_bag_posteriors)


def _pulls(batch: Batch) -> Table:
    """For each use of a term, how near its last and its next use are, if those are in other sentences."""
    terms, pulls = batch.terms, {}
    following = np.full(len(terms.previous) + 1, -1)
    following[terms.previous] = np.arange(len(terms.previous))
    for name, other in (("back", terms.previous), ("on", following[:-1])):
        elsewhere = (other >= 0) & (terms.sentences[other] != terms.sentences)
        pulls[name] = elsewhere / (1 + np.abs(terms.positions[other] - terms.positions) / 60)
    return pulls


def _neighbours(batch: Batch) -> dict[int, Array]:
    """The sentence some steps on from each, or -1 if that is in another document."""
    steps, bounds = (-2, -1, 0, 1), batch.tokens.document_bounds
    others = np.arange(len(batch.lengths)) + np.array(steps)[:, None]
    within = (others >= bounds[batch.documents]) & (others < bounds[batch.documents + 1])
    return dict(zip(steps, np.where(within, others, -1), strict=True))


def _bag_posteriors(batch: Batch) -> Table:
    table: Table = {}
    for size, units in batch.derived(_all_units).items():
        table |= _posterior(f"bag_{size}", 0.6 * bag_scores(batch, units), units, 2.0)
    return table


def bag_scores(batch: Batch, units: Units) -> Array:
    """The segment scores of these units, by their terms."""
    terms = batch.terms
    vocabularies = batch.derived(_vocabularies)
    return posterior.bag_scores(terms.numbers, terms.sentence_bounds[units.starts], units.bounds, vocabularies, 0.3)


def _vocabularies(batch: Batch) -> Array:
    return np.clip(np.diff(batch.terms.term_bounds), 50, 1500).astype(np.float64)


def drift_scores(batch: Batch, units: Units) -> Array:
    """The same by their word vectors."""
    _, centred, weights = batch.derived(_running_vectors)
    return posterior.vector_scores(centred[units.starts], weights[units.starts], 20.0)


def _running_vectors(batch: Batch) -> tuple[Array, Array, Array]:
    """Running sums of the sentences' vectors, of those less their document's mean, and of their weights."""
    bounds, vectors = batch.tokens.document_bounds, batch.reading.sentence_vectors
    weights = np.einsum("ij,ij->i", vectors, vectors) ** 0.25
    vectors = vectors / np.maximum(weights, 1e-6)[:, None]
    means = group_sums(vectors, bounds) / (group_sums(weights, bounds)[:, None] + 10)
    centred = vectors - weights[:, None] * means.astype(np.float32)[batch.documents]
    return curves.running_sums(vectors), curves.running_sums(centred), curves.running_sums(weights[:, None])[:, 0]


def semantic(batch: Batch) -> Table:
    """From word vectors: as they are, and less the mean of their document, which leaves what tells its parts apart."""
    plain, centred, _ = batch.derived(_running_vectors)
    table: Table = {}
    for size in _WINDOW_WORDS:
        sides = windows(batch, size)
        table[f"vectors_{size}"] = curves.cosines(curves.vector_products(plain, sides))
        table |= _curve(f"centred_{size}", curves.cosines(curves.vector_products(centred, sides)), batch)
    near, far = windows(batch, _WINDOW_WORDS[0]), windows(batch, _WINDOW_WORDS[3])
    for name, sides in (("back", Windows(far.low, near.high)), ("on", Windows(near.low, far.high))):
        table |= _curve(f"reach_{name}", curves.cosines(curves.vector_products(centred, sides)), batch)
    for size, units in batch.derived(_all_units).items():
        table |= _posterior(f"drift_{size}", 3.0 * drift_scores(batch, units), units, 4.0)
    return table


def topicality(batch: Batch) -> Table:
    """Beeferman's signal: how much the text before helps to predict the sentences on each side of the gap."""
    bounds = batch.tokens.document_bounds
    gains = curves.running_sums(batch.reading.topicality[:, None])[:, 0]
    words, here = bounds_of(batch.lengths), np.arange(len(batch.lengths))
    table: Table = {}
    for size in (1, 2, 4, 8):
        low, high = Windows.of_units(bounds, size)
        after = np.round((gains[high] - gains[here]) / (words[high] - words[here] + 5), 6)
        before = np.round((gains[here] - gains[low]) / (words[here] - words[low] + 5), 6)
        table |= _curve(f"topicality_{size}", after, batch) | {f"topicality_fall_{size}": before - after}
    return table


def _without_statistics(batch: Batch) -> Table:
    return batch.derived(layout) | lexical(batch, np.minimum(batch.terms.rarity, 5))


def describe(batch: Batch, method: str) -> Table:
    """A method's features, but for the cue words."""
    if method == "beeferman":
        return layout(batch) | topicality(batch)
    if method == "lexical":
        return batch.derived(_without_statistics)
    terms = batch.terms
    information = np.zeros(terms.count)
    np.maximum.at(information, terms.numbers, np.minimum(batch.reading.information[terms.positions], 10))
    weights = np.sqrt(np.minimum(terms.rarity, 5) * information)
    return batch.derived(layout) | lexical(batch, weights) | semantic(batch)
