"""Which sentences are headings."""

import numpy as np

from cohspark.arrays import Array, rolled
from cohspark.text.gaps import ANY_STOP, HAS_CLOSER, HAS_COMMA, HEADING, LINE_MARKER
from cohspark.text.tokens import Tokens

_LONGEST_BARE_HEADING = 8


def is_heading(tokens: Tokens) -> Array:
    """A Markdown heading, or a short paragraph without closing punctuation that a punctuated sentence follows."""
    lengths = np.diff(tokens.sentence_bounds)
    gaps = np.append(tokens.gaps, np.uint16(0))
    before = gaps[tokens.sentence_bounds[:-1] - 1]
    after = gaps[tokens.sentence_bounds[1:] - 1]
    is_first = np.bincount(tokens.document_bounds) > 0
    before[is_first[:-1]] = 0
    alone = tokens.opens_paragraph & rolled(tokens.opens_paragraph, -1) & ~is_first[1:] & (lengths > 0)
    bare = (after & (ANY_STOP | HAS_COMMA | HAS_CLOSER) == 0) & (before & LINE_MARKER == 0)
    bare &= (lengths <= _LONGEST_BARE_HEADING) & (rolled(after, -1) & ANY_STOP != 0)
    return alone & ((before & HEADING != 0) | bare)
