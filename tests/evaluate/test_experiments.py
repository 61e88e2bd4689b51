import csv
import json

import pytest

from tests.corpora import topical_document, write_records


@pytest.fixture
def unseen(tmp_path):
    made = [topical_document(seed) for seed in range(24)]
    return write_records(
        tmp_path / "a.jsonl", [{"id": n, "text": text, "masses": masses} for n, (text, masses) in enumerate(made)]
    )


def test_segmentation_beside_its_baselines(run, unseen, stats):
    for extra in ([], ["--count-given"], ["--glue", 5]):
        rows = run(
            "evaluate", "segmentation", unseen, "--stats", stats, "--method", "learned", "--format", "jsonl", *extra
        ).records()
        assert [row["method"] for row in rows] == ["learned", "no boundary", "even", "random"]
        assert "--glue" in extra or rows[0]["pk"] < 0.1 < rows[1]["pk"]


def test_judges_headings_and_wrong_masses(run):
    judged = {"sentences": ["A.", "B.", "C."], "judges": [[1, 2], [1, 1, 1], [3]]}
    records = [judged, {"text": "# One\nCats purr.\n\n# Two\nDogs bark."}]
    rows = run(
        "evaluate", "segmentation", "-", "--format", "jsonl", stdin="\n".join(map(json.dumps, records))
    ).records()
    assert (rows[0]["documents"], rows[0]["true_segments"]) == (2, 2)
    run("evaluate", "segmentation", "-", stdin=json.dumps({"text": "One. Two.", "masses": [3]}), fails="sum to 3")


def test_table_two(run, unseen, stats):
    rows = run("evaluate", "sentences", unseen, "--stats", stats, "--max-sentences", 300, "--format", "jsonl").records()
    assert len(rows) == 10 and len({row["stop_words"] for row in rows}) == 2
    assert all(row[learner] > 80 for row in rows for learner in ("tree", "adaboost", "boosting"))


def test_a_blind_sheet_is_written_and_marked(run, unseen, stats, tmp_path):
    sheet = tmp_path / "sheet.csv"
    run("evaluate", "sentences", unseen, "--stats", stats, "--sheet", sheet, "--sheet-size", 10)
    run("evaluate", "sentences", unseen, "--stats", stats, "--sheet", sheet, fails="exists")
    header, *rows = csv.reader(sheet.read_text("utf-8-sig").splitlines())
    truth = json.loads((tmp_path / "sheet.key.json").read_text())["real"]
    assert sum(truth) == 5 and all("—" in text and "the" not in text.split() for _, text, _ in rows)
    answers = [["FAKE", "Real"][real ^ (number == 0)] for number, real in enumerate(truth[:8])] + ["", ""]
    sheet.write_text(
        "\r\n".join(
            ";".join(row) for row in [header, *([*row[:2], answer] for row, answer in zip(rows, answers, strict=True))]
        )
    )
    (marks,) = run("evaluate", "sentences", "--mark", sheet, "--format", "jsonl").records()
    assert (marks["answered"], marks["blank"], marks["accuracy"]) == (8, 2, 7 / 8)


def test_perplexity_with_intervals(run, unseen, stats):
    rows = {
        row["model"]: row
        for row in run(
            "evaluate", "perplexity", unseen, "--stats", stats, "--samples", 8000, "--format", "jsonl"
        ).records()
    }
    whole = rows["whole-sentence model"]
    assert (
        0 < whole["low"] <= whole["reduction"] <= whole["high"] and whole["perplexity"] < rows["trigram"]["perplexity"]
    )


def test_the_order_table(run, unseen, stats):
    rows = {
        row["model"]: row["accuracy"]
        for row in run("evaluate", "order", unseen, "--stats", stats, "--format", "jsonl").records()
    }
    assert len(rows) == 11 and min(rows.values()) > 90


def test_a_tie_is_wrong(run):
    records = "\n".join(
        json.dumps({"sentences": ["Cats purr.", "Cats purr."], "permutations": [[1, 0]]}) for _ in range(4)
    )
    assert {row["accuracy"] for row in run("evaluate", "order", "-", "--format", "jsonl", stdin=records).records()} == {
        0
    }


def test_correlation_with_ratings(run, stats, tmp_path):
    texts = [topical_document(seed, 1)[0] for seed in range(3)]
    records = [
        {"text": each, "of": n, "stars": stars}
        for n, text in enumerate(texts)
        for each, stars in ((text, 5), (" ".join(sorted(text.split())), 1))
    ]
    rows = run(
        "evaluate",
        "order",
        write_records(tmp_path / "r.jsonl", records),
        "--stats",
        stats,
        "--ratings",
        "stars",
        "--group-by",
        "of",
        "--format",
        "jsonl",
    )
    assert rows.records()[0] == {"score": "score", "spearman": 1, "kendall": 1, "groups": 3}


def test_a_sample_is_announced(run, unseen, stats, tmp_path):
    assert "of the 24 records" in run("evaluate", "order", unseen, "--sample-words", 3000).stderr
    trained = run("train", "order", unseen, "--stats", stats, "--out", tmp_path / "model", "--sample-words", 3000)
    assert "left_out_of_sample" in trained.stdout


def test_figures_do_not_depend_on_the_batches(run, unseen, monkeypatch):
    whole = run("evaluate", "segmentation", unseen, "--format", "jsonl").records()
    monkeypatch.setattr("cohspark.evaluate.segmentation.in_groups", lambda labelled: ([item] for item in labelled))
    assert run("evaluate", "segmentation", unseen, "--format", "jsonl").records()[:3] == whole[:3]
