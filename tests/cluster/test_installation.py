"""cohspark installed outside the checkout, as users get it."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.cluster.conftest import call
from tests.conftest import ROOT

pytestmark = pytest.mark.slow


def test_a_wheel_and_a_git_url_build_and_score_without_a_system_java(tmp_path, corpus, monkeypatch):
    call(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
    call(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, cohspark = [tmp_path / "venv/bin/pip", "install", "--quiet"], tmp_path / "venv/bin/cohspark"
    call(*pip, wheel := next(tmp_path.glob("*.whl")))
    assert "4 segments" in call(cohspark, "segment", ROOT / "examples/articles", cwd=tmp_path).stdout
    assert "[spark] extra" in call(cohspark, "build", corpus, "--out", "none", cwd=tmp_path, fails=True).stderr
    (tools := tmp_path / "tools").mkdir()
    for name in ("bash", "sh", "env", "dirname", "uname", "ps", "grep", "head", "rm", "chmod"):
        (tools / name).symlink_to(shutil.which(name))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    for number, source in enumerate(
        [[f"{wheel}[spark]"], ["--force-reinstall", "--no-deps", f"git+{Path(ROOT).as_uri()}"]]
    ):
        call(*pip, *source, GIT_CONFIG_GLOBAL=os.devnull)
        call(cohspark, "build", corpus, "--out", f"stats-{number}", "--only", "trigrams", cwd=tmp_path, PATH=str(tools))
        assert (
            '"perplexity": '
            in call(cohspark, "score", corpus, "--stats", f"stats-{number}", "--format", "jsonl", cwd=tmp_path).stdout
        )


def test_one_process_runs_both_jobs_each_on_a_session_of_its_own(corpus):
    done = call(sys.executable, ROOT / "deploy/warm.py", corpus)
    assert (done.stdout, done.stderr) == ("400 records scored\n", "")
