import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohspark.segment import metrics

MEASURES = {"pk": metrics.pk, "windowdiff": metrics.window_diff}


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ([5, 5], [10], (2 / 8, 2 / 8)),
        ([6, 3, 4], [4, 4, 5], (6 / 11, 6 / 11)),
        ([6, 6], [5, 1, 1, 5], (2 / 9, 5 / 9)),
        ([6, 6], [1] * 12, (6 / 9, 1)),
    ],
)
def test_the_worked_values(reference, hypothesis, expected):
    assert (metrics.pk(reference, hypothesis), metrics.window_diff(reference, hypothesis)) == pytest.approx(expected)


@pytest.mark.parametrize("peer", ["segeval", "nltk"])
def test_every_case_of_the_peers(shared, peer):
    def masses(given):
        return given if isinstance(given, list) else [len(part) + 1 for part in given.split("1")]

    for case in map(json.loads, (shared / "peers" / peer / "expected.jsonl").read_text().splitlines()):
        value = MEASURES[case["metric"]](
            masses(case["reference"]), masses(case["hypothesis"]), case["k"] if peer == "nltk" else None
        )
        assert value == pytest.approx(case.get("computed", case["expected"]))


@given(st.sets(st.integers(1, 29)), st.sets(st.integers(1, 29)))
def test_random_cases_against_segeval(first, second):
    segeval = pytest.importorskip("segeval")
    reference, hypothesis = metrics.masses_of(first, 30), metrics.masses_of(second, 30)
    assert metrics.pk(reference, hypothesis) == pytest.approx(float(segeval.pk(tuple(hypothesis), tuple(reference))))
    assert metrics.window_diff(reference, hypothesis) == pytest.approx(
        float(segeval.window_diff(tuple(hypothesis), tuple(reference)))
    )


def test_very_short_references_have_a_result():
    assert [metrics.pk([1, 1], [2]), metrics.pk([1, 1], [1, 1]), metrics.pk([1], [1])] == [1, 0, 0]


def test_precision_recall_and_the_weighted_form():
    assert metrics.precision_recall_f1([3, 3, 4], [3, 2, 2, 3]) == pytest.approx((1 / 3, 1 / 2, 2 / 5))
    assert metrics.precision_recall_f1([3, 3, 4], [3, 2, 2, 3], 1) == pytest.approx((2 / 3, 1, 4 / 5))
    assert metrics.weighted_window_diff([6, 6], [1] * 12) > 1


def test_group_opinion_is_hearst_s(shared):
    from cohspark import read

    (record,) = read(shared / "segmentation/stargazer.jsonl.gz")
    assert metrics.group_opinion(list(record.field("judges").values())) == record.field("masses")
