"""The hashes of the counted documents, by which the scorer knows a document that would vouch for itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cohspark.arrays import Array
from cohspark.store.cache import cached_arrays
from cohspark.store.tables import as_columns, as_table, required
from cohspark.store.versions import Version
from cohspark.text.tokens import SENTENCE_HASH_BITS

SCHEMA = required(hash=pa.int64(), copies=pa.int64())


def documents_table(hashes: Array) -> pa.Table:
    return as_table(dict(zip(SCHEMA.names, np.unique(hashes, return_counts=True), strict=True)), SCHEMA)


@dataclass(frozen=True)
class CountedDocuments:
    hash: Array
    """In rising order."""
    copies: Array

    @classmethod
    def load(cls, version: Version) -> "CountedDocuments":
        def decode() -> Iterator[tuple[str, Array]]:
            for part in version.parts("documents"):
                yield from as_columns(part).items()

        return cls(**cached_arrays("documents", version.checksums("documents"), decode))

    def times_counted(self, hashes: Array) -> Array:
        """The copies of each document that were counted. The same words in other sentences pass for one copy."""

        def nearest(wanted: Array) -> Array:
            return np.minimum(np.searchsorted(self.hash, wanted), len(self.hash) - 1)

        rows, bags = nearest(hashes), hashes >> SENTENCE_HASH_BITS
        same_words = self.hash[nearest(bags << SENTENCE_HASH_BITS)] >> SENTENCE_HASH_BITS == bags
        return np.where(self.hash[rows] == hashes, self.copies[rows], same_words)
