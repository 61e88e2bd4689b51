"""Which words share a Snowball English stem. Stemming is the slowest step of reading a text, so it is remembered."""

from typing import NamedTuple

import numpy as np
import Stemmer

from cohspark.arrays import Array, bounds_of
from cohspark.text.lexicon import MISSING, SEPARATOR, Lexicon, intern

_MOST_BYTES = 1_000_000


class _Memory(NamedTuple):
    words: Lexicon
    stems: Array
    """The hash of each word's stem."""


_memory = _Memory(Lexicon.of([]), np.zeros(0, np.uint64))


def stem_numbers(lexicon: Lexicon) -> Array:
    """A number for each folded word that is equal for words with one stem."""
    memory = _memory
    found = memory.words.find(lexicon)
    missing = found == MISSING
    fresh = lexicon.take(np.flatnonzero(missing))
    hashes = np.empty(len(lexicon), np.uint64)
    hashes[missing], hashes[~missing] = _stem_hashes(fresh), memory.stems[found[~missing]]
    _remember(memory, _Memory(fresh, hashes[missing]))
    edges = hashes.itemsize * np.arange(len(hashes) + 1)
    return intern(hashes.view(np.uint8), edges[:-1], edges[1:])[1]


def _stem_hashes(words: Lexicon) -> Array:
    stems = Stemmer.Stemmer("english", 0).stemWords(words.encoded())
    text = np.frombuffer(SEPARATOR.join([*stems, b""]), np.uint8)
    ends = np.flatnonzero(text == SEPARATOR[0])
    return Lexicon(text[text != SEPARATOR[0]], np.append(0, ends - np.arange(len(ends)))).hashes


def _remember(old: _Memory, fresh: _Memory) -> None:
    """Only where it grows by a tenth, which pays for its new hash table. Threads may lose each other's additions."""
    global _memory
    if 10 * len(fresh.words) > len(old.words) and len(old.words.data) + len(fresh.words.data) < _MOST_BYTES:
        lengths = np.append(np.diff(old.words.bounds), np.diff(fresh.words.bounds))
        words = Lexicon(np.append(old.words.data, fresh.words.data), bounds_of(lengths))
        _memory = _Memory(words, np.append(old.stems, fresh.stems))
