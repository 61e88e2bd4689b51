"""The terms that best tell each segment from the rest of its document and from the corpus."""

import numpy as np

from cohspark.arrays import Array, bounds_of
from cohspark.compiled import kernel
from cohspark.stats.batch import Batch
from cohspark.text.characters import DIGIT, initial_classes

KEYWORDS = 5


def keywords(batch: Batch, bounds: Array) -> list[list[str]]:
    """For segments with these bounds among the batch's sentences. A term is shown as its first word there."""
    terms, lexicon = batch.terms, batch.tokens.lexicon
    words = batch.tokens.words.take(terms.positions)
    worth = np.where(initial_classes(lexicon.data, lexicon.bounds[:-1]) == DIGIT, 0.1, 1)
    if batch.statistics:
        worth = worth.take(words) * np.minimum(batch.reading.information.take(terms.positions), 9)
    else:
        worth = (worth * (np.minimum(np.diff(lexicon.bounds), 8) + 4)).take(words)
    totals = np.bincount(terms.numbers)
    best = np.full((len(bounds) - 1, KEYWORDS + 1), -1)
    counts, weights = np.zeros_like(totals), np.full(best.shape, -1.0)
    _best_terms(terms.numbers, terms.sentence_bounds[bounds], worth, totals, counts, weights, best)
    found = best[:, :KEYWORDS] >= 0
    names = lexicon.take(words[best[:, :KEYWORDS][found]]).words
    edges = bounds_of(found.sum(axis=1)).tolist()
    return [names[edges[index] : edges[index + 1]] for index in range(len(bounds) - 1)]


@kernel
def _best_terms(
    numbers: Array, bounds: Array, worth: Array, totals: Array, counts: Array, weights: Array, best: Array
) -> None:
    """The first positions of each segment's weightiest terms, by insertion. The last column takes what falls off."""
    for segment in range(len(best)):
        for position in range(bounds[segment], bounds[segment + 1]):
            counts[numbers[position]] += 1
        for position in range(bounds[segment], bounds[segment + 1]):
            count, counts[numbers[position]] = counts[numbers[position]], 0
            if count:
                weight = np.log(count + 1.0) * (0.25 + count / totals[numbers[position]]) * worth[position]
                place = KEYWORDS
                while place and weights[segment, place - 1] < weight:
                    weights[segment, place] = weights[segment, place - 1]
                    best[segment, place] = best[segment, place - 1]
                    place -= 1
                weights[segment, place], best[segment, place] = weight, position
