"""Tokens and the gaps between them in, the tokens that open a sentence or a paragraph out.

A line end is only a space, unless it is plain that no word wrap made it. A document without any stop, such as a
raw transcript or the output of `tokenize`, has a sentence on each line.
"""

from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array
from cohspark.compiled import inlined, kernel
from cohspark.text import characters as char
from cohspark.text import gaps as gap_is
from cohspark.text.abbreviations import ABBREVIATION, NUMBERING, STARTER, TITLE
from cohspark.text.words import is_digit, is_letter

SENTENCE, PARAGRAPH = 1, 2
LONGEST_SENTENCE = 200
"""A longer run of words is cut at its line ends, and what is still longer into pieces."""
PIECE_WORDS = 40
_WIDEST_WRAP = 160
_USUAL_WRAP = 100


class Scan(NamedTuple):
    """What the rules may look at."""

    data: Array
    classes: Array
    starts: Array
    ends: Array
    gaps: Array
    """The gap after each token."""
    roles: Array
    """Each token's roles, from `abbreviations`."""


@inlined
def _initial(scan: Scan, token: int) -> int:
    return char.class_at(scan.data, scan.starts[token], scan.classes)[0]


@inlined
def _is_one_character(scan: Scan, token: int) -> bool:
    return scan.ends[token] - scan.starts[token] == char.decode(scan.data, scan.starts[token])[1]


@inlined
def _list_number(scan: Scan, token: int) -> int:
    """The value of a list label such as `2.`, `10)` or `b.`, and 0 for any other token."""
    start, end = scan.starts[token], scan.ends[token]
    first, last = np.int64(scan.data[start]), np.int64(scan.data[end - 1])
    if end - start > 2 or scan.data[end] not in (ord("."), ord(")")) or not scan.gaps[token] & gap_is.SPACE_AFTER:
        return 0
    if is_digit(first) and is_digit(last):  # type: ignore[arg-type]
        return 1 + last - 48 + (10 * (first - 48) if end - start == 2 else 0)  # type: ignore[return-value]
    return 1000 + first if end - start == 1 and 97 <= first <= 122 else 0  # type: ignore[return-value]


@inlined
def _is_abbreviation(scan: Scan, token: int, opening: int) -> bool:
    start = scan.starts[token]
    if _is_one_character(scan, token) and _initial(scan, token) <= char.LOWER:
        is_pronoun = scan.data[start] == ord("I") and (token == opening or _initial(scan, token - 1) != char.UPPER)
        return not is_pronoun or token == opening
    is_acronym = is_letter(scan.data[start]) and scan.data[start + 1] == ord(".")
    return is_acronym or scan.roles[token] & ABBREVIATION != 0


@inlined
def _is_starter(scan: Scan, token: int) -> bool:
    """Whether this is a common first word, with a capital that only the start of a sentence explains."""
    if not scan.roles[token] & STARTER or _initial(scan, token) != char.UPPER:
        return False
    if _is_one_character(scan, token):
        return not scan.gaps[token] & gap_is.HAS_PERIOD
    return scan.data[scan.starts[token] + 1] >= ord("a")


@inlined
def _stop_ends_sentence(scan: Scan, token: int, opening: int) -> bool:
    """Whether the stop after `token` ends the sentence that `opening` began."""
    gap, following = scan.gaps[token], _initial(scan, token + 1)
    if gap & gap_is.HAS_WIDE_STOP or (following == char.IDEOGRAPH and gap & gap_is.HAS_STOP):
        return True
    if gap & gap_is.HAS_COMMA or not gap & gap_is.SPACE_AFTER:
        return False
    if not gap & (gap_is.HAS_PERIOD | gap_is.HAS_STOP):
        return following == char.UPPER and not gap & (gap_is.HAS_CLOSER | gap_is.STOP_IS_DETACHED) and (
            not _is_one_character(scan, token + 1)
        )  # fmt: skip
    if not gap & (gap_is.HAS_STOP | gap_is.STOP_IS_DETACHED):
        if token == opening and _list_number(scan, token):
            return False
        if scan.roles[token] & TITLE or (scan.roles[token] & NUMBERING and following == char.DIGIT):
            return False
        if _is_abbreviation(scan, token, opening):
            quoted = gap & gap_is.HAS_CLOSER and following == char.UPPER
            return quoted or (token > opening and _is_starter(scan, token + 1))
    if following == char.LOWER:
        return _initial(scan, opening) == char.LOWER or gap & gap_is.SPACE_BEFORE_STOP != 0
    return True


@inlined
def _characters(data: Array, start: int, end: int) -> int:
    count = 0
    for position in range(start, end):
        count += data[position] & 0xC0 != 0x80
    return count


@inlined
def _survey(scan: Scan, first: int, last: int) -> tuple[int, int]:
    """All the gaps of a document combined, and the length of its longest line."""
    combined, width, line = 0, 0, first
    for token in range(first, last + 1):
        combined |= scan.gaps[token] if token < last else scan.gaps[token] & gap_is.ANY_STOP
        if width <= _WIDEST_WRAP and (token == last or scan.gaps[token] & gap_is.LINE_END):
            width = max(width, _characters(scan.data, scan.starts[line], scan.ends[token]))
            line = token + 1
    return combined, width


@inlined
def _is_deliberate(scan: Scan, token: int, line: int, width: int) -> bool:
    """Whether the line from token `line` to `token` is too long for a wrapped one, or had ample room for more."""
    end = scan.ends[token + 1]
    while scan.data[end] > 32:
        end += 1
    if _characters(scan.data, scan.starts[line], scan.ends[token]) > _WIDEST_WRAP:
        return True
    return _characters(scan.data, scan.starts[line], end) < 0.6 * min(width, _USUAL_WRAP)


@inlined
def _opens_with(scan: Scan, first: int, marks: int) -> bool:
    """Whether the document's first word follows a `#` (for HEADING) or any other list mark."""
    position = scan.starts[first] - 1
    if position < 1 or scan.data[position] != ord(" "):
        return False
    if marks == gap_is.HEADING:
        return scan.data[position - 1] == ord("#")
    return scan.data[position - 1] in (ord("-"), ord("*"), ord("+"))


@inlined
def _split_document(scan: Scan, first: int, last: int, breaks: Array) -> None:
    everywhere, width = _survey(scan, first, last)
    opening = line = first
    in_heading = _opens_with(scan, first, gap_is.HEADING)
    in_list = _opens_with(scan, first, gap_is.LINE_MARKER)
    label = _list_number(scan, first)
    for token in range(first, last):
        gap = scan.gaps[token]
        if gap == gap_is.SPACE_AFTER and not label:
            continue
        ends = gap & gap_is.HAS_BULLET != 0 or (gap & gap_is.ANY_STOP and _stop_ends_sentence(scan, token, opening))
        if label and token + 1 < last and _list_number(scan, token + 1) == label + 1:
            ends = ends or _initial(scan, token + 2) == char.UPPER or gap & gap_is.LINE_END != 0
        strength = SENTENCE if ends else 0
        if gap & gap_is.LINE_END:
            deliberate = _is_deliberate(scan, token, line, width)
            marked = gap & gap_is.LINE_MARKER != 0
            fresh_start = deliberate and not gap & gap_is.HAS_COMMA and _initial(scan, token + 1) != char.LOWER
            if fresh_start or not everywhere & gap_is.ANY_STOP or (marked and (in_list or deliberate)):
                strength = SENTENCE
            lines_are_paragraphs = not everywhere & gap_is.BLANK_LINE and (deliberate or width > _WIDEST_WRAP)
            if in_heading or gap & (gap_is.BLANK_LINE | gap_is.HEADING) or (strength and lines_are_paragraphs):
                strength = PARAGRAPH
            in_heading, line = gap & gap_is.HEADING != 0, token + 1
            in_list = marked if strength else in_list
        if strength:
            breaks[token + 1] = strength
            opening = token + 1
            label = _list_number(scan, token + 1)


@kernel
def find_breaks(scan: Scan, token_bounds: Array, breaks: Array) -> None:
    """Mark each token that opens a SENTENCE or a PARAGRAPH."""
    for document in range(len(token_bounds) - 1):
        first, last = token_bounds[document], token_bounds[document + 1] - 1
        if first <= last:
            breaks[first] = PARAGRAPH
            _split_document(scan, first, last, breaks)


def cut_long_runs(breaks: Array, gaps: Array, longest: int) -> None:
    """Add breaks until no sentence has over `longest` words: at line ends, and then evenly."""
    for at_line_ends in (True, False):
        bounds = np.append(np.flatnonzero(breaks), len(breaks))
        too_long = np.flatnonzero(np.diff(bounds) > longest)
        for start, end in zip(bounds[too_long].tolist(), bounds[too_long + 1].tolist(), strict=True):
            if at_line_ends:
                cuts = start + 1 + np.flatnonzero(gaps[start : end - 1] & gap_is.LINE_END)
            else:
                pieces = -((start - end) // min(longest, PIECE_WORDS))
                cuts = start + (end - start) * np.arange(1, pieces) // pieces
            breaks[cuts] = SENTENCE
        if not len(too_long):
            return
