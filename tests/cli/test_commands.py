import gzip
import json

import pyarrow.parquet as pq
import pytest

from cohspark.cli.main import cli
from tests.corpora import topic_word, topical_document, write_records
from tests.engines import build

CONTRACT = {
    "segment": {"id", "masses", "segments"},
    "score": {"id", "words", "unknown_share", "perplexity", "sentence_coherence", "order_coherence", "score"},
    "rank": {"id", "rank", "score"},
    "chains": {"id", "chains"},
    "tokenize": {"id", "tokens", "spans"},
}


@pytest.fixture
def records(tmp_path):
    texts = [topical_document(0)[0], "", "Odd \u2028 text \x1b[2J."]
    return write_records(
        tmp_path / "a.jsonl",
        [{"id": name, "text": text} for name, text in zip([7, 7, "\x1b[bold]"], texts, strict=True)],
    )


@pytest.mark.parametrize("command", CONTRACT)
def test_a_line_for_each_record_in_order(run, records, stats, command):
    rows = run(command, records, "--stats", stats, "--format", "jsonl").records()
    assert [row["id"] for row in rows] == [7, 7, "\x1b[bold]"] and all(CONTRACT[command] <= set(row) for row in rows)
    readable = run(command, records, "--stats", stats).stdout
    assert readable and "\x1b" not in readable


@pytest.mark.parametrize("command", CONTRACT)
def test_bad_records_get_their_line_and_then_fail_the_command(run, records, stats, command):
    records.write_text("{broken\n" + records.read_text())
    rows = run(command, records, "--stats", stats, "--format", "jsonl", fails="1 of 4 records").records()
    assert (len(rows), rows[0]["id"]) == (4, f"{records}:1") and "not valid JSON" in rows[0]["error"]
    run(command, records, "--stats", stats, "--max-reject-share", 0.5)


def test_chunks_join_to_the_text(run, article):
    rows = run("segment", "-", "--format", "chunks", stdin=article.replace("\n", "\r\n").encode()).records()
    assert len(rows) == 4 and "".join(row["text"] for row in rows) == article.replace("\n", "\r\n")


def test_the_output_of_sample_and_tokenize_is_a_fixed_point(run, stats, article):
    for text in (run("sample", stats, "-n", 200).stdout, run("tokenize", "-", stdin=article).stdout):
        assert run("tokenize", "-", stdin=text).stdout == text


def test_every_command_follows_the_pretokenized_mode(run, tmp_path, stats):
    (tmp_path / "a.txt").write_text("DON'T [NOISE] go.\nDON'T stop\n")
    build(tmp_path / "a.txt", tmp_path / "s", ["trigrams"], input__pretokenized=True)
    assert run("tokenize", "-", "--stats", tmp_path / "s", stdin="[NOISE] go. On").stdout == "[NOISE] go. On\n"
    (row,) = run("score", "-", "--stats", tmp_path / "s", "--format", "jsonl", stdin="DON'T don't <unk> stop").records()
    assert row["unknown_share"] == 0.5 and "no pairs table" in row["reasons"]["sentence_coherence"]
    run("score", "-", "--stats", stats, "--pretokenized", stdin="x", fails="built from raw text")
    run("query", tmp_path / "s", "pair", "a", "b", fails="no pairs table")


def test_looking_inside(run, stats, tmp_path):
    word, other = topic_word(0, 0, "ment"), topic_word(1, 0, "ment")
    assert (
        run("query", stats, "pair", word, other, "--format", "jsonl").records()[0].items()
        >= {"count": 0, "q": -1, "pmi": None}.items()
    )
    assert "is a stop word" in run("query", stats, "neighbours", "the").stderr
    assert len(run("query", stats, "triggers", word, "-n", 3).stdout.splitlines()) == 4
    assert run("info", stats, "--format", "jsonl").records()[0]["format_version"] == 1
    run("export-arpa", stats, tmp_path / "a.arpa.gz")
    assert gzip.decompress((tmp_path / "a.arpa.gz").read_bytes()).decode() == run("export-arpa", stats, "-").stdout


def test_features_sentences_and_grids(run, records, stats, tmp_path):
    run("features", records, "--stats", stats, "--out", tmp_path / "f.parquet")
    assert pq.read_table(tmp_path / "f.parquet").to_pylist() == run("features", records, "--stats", stats).records()
    assert "coherence" in run("score", records, "--stats", stats, "--sentences").stdout
    assert "  cat  S S" in run("grid", "-", stdin="The cat slept. The cat purred.").stdout


def test_training_never_replaces_a_file_that_is_not_a_model(run, stats, tmp_path):
    path = write_records(
        tmp_path / "a.jsonl", [dict(zip(("text", "masses"), topical_document(seed), strict=True)) for seed in range(15)]
    )
    (tmp_path / "boundaries.json").write_text(json.dumps({"mine": 1}))
    run("train", "boundaries", path, "--stats", stats, "--out", tmp_path, fails="not a cohspark model")
    run("train", "boundaries", path, "--stats", stats, "--out", tmp_path / "m")
    assert (
        run("segment", path, "--stats", stats, "--model", tmp_path / "m", "--format", "jsonl").records()[0]["method"]
        == "learned"
    )
    run("segment", path, "--model", tmp_path / "m", fails="needs word vectors")


@pytest.mark.parametrize("command", cli.list_commands(None))
def test_help(run, command):
    assert f"{command} [OPTIONS]" in run(command, "--help").stdout
