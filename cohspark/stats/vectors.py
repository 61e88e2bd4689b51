"""Word vectors: each word's positive PMI with the frequent content words, projected on that matrix's main axes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array, to_numpy
from cohspark.settings import VectorsSettings
from cohspark.stats.pairs.lookup import PairTable
from cohspark.stats.vocabulary import Vocabulary
from cohspark.store.cache import cached_arrays
from cohspark.store.versions import Version

_SMOOTHING = 0.5
"""Added to the expected count, so that one chance meeting of two rare words gives little."""
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class WordVectors:
    rows: Array
    """Each word's row of the matrix. Row 0 is zeros, for the words that have no vector."""
    matrix: Array
    """Vectors of length 1."""

    @classmethod
    def load(cls, version: Version, vocabulary: Vocabulary) -> "WordVectors":
        def decode() -> Iterator[tuple[str, Array]]:
            table, rows = version.table("vectors"), np.zeros(len(vocabulary), np.int32)
            rows[to_numpy(table["id"])] = np.arange(1, len(table) + 1)
            matrix = to_numpy(table["vector"].combine_chunks().flatten()).reshape(len(table), -1)
            yield from (("rows", rows), ("matrix", np.zeros_like(matrix[:1])), ("matrix", matrix))

        checksums = version.checksums("vocabulary", "vectors")
        return cls(**cached_arrays("vectors", checksums, decode))


def derive_vectors(
    vocabulary: Vocabulary, pairs: PairTable, sentences: int, settings: VectorsSettings
) -> pa.Table | None:
    """The table of `id` and `vector`, or None if too few words are frequent enough."""
    from sklearn.utils.extmath import randomized_svd

    words = np.flatnonzero(vocabulary.is_content & (vocabulary.counts >= settings.min_count))[: settings.words]
    contexts = words[: settings.contexts]
    if len(contexts) < 4 * settings.dimensions:
        return None
    column_of = np.full(len(vocabulary), -1, np.int32)
    column_of[words] = np.arange(len(words))

    def later_words(first: int) -> Array:
        """The positive PMI of some contexts with each word of higher id."""
        block = np.zeros((len(contexts[first : first + _ROWS_AT_ONCE]), len(words)), np.float32)
        for row, word in enumerate(contexts[first : first + _ROWS_AT_ONCE]):
            span = slice(pairs.bounds[word], pairs.bounds[word + 1])
            partners = pairs.partners[span]
            columns = column_of[partners]
            expected = vocabulary.sentences[partners] * (vocabulary.sentences[word] / sentences)
            pmi = np.log(((pairs.counts[span] + _SMOOTHING) / (expected + _SMOOTHING)).astype(np.float32))
            block[row, columns[columns >= 0]] = np.maximum(pmi, 0)[columns >= 0]
        return block

    starts = range(0, len(contexts), _ROWS_AT_ONCE)
    core = np.concatenate([later_words(first)[:, : len(contexts)].copy() for first in starts])
    core += core.T
    axes, strengths, _ = randomized_svd(core, settings.dimensions + 1, n_oversamples=20, n_iter=3, random_state=0)
    # The first axis is only frequency. The square root of the singular values evens out the rest.
    axes = (axes / np.sqrt(np.maximum(strengths, 1e-6)))[:, 1:]
    vectors = np.zeros((len(words), settings.dimensions), np.float32)
    for first in starts:
        vectors[len(contexts) :] += later_words(first)[:, len(contexts) :].T @ axes[first : first + _ROWS_AT_ONCE]
    vectors[: len(contexts)] = core @ axes
    vectors -= vectors.mean(axis=0)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    offsets = np.arange(len(words) + 1, dtype=np.int32) * settings.dimensions
    return pa.table(
        {"id": words.astype(np.int32), "vector": pa.ListArray.from_arrays(offsets, np.round(vectors, 3).ravel())}
    )
