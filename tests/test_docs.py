"""The docs' `sh`, `python` and `sql` examples run, and their tables and links match the product."""

import json
import re
import shlex
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

import pytest

from cohspark import Settings
from cohspark.cli.main import cli
from tests.conftest import ROOT
from tests.corpora import topical_corpus, write_records
from tests.engines import LocalEngine

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_examples_run(tmp_path, monkeypatch, run):
    duckdb, _ = (pytest.importorskip(name) for name in ("duckdb", "langchain_text_splitters"))
    for job in ("build", "archive"):
        monkeypatch.setattr(f"cohspark.spark.{job}.job.spark_engine", lambda *_: nullcontext(LocalEngine()))
    monkeypatch.chdir(tmp_path)
    for folder in ("examples", "conf"):
        Path(folder).symlink_to(ROOT / folder)
    Path("corpus").mkdir()
    write_records(Path("corpus/texts.jsonl"), topical_corpus(150))
    ran = []
    for page in sorted(PAGES, key=lambda page: page.name != "walkthrough.md"):
        namespace = {}
        for language, code in re.findall(r"^```(sh|python|sql)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
            ran.append(language)
            if language == "python":
                exec(code, namespace)
            elif language == "sql":
                assert duckdb.sql(code).fetchall()
            for line in code.splitlines() if language == "sh" else ():
                command, _, target = line.partition(" > ")
                Path(target or "output").write_text(run(*shlex.split(command, comments=True)[1:]).stdout)
    assert set(ran) == {"sh", "python", "sql"} and len(ran) >= 15


def test_every_setting_and_command_is_listed():
    listed = re.findall(r"^\| `(\w+\.\w+)` \| `(.*?)` \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    sections = asdict(Settings()).items()
    assert dict(listed) == {
        f"{name}.{key}": json.dumps(value) for name, section in sections for key, value in section.items()
    }
    assert all(f"`{name} " in (ROOT / "docs/commands.md").read_text() for name in cli.list_commands(None))
    assert all(Settings.load(file) != Settings() for file in (ROOT / "conf").glob("*.toml"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]
