"""A small convolutional network over sentences, which ships with cohspark and needs no statistics.

A sentence comes in as its lexical features, the sum of its words' topic vectors, the sum of its cue vectors, and the
cosines of the topic vectors on either side of its gap. Residual layers, each of which reaches a set number of sentences
back and on, then give the log odds of each of `HEADS`. `scripts/train_network.py` makes the weights.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from cohspark.arrays import Array, group_sums, owners
from cohspark.compiled import inlined, kernel, summing
from cohspark.models.trees import matrix
from cohspark.segment import curves, features
from cohspark.stats.batch import Batch
from cohspark.text.lexicon import Lexicon

HEADS = ("section", "splice", "paragraph")
"""What a sentence may open: a section of an article, an excerpt from elsewhere, or a paragraph."""
REACHES = (1, 2, 4, 1, 8, 2, 16)
WIDTH = 64
WINDOW_WORDS = (8, 70, 160, 400)
PLACES, CUE_WORDS, KINDS = 5, 2000, 13
"""A cue is a token's place in its sentence, with its word if that is frequent, or with its kind."""
CUE_ROWS = CUE_WORDS + 1 + KINDS
MIDDLE, MIDDLE_WEIGHT = 3, 0.3
"""The place of the tokens between the sixth and the last, which count less as cues."""
LIMIT, SOFTENING = 6, 0.1


class Words(NamedTuple):
    """For each token."""

    rows: Array
    """Its row of the topic vectors: 0 for a word that has none, and then by falling frequency."""
    kinds: Array
    """0 for a function word. For a term, how often its document has it, and whether it has a vector."""
    places: Array
    """First, second, up to sixth, middle or last in its sentence."""

    @classmethod
    def of(cls, batch: Batch, known: Lexicon) -> "Words":
        lexicon, words = batch.tokens.folded
        terms, bounds = batch.terms, batch.tokens.sentence_bounds
        rows = (known.find(lexicon) + 1).take(words)
        kinds = np.zeros(len(rows), np.int8)
        repeats = np.minimum(np.log2(np.bincount(terms.numbers)), 5).astype(np.int8)
        kinds[terms.positions] = 1 + repeats.take(terms.numbers) + 6 * (rows[terms.positions] == 0)
        offsets = np.arange(len(rows)) - np.repeat(bounds[:-1], batch.lengths)
        places = np.array([0, 1, 2, 2, 2, 2, MIDDLE], np.int8).take(offsets, mode="clip")
        places[bounds[1:][batch.lengths > 2] - 1] = PLACES - 1
        return cls(rows, kinds, places)


def plain_inputs(batch: Batch) -> Array:
    """The `lexical` features, with those that count words as logarithms."""
    table = features.describe(batch, "lexical")
    counts = {name: np.log1p(table[name]) for name in ("words_before", "words_after", "length", "previous_length")}
    return matrix(table | counts, list(table))


@dataclass(frozen=True)
class Network:
    words: Lexicon
    topics: Array
    cues: Array
    means: Array
    deviations: Array
    """Of the plain inputs."""
    entry: Array
    layers: Array
    """For each layer, the weights of the sentences back, here and on, side by side."""
    biases: Array
    """Of the entry, and then of each layer."""
    heads: Array
    head_biases: Array

    def log_odds(self, batch: Batch) -> dict[str, Array]:
        """For each head, at the gap before each sentence."""
        tokens, bounds = batch.tokens, batch.tokens.document_bounds
        topics, cues = (
            np.zeros((len(batch.lengths), table.shape[1]), np.float32) for table in (self.topics, self.cues)
        )
        _embed(*Words.of(batch, self.words), tokens.sentence_bounds, self.topics, self.cues, topics, cues)
        plain = np.clip((plain_inputs(batch) - self.means) / self.deviations, -LIMIT, LIMIT)
        inputs = np.column_stack([plain, topics, cues, _cosines(topics, batch)])
        states = np.zeros((len(inputs), WIDTH), np.float32)
        _add_products(inputs, self.entry, self.biases[0], states)
        around, documents = np.empty((len(inputs), 3 * WIDTH), np.float32), owners(bounds)
        for reach, weights, bias in zip(REACHES, self.layers, self.biases[1:], strict=True):
            _gather(states, documents, reach, around)
            _add_products(around, weights, bias, states)
        odds = np.einsum("ij,kj->ki", np.maximum(states, 0), self.heads) + self.head_biases[:, None]
        return dict(zip(HEADS, odds, strict=True))


@cache
def shipped() -> Network:
    """The tables of words are stored in 8 bits, each with a scale, and the rest in 16."""
    with files("cohspark.segment").joinpath("network.npz").open("rb") as file:
        stored = dict(np.load(file))
    words = Lexicon(stored.pop("word_bytes"), stored.pop("word_bounds").astype(np.int64))
    for name in ("topics", "cues"):
        stored[name] = stored[name] * stored.pop(f"{name}_scale")
    return Network(words, **{name: values.astype(np.float32) for name, values in stored.items()})


def opinions(batch: Batch) -> dict[str, Array]:
    """The shipped network's log odds, for `Batch.derived`."""
    return shipped().log_odds(batch)


def _cosines(topics: Array, batch: Batch) -> Array:
    """Across each gap at each window size: of the vectors as they are, and then less their document's mean."""
    bounds = batch.tokens.document_bounds
    means = (group_sums(topics, bounds) / (np.diff(bounds)[:, None] + 2)).astype(np.float32)
    sums = map(curves.running_sums, (topics, topics - means[batch.documents]))
    products = [curves.vector_products(each, features.windows(batch, size)) for each in sums for size in WINDOW_WORDS]
    inner, left, right = np.array(products).T
    return (3 * inner / np.sqrt((left + SOFTENING) * (right + SOFTENING))).astype(np.float32)


@kernel
def _embed(
    rows: Array,
    kinds: Array,
    places: Array,
    bounds: Array,
    topics: Array,
    cues: Array,
    topic_sums: Array,
    cue_sums: Array,
) -> None:
    for sentence in range(len(bounds) - 1):
        scale = np.float32(max(1, bounds[sentence + 1] - bounds[sentence]) ** -0.5)
        for token in range(bounds[sentence], bounds[sentence + 1]):
            first = places[token] * CUE_ROWS
            weight = np.float32(MIDDLE_WEIGHT if places[token] == MIDDLE else 1)
            word = rows[token] if rows[token] <= CUE_WORDS else 0
            _add(topic_sums[sentence], scale, topics[rows[token]])
            _add(cue_sums[sentence], weight, cues[first + word])
            _add(cue_sums[sentence], weight, cues[first + CUE_WORDS + 1 + kinds[token]])


@inlined
def _add(total: Array, weight: np.float32, vector: Array) -> None:
    for axis in range(len(total)):
        total[axis] += weight * vector[axis]


@kernel
def _gather(states: Array, documents: Array, reach: int, around: Array) -> None:
    """The rectified states of the sentences back, here and on, side by side; zeros past a document's ends."""
    for sentence in range(len(states)):
        for side in range(3):
            other, target = sentence + (side - 1) * reach, around[sentence, side * WIDTH :]
            inside = 0 <= other < len(states) and documents[other] == documents[sentence]
            source = states[other if inside else sentence]
            for axis in range(WIDTH):
                target[axis] = max(source[axis], np.float32(0)) * np.float32(inside)


@summing
def _eight_products(first: Array, second: Array, weights: Array) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Of two rows with four rows of weights, which keeps the processor's multipliers fed."""
    first_0 = first_1 = first_2 = first_3 = second_0 = second_1 = second_2 = second_3 = np.float32(0)
    for axis in range(len(first)):
        first_0 += first[axis] * weights[0, axis]
        second_0 += second[axis] * weights[0, axis]
        first_1 += first[axis] * weights[1, axis]
        second_1 += second[axis] * weights[1, axis]
        first_2 += first[axis] * weights[2, axis]
        second_2 += second[axis] * weights[2, axis]
        first_3 += first[axis] * weights[3, axis]
        second_3 += second[axis] * weights[3, axis]
    return (first_0, first_1, first_2, first_3), (second_0, second_1, second_2, second_3)


@kernel
def _add_products(inputs: Array, weights: Array, biases: Array, sums: Array) -> None:
    """`sums += inputs @ weights.T + biases`. BLAS would round a row differently according to the batch it is in."""
    for row in range(0, len(inputs), 2):
        other = min(row + 1, len(inputs) - 1)
        for column in range(0, WIDTH, 4):
            first, second = _eight_products(inputs[row], inputs[other], weights[column : column + 4])
            for step in range(4):
                sums[row, column + step] += first[step] + biases[column + step]
                if other > row:
                    sums[other, column + step] += second[step] + biases[column + step]
