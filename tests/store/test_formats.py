"""Folders that a release wrote go on opening, whole, and give the results that it gave."""

import json
from pathlib import Path

import pytest

from cohspark import Scorer, Statistics


@pytest.mark.parametrize(
    "folder", sorted((Path(__file__).parent.parent / "fixtures").glob("format-*")), ids=lambda path: path.name
)
def test_a_released_format_still_opens(folder):
    statistics, saved = Statistics(folder / "stats"), json.loads((folder / "results.json").read_text())
    statistics.version.verify()
    assert {name: len(statistics.version.table(name)) for name in saved["rows"]} == saved["rows"]
    for model, expected in ((None, saved["score"]), (folder / "model", saved["score with the model"])):
        score = Scorer(statistics, model=model).score(
            saved["text"], scores=["perplexity", "triggers", "sentences", "order"]
        )
        assert {name: getattr(score, name) for name in expected} == pytest.approx(expected, rel=1e-3)
    for method, masses in saved["masses"].items():
        assert Scorer(statistics).segment(saved["text"], method=method, segments=3).masses == masses
    trained = Scorer(model=folder / "boundary-model")
    assert trained.segment(saved["text"], segments=3).masses == saved["masses"]["learned"]
