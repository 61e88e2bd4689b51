"""The tables of a build against the oracles, for one partition and for many."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohspark.stats.pairs.measures import MEASURES, Cells, yules_q
from cohspark.stats.rows import merge_rows, sort_order, sum_rows
from tests import oracles
from tests.corpora import random_corpus, write_corpus
from tests.engines import build, contents, rows

SMALL = {"vocabulary__stop_words": 2, "pairs__min_word_count": 3, "triggers__window": 6, "triggers__min_documents": 2}
MANY = {"tasks__split_bytes": 700, "tasks__words": 90, "tasks__pair_rows": 60}


@pytest.mark.parametrize("tasks", [{}, MANY], ids=["one", "many"])
@pytest.mark.parametrize("seed", range(3))
def test_tables_equal_the_oracles(tmp_path, seed, tasks):
    corpus = random_corpus(seed)
    built = build(write_corpus(tmp_path / "a.jsonl", corpus), tmp_path / "stats", **SMALL, **tasks)
    content = oracles.content_words(corpus, 2, 3)
    assert (len(built.version.files("trigrams")) > 3 and len(built.version.files("pairs")) > 3) == bool(tasks)
    assert [
        (row["word"], row["count"], row["sentences"]) for row in rows(built, "vocabulary")[:-3]
    ] == oracles.vocabulary(corpus)
    assert built.version.manifest["sentences"] == len(oracles.sentences_of(corpus))
    pairs = {(row["a"], row["b"]): (row["count"], pytest.approx(row["q"], abs=1e-6)) for row in rows(built, "pairs")}
    assert pairs == oracles.pairs(corpus, content) and len(pairs) == built.version.rows("pairs")
    for order, table in ((2, "bigrams"), (3, "trigrams")):
        assert {
            tuple(row[f"w{n + 1}"] for n in range(order)): row["count"] for row in rows(built, table)
        } == oracles.ngrams(corpus, order)
    triggers = {
        (row["trigger"], row["target"]): (row["count"], pytest.approx(row["mi"], abs=1e-12))
        for row in rows(built, "triggers")
    }
    assert triggers == oracles.triggers(corpus, content, 6, 2)


def test_tables_do_not_depend_on_tasks_or_files(tmp_path):
    corpus = random_corpus(5, 120)
    one = build(write_corpus(tmp_path / "a.jsonl", corpus), tmp_path / "one", **SMALL, holdout__fraction=0.2)
    files = [write_corpus(tmp_path / f"parts/{start}.jsonl", corpus[start::3][::-1]) for start in (2, 0, 1)]
    assert contents(build(files, tmp_path / "many", **SMALL, **MANY, holdout__fraction=0.2)) == contents(one)
    assert 0.1 < one.version.manifest["held_out_words"] / one.version.manifest["input_words"] <= 0.2


@pytest.mark.parametrize("sample", [10**6, 500])
def test_the_best_triggers_have_exact_counts(tmp_path, sample):
    corpus = random_corpus(7, 60)
    built = build(
        write_corpus(tmp_path / "a.jsonl", corpus),
        tmp_path / "s",
        ["triggers"],
        **SMALL,
        **MANY,
        triggers__pairs=15,
        triggers__sample_words=sample,
    )
    exact = oracles.triggers(corpus, oracles.content_words(corpus, 2, 3), 6, 2)
    found = rows(built, "triggers")
    assert all(exact[row["trigger"], row["target"]] == (row["count"], pytest.approx(row["mi"])) for row in found)
    best = sorted((mi for _, mi in exact.values()), reverse=True)[:15]
    assert len(found) == 15 and (sample == 500 or [row["mi"] for row in found] == pytest.approx(best))


def test_a_vocabulary_over_two_million_words(tmp_path):
    size = 2**21 + 50_000
    lines = [f"x{n} x{n + 1} x{n + 2} x{n + 3} x{n + 4}\n" for n in range(0, size, 5)]
    (tmp_path / "a.txt").write_text("".join([*lines, "z1 z2 z3\n"]))
    built = build(
        tmp_path / "a.txt", tmp_path / "stats", ["pairs", "trigrams"], input__pretokenized=True, pairs__min_word_count=1
    )
    assert built.ids("z1")[0] > 2**21
    assert built.version.rows("trigrams") == 5 * len(lines) + 3
    assert built.association("z1", "z3") == 1 and built.association("z1", "x999") == -1
    seen, unseen = built.sentence_log10(["z1 z2 z3", "z1 z3 z2"])
    assert seen > unseen + 10


def test_a_word_counts_once_in_a_sentence(tmp_path):
    built = build(
        write_corpus(tmp_path / "a.jsonl", [[["go"] * 4 + ["stop"], ["go"], ["wait"]]]),
        tmp_path / "s",
        vocabulary__stop_words=0,
        pairs__min_word_count=1,
    )
    assert rows(built, "pairs") == [{"a": "go", "b": "stop", "count": 1, "q": 1.0}]


def test_stop_lists(tmp_path):
    path = write_corpus(tmp_path / "a.jsonl", [[["the", "cat", "sat"]] * 5])
    (tmp_path / "stop.txt").write_text("\ufeffCat\r\n")
    for name, stop in (("function-words", "the"), (str(tmp_path / "stop.txt"), "cat")):
        built = build(path, tmp_path / stop, ["pairs"], vocabulary__stop_list=name)
        assert [word for word in ("the", "cat", "sat") if built.kind(word) == "stop"] == [stop]


def test_the_size_budget_prunes_and_says_so(tmp_path):
    corpus = random_corpus(1, 100)
    built = build(
        write_corpus(tmp_path / "a.jsonl", corpus),
        tmp_path / "s",
        **SMALL,
        **MANY,
        pairs__max_rows=200,
        trigrams__max_rows=500,
    )
    least = built.version.manifest["pairs"]["min_count"]
    exact = oracles.pairs(corpus, oracles.content_words(corpus, 2, 3))
    assert {(row["a"], row["b"]) for row in rows(built, "pairs")} == {
        pair for pair, (count, _) in exact.items() if count >= least
    }
    assert built.version.rows("pairs") <= 200 < sum(count >= least - 1 for count, _ in exact.values())
    assert built.version.rows("bigrams") + built.version.rows("trigrams") <= 500
    assert sum("pruned" in note for note in built.version.manifest["notes"]) == 2
    hidden = next(pair for pair, (count, _) in exact.items() if count < least)
    assert built.association(*hidden) > -1


def test_yules_q_of_the_worked_tables():
    cells = Cells(*np.array([(3, 1, 2, 4), (0, 2, 3, 5), (1, 0, 4, 5), (2, 2, 3, 3), (0, 0, 3, 7)], float).T)
    assert yules_q(cells) == pytest.approx([5 / 7, -1, 1, 0, np.nan], nan_ok=True)
    assert all(np.isnan(measure(cells)[-1]) and measure(cells)[3] == pytest.approx(0) for measure in MEASURES.values())


@given(st.tuples(*[st.integers(1, 10**6)] * 4))
def test_measures_equal_scipy(table):
    from scipy.stats import chi2_contingency

    cells, square = Cells(*np.array([table], float).T), np.reshape(table, (2, 2))
    chi, llr = (chi2_contingency(square, correction=False, lambda_=power) for power in (1, 0))
    assert MEASURES["chi_square"](cells)[0] == pytest.approx(chi.statistic, abs=1e-6)
    assert MEASURES["llr"](cells)[0] == pytest.approx(llr.statistic, abs=1e-6)
    assert MEASURES["pmi"](cells)[0] == pytest.approx(np.log2(table[0] / chi.expected_freq[0, 0]), abs=1e-9)
    assert (
        abs(MEASURES["npmi"](cells)[0]) <= 1 and abs(MEASURES["smoothed_q"](cells)[0]) <= abs(yules_q(cells)[0]) + 1e-9
    )


ids = st.sampled_from([0, 1, 2, 2**20, 2**31 - 1])


@given(st.lists(st.tuples(ids, ids, ids, st.sampled_from([1, 5, 2**40])), min_size=1))
def test_rows_sort_and_sum_at_any_width(table):
    columns, expected = dict(zip("abcn", np.array(table).T.copy(), strict=True)), {}
    assert sort_order([columns[name] for name in "abc"]).tolist() == sorted(
        range(len(table)), key=lambda row: table[row][:3]
    )
    for *key, count in table:
        expected[tuple(key)] = expected.get(tuple(key), 0) + 2 * count
    merged = merge_rows([columns, sum_rows(columns, "abc")], "abc")
    assert np.column_stack(list(merged.values())).tolist() == [[*key, count] for key, count in sorted(expected.items())]
