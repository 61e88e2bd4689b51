"""What each Unicode character means to the tokenizer, and the one form that a word is folded to."""

import unicodedata

import numpy as np

from cohspark.arrays import Array, frozen
from cohspark.compiled import inlined, kernel

# Classes up to MARK continue a word, and those up to IDEOGRAPH can open one.
UPPER, LOWER, CASELESS, DIGIT, MARK, IDEOGRAPH = 1, 2, 3, 4, 5, 6
APOSTROPHE, SPACE, NEWLINE, PERIOD, STOP, WIDE_STOP, ELLIPSIS = 7, 8, 9, 10, 11, 12, 13
COMMA, OPENER, CLOSER, BULLET, DASH, OTHER = 14, 15, 16, 17, 18, 19
_UNCLASSIFIED = 0

_APOSTROPHES = "'’ʼ‘´`＇"
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufeff"
_LISTED = {
    APOSTROPHE: _APOSTROPHES,
    LOWER: "\u0345",  # The iota subscript is a mark, but folds to a letter.
    MARK: _INVISIBLE,
    NEWLINE: "\n\r\x0b\x0c\x85\u2028\u2029",
    SPACE: "\u200b",
    PERIOD: ".",
    STOP: "!?‼‽⁇⁈⁉؟۔։።",
    WIDE_STOP: "。！？｡．।॥",
    ELLIPSIS: "…",
    COMMA: ",;:，、；：،",
    CLOSER: '"',
    BULLET: "•‣⁃◦▪●",
    DASH: "-*+#>|–—",
}
_CLASS_OF_LISTED = {character: kind for kind, characters in _LISTED.items() for character in characters}
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "IDEOGRAPHIC")
_CLASS_OF_CATEGORY = {"Lu": UPPER, "Lt": UPPER, "Ll": LOWER, "Ps": OPENER, "Pi": OPENER, "Pe": CLOSER, "Pf": CLOSER}


def classify(character: str) -> int:
    if character in _CLASS_OF_LISTED:
        return _CLASS_OF_LISTED[character]
    category = unicodedata.category(character)
    if category[0] in "LN" and unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return MARK if character in "ﾞﾟ" else IDEOGRAPH
    if character.isspace() or category == "Cc":
        return SPACE
    return _CLASS_OF_CATEGORY.get(category) or {"L": CASELESS, "N": DIGIT, "M": MARK}.get(category[0], OTHER)


# Classifying all of Unicode takes longer than scoring a file, so a character is classified when first met.
_classes = np.zeros(0x110000, np.uint8)
_classes[:128] = [classify(chr(point)) for point in range(128)]


def classes_for(data: Array) -> Array:
    """The class of each code point, filled in for all that occur in this UTF-8 text."""
    points = np.flatnonzero(data >= 0xC0)
    _decode_all(data, points)
    for point in set(points[_classes[points] == _UNCLASSIFIED].tolist()):
        _classes[point] = classify(chr(point))
    return _classes


def initial_classes(data: Array, starts: Array) -> Array:
    """The class of the character at each of these bytes, in text that has been tokenized."""
    points = starts.astype(np.int64)
    _decode_all(frozen(data), points)
    return _classes[points]


@kernel
def _decode_all(data: Array, positions: Array) -> None:
    for index in range(len(positions)):
        positions[index] = decode(data, positions[index])[0]


@inlined
def decode(data: Array, position: int) -> tuple[int, int]:
    """The code point at this byte of valid UTF-8, and its width in bytes."""
    first = np.int64(data[np.uint64(position)])
    if first < 0x80:
        return first, 1  # type: ignore[return-value]
    width = 2 if first < 0xE0 else 3 if first < 0xF0 else 4
    point = first & (0x7F >> width)
    for offset in range(1, width):
        point = (point << 6) | (data[position + offset] & 0x3F)
    return point, width  # type: ignore[return-value]


@inlined
def class_at(data: Array, position: int, classes: Array) -> tuple[int, int]:
    """The class of the character at this byte, and its width in bytes."""
    point, width = decode(data, position)
    return classes[np.uint64(point)], width


class _Folds(dict[int, str]):
    """A table for `str.translate`. A character stays as it is if its plain form would not be read as one token."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        if character in _APOSTROPHES:
            plain = "'"
        elif character in _INVISIBLE or 0xFE00 <= point <= 0xFE0F:
            plain = ""
        else:
            plain = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", character).casefold())
            kind, kinds = classify(character), [classify(part) for part in plain]
            opens = kinds[0] < MARK if kind < MARK else kinds[0] == kind
            if not opens or any(later > MARK for later in kinds[1:]):
                plain = character
        self[point] = plain
        return plain


_folds = _Folds()


def fold(word: str) -> str:
    """Lower case, composed accents, straight apostrophes, and no ligatures, wide forms or soft hyphens."""
    return unicodedata.normalize("NFC", word.translate(_folds))
