"""The default source of tags and roles: two hashed linear models, fitted to text that spaCy labelled.

The first gives each token a part of speech from the words around it. The second gives each noun, name and pronoun its
role, from the parts of speech around its phrase and the nearest verbs. `scripts/train_tagger.py` makes the weights.
"""

import io
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import numpy as np

from cohspark.arrays import Array, is_one_of, rolled
from cohspark.coherence.entities import tagging as tag
from cohspark.compiled import kernel
from cohspark.stats.batch import Batch
from cohspark.text import characters, gaps
from cohspark.text.lexicon import Lexicon

TAG_BITS, ROLE_BITS = 17, 17
_PUNCTUATION = gaps.HAS_COMMA | gaps.HAS_PERIOD | gaps.HAS_OPENER | gaps.HAS_CLOSER | gaps.SPACE_AFTER


@cache
def _weights() -> dict[str, Array]:
    return dict(np.load(io.BytesIO(files(__package__).joinpath("tagger.npz").read_bytes()), allow_pickle=False))


def _mix(*values: Array) -> Array:
    """A 32-bit hash of several columns."""
    mixed = values[0].astype(np.uint32)
    for value in values[1:]:
        _stir(mixed, value.astype(np.uint32, copy=False))
    return mixed


@kernel
def _stir(mixed: Array, values: Array) -> None:
    for row in range(len(mixed)):
        mixed[row] = (mixed[row] ^ mixed[row] >> np.uint32(15)) * np.uint32(0x85EBCA6B) + values[row]


def slots(feature: Array, kind: int, bits: int) -> Array:
    """The row of the weights for each value of one kind of feature."""
    return (feature + np.uint32(kind * 0x632BE5AB % 2**32)) * np.uint32(0x9E3779B1) >> np.uint32(32 - bits)


def _affix(lexicon: Lexicon, size: int) -> Array:
    """Each word's last bytes, or its first if `size` is negative."""
    starts = lexicon.bounds[:-1]
    ends = lexicon.bounds[1:]
    packed = np.zeros(len(lexicon), np.uint32)
    for step in range(abs(size)):
        letters = lexicon.data.take(ends - 1 - step if size > 0 else starts + step, mode="clip")
        packed = packed << 8 | letters * (step < ends - starts)
    return packed


class Context:
    """Each token's word, shape and punctuation, and ways to look along its sentence."""

    def __init__(self, batch: Batch) -> None:
        tokens, (self.lexicon, self.numbers) = batch.tokens, batch.tokens.folded
        self.first = np.repeat(tokens.sentence_bounds[:-1], batch.lengths)
        self.end = np.repeat(tokens.sentence_bounds[1:], batch.lengths)
        self.words = batch.word_hashes.astype(np.uint32)
        self.punctuation = (tokens.gaps & _PUNCTUATION).astype(np.uint32)
        initials = characters.initial_classes(tokens.forms.data, tokens.forms.bounds[:-1]).take(tokens.written)
        # A capital says nothing in a sentence that has only capitals, or none.
        capitals, lower = (
            np.add.reduceat(initials == kind, np.unique(self.first), dtype=np.int32)
            for kind in (characters.UPPER, characters.LOWER)
        )
        cased = np.repeat((capitals > 0) & (lower > 0), batch.lengths[batch.lengths > 0])
        self.shapes = np.where(cased | (initials > characters.LOWER), initials, 9).astype(np.uint32)

    def at(self, values: Array, positions: Array, origins: Array | slice = slice(None)) -> Array:
        """The values at these positions, and 0 outside the sentence of each origin."""
        inside = (positions >= self.first[origins]) & (positions < self.end[origins])
        return (values.take(positions, mode="clip") + np.uint32(1)) * inside

    def tag_features(self) -> Iterator[Array]:
        here, word, shape = np.arange(len(self.words)), self.words, self.shapes
        before, after, far_before, far_after = (self.at(word, here + step) for step in (-1, 1, -2, 2))
        endings = [_affix(self.lexicon, size).take(self.numbers) for size in (1, 2, 3, 4, -3)]
        marks = _mix(self.at(self.punctuation, here - 1), self.punctuation)
        yield from (word, before, after, far_before, far_after, *endings)
        yield _mix(word, shape, here == self.first)
        yield _mix(before, word)
        yield _mix(word, after)
        yield _mix(before, endings[1])
        yield _mix(endings[1], after)
        yield self.at(endings[2], here - 1)
        yield self.at(endings[2], here + 1)
        yield _mix(marks, shape)
        yield _mix(self.at(shape, here - 1), shape, self.at(shape, here + 1))

    def role_features(self, tags: Array, heads: Array) -> Iterator[Array]:
        """For the tokens `heads`."""
        here, tags, word = np.arange(len(tags)), tags.astype(np.uint32), self.words
        broken = self.punctuation & gaps.HAS_COMMA != 0

        def last(mask: Array, positions: Array) -> Array:
            return np.append(-1, np.maximum.accumulate(np.where(mask, here, -1)))[np.maximum(positions, 0)]

        def following(mask: Array, positions: Array) -> Array:
            ahead = np.minimum.accumulate(np.where(mask, here, len(here))[::-1])[::-1]
            return np.append(ahead, len(here)).take(positions + 1, mode="clip")

        def tag_at(positions: Array) -> Array:
            return self.at(tags, positions, heads)

        def word_at(positions: Array) -> Array:
            return self.at(word, positions, heads)

        in_phrase = is_one_of(tags, tag.NOUN, tag.NAME, tag.ADJECTIVE, tag.NUMBER, tag.DETERMINER, tag.ADVERB)
        possessive = (tags == tag.PRONOUN) & rolled(in_phrase & (tags != tag.DETERMINER), -1)
        is_verb = (tags >= tag.VERB) & (tags <= tag.AUXILIARY)
        finite = (tags == tag.VERB) | (tags == tag.AUXILIARY)
        left = last(~(in_phrase | possessive) | broken, heads)
        governor = last(is_verb | (tags == tag.PREPOSITION) | (tags == tag.SUBORDINATOR), heads)
        right = following(tags != tag.ADVERB, heads)
        verb_before = last(is_verb, heads)
        verb = following(finite, heads)
        main = following((tags != tag.ADVERB) & (tags != tag.AUXILIARY) & (tags != tag.OTHER), verb - 1)
        comma_before, comma_after = self.at(broken, left, heads), broken[heads]
        opening = _mix(tag_at(left), comma_before)
        voice = _mix(word_at(verb), tag_at(main))
        alone = _mix(tag_at(last(finite, heads)) > 0, tag_at(last(tags <= tag.PRONOUN, left + 1)) > 0)
        closes = _mix(tag_at(heads + 1), comma_after, self.punctuation[heads] & gaps.SPACE_AFTER)
        yield word[heads]
        yield word_at(heads + 1)
        yield word_at(heads - 1)
        yield _mix(word_at(left), comma_before)
        yield word_at(governor)
        yield _mix(tags[heads], closes)
        yield _mix(opening, closes)
        yield _mix(opening, tag_at(left - 1), closes)
        yield _mix(word_at(left), tag_at(left - 1), tag_at(right))
        yield _mix(word_at(left), word_at(left - 1))
        yield _mix(opening, tag_at(right), tag_at(right + 1))
        yield _mix(word_at(right), tag_at(right + 1), tag_at(right + 2))
        yield _mix(opening, alone, closes)
        yield _mix(opening, alone, voice)
        yield _mix(opening, closes, tag_at(verb), tag_at(main))
        yield _mix(voice, np.minimum(verb - heads, 4))
        yield _mix(opening, alone, np.minimum(verb - heads, 8), tag_at(verb))
        yield _mix(word_at(verb_before), governor == verb_before)
        yield _mix(opening, tag_at(governor), closes)
        yield _mix(word_at(governor), tag_at(governor - 1), opening)
        yield _mix(word[heads], opening, tag_at(right))


@kernel
def _add_rows(weights: Array, rows: Array, sums: Array) -> None:
    for token in range(len(rows)):
        row = rows[token]
        for label in range(sums.shape[1]):
            sums[token, label] += weights[row, label]


def classify(features: Iterator[Array], weights: Array, count: int) -> Array:
    """The best label for each of `count` tokens."""
    sums = np.zeros((count, weights.shape[1]), np.int16)
    bits = len(weights).bit_length() - 1
    for kind, feature in enumerate(features):
        _add_rows(weights, slots(feature, kind, bits), sums)
    return sums.argmax(axis=1).astype(np.uint8)


def nominals(tags: Array) -> Array:
    return np.flatnonzero((tags >= tag.NOUN) & (tags <= tag.PRONOUN))


def tag_batch(batch: Batch) -> tag.Tagging:
    roles = np.zeros(len(batch.tokens.words), np.uint8)
    if not len(roles):
        return tag.Tagging(roles, roles)
    context = Context(batch)
    tags = classify(context.tag_features(), _weights()["tags"], len(roles))
    heads = nominals(tags)
    roles[heads] = tag.X + classify(context.role_features(tags, heads), _weights()["roles"], len(heads))
    return tag.Tagging(tags, roles)
