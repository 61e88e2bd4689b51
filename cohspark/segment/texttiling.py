"""TextTiling (Hearst 1997): score the gaps between pseudo-sentences, and cut at the deep valleys."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, owners, ranges, rolled
from cohspark.compiled import kernel
from cohspark.errors import SettingsError
from cohspark.segment import curves
from cohspark.segment.chains import link_terms, spanning
from cohspark.segment.result import Proposal
from cohspark.stats.batch import Batch

SCORES = ("block", "product", "vocabulary", "chains")
CUTOFFS = {"high": 0.5, "low": 1.0}
"""How many standard deviations below the mean depth a valley may be."""


@dataclass(frozen=True)
class TextTiling:
    width: int = 20
    """The tokens in a pseudo-sentence, stop words included."""
    block: int = 10
    """The pseudo-sentences on each side of a gap."""
    score: str = "block"
    cutoff: str = "high"
    smoothing: int = 1
    """How many neighbours on each side a score is averaged with."""
    spacing: int = 3
    """The pseudo-sentences that must stand between two boundaries."""

    def __post_init__(self) -> None:
        if self.score not in SCORES or self.cutoff not in CUTOFFS:
            raise SettingsError(f"TextTiling's score is one of {', '.join(SCORES)}, and its cutoff high or low")
        if min(self.width, self.block) < 1 or min(self.smoothing, self.spacing) < 0:
            raise SettingsError("TextTiling's width and block are at least 1, and its smoothing and spacing at least 0")


class Tiles(NamedTuple):
    """The pseudo-sentences of a batch. Scores are of the gap before each."""

    starts: Array
    """Each one's first token."""
    bounds: Array
    """The documents' bounds among them."""
    cohesion: Array
    depth: Array
    """0 except in a valley."""


def tile(batch: Batch, options: TextTiling) -> Tiles:
    token_bounds, terms = batch.tokens.token_bounds, batch.terms
    counts = (np.diff(token_bounds) + options.width // 2) // options.width
    counts = np.maximum(counts, np.diff(token_bounds) > 0)
    bounds = bounds_of(counts)
    starts = token_bounds[owners(bounds)] + options.width * ranges(np.zeros(len(counts), np.int64), counts)
    term_bounds = np.append(np.searchsorted(terms.positions, starts), len(terms.positions))
    if options.score == "vocabulary":
        fresh = group_sums(terms.previous < 0, term_bounds)
        scores = -(fresh + rolled(fresh, 1)) / (2 * options.width)  # Its peaks are the boundaries.
    elif options.score == "chains":
        scores = spanning(link_terms(batch), term_bounds, bounds)
    else:
        windows = curves.Windows.of_units(bounds, options.block)
        products = curves.block_products(terms.numbers, term_bounds, np.ones(terms.count), windows)
        scores = curves.cosines(products) if options.score == "block" else products[:, 0]
    scores = np.round(curves.smooth(scores, bounds, options.smoothing), 9)
    left, right = curves.depths(scores, bounds)
    valleys = (
        (scores < curves.shifted(scores, bounds, -1)) & (scores <= curves.shifted(scores, bounds, 1)) & (right > 0)
    )
    return Tiles(starts, bounds, scores, (left + right) * (valleys & curves.inner_gaps(bounds)))


def propose(batch: Batch, count: int | None, options: TextTiling) -> Proposal:
    tiles = tile(batch, options)
    mean, deviation = curves.document_spread(tiles.depth, tiles.depth > 0, tiles.bounds)
    passing = (tiles.depth > 0) & (tiles.depth >= mean - CUTOFFS[options.cutoff] * deviation - 1e-12)
    candidates = np.flatnonzero(tiles.depth > 0)
    candidates = candidates[np.argsort(-tiles.depth[candidates], kind="stable")]
    spaced = np.zeros(len(tiles.depth), np.bool_)
    _space_out(candidates, owners(tiles.bounds), options.spacing, spaced)
    valleys = np.flatnonzero(spaced)
    documents = owners(tiles.bounds)[valleys]
    gaps = snap(batch, tiles.starts[valleys], documents, count)
    deepest = np.zeros(len(tiles.bounds) - 1)
    np.maximum.at(deepest, documents, tiles.depth[valleys])
    chosen = np.zeros(len(batch.lengths) + 1, np.bool_)
    confidence = np.zeros(len(batch.lengths) + 1)
    np.maximum.at(confidence, gaps, tiles.depth[valleys] / deepest[documents])
    chosen[gaps[passing[valleys]]] = True
    return Proposal(chosen[:-1], confidence[:-1])


@kernel
def _space_out(candidates: Array, documents: Array, spacing: int, kept: Array) -> None:
    for gap in candidates:
        kept[gap] = True
        for near in range(max(0, gap - spacing + 1), min(len(kept), gap + spacing)):
            if near != gap and kept[near] and documents[near] == documents[gap]:
                kept[gap] = False


def snap(batch: Batch, positions: Array, documents: Array, count: int | None) -> Array:
    """The gap nearest to each token: between paragraphs, or sentences where paragraphs are few; -1 if there is none."""
    tokens, bounds = batch.tokens, batch.tokens.document_bounds
    paragraphs = group_sums(tokens.opens_paragraph, bounds)
    enough = has_paragraphs(batch) & (paragraphs >= (count or 0))
    allowed = np.flatnonzero(
        curves.inner_gaps(bounds) & (tokens.opens_paragraph | ~enough[batch.documents]) & (batch.lengths > 0)
    )
    if not len(allowed):
        return np.full(len(positions), -1)
    after = np.searchsorted(tokens.sentence_bounds[allowed], positions)
    sides = allowed[np.clip([after - 1, after], 0, len(allowed) - 1)]
    distances = np.where(batch.documents[sides] == documents, np.abs(tokens.sentence_bounds[sides] - positions), np.inf)
    return np.where(np.isinf(distances).all(axis=0), -1, np.where(distances[0] <= distances[1], sides[0], sides[1]))


def has_paragraphs(batch: Batch) -> Array:
    """Whether each document is in paragraphs, and these are not so few that a title alone would make them."""
    paragraphs = group_sums(batch.tokens.opens_paragraph, batch.tokens.document_bounds)
    words = np.diff(batch.tokens.token_bounds)
    sizes = np.diff(
        batch.tokens.sentence_bounds[np.append(np.flatnonzero(batch.tokens.opens_paragraph), len(batch.lengths))]
    )
    largest = np.zeros(len(words), np.int64)
    np.maximum.at(largest, batch.documents[batch.tokens.opens_paragraph], sizes)
    return (paragraphs > 1) & (largest <= np.maximum(400, words // 3))
