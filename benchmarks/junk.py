"""Spoilt versions of real documents, for measuring whether the scores tell them apart."""

import re
from collections.abc import Callable, Sequence
from random import Random

from cohspark.text.word_lists import function_words

Spoiler = Callable[[Sequence[str], Sequence[str], Random], list[str]]
"""From a document's sentences and a pool of other documents' words, new sentences."""


def _by_word(change: Callable[[list[str], Sequence[str], Random], list[str]]) -> Spoiler:
    return lambda sentences, pool, random: [
        " ".join(change(each.rstrip(".").split(), pool, random)) + "." for each in sentences
    ]


def _content(word: str) -> bool:
    return word.isalpha() and word.lower() not in function_words()


def _swap(words: list[str], pool: Sequence[str], random: Random) -> list[str]:
    def other() -> str:
        return next(word for word in iter(lambda: random.choice(pool), None) if _content(word))

    return [other() if _content(word) and random.random() < 0.5 else word for word in words]


def _glue(words: list[str], _: Sequence[str], random: Random) -> list[str]:
    return re.sub(" ", lambda _: "" if random.random() < 0.3 else " ", " ".join(words)).split()


KINDS: dict[str, Spoiler] = {
    "random words": _by_word(lambda words, pool, random: random.choices(pool, k=len(words))),
    "shuffled words": _by_word(lambda words, _, random: random.sample(words, len(words))),
    "half the content words swapped": _by_word(_swap),
    "a fifth of the words (cid:12) debris": _by_word(
        lambda words, _, random: [f"(cid:{random.randrange(200)})" if random.random() < 0.2 else word for word in words]
    ),
    "s p a c e d": _by_word(lambda words, _, __: list("".join(words))),
    "three spaces in ten lost": _by_word(_glue),
    "one line repeated": lambda sentences, _, random: [random.choice(sentences)] * len(sentences),
}
SHUFFLED_SENTENCES: Spoiler = lambda sentences, _, random: random.sample(sentences, len(sentences))  # noqa: E731
