"""A bounded random sample of a stream of documents, for work that has to hold its input."""

import heapq
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

from cohspark.text.documents import Document

_CHARACTERS_PER_WORD = 6


class Sample(NamedTuple):
    documents: list[Document]
    """In input order."""
    left_out: int


def sample_documents(documents: Iterable[Document], words: int, seed: int = 0) -> Sample:
    """All the documents if they have under about this many words, or if it is 0; otherwise a seeded choice of them."""
    random, size, left_out = Random(seed), 0, 0
    kept: list[tuple[float, int, Document]] = []
    for number, document in enumerate(documents):
        heapq.heappush(kept, (random.random(), number, document))
        size += _characters(document)
        while words and size - _characters(kept[0][2]) >= words * _CHARACTERS_PER_WORD:
            size -= _characters(heapq.heappop(kept)[2])
            left_out += 1
    return Sample([document for _, _, document in sorted(kept, key=lambda entry: entry[1])], left_out)


def _characters(document: Document) -> int:
    """A record without text, such as a preference, counts by its other fields."""
    fields = (document.fields or {}).values()
    return 1 + (len(document.text) or sum(len(value) for value in fields if isinstance(value, str)))
