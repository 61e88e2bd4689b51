"""Scheduled rebuilds and faults, on the engine without Spark."""

import errno
import gzip
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from cohspark import Statistics
from cohspark.errors import BuildError, InputError, SettingsError
from cohspark.files import Location
from tests.corpora import random_corpus, write_corpus
from tests.engines import Notes, build, contents, rows

STAGES = [
    "tokenize",
    "hold out",
    "vocabulary",
    "pairs",
    "trigram counts",
    "trigram model",
    "triggers",
    "trigger weights",
    "publish",
]
OPTIONS = {"vocabulary__stop_words": 2, "holdout__fraction": 0.1, "tasks__words": 500}


@pytest.fixture
def corpus(tmp_path):
    for seed in range(4):
        write_corpus(tmp_path / f"corpus/{seed}.jsonl", random_corpus(seed))
    return tmp_path / "corpus"


class Before(Notes):
    """Does something as a stage begins."""

    def __init__(self, title, action):
        super().__init__()
        self.title, self.action = title, action

    @contextmanager
    def stage(self, title):
        if title == self.title:
            self.action()
        yield


def die():
    raise KeyboardInterrupt


def test_an_unchanged_build_does_nothing(corpus):
    first, notes = build(corpus, corpus / "stats", **OPTIONS), Before("tokenize", die)
    assert build(corpus, corpus / "stats", progress=notes, **OPTIONS).version.location == first.version.location
    assert "unchanged" in notes.notes[0]
    other = build(corpus, corpus / "stats", **OPTIONS, pairs__min_count=2)
    assert other.version.location > first.version.location and other.version.manifest["tokenized_files"] == 0


def test_a_rebuild_reads_only_what_changed_and_equals_a_fresh_one(corpus, tmp_path):
    first = build(corpus, tmp_path / "stats", **OPTIONS)
    write_corpus(corpus / "1.jsonl", random_corpus(10)), write_corpus(corpus / "new.jsonl", random_corpus(11))
    (corpus / "2.jsonl").unlink()
    second = build(corpus, tmp_path / "stats", **OPTIONS)
    assert second.version.manifest["tokenized_files"] == 2
    assert contents(second) == contents(build(corpus, tmp_path / "fresh", **OPTIONS)) != contents(first)
    build(corpus / "new.jsonl", tmp_path / "stats", **OPTIONS)
    assert len(list((tmp_path / "stats/_tokens").iterdir())) == 1


@pytest.mark.parametrize("stage", STAGES)
def test_an_interrupted_build_leaves_the_old_version_and_is_continued(corpus, tmp_path, stage):
    old, notes = build(corpus / "0.jsonl", tmp_path / "stats", **OPTIONS), Notes()
    with pytest.raises(KeyboardInterrupt):
        build(corpus, tmp_path / "stats", progress=Before(stage, die), **OPTIONS)
    assert Statistics(tmp_path / "stats").version.location == old.version.location
    resumed = build(corpus, tmp_path / "stats", progress=notes, **OPTIONS)
    assert sum("taken over" in note for note in notes.notes) == max(0, STAGES.index(stage) - 1)
    assert contents(resumed) == contents(build(corpus, tmp_path / "fresh", **OPTIONS))
    resumed.version.verify()


def test_two_builds_at_once_both_end_whole(corpus, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        built = list(
            pool.map(lambda inputs: build(inputs, tmp_path / "stats", **OPTIONS), [corpus, corpus, corpus / "0.jsonl"])
        )
    for each in built:
        each.version.verify()
    assert contents(built[0]) == contents(built[1]) != contents(built[2])


@pytest.mark.parametrize("where", ["_tokens", "/pairs/", "manifest"])
def test_a_full_disk_publishes_nothing(corpus, tmp_path, monkeypatch, where):
    write = Location.write

    def full(location, content, **options):
        if where in location.path.removeprefix(str(tmp_path)):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(location, content, **options)

    monkeypatch.setattr(Location, "write", full)
    with pytest.raises(BuildError, match="No space left"):
        build(corpus, tmp_path / "stats")
    assert not list(tmp_path.glob("stats/*/manifest.json"))


@pytest.mark.parametrize("stage", ["tokenize", "pairs"])
def test_a_file_that_changes_meanwhile_is_noticed(corpus, tmp_path, stage):
    with pytest.raises(InputError, match=r"1\.jsonl changed"):
        build(
            corpus,
            tmp_path / "stats",
            progress=Before(stage, lambda: write_corpus(corpus / "1.jsonl", random_corpus(20))),
        )
    assert not list(tmp_path.glob("stats/*/manifest.json"))


def test_rejects_have_their_true_lines_and_a_limit(corpus, tmp_path):
    lines = (corpus / "0.jsonl").read_text().splitlines()
    (corpus / "0.jsonl").write_text("\n".join([*lines[:20], "", "{broken", *lines[20:], '{"text": 1}']))
    with pytest.raises(InputError, match=r"2 of 122 records.*0\.jsonl:22"):
        build(corpus, tmp_path / "stats", tasks__split_bytes=600)
    assert not list(tmp_path.glob("stats/2*"))
    built = build(corpus, tmp_path / "stats", tasks__split_bytes=600, input__max_reject_share=0.05)
    assert [(row["source"], row["row"]) for row in rows(built, "rejects")] == [
        (str(corpus / "0.jsonl"), 22),
        (str(corpus / "0.jsonl"), 33),
    ]


def test_an_allowed_bad_file_adds_nothing(corpus, tmp_path):
    clean = contents(build(corpus, tmp_path / "clean"))
    (corpus / "cut.jsonl.gz").write_bytes(gzip.compress((corpus / "0.jsonl").read_bytes() * 500)[:-20])
    with pytest.raises(InputError, match=r"cut\.jsonl\.gz"):
        build(corpus, tmp_path / "stats")
    built = build(corpus, tmp_path / "stats", input__max_bad_files=1)
    assert contents(built) == clean and "cut.jsonl.gz" in built.version.manifest["bad_files"][0]


def test_a_sample_is_seeded_and_bounded(corpus, tmp_path):
    first, again, other = (
        build(corpus, tmp_path / f"s{n}", sample__words=1000, sample__seed=seed) for n, seed in enumerate((1, 1, 2))
    )
    assert 700 < first.version.manifest["words"] <= 1000
    assert contents(first) == contents(again) != contents(other)


def test_a_tiny_corpus_builds_and_says_what_it_lacks(tmp_path):
    from cohspark import Scorer

    (tmp_path / "a.txt").write_text("One fish. Two fish. Red fish. Blue fish. Old fish.")
    built = build(tmp_path / "a.txt", tmp_path / "stats", None, holdout__fraction=0.05)
    assert all(
        any(part in note for note in built.version.manifest["notes"])
        for part in ("fallback", "sentence model", "order model")
    )
    score = Scorer(built).score("Red fish swim here. Two fish do not.")
    assert score.perplexity > 1 and score.order_coherence is None and "too little" in score.reasons["order_coherence"]
    assert 0 < score.score < 1


def test_pretokenized_trigrams_hold_nothing_out(corpus, tmp_path):
    for only, held in ((["trigrams"], False), (["trigrams", "pairs"], True)):
        manifest = build(
            corpus, tmp_path / "stats", only, input__pretokenized=True, holdout__fraction=0.1
        ).version.manifest
        assert manifest["pretokenized"] and bool(manifest["held_out_words"]) == held


def test_wrong_requests_are_refused_before_any_work(corpus, tmp_path):
    for options, message in (
        ({"only": ["pears"]}, "unknown part"),
        ({"pairs__min_cont": 1}, "pairs.min_count"),
        ({"holdout__fraction": 2}, "from 0 to"),
    ):
        with pytest.raises(SettingsError, match=message):
            build(corpus, tmp_path / "stats", **options)
    assert not (tmp_path / "stats").exists()


@pytest.mark.slow
def test_the_models_too_do_not_depend_on_tasks(statistics, topical_file, tmp_path):
    changes = {
        f"{section}__{key}": value for section, values in statistics.settings.items() for key, value in values.items()
    }
    split = {"tasks__split_bytes": 200_000, "tasks__words": 30_000, "tasks__pair_rows": 9000}
    assert contents(build(topical_file, tmp_path, None, **changes | split)) == contents(statistics)
