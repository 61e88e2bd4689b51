"""The terms that best tell each segment from the rest of its document and from the corpus."""

import numpy as np

from cohspark.arrays import Array, bounds_of, owners
from cohspark.stats.batch import Batch
from cohspark.stats.rows import Groups, sort_order
from cohspark.text.characters import DIGIT, initial_classes

KEYWORDS = 5


def keywords(batch: Batch, bounds: Array) -> list[list[str]]:
    """For segments with these bounds among the batch's sentences. A term is shown as its first word there."""
    terms, lexicon = batch.terms, batch.tokens.lexicon
    segments = owners(bounds)[terms.sentences]
    groups = Groups.of(segments, terms.numbers)
    segment, term, tokens = segments[groups.firsts], terms.numbers[groups.firsts], terms.positions[groups.firsts]
    counts, words = np.bincount(groups.numbers), batch.tokens.words[tokens]
    share = counts / np.bincount(terms.numbers)[term]
    if batch.statistics:
        rarity = np.minimum(batch.reading.information[tokens], 9)
    else:
        rarity = np.minimum(np.diff(lexicon.bounds)[words], 8) + 4
    is_number = initial_classes(lexicon.data, lexicon.bounds[words]) == DIGIT
    weights = np.log1p(counts) * (0.25 + share) * rarity * np.where(is_number, 0.1, 1)
    order = sort_order([segment, (2**20 - 1000 * weights).astype(np.int64)])
    starts = bounds_of(np.bincount(segment, minlength=len(bounds) - 1))
    best = order[np.arange(len(order)) - starts[segment] < KEYWORDS]
    names, edges = lexicon.take(words[best]).words, bounds_of(np.minimum(np.diff(starts), KEYWORDS)).tolist()
    return [names[edges[index] : edges[index + 1]] for index in range(len(bounds) - 1)]
