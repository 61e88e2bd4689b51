import os
import re
import shutil
import subprocess

import pytest

from tests.corpora import topical_document, write_records

HOSTILE = "<script>document.title='run'</script> $\\frac$ =SUM(A1) <img src=x onerror=alert(1)>"


@pytest.fixture
def page(run, stats, tmp_path):
    text, masses = topical_document(0)
    salad = " ".join(["Then", *text.replace(".", "").lower().split()[3::22]]) + "."
    records = [
        {"id": HOSTILE, "text": f"{text} {salad} {HOSTILE}. {HOSTILE}."},
        {"text": text, "masses": masses},
        {"text": ""},
        {"text": "The."},
    ]
    run("report", write_records(tmp_path / "a.jsonl", records), "--stats", stats, "--out", tmp_path / "a.html")
    return tmp_path / "a.html"


def test_a_document_s_page_is_self_contained_and_its_text_stays_text(page):
    html = page.read_text()
    assert "<script" not in html and html.count("&lt;script&gt;") == 3 and "seldom together" in html
    assert set(re.findall(r'<img [^>]*src="(\w+)', html)) == {"data"} and html.count("<img") == 15


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on the PATH")
def test_the_page_in_a_browser(page, tmp_path):
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    flags = [
        *quiet,
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'profile'}",
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    dom = subprocess.run(
        ["chromium", "--headless", *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=90
    ).stdout
    assert "<title>cohspark: a.jsonl</title>" in dom and dom.count("<img") == 15 and "<script" not in dom


def test_the_page_of_a_statistics_folder(run, stats, tmp_path):
    run("report", stats, "--out", tmp_path / "s.html")
    html = (tmp_path / "s.html").read_text()
    assert html.count("<img") == 2 and html.count("<tr>") > 50
