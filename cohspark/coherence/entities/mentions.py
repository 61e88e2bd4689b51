"""Tags in, mentions out: each noun, each name of one or more words, and each personal pronoun, with its role."""

from functools import cache
from typing import NamedTuple

import numpy as np

from cohspark.arrays import Array, bounds_of, group_sums, is_one_of, owners, rolled
from cohspark.coherence.entities import tagging as tag
from cohspark.errors import SettingsError
from cohspark.stats.batch import Batch
from cohspark.text.gaps import HAS_COMMA
from cohspark.text.lexicon import MISSING, Lexicon

PARSERS = ("builtin", "spacy")
SINGULAR, PLURAL, NAME, HE, SHE, IT, THEY, SPEAKER, SPEAKERS, HEARER = range(10)
_PRONOUNS = {
    HE: "he him his himself he's he'd he'll",
    SHE: "she her hers herself she's she'd she'll",
    IT: "it its itself it's",
    THEY: "they them their theirs themselves they're they've they'd they'll",
    SPEAKER: "i me my mine myself i'm i've i'd i'll",
    SPEAKERS: "we us our ours ourselves we're we've we'd we'll",
    HEARER: "you your yours yourself you're you've you'd you'll",
}
_ENGLISH = "the of and to is was that it for with he she his her on by at be are this from have not you we they"
_ENGLISH_SHARE, _ENOUGH_TO_TELL = 0.06, 15


class Mentions(NamedTuple):
    """In the order of the text. Words are numbered in the batch's folded lexicon."""

    bounds: Array
    """The sentences' bounds among the mentions."""
    first: Array
    head: Array
    """Its first and last token."""
    word: Array
    stem: Array
    first_stem: Array
    kind: Array
    role: Array
    is_definite: Array


@cache
def _listed(words: str) -> Lexicon:
    return Lexicon.of(words.split())


@cache
def _pronouns() -> tuple[Lexicon, Array]:
    """All of them, and each one's kind; and last the -1 of a word that is MISSING."""
    kinds = {word: kind for kind, words in _PRONOUNS.items() for word in words.split()}
    return Lexicon.of(kinds), np.array([*kinds.values(), -1])


def is_among(batch: Batch, words: str) -> Array:
    """Whether each token is one of these words."""
    lexicon, numbers = batch.tokens.folded
    return (_listed(words).find(lexicon) != MISSING).take(numbers)


def is_english(batch: Batch) -> Array:
    """For each document, by its share of the commonest English words. A few words in ASCII pass."""
    tokens = batch.tokens
    words = np.diff(tokens.token_bounds)
    common = group_sums(is_among(batch, _ENGLISH), tokens.token_bounds)
    foreign_letters = group_sums(tokens.data[tokens.starts] >= 0x80, tokens.token_bounds)
    return (common >= _ENGLISH_SHARE * words) | ((words < _ENOUGH_TO_TELL) & (foreign_letters == 0))


def tag_with(batch: Batch, parser: str) -> tag.Tagging:
    """In a language other than English there is no syntax to go by: each longer word is a noun with the role X."""
    if parser not in PARSERS:
        raise SettingsError(f"unknown parser {parser!r}; choose from {', '.join(PARSERS)}")
    if parser == "spacy":
        from cohspark.coherence.entities.spacy_parser import parse

        tags, roles = parse(batch.tokens)
    else:
        from cohspark.coherence.entities.tagger import tag_batch

        tags, roles = tag_batch(batch)
    tokens = batch.tokens
    foreign = np.repeat(~batch.derived(is_english), np.diff(tokens.token_bounds))
    long_enough = (tokens.ends - tokens.starts > 4) | (tokens.data[tokens.starts] >= 0xE3)
    return tag.Tagging(np.where(foreign, long_enough * tag.NOUN, tags), np.where(foreign, tag.X, roles))


def find_mentions(batch: Batch, tagging: tag.Tagging) -> Mentions:
    (tags, roles), tokens = tagging, batch.tokens
    lexicon, words = tokens.folded
    stems, sentences = batch.stems, owners(tokens.sentence_bounds)
    kinds = np.where(tags == tag.NAME, NAME, -1)
    last, before_last = (np.append(lexicon.data, 0).take(lexicon.bounds[1:] - back, mode="clip") for back in (1, 2))
    plural = (last == ord("s")) & ~is_one_of(before_last, *b"su'")
    kinds[tags == tag.NOUN] = np.where(plural[words[tags == tag.NOUN]], PLURAL, SINGULAR)
    listed, listed_kinds = _pronouns()
    kinds = np.where(tags == tag.PRONOUN, listed_kinds.take(listed.find(lexicon)).take(words), kinds)
    continued = (
        (kinds == NAME)
        & (rolled(kinds, -1) == NAME)
        & (np.diff(sentences, append=-1) == 0)
        & (tokens.gaps & HAS_COMMA == 0)
    )
    heads = np.flatnonzero((kinds >= 0) & ~continued)
    firsts = np.flatnonzero((kinds >= 0) & ~rolled(continued, 1))
    best_roles = np.maximum.reduceat(roles * (kinds >= 0), firsts) if len(firsts) else roles[:0]
    determined = np.append(is_among(batch, "the this these that those"), False)
    definite = [
        determined[np.where(firsts - back >= tokens.sentence_bounds[sentences[firsts]], firsts - back, -1)]
        for back in (1, 2)
    ]
    is_definite = definite[0] | (definite[1] & is_one_of(tags[firsts - 1], tag.ADJECTIVE, tag.NOUN))
    bounds = bounds_of(np.bincount(sentences[heads], minlength=len(batch.lengths)))
    return Mentions(
        bounds, firsts, heads, words[heads], stems[words[heads]], stems[words[firsts]], kinds[heads].astype(np.int8),
        np.maximum(best_roles, tag.X).astype(np.int8), is_definite,
    )  # fmt: skip
