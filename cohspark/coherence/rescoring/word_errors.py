"""Word errors against a reference. Case, and punctuation at a word's edges other than apostrophes, do not count."""

import re

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import kernel
from cohspark.text.characters import fold

_EDGES = re.compile(r"^[^\w']+|[^\w']+$")


def scored_words(text: str) -> list[str]:
    words = (text.lower() if text.isascii() else fold(text)).split()
    return [word for word in (word if word.isalnum() else _EDGES.sub("", word) for word in words) if word]


def word_errors(reference: str, hypotheses: list[str]) -> list[int]:
    """The fewest substitutions, insertions and deletions for each hypothesis."""
    numbers: dict[str, int] = {}
    truth, *guesses = (
        np.array([numbers.setdefault(word, len(numbers)) for word in scored_words(text)], np.int64)
        for text in (reference, *hypotheses)
    )
    return [_distance(truth, guess, np.arange(len(guess) + 1)) for guess in guesses]


@kernel
def _distance(truth: Array, guess: Array, row: Array) -> int:
    for word in truth:
        diagonal = row[0]
        row[0] += 1
        for place in range(len(guess)):
            above = row[place + 1]
            row[place + 1] = min(row[place] + 1, above + 1, diagonal + (guess[place] != word))
            diagonal = above
    return row[-1]
