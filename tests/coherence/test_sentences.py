from itertools import combinations, groupby
from random import Random

import numpy as np
import pytest

from benchmarks.junk import KINDS, SHUFFLED_SENTENCES
from cohspark import Scorer
from cohspark.coherence.sentences.training import against_samples, text_examples
from cohspark.models.adaboost import boosted_stumps
from cohspark.models.trees import Trees
from cohspark.text.documents import Document
from cohspark.training import train_sentences
from tests.corpora import TOPICS, paragraph, topical_document


def plain_features(statistics, words):
    content = [(at, word) for at, word in enumerate(words) if statistics.kind(word) == "content"]
    pairs = [(a, b, j - i, statistics.association(a, b)) for (i, a), (j, b) in combinations(content, 2) if a != b]
    q, far = [pair[3] for pair in pairs], [pair[3] for pair in pairs if pair[2] >= 5] or [0]
    clusters = [{word} for word in {word for _, word in content}]
    for a, b, _, value in pairs:
        joined = [cluster for cluster in clusters if value >= 0.4 and {a, b} & cluster]
        clusters = [cluster for cluster in clusters if cluster not in joined] + (
            [set().union(*joined)] if joined else []
        )
    stops, size = [statistics.kind(word) == "stop" for word in words], len(words)
    repeats = [
        n
        for n in range(1, size)
        for i in range(size)
        for j in range(i + n, size - n + 1)
        if words[i : i + n] == words[j : j + n]
    ]
    return {
        "q_mean": np.mean(q),
        "q_median": np.median(q),
        "q_range": np.ptp(q),
        "q_variance": np.var(q),
        "q_far_median": np.median(far),
        "q_far_min": min(far),
        "length": size,
        "length_pairs": len(q),
        "above_0.5": np.mean(np.array(q) > 0.5),
        "high_0.8_from_5": np.mean(np.array(far) > 0.8),
        "low_0_within_2": sum(value <= 0 for *_, distance, value in pairs if distance <= 2),
        "clusters_0.4": len(clusters),
        "unseen_pairs": q.count(-1),
        "repeat_longest": max(repeats, default=0),
        "repeat_words": sum(word in words[:at] and not stops[at] for at, word in enumerate(words)),
        "words_stop_share": np.mean(stops),
        "words_stop_run": max(len(list(run)) * stop for stop, run in groupby(stops)),
    }


def test_features_equal_plain_loops(scorer, statistics):
    sentences = [line for line in statistics.sample(40) if len(line.split()) >= 9]
    sentences += [f"{sentences[0]} unheard {sentences[0]}"]
    table = scorer.features({"sentences": sentences})
    assert table.num_columns > 100
    for row, sentence in zip(table.to_pylist(), sentences, strict=True):
        expected = plain_features(statistics, sentence.split())
        assert {name: row[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_examples_hold_no_artefacts(statistics):
    documents = [
        Document(topical_document(seed)[0] + " Then the zzz was seen by that other qqq here.") for seed in range(20)
    ]
    examples = against_samples(statistics, text_examples(statistics, documents, limit=1000))
    lengths = examples.sentences.sentence_lengths
    assert len(lengths) > 500 and lengths[examples.labels].tolist() == lengths[~examples.labels].tolist()
    assert statistics.vocabulary.unknown not in examples.sentences.ids


def test_sentence_scores_and_their_explanation(scorer):
    good, other = (paragraph(Random(0), topic)[1].split() for topic in (1, 2))
    text = f"{' '.join(good)} Too short. {' '.join(good[:6] + other[6:])}"
    score = scorer.score(text, sentences=True)
    first, short, mixed = score.sentences
    assert first.coherence > 0.8 and short.coherence is None and mixed.coherence < 0.2
    assert score.sentence_coherence == pytest.approx((first.coherence + mixed.coherence) / 2, abs=1e-6)
    assert score.judged_share == pytest.approx(1 - 2 / score.words) and text[short.start : short.end] == "Too short."
    assert all(pair.first[:2] != pair.second[:2] and pair.q == -1 for pair in mixed.weakest_pairs)


@pytest.mark.parametrize("kind", [*KINDS, "sentences"])
def test_junk_scores_low_and_never_null(scorer, kind):
    random = Random(0)
    real = [paragraph(random, topic, 9) for topic in range(TOPICS)]
    pool = " ".join(sentence for document in real for sentence in document).split()
    junk = [KINDS.get(kind, SHUFFLED_SENTENCES)(document, pool, random) for document in real]
    good, bad = ([each.score for each in scorer.score(map(" ".join, texts))] for texts in (real, junk))
    assert np.mean(np.array(good)[:, None] > np.array(bad)) > 0.95


def test_short_texts_get_null_with_a_reason(scorer):
    empty, hello, glued, missing = scorer.score(["", "Hello.", "allofthisisgluedtogetherwithoutanyspace", None])
    assert (empty.words, empty.perplexity, empty.reasons["perplexity"]) == (0, None, "the text has no words")
    assert (
        hello.perplexity > 1
        and hello.score is None
        and set(hello.reasons) == {"mean_q", "sentence_coherence", "order_coherence", "score"}
    )
    assert glued.score < 0.01 and "null" in missing.error
    assert [scorer.score(text).reasons for text in ("", "Hello.")] == [empty.reasons, hello.reasons]


@pytest.mark.parametrize("learner", ["tree", "adaboost", "boosting"])
def test_training_follows_the_user_s_labels(scorer, statistics, tmp_path, learner):
    real, sampled = [topical_document(seed, 1)[0] for seed in range(30)], list(statistics.sample(300))
    records = [{"text": text, "label": label} for texts, label in ((real, 0), (sampled, "yes")) for text in texts]
    summary = train_sentences(scorer, records, tmp_path, learner=learner)
    assert ("=> coherent" in " ".join(summary.get("rules", ()))) == (learner == "tree")
    assert Scorer(statistics, model=tmp_path).score(topical_document(99)[0]).sentence_coherence < 0.3


def test_stored_trees_equal_scikit_learn(monkeypatch):
    from sklearn.ensemble import HistGradientBoostingClassifier as Booster

    fitted = []
    fit = Booster.fit
    rows = np.random.default_rng(0).normal(size=(2000, 4)).astype(np.float32)
    monkeypatch.setattr(Booster, "fit", lambda *arguments: fitted.extend(arguments) or fit(*arguments))
    table = dict(zip("abcd", rows.T, strict=True))
    trees = Trees.from_json(Trees.boosted(table, rows[:, 0] * rows[:, 1] > rows[:, 2], rounds=20).to_json())
    assert trees.predict(table) == pytest.approx(fitted[0].decision_function(fitted[1]), abs=1e-5)


def plain_adaboost(columns, signs, rounds):
    stumps = [np.where(column > value, side, -side) for column in columns for value in set(column) for side in (1, -1)]
    weights, votes = np.ones(len(signs)) / len(signs), 0
    for _ in range(rounds):
        guesses = min(stumps, key=lambda stump, weights=weights: weights[stump != signs].sum())
        error = weights[guesses != signs].sum()
        say = np.log((1 - error) / error) / 2
        votes, weights = votes + say * guesses, weights * np.exp(-say * guesses * signs)
        weights /= weights.sum()
    return votes


def test_adaboost_equals_the_textbook_s():
    random = np.random.default_rng(1)
    columns = random.integers(30, size=(3, 900))
    labels = columns[0] - columns[1] + random.normal(0, 6, 900) > 0
    table = dict(zip("abc", columns, strict=True))
    expected = plain_adaboost(columns, np.where(labels, 1, -1), 25)
    assert boosted_stumps(table, labels, 25).predict(table) == pytest.approx(expected, abs=1e-5)


def test_adaboost_survives_a_perfect_stump():
    table = {"a": np.arange(50)}
    votes = Trees.from_json(boosted_stumps(table, table["a"] < 20, 300).to_json()).predict(table)
    assert np.isfinite(votes).all() and ((votes > 0) == (table["a"] < 20)).all()
