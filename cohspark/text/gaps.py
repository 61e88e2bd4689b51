"""What stands between two tokens, as bits. Sentence rules and later features read these, not the bytes."""

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import inlined, kernel
from cohspark.text import characters as char

HAS_PERIOD = 1
HAS_STOP = 1 << 1
"""An exclamation or question mark."""
HAS_WIDE_STOP = 1 << 2
HAS_ELLIPSIS = 1 << 3
HAS_COMMA = 1 << 4
"""A comma, semicolon or colon, after the last stop if there is one."""
SPACE_AFTER = 1 << 5
"""White space, after the last stop if there is one."""
STOP_IS_DETACHED = 1 << 6
"""Something other than the token stands right before the first stop."""
HAS_CLOSER = 1 << 7
HAS_OPENER = 1 << 8
HAS_BULLET = 1 << 9
LINE_END = 1 << 10
BLANK_LINE = 1 << 11
LINE_MARKER = 1 << 12
"""The next line opens with a list, quotation or table mark."""
HEADING = 1 << 13
"""The next line opens with `#` and a space."""
SPACE_BEFORE_STOP = 1 << 14

ANY_STOP = HAS_PERIOD | HAS_STOP | HAS_WIDE_STOP | HAS_ELLIPSIS


@inlined
def _describe(data: Array, start: int, end: int, classes: Array) -> int:
    gap = periods = line_ends = 0
    position, previous, line_is_empty = start, char.OTHER, False
    while position < end:
        kind, width = char.class_at(data, position, classes)
        if char.PERIOD <= kind <= char.ELLIPSIS:
            if not gap & ANY_STOP and position > start:
                gap |= STOP_IS_DETACHED | (SPACE_BEFORE_STOP if previous in (char.SPACE, char.NEWLINE) else 0)
            periods += kind == char.PERIOD
            gap = gap & ~(HAS_COMMA | SPACE_AFTER) | 1 << (kind - char.PERIOD)
        elif kind == char.NEWLINE:
            line_ends += not (data[position] == 10 and position > start and data[position - 1] == 13)
            gap |= SPACE_AFTER | LINE_END
        elif kind == char.SPACE:
            gap |= SPACE_AFTER
        elif kind == char.COMMA:
            gap |= HAS_COMMA
        elif kind == char.BULLET:
            gap |= HAS_BULLET
        elif kind == char.DASH and line_is_empty:
            gap |= HEADING if _is_heading(data, position) else LINE_MARKER
        elif kind in (char.OPENER, char.CLOSER, char.APOSTROPHE):
            gap |= HAS_OPENER if gap & SPACE_AFTER or kind == char.OPENER else HAS_CLOSER
        line_is_empty = kind == char.NEWLINE or (line_is_empty and kind == char.SPACE)
        position, previous = position + width, kind
    if periods == 3:
        gap = gap & ~HAS_PERIOD | HAS_ELLIPSIS
    return gap | (BLANK_LINE if line_ends > 1 else 0)


@inlined
def _is_heading(data: Array, position: int) -> bool:
    end = position
    while data[end] == ord("#"):
        end += 1
    return end > position and data[end] == ord(" ")


@kernel
def describe_gaps(
    data: Array, classes: Array, starts: Array, ends: Array, token_bounds: Array, byte_bounds: Array, gaps: Array
) -> None:
    """Fill in the gap after each token. That of a document's last token runs to the end of its text."""
    for document in range(len(token_bounds) - 1):
        last = token_bounds[document + 1] - 1
        for token in range(token_bounds[document], last + 1):
            start = np.int64(ends[token])
            end = np.int64(starts[token + 1]) if token < last else byte_bounds[document + 1] - 1
            plain = end == start + 1 and data[start] == 32
            gaps[token] = SPACE_AFTER if plain else _describe(data, start, end, classes)  # type: ignore[arg-type]


@kernel
def find_openings(data: Array, classes: Array, gap_starts: Array, gap_ends: Array, openings: Array) -> None:
    """Fill in where the sentence after each gap begins: at its first quotation mark, bracket, bullet or word."""
    for index in range(len(openings)):
        position, opening, spaced = np.int64(gap_starts[index]), -1, False
        while position < gap_ends[index]:
            kind, width = char.class_at(data, position, classes)  # type: ignore[arg-type]
            if kind == char.NEWLINE or char.PERIOD <= kind <= char.ELLIPSIS:
                opening, spaced = -1, kind == char.NEWLINE
            elif kind == char.SPACE:
                spaced = True
            elif opening < 0 and (spaced or kind == char.OPENER):
                opening = position  # type: ignore[assignment]
            position += width
        openings[index] = opening if opening >= 0 else gap_ends[index]
