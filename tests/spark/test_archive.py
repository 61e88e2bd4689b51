import json
from contextlib import nullcontext

import pyarrow.parquet as pq
import pytest

from cohspark import read, score_archive
from cohspark.coherence.scorer import BatchScorer
from cohspark.errors import InputError, SettingsError
from cohspark.spark.archive import job, scoring
from tests.corpora import topical_document, write_records
from tests.engines import LocalEngine, Notes, settings

SPLIT = settings(tasks__split_bytes=6000, input__max_reject_share=0.2)


@pytest.fixture(autouse=True)
def without_spark(monkeypatch):
    monkeypatch.setattr(job, "spark_engine", lambda *_: nullcontext(LocalEngine()))


@pytest.fixture
def archive(tmp_path):
    records = [
        {"id": n % 20, "text": topical_document(n, 1 + n % 2)[0], "shelf": "ab"[n % 2], "score": n} for n in range(24)
    ]
    return write_records(
        tmp_path / "a.jsonl", [*records, {"id": 50, "text": None, "shelf": "a"}, {"id": 51, "text": "", "shelf": "b"}]
    )


def output(folder):
    return pq.read_table(folder / "scores").to_pylist()


@pytest.mark.parametrize("group_by", [None, "shelf"])
def test_every_record_gets_the_values_of_the_local_scorer(archive, tmp_path, scorer, stats, group_by):
    summary = score_archive(archive, stats, tmp_path / "out", group_by=group_by, carry=["score"], settings=SPLIT)
    rows, documents = output(tmp_path / "out"), list(read(archive))
    assert (summary["records"], summary["errors"]) == (26, 1) and len(list((tmp_path / "out/scores").iterdir())) > 3
    assert [(row["id"], row["row"], row["input_score"]) for row in rows] == [
        (each.id, each.row, each.field("score")) for each in documents
    ]
    local = zip(
        scorer.score(documents), scorer.segment(documents), scorer.rank(documents, group_by=group_by), strict=True
    )
    for row, (score, segmentation, ranked) in zip(rows, local, strict=True):
        assert all(
            row[name] == getattr(score, name)
            for name in ("score", "perplexity", "order_coherence", "sentence_coherence", "error")
        )
        assert (row["masses"], row["rank"]) == (segmentation.masses, ranked.rank)
    scores = [row["score"] for row in rows[:24]]
    assert [row["percentile"] for row in rows] == [
        *(pytest.approx(100 * sum(other <= own for other in scores) / 24) for own in scores),
        None,
        None,
    ]


def test_mixed_and_missing_ids_become_strings(tmp_path, stats):
    path = write_records(
        tmp_path / "a.jsonl", [{"id": 7, "text": "A b.", "n": 1}, {"id": "x", "text": "C.", "n": "two"}, {"text": "D."}]
    )
    score_archive(
        path, stats, tmp_path / "out", scores=["perplexity"], carry=["n"], settings=settings(tasks__split_bytes=30)
    )
    assert [(row["id"], row["n"], row["score"]) for row in output(tmp_path / "out")] == [
        ("7", "1", None),
        ("x", "two", None),
        (f"{path}:3", None, None),
    ]


def test_one_document_that_breaks_the_scorer_stops_nothing(archive, tmp_path, stats, monkeypatch):
    score = BatchScorer.score
    monkeypatch.setattr(
        BatchScorer,
        "score",
        lambda self, batch: score(self, batch) if all(d.row != 5 for d in batch.tokens.documents) else 1 / 0,
    )
    with pytest.raises(InputError, match="2 of 26 records"):
        score_archive(archive, stats, tmp_path / "out")
    assert [row["row"] for row in output(tmp_path / "out") if row["error"]] == [5, 25]
    assert (tmp_path / "out/_SUCCESS").exists()


def test_a_rerun_continues_only_the_same_run(archive, tmp_path, stats, monkeypatch):
    def failing(out, options, item):
        if item[0] == 2:
            raise KeyboardInterrupt
        return scoring.score_task(out, options, item)

    out, notes = tmp_path / "out", Notes()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(job, "score_task", failing)
        score_archive(archive, stats, out, settings=SPLIT)
    assert not (out / "_SUCCESS").exists() and json.loads((out / "_run.json").read_text())["statistics"].startswith(
        stats
    )
    with pytest.raises(SettingsError, match="other options"):
        score_archive(archive, stats, out, settings=SPLIT, max_words=50)
    for _ in range(2):
        score_archive(archive, stats, out, settings=SPLIT, progress=notes)
    assert notes.notes[0].startswith("2 of") and "complete already" in notes.notes[1] and len(output(out)) == 26
    archive.write_text(archive.read_text() + '{"text": "More."}\n')
    with pytest.raises(SettingsError, match="other inputs"):
        score_archive(archive, stats, out, settings=SPLIT)


def test_a_folder_with_other_files_is_left_alone(archive, tmp_path, stats):
    for out in (tmp_path, archive):
        with pytest.raises(SettingsError, match="did not write"):
            score_archive(archive, stats, out)
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]


def test_the_report_of_an_archive(archive, tmp_path, stats, run):
    score_archive(archive, stats, tmp_path / "out", settings=SPLIT)
    run("report", tmp_path / "out", "--out", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text()
    assert page.count("<img") == 1 and page.count(str(archive)) == 24
