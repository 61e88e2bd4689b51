"""Plain, slow twins of the counting kernels. A corpus is a list of documents, each a list of sentences of words."""

import math
from collections import Counter, defaultdict
from itertools import combinations

BEGIN, END, UNKNOWN = "<s>", "</s>", "<unk>"


def sentences_of(corpus):
    return [sentence for document in corpus for sentence in document]


def vocabulary(corpus):
    """(word, count, sentences), in order of id."""
    counts = Counter(word for sentence in sentences_of(corpus) for word in sentence)
    spread = Counter(word for sentence in sentences_of(corpus) for word in set(sentence))
    return [(word, counts[word], spread[word]) for word in sorted(counts, key=lambda word: (-counts[word], word))]


def content_words(corpus, stop_words, min_count):
    return [word for word, count, _ in vocabulary(corpus)[stop_words:] if count >= min_count]


def pairs(corpus, content):
    """{(a, b): (count, q)}, with a before b in `content`."""
    rank, sentences = {word: place for place, word in enumerate(content)}, sentences_of(corpus)
    spread = {word: count for word, _, count in vocabulary(corpus)}
    counts = Counter(
        pair for sentence in sentences for pair in combinations(sorted(set(sentence) & set(rank), key=rank.get), 2)
    )
    table = {}
    for (a, b), both in counts.items():
        agree = both * (len(sentences) - spread[a] - spread[b] + both)
        differ = (spread[a] - both) * (spread[b] - both)
        table[a, b] = both, (agree - differ) / (agree + differ) if agree + differ else math.nan
    return table


def ngrams(corpus, order):
    padded = [[BEGIN, *sentence, END] for sentence in sentences_of(corpus)]
    return Counter(tuple(words[start : start + order]) for words in padded for start in range(len(words) - order + 1))


class KneserNey:
    """Straight from the definition. `discounts` and `words` may be given, to hold them fixed."""

    def __init__(self, corpus, min_counts=(1, 1, 1), discounts=None, words=None):
        self.raw = {gram: count for order in (1, 2, 3) for gram, count in ngrams(corpus, order).items()}
        extensions = Counter(gram[1:] for gram in self.raw if len(gram) > 1)
        self.followers = defaultdict(dict)
        for gram, count in self.raw.items():
            if gram != (BEGIN,):
                self.followers[gram[:-1]][gram[-1]] = count if len(gram) == 3 or gram[0] == BEGIN else extensions[gram]
        self.words, self.min_counts = words or [*{*self.followers[()], UNKNOWN}], min_counts
        self.discounts = discounts or [self._discounts(order) for order in range(3)]

    def _discounts(self, size):
        n = Counter(count for context, row in self.followers.items() if len(context) == size for count in row.values())
        if not (n[1] and n[2] and n[3]):
            return 0.5, 1, 1.5
        found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
        return found if all(0 < d <= k for k, d in enumerate(found, 1)) else (0.5, 1, 1.5)

    def probability(self, context, word):
        lower = self.probability(context[1:], word) if context else 1 / len(self.words)
        row, size = self.followers.get(context), len(context)
        if not row:
            return lower
        kept = {
            follower: count - self.discounts[size][min(count, 3) - 1]
            for follower, count in row.items()
            if self.raw[*context, follower] >= self.min_counts[size]
        }
        return (kept.get(word, 0) + (sum(row.values()) - sum(kept.values())) * lower) / sum(row.values())

    def log10(self, sentence):
        words = [BEGIN, *sentence, END]
        return sum(
            math.log10(self.probability(tuple(words[max(0, at - 2) : at]), words[at])) for at in range(1, len(words))
        )


def triggers(corpus, candidates, window, min_documents):
    """{(trigger, target): (count, mutual information)} of the positive associations."""
    both, active, frequency, documents, total = Counter(), Counter(), Counter(), defaultdict(set), 0
    for number, document in enumerate(corpus):
        words = [word for sentence in document for word in sentence]
        for position, target in enumerate(words):
            total += 1
            frequency[target] += 1
            for trigger in set(words[max(0, position - window) : position]) & set(candidates):
                active[trigger] += 1
                both[trigger, target] += 1
                documents[trigger, target].add(number)
    table = {}
    for (trigger, target), count in both.items():
        a, f = active[trigger], frequency[target]
        if target in candidates and len(documents[trigger, target]) >= min_documents and count * total > a * f:
            cells = [
                (count, a, f),
                (a - count, a, total - f),
                (f - count, total - a, f),
                (total - a - f + count, total - a, total - f),
            ]
            table[trigger, target] = (
                count,
                sum(n / total * math.log2(n * total / (row * column)) for n, row, column in cells if n),
            )
    return table
