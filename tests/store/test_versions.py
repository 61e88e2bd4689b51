import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from cohspark import Statistics
from cohspark.files import Location
from cohspark.store import retention
from cohspark.store.cache import cached_arrays
from tests.corpora import random_corpus, write_corpus
from tests.engines import build


@pytest.fixture
def folder(tmp_path, monkeypatch):
    built = build(write_corpus(tmp_path / "a.jsonl", random_corpus(0)), tmp_path / "stats")
    monkeypatch.setenv("COHSPARK_CACHE", str(tmp_path / "cache"))
    return Path(str(built.version.location))


def test_missing_partial_and_newer_folders_get_clear_errors(folder, run):
    run("info", folder / "nowhere", fails="no statistics folder")
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    run("info", folder.parent, fails="upgrade cohspark")
    (folder / "manifest.json").write_text("{")
    run("info", folder.parent, fails="damaged")
    (folder / "manifest.json").write_text(json.dumps(manifest))
    next(folder.glob("pairs/*")).unlink()
    run("info", folder.parent, "--verify", fails="pairs/part-00000.parquet is missing")
    (folder / "manifest.json").unlink()
    run("info", folder.parent, fails="did not finish")


def test_the_scorer_never_answers_from_a_damaged_file(folder, run):
    run("info", folder, "--verify")
    file = next(folder.glob("trigrams/*"))
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    run("info", folder, "--verify", fails="checksum")
    assert run("score", "-", "--stats", folder, stdin="w1 w2", fails="checksum").stdout == ""


def test_an_unfinished_newer_version_is_passed_over(folder):
    (folder.parent / "29990101T000000.000000Z-abcdef" / "pairs").mkdir(parents=True)
    assert Statistics(folder.parent).version.location.name == folder.name


def test_processes_that_start_together_share_one_decoding(folder):
    code = "import cohspark, sys; print(cohspark.Statistics(sys.argv[1]).perplexity('w1 w2 w3'))"
    children = [
        subprocess.Popen([sys.executable, "-c", code, folder], stdout=subprocess.PIPE, text=True) for _ in range(3)
    ]
    assert {float(child.communicate()[0]) for child in children} == {Statistics(folder).perplexity("w1 w2 w3")}
    assert len(list((folder.parent.parent / "cache").glob("trigrams-*"))) == 1


def test_the_cache_stays_bounded_and_mends_itself(tmp_path, monkeypatch):
    import numpy as np

    monkeypatch.setenv("COHSPARK_CACHE", str(tmp_path))
    monkeypatch.setenv("COHSPARK_CACHE_GB", "0.00002")
    (tmp_path / "mine").mkdir()
    arrays = [cached_arrays("table", [str(number)], lambda: [("values", np.arange(1000))]) for number in range(6)]
    assert len(list(tmp_path.glob("table-*"))) == 2 and (tmp_path / "mine").exists()
    assert arrays[0]["values"][-1] == 999
    for file in tmp_path.glob("table-*/values"):
        file.unlink()
    assert cached_arrays("table", ["5"], lambda: [("values", np.arange(1000))])["values"][-1] == 999


def age(folder, hours):
    for path in [folder, *folder.rglob("*")]:
        os.utime(path, (time.time() - 3600 * hours,) * 2)


def test_keep_removes_only_own_files_after_the_grace_period(folder):
    root = folder.parent
    old, used, dead, running = (root / f"2020010{day}T000000.000000Z-abcdef" for day in range(1, 5))
    for copy in (old, used, dead, running):
        shutil.copytree(folder, copy)
    (dead / "manifest.json").unlink(), (running / "manifest.json").unlink()
    (old / "pairs/notes.txt").write_text("mine"), (root / "mine.txt").write_text("mine")
    assert retention.remove_old_versions(Location.parse(root), 1, 3600) == []
    for each in (old, used, dead, folder):
        age(each, 2)
    with retention.in_use(Location.parse(used)):
        assert retention.remove_old_versions(Location.parse(root), 1, 3600) == [old.name, dead.name]
    assert [path.name for path in old.rglob("*")] == ["pairs", "notes.txt"] and not dead.exists()
    assert all(
        path.exists()
        for path in (used / "manifest.json", running / "pairs", folder / "manifest.json", root / "mine.txt")
    )
