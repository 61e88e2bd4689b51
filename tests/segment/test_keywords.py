from collections import Counter

import numpy as np

from cohspark import Scorer
from cohspark.segment.keywords import keywords
from cohspark.text.documents import Document


def test_keywords_equal_a_plain_ranking():
    random = np.random.default_rng(0)
    words = ["cat", "horse", "giraffe", "1999", "sun", "moon", "planet", "elephant"]
    for _ in range(20):
        sentences = [random.choice(words, random.integers(0, 15)).tolist() for _ in range(3)]
        totals = Counter(word for sentence in sentences for word in sentence)

        def ranked(counts, totals=totals):
            worth = {word: (len(word) + 4) * (0.1 if word.isdigit() else 1) for word in counts}
            return sorted(counts, key=lambda w: -np.log(counts[w] + 1) * (0.25 + counts[w] / totals[w]) * worth[w])[:5]

        units = list(map(" ".join, sentences))
        found = keywords(Scorer().batch([Document("\n".join(units), units=units)]), np.arange(4))
        assert found == [ranked(Counter(sentence)) for sentence in sentences]
