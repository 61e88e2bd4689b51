"""Lexical chains (Morris and Hirst 1991): each term joins the chain of the nearest related word before it.

Relations are tried from strongest to weakest, and a weaker one reaches less far. Identity needs no statistics;
synonymy, hyponymy and siblings need `relations/`; association needs the pair table.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, owners, ranges
from cohspark.segment import curves
from cohspark.stats.batch import Batch
from cohspark.stats.pairs.measures import smoothed_q
from cohspark.stats.rows import sort_order

RELATIONS = ("identity", "synonym", "hyponym", "sibling", "association")
_REACH = {"identity": 200, "synonym": 150, "hyponym": 80, "sibling": 40, "association": 60}
"""In words."""
_ASSOCIATES_TRIED = 10
_HIGH_Q, _ENOUGH_MEETINGS = 0.93, 5


class Links(NamedTuple):
    """For each position of the batch's Terms."""

    earlier: Array
    """The position that it links to, or -1 if it opens a chain."""
    relation: Array
    """Its place in RELATIONS."""


@dataclass(frozen=True, slots=True)
class ChainWord:
    word: str
    start: int
    end: int
    sentence: int
    relation: str | None
    """How it links to a word before it; None for the first."""


@dataclass(frozen=True, slots=True)
class Chain:
    words: list[ChainWord]


def link_terms(batch: Batch) -> Links:
    terms = batch.terms
    documents = batch.documents[terms.sentences]
    links = Links(np.full(len(terms.positions), -1), np.zeros(len(terms.positions), np.int8))

    def offer(relation: str, later: Array, earlier: Array) -> None:
        near = (earlier >= 0) & (links.earlier[later] < 0) & (documents[earlier] == documents[later])
        near &= terms.positions[later] - terms.positions[earlier] <= _REACH[relation]
        np.maximum.at(links.earlier, later[near], earlier[near])
        links.relation[later[near]] = RELATIONS.index(relation)

    offer("identity", np.arange(len(terms.positions)), terms.previous)
    if batch.has("relations"):
        table = batch.reading.statistics.relations
        words = batch.reading.corpus.ids[terms.positions]
        counts = (table.bounds[words + 1] - table.bounds[words]) * batch.reading.is_content[terms.positions]
        rows, holders = ranges(table.bounds[words], counts), owners(bounds_of(counts))
        synsets = table.synset[rows].astype(np.int64)
        hypernyms = table.hypernym[rows].astype(np.int64)
        offer("synonym", holders, _latest(synsets, synsets, holders))
        above, below = _latest(synsets, hypernyms, holders), _latest(hypernyms, synsets, holders)
        offer("hyponym", holders, np.maximum(above, below))
        offer("sibling", holders, _latest(hypernyms, hypernyms, holders))
    if batch.has("pairs"):
        known = np.flatnonzero(batch.reading.is_content[terms.positions])
        for back in range(1, _ASSOCIATES_TRIED + 1):
            later, earlier = known[back:], known[:-back]
            open_ = (
                (links.earlier[later] < 0)
                & (documents[later] == documents[earlier])
                & (terms.numbers[later] != terms.numbers[earlier])
            )
            later, earlier = later[open_], earlier[open_]
            cells = batch.reading.cells(terms.positions[later], terms.positions[earlier])
            high = (cells.both >= _ENOUGH_MEETINGS) & (smoothed_q(cells) >= _HIGH_Q)
            offer("association", later[high], earlier[high])
    return links


def _latest(offered: Array, wanted: Array, holders: Array) -> Array:
    """For each row, the nearest earlier holder that offers the key that it wants, or -1. The key -1 matches none."""
    keys = np.sort(offered << 32 | holders)
    found = np.searchsorted(keys, wanted << 32 | holders) - 1
    return np.where((found >= 0) & (wanted >= 0) & (keys[found] >> 32 == wanted), keys[found] & 0xFFFFFFFF, -1)


def chain_numbers(links: Links) -> Array:
    """Each position's chain, as the position of that chain's first word."""
    roots = np.where(links.earlier < 0, np.arange(len(links.earlier)), links.earlier)
    while not np.array_equal(roots, further := roots[roots]):
        roots = further
    return roots


def spanning(links: Links, unit_bounds: Array, document_bounds: Array) -> Array:
    """For the gap before each unit, the chains that span it, as a share of the number to expect so near an edge."""
    roots, units = chain_numbers(links), owners(unit_bounds)
    last = units.copy()
    np.maximum.at(last, roots, units)
    firsts, size = np.flatnonzero(links.earlier < 0), len(unit_bounds) - 1
    changes = np.bincount(units[firsts] + 1, minlength=size + 1) - np.bincount(last[firsts] + 1, minlength=size + 1)
    windows = curves.Windows.of_units(document_bounds, 6)
    room = np.minimum(np.arange(size) - windows.low, windows.high - np.arange(size))
    return np.cumsum(changes)[:size] / np.sqrt(np.maximum(room, 1) / 6)


def find_chains(batch: Batch, min_words: int) -> list[list[Chain]]:
    """Each document's chains of at least this many words, longest first."""
    links, terms, tokens = link_terms(batch), batch.terms, batch.tokens
    roots = chain_numbers(links)
    sizes = np.bincount(roots, minlength=len(roots))[roots]
    members = np.flatnonzero(sizes >= min_words)
    members = members[sort_order([sizes.max(initial=0) - sizes[members], roots[members]])]
    documents = batch.documents[terms.sentences[members]]
    starts, ends = tokens.token_offsets
    sentences = terms.sentences[members] - tokens.document_bounds[documents]
    positions = terms.positions[members]
    relations = np.where(links.earlier[members] < 0, -1, links.relation[members])
    chains: list[list[Chain]] = [[] for _ in tokens.documents]
    columns = (column.tolist() for column in (documents, starts[positions], ends[positions], sentences, relations))
    names = (*RELATIONS, None)
    for document, start, end, sentence, relation in zip(*columns, strict=True):
        if relation < 0:
            chains[document].append(Chain([]))
        word = tokens.documents[document].text[start:end]
        chains[document][-1].words.append(ChainWord(word, start, end, sentence, names[relation]))
    return chains
