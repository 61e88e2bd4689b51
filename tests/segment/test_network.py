import numpy as np
import pytest

from cohspark import Scorer
from cohspark.segment import features, network
from cohspark.text.documents import Document


def plain_states(weights, batch):
    """The first layer of one document, a sentence at a time."""
    rows, kinds, places = network.Words.of(batch, weights.words)
    topics, cues = [], []
    for start, length in zip(batch.tokens.sentence_bounds, batch.lengths, strict=False):
        tokens = range(start, start + length)
        topics.append(weights.topics[rows[tokens]].sum(axis=0) / length**0.5)
        table = weights.cues.reshape(network.PLACES, network.CUE_ROWS, -1)
        cues.append(
            sum(
                (0.3 if places[at] == network.MIDDLE else 1)
                * (table[places[at], rows[at] if rows[at] <= 2000 else 0] + table[places[at], 2001 + int(kinds[at])])
                for at in tokens
            )
        )
    topics, cosines = np.array(topics), []
    for vectors in (topics, topics - topics.sum(axis=0) / (len(topics) + 2)):
        for size in network.WINDOW_WORDS:
            windows = enumerate(zip(*features.windows(batch, size), strict=True))
            sides = [(vectors[low:gap].sum(axis=0), vectors[gap:high].sum(axis=0)) for gap, (low, high) in windows]
            cosines.append([3 * a @ b / np.sqrt((a @ a + 0.1) * (b @ b + 0.1)) for a, b in sides])
    plain = np.clip((network.plain_inputs(batch) - weights.means) / weights.deviations, -6, 6)
    return np.column_stack([plain, topics, cues, *cosines]) @ weights.entry.T + weights.biases[0]


def test_the_kernels_equal_plain_matrix_products(article):
    weights, batch = network.shipped(), Scorer().batch([Document(article)])
    states = plain_states(weights, batch)
    for reach, layer, bias in zip(network.REACHES, weights.layers, weights.biases[1:], strict=True):
        padded = np.pad(np.maximum(states, 0), ((reach, reach), (0, 0)))
        states = states + np.hstack([padded[: -2 * reach], padded[reach:-reach], padded[2 * reach :]]) @ layer.T + bias
    expected = np.maximum(states, 0) @ weights.heads.T + weights.head_biases
    assert np.column_stack(list(weights.log_odds(batch).values())) == pytest.approx(expected, abs=1e-3)


def test_a_document_is_judged_alike_in_any_batch(article):
    alone = network.opinions(Scorer().batch([Document(article)]))
    among = network.opinions(Scorer().batch([Document("One. Two more."), Document(article), Document(article[::-1])]))
    assert all(np.array_equal(odds, among[head][2 : 2 + len(odds)]) for head, odds in alone.items())


def test_it_finds_the_splices_of_running_text(article):
    odds = network.opinions(Scorer().batch([Document(article.replace("\n\n", " "))]))["splice"]
    assert sorted(np.argsort(odds[1:])[-3:] + 1) == [8, 15, 22]
