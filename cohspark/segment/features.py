"""What the boundary models see at each gap. The `lexical` set needs no statistics, and `learned` adds word vectors."""

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, rolled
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
        "previous_length": rolled(batch.lengths, 1),
        "paragraph": np.where(telling[batch.documents], tokens.opens_paragraph, -1),
    }


def _curve(name: str, scores: Array, bounds: Array) -> Table:
    """A cohesion curve, how it stands in its document, how deep its valley is, and how it bends."""
    mean, deviation = curves.document_spread(scores, curves.inner_gaps(bounds), bounds)
    left, right = curves.depths(scores, bounds)
    neighbours = np.minimum(curves.shifted(scores, bounds, -1), curves.shifted(scores, bounds, 1))
    return {
        name: scores,
        f"{name}_mean": mean,
        f"{name}_spread": deviation,
        f"{name}_standard": (scores - mean) / (deviation + 0.01),
        f"{name}_depth": (left + right + 2 * np.minimum(left, right)) / (deviation + 0.01),
        f"{name}_dip": (neighbours - scores) / (deviation + 0.01),
    }


def units(batch: Batch, words: int | Array) -> tuple[Array, Array, Array]:
    """Runs of sentences of about this many words: their bounds, the documents' among them, and each gap's nearest."""
    tokens = batch.tokens
    stretch = (tokens.sentence_bounds[:-1] - tokens.token_bounds[batch.documents]) // words
    opens = ~curves.inner_gaps(tokens.document_bounds) | (stretch != rolled(stretch, 1))
    starts = np.append(np.flatnonzero(opens), len(opens))
    unit, sentences = np.cumsum(opens) - 1, np.arange(len(opens))
    later = (starts[unit + 1] - sentences < sentences - starts[unit]) & (
        starts[unit + 1] < tokens.document_bounds[batch.documents + 1]
    )
    return starts, np.searchsorted(starts, tokens.document_bounds), unit + later


def _posterior(name: str, scores: Array, bounds: Array, nearest: Array, penalty: float) -> Table:
    odds = np.where(curves.inner_gaps(bounds), posterior.boundary_log_odds(scores, bounds, penalty), -25)
    around = np.maximum(curves.shifted(odds, bounds, -1), curves.shifted(odds, bounds, 1))
    rate = curves.document_spread(sigmoid(odds) ** 2, curves.inner_gaps(bounds), bounds)[0]
    return {name: odds[nearest], f"{name}_lead": (odds - around)[nearest], f"{name}_rate": rate[nearest]}


def lexical(batch: Batch, weights: Array) -> Table:
    """From the repetition of terms, each with a weight."""
    terms, tokens, bounds = batch.terms, batch.tokens, batch.tokens.document_bounds
    table: Table = {}
    for size in _WINDOW_WORDS:
        windows = Windows.of_words(bounds, tokens.sentence_bounds, size)
        products = curves.block_products(terms.numbers, terms.sentence_bounds, weights, windows)
        table |= _curve(f"terms_{size}", np.sqrt(np.maximum(curves.cosines(products), 0)), bounds)
    following = np.full(len(terms.previous) + 1, -1)
    following[terms.previous] = np.arange(len(terms.previous))
    mass = weights[terms.numbers]
    for name, other in (("back", terms.previous), ("on", following[:-1])):
        elsewhere = (other >= 0) & (terms.sentences[other] != terms.sentences)
        pull = mass * elsewhere / (1 + np.abs(terms.positions[other] - terms.positions) / 60)
        share = group_sums(pull, terms.sentence_bounds) / (group_sums(mass, terms.sentence_bounds) + 5)
        table |= {f"ties_{name}_{step}": rolled(share, -step) * _within(batch, step) for step in (-2, -1, 0, 1)}
    for size in _UNIT_WORDS:
        starts, unit_bounds, nearest = units(batch, size)
        table |= _posterior(f"bag_{size}", 0.6 * bag_scores(batch, starts, unit_bounds), unit_bounds, nearest, 2.0)
    return table


def bag_scores(batch: Batch, starts: Array, bounds: Array) -> Array:
    """The segment scores of units that begin at these sentences, by their terms."""
    terms = batch.terms
    vocabularies = np.clip(np.diff(terms.term_bounds), 50, 1500).astype(np.float64)
    return posterior.bag_scores(terms.numbers, terms.sentence_bounds[starts], bounds, vocabularies, 0.3)


def drift_scores(batch: Batch, starts: Array) -> Array:
    """The same by their word vectors."""
    _, centred, weights = batch.derived(_running_vectors)
    return posterior.vector_scores(centred[starts], weights[starts], 20.0)


def _running_vectors(batch: Batch) -> tuple[Array, Array, Array]:
    """Running sums of the sentences' vectors, of those less their document's mean, and of their weights."""
    bounds, vectors = batch.tokens.document_bounds, batch.reading.sentence_vectors
    weights = np.einsum("ij,ij->i", vectors, vectors) ** 0.25
    vectors = vectors / np.maximum(weights, 1e-6)[:, None]
    means = group_sums(vectors, bounds) / (group_sums(weights, bounds)[:, None] + 10)
    centred = vectors - weights[:, None] * means.astype(np.float32)[batch.documents]
    return curves.running_sums(vectors), curves.running_sums(centred), curves.running_sums(weights[:, None])[:, 0]


def _within(batch: Batch, step: int) -> Array:
    """Whether the sentence `step` on is in the same document."""
    sentences, bounds = np.arange(len(batch.lengths)) + step, batch.tokens.document_bounds
    return (sentences >= bounds[batch.documents]) & (sentences < bounds[batch.documents + 1])


def semantic(batch: Batch) -> Table:
    """From word vectors: as they are, and less the mean of their document, which leaves what tells its parts apart."""
    tokens, bounds, (plain, centred, _) = batch.tokens, batch.tokens.document_bounds, batch.derived(_running_vectors)
    table: Table = {}
    for size in _WINDOW_WORDS:
        windows = Windows.of_words(bounds, tokens.sentence_bounds, size)
        table[f"vectors_{size}"] = curves.cosines(curves.vector_products(plain, windows))
        table |= _curve(f"centred_{size}", curves.cosines(curves.vector_products(centred, windows)), bounds)
    near, far = (
        Windows.of_words(bounds, tokens.sentence_bounds, size) for size in (_WINDOW_WORDS[0], _WINDOW_WORDS[3])
    )
    for name, windows in (("back", Windows(far.low, near.high)), ("on", Windows(near.low, far.high))):
        table |= _curve(f"reach_{name}", curves.cosines(curves.vector_products(centred, windows)), bounds)
    for size in _UNIT_WORDS:
        starts, unit_bounds, nearest = units(batch, size)
        table |= _posterior(f"drift_{size}", 3.0 * drift_scores(batch, starts), unit_bounds, nearest, 4.0)
    return table


def topicality(batch: Batch) -> Table:
    """Beeferman's signal: how much the text before helps to predict the sentences on each side of the gap."""
    bounds, gains = batch.tokens.document_bounds, curves.running_sums(batch.reading.topicality[:, None])[:, 0]
    words, here = bounds_of(batch.lengths), np.arange(len(batch.lengths))
    table: Table = {}
    for size in (1, 2, 4, 8):
        low, high = Windows.of_units(bounds, size)
        after = np.round((gains[high] - gains[here]) / (words[high] - words[here] + 5), 6)
        before = np.round((gains[here] - gains[low]) / (words[here] - words[low] + 5), 6)
        table |= _curve(f"topicality_{size}", after, bounds) | {f"topicality_fall_{size}": before - after}
    return table


def describe(batch: Batch, method: str) -> Table:
    """A method's features, but for the cue words."""
    if method == "beeferman":
        return layout(batch) | topicality(batch)
    terms = batch.terms
    if method == "lexical":
        return layout(batch) | lexical(batch, np.minimum(terms.rarity, 5))
    information = np.zeros(terms.count)
    np.maximum.at(information, terms.numbers, np.minimum(batch.reading.information[terms.positions], 10))
    return layout(batch) | lexical(batch, np.sqrt(np.minimum(terms.rarity, 5) * information)) | semantic(batch)
