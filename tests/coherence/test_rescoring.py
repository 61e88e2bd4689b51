import json
from functools import cache
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohspark.coherence.rescoring.word_errors import word_errors
from cohspark.errors import InputError
from tests.corpora import paragraph, topic_word, write_records


def nbest(seed, **extra):
    right = paragraph(Random(seed), seed % 9)[1].upper()
    wrong = " ".join([*right.split()[:2], topic_word(20, 0, "ous").upper(), *right.split()[3:]])
    return {"id": seed, "reference": right, "hypotheses": [{"text": wrong, **extra}, {"text": right}]}


@given(st.text("abc", max_size=7), st.text("abc", max_size=7))
def test_word_errors_equal_the_recursion(first, second):
    @cache
    def distance(a, b):
        return (
            min(distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0]))
            if a and b
            else len(a + b)
        )

    assert word_errors(" ".join(first).upper(), [", ".join(second)]) == [distance(first, second)]


def test_the_sensible_hypothesis_wins_without_scores(scorer):
    lists = list(map(nbest, range(10)))
    assert [choice.text for choice in scorer.rescore(lists)] == [each["reference"] for each in lists]
    parts = scorer.rescore(lists[0], explain=True).hypotheses[0].parts
    assert list(parts) == ["score", "trigram", "coherence", "association", "triggers", "length", "unknown"]


def test_earlier_utterances_of_the_same_document_count(scorer):
    words = [topic_word(topic, 0, "ment") for topic in (4, 5)]
    for topic, word in zip((4, 5), words, strict=True):
        before = {"document": "d", "hypotheses": [" ".join(paragraph(Random(0), topic))]}
        _, elsewhere, after = scorer.rescore(
            [before, {"document": "e", "hypotheses": words}, {"document": "d", "hypotheses": words}], explain=True
        )
        assert after.text == word and {each.parts["triggers"] for each in elsewhere.hypotheses} == {0}


def test_costs_are_never_silently_misread(scorer):
    record = {"hypotheses": [{"text": "the", "score": 10}, {"text": "the the", "score": 900}]}
    with pytest.raises(InputError, match="--costs"):
        scorer.rescore(record)
    assert [scorer.rescore(record, costs=costs).index for costs in (True, False)] == [0, 1]
    assert scorer.rescore({"hypotheses": [{"text": "the", "cost": 900}, {"text": "the", "cost": 10}]}).index == 1


def test_tuning_uses_an_extra_score_and_the_weights_can_be_reused(run, stats, tmp_path):
    random, lists = Random(0), []
    for _ in range(40):
        texts = random.sample(["xx", "yy", "zz"], 3)
        lists.append(
            {
                "reference": texts[1],
                "hypotheses": [
                    {"text": text, "score": -n / 9, "scores": {"mine": 1.0 * (n == 1)}} for n, text in enumerate(texts)
                ],
            }
        )
    path, weights = write_records(tmp_path / "n.jsonl", lists), tmp_path / "w.json"
    rows = run(
        "evaluate", "nbest", path, "--stats", stats, "--tune", path, "--save-weights", weights, "--format", "jsonl"
    ).records()
    assert {row["choice"]: row["word_error"] for row in rows} == {
        "first": 100,
        "trigram alone": 100,
        "rescored": 0,
        "best possible": 0,
    }
    assert {
        row["index"]
        for row in run("rescore", path, "--stats", stats, "--weights", weights, "--format", "jsonl").records()
    } == {1}
    run("rescore", "-", "--stats", stats, "--weights", weights, stdin=json.dumps(nbest(0)), fails="'mine'")


def test_a_bad_list_gets_its_line(run, stats):
    lines = [json.dumps(nbest(0)), '{"id": 1, "hypotheses": []}', json.dumps(nbest(2, score="high")), "{"]
    rows = run("rescore", "-", "--stats", stats, "--format", "jsonl", stdin="\n".join(lines), fails="3 of 4").records()
    assert ["error" in row for row in rows] == [False, True, True, True]


def test_lists_stream_with_the_results_of_one_batch(scorer, monkeypatch):
    lists = [nbest(seed, scores={"mine": 1.0}) | {"document": seed % 3} for seed in range(30)]
    lists[7:9] = [{"hypotheses": []}] * 2
    whole, read = scorer.rescore(lists, explain=True), []
    assert any(each.parts["triggers"] for each in whole[-1].hypotheses)
    monkeypatch.setattr("cohspark.coherence.rescoring.lists.BATCH_CHARACTERS", 1)
    monkeypatch.setenv("COHSPARK_CORES", "2")
    assert scorer.rescore(lists, explain=True) == whole
    next(scorer.nbest_batches(read.append(each) or each for each in lists))
    assert len(read) < 5
