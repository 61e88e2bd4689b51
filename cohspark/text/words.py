"""UTF-8 bytes in, the span of each token out.

A token is a run of letters, digits and marks, or one ideograph. It continues over an apostrophe before a letter
(`don't`), a point or comma between digits (`3.50`, `1,000`), and a point between single letters (`U.S`).
The text ends with two line feeds, so no scan has to test for its end.
"""

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import inlined, kernel
from cohspark.text.characters import APOSTROPHE, CASELESS, COMMA, IDEOGRAPH, MARK, PERIOD, class_at


@inlined
def is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@inlined
def is_letter(byte: int) -> bool:
    return 97 <= (byte | 32) <= 122


@inlined
def _joins(data: Array, start: int, position: int, kind: int, width: int, classes: Array) -> bool:
    """Whether the punctuation at `position` is inside the token that began at `start`."""
    before, after = data[position - 1], data[position + width]
    if kind == APOSTROPHE:
        return class_at(data, position + width, classes)[0] <= CASELESS
    if is_digit(before) and is_digit(after):
        return kind == PERIOD or (data[position] == ord(",") and _three_digits(data, position + 1))
    if kind == PERIOD and is_letter(before) and is_letter(after):
        alone = position == start + 1 or data[position - 2] == ord(".")
        return alone and class_at(data, position + 2, classes)[0] > MARK
    return False


@inlined
def _three_digits(data: Array, position: int) -> bool:
    return is_digit(data[position + 1]) and is_digit(data[position + 2])


@kernel
def find_words(data: Array, classes: Array, starts: Array, ends: Array) -> int:
    """Fill in the byte span of each token, and return their number."""
    count = position = 0
    while position < len(data):
        kind, width = class_at(data, position, classes)
        start = position
        position += width
        if kind == IDEOGRAPH:
            kind, width = class_at(data, position, classes)
            while kind == MARK:
                position += width
                kind, width = class_at(data, position, classes)
        elif kind < MARK:
            while True:
                kind, width = class_at(data, position, classes)
                if kind > MARK and not (
                    kind in (APOSTROPHE, PERIOD, COMMA) and _joins(data, start, position, kind, width, classes)
                ):
                    break
                position += width
        else:
            continue
        starts[count], ends[count] = start, position
        count += 1
    return count


def find_verbatim_words(data: Array) -> tuple[Array, Array]:
    """The spans between ASCII white space and NUL, where KenLM splits."""
    inside = np.ones(256, np.bool_)
    inside[[0, 9, 10, 11, 12, 13, 32]] = False
    edges = np.flatnonzero(np.diff(inside[data], prepend=False)).astype(np.int32)
    return edges[0::2].copy(), edges[1::2].copy()
