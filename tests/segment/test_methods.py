from collections import Counter
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohspark import Scorer
from cohspark.arrays import bounds_of
from cohspark.errors import SettingsError, StatisticsError
from cohspark.segment import curves, posterior
from cohspark.segment.features import Units
from cohspark.segment.limits import Limits
from cohspark.segment.methods import METHODS
from cohspark.segment.metrics import pk
from cohspark.segment.result import Proposal
from cohspark.segment.texttiling import TextTiling, tile
from cohspark.text.documents import Document
from cohspark.training import train_boundaries
from tests.corpora import topical_document

units = st.lists(st.lists(st.integers(0, 5), max_size=5), min_size=2, max_size=7)
ODD = [
    "",
    " \n",
    "Hello.",
    "🙂",
    "Two  spaces 🙂.  no final stop",
    "我爱你。你好吗？",
    "go " * 900,
    {"sentences": ["", ""]},
    {"sentences": []},
    {"sentences": ["", "the a", "", "of"]},
]


def flat(lists):
    return np.array([term for unit in lists for term in unit], np.int32), bounds_of([len(unit) for unit in lists])


@pytest.mark.parametrize("method", METHODS)
def test_planted_topics_are_found(scorer, method):
    texts, truths = zip(*(topical_document(seed, 6) for seed in range(12)), strict=True)
    options = {"tiling": TextTiling(width=11, block=5)} if method == "texttiling" else {}
    found = scorer.segment(texts, method=method, segments=6, **options)
    assert np.mean([pk(truth, each.masses) for truth, each in zip(truths, found, strict=True)]) < (
        0.3 if method == "chains" else 0.12
    )
    assert [each.masses for each in found[3:5]] == [
        scorer.segment(text, method=method, segments=6, **options).masses for text in texts[3:5]
    ]


def test_the_default_needs_no_statistics_and_says_so(article):
    result = Scorer().segment(article.replace("\n\n", " "))
    assert (result.masses, result.method) == ([8, 7, 7, 7], "lexical") and "no statistics" in result.note
    assert all(
        word in segment.keywords
        for word, segment in zip(["bridge", "bees", "club", "moon"], result.segments, strict=True)
    )
    with pytest.raises(StatisticsError, match="needs statistics"):
        Scorer().segment(article, method="beeferman")


def test_foreign_text_falls_back(scorer, statistics, article):
    from dataclasses import replace

    from cohspark.segment.boundary_model import BoundaryModel

    trusting = Scorer(statistics)
    trusting.models.own = {
        "boundaries": replace(statistics.model("boundaries", BoundaryModel.from_json), is_default=True).to_json()
    }
    familiar, foreign = trusting.segment([topical_document(0)[0], article])
    assert (familiar.method, foreign.method, familiar.masses) == ("learned", "lexical", topical_document(0)[1])
    assert "too few" in foreign.note and foreign.masses == [8, 7, 7, 7]


@pytest.mark.parametrize("method", METHODS)
def test_segments_tile_any_text(scorer, method):
    for results in (scorer.segment(ODD, method=method), [scorer.segment(text, method=method) for text in ODD]):
        assert [len(result.segments) for result in results[:6]] == [0, 0, 1, 1, 1, 1]
        assert all("".join(result.chunks) == result.text for result in results[2:])
        assert [sum(result.masses) for result in results[-3:]] == [2, 0, 4]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_honours_the_limits(scorer, article, method):
    def sizes(text, **limits):
        return [segment.words for segment in scorer.segment(text, method=method, **limits).segments]

    assert [len(sizes(article, segments=count)) for count in (1, 2, 9, 99)] == [1, 2, 9, 29]
    assert max(sizes(article, max_words=15)) <= 15 and min(sizes(article, min_words=200)) >= 200
    assert all(40 <= size <= 100 for size in sizes(article, min_words=40, max_words=100))
    assert max(sizes("no stop at all " * 2000, max_words=25)) <= 25
    assert "does not allow" in scorer.segment(article, method=method, segments=2, max_words=100).note


def test_a_heading_opens_its_segment(article):
    titles = ["Bridge", "Honey", "Football", "Eclipse"]
    text = "".join(
        f"## {title}\n{paragraph}\n\n" for title, paragraph in zip(titles, article.split("\n\n"), strict=True)
    )
    assert [chunk.split()[1] for chunk in Scorer().segment(text).chunks] == titles


@given(
    st.lists(st.integers(0, 9), min_size=2, max_size=8),
    st.integers(0, 4),
    st.integers(0, 12),
    st.integers(9, 30),
    st.randoms(use_true_random=False),
)
def test_limits_hold_whenever_they_can(lengths, count, shortest, longest, random):
    limits, words = Limits(count or None, min(shortest, longest), longest), bounds_of(lengths)
    chosen = np.array([False] + [random.random() < 0.3 for _ in lengths[1:]])
    cuts = limits.apply(
        Proposal(chosen, np.array([random.random() for _ in lengths])),
        words,
        np.array([0, len(lengths)]),
        np.zeros(len(lengths)),
    )
    every = [inner for size in range(len(lengths)) for inner in combinations(range(1, len(lengths)), size)]
    allowed = [inner for inner in every if not limits.unmet(np.diff(words[[0, *inner, -1]]))]
    assert tuple(np.flatnonzero(cuts)) in allowed or not allowed
    assert np.diff(words[[0, *np.flatnonzero(cuts), -1]]).max() <= longest


def test_wrong_limits_are_refused():
    for limits in ({"segments": 0}, {"min_words": 9, "max_words": 3}, {"method": "magic"}):
        with pytest.raises(SettingsError):
            Scorer().segment("Text.", **limits)


def test_depth_of_the_worked_example():
    left, right = curves.depths(np.array([0, 0.9, 0.2, 0.5, 0.4]), np.array([0, 5]))
    assert (left + right)[2] == pytest.approx(1.0)


@given(units, st.integers(1, 3))
def test_block_products_equal_plain_counts(lists, size):
    products = curves.block_products(*flat(lists), np.ones(6), curves.Windows.of_units(np.array([0, len(lists)]), size))
    for gap in range(len(lists)):
        left, right = (
            Counter(term for unit in part for term in unit)
            for part in (lists[max(0, gap - size) : gap], lists[gap : gap + size])
        )
        assert products[gap].tolist() == [
            sum(a[term] * b[term] for term in a) for a, b in ((left, right), (left, left), (right, right))
        ]


def test_vocabulary_introduction_peaks_where_words_are_new():
    batch = Scorer().batch([Document("cat dog " * 6 + "red blue green pink " + "red blue " * 4)])
    tiles = tile(batch, TextTiling(width=2, score="vocabulary", smoothing=0))
    assert (-tiles.cohesion[1:]).tolist() == [0.5, 0, 0, 0, 0, 0.5, 1, 0.5, 0, 0, 0]
    assert np.flatnonzero(tiles.depth).tolist() == [7]


@given(
    st.lists(st.lists(st.sampled_from(["cat", "dog", "sun", "map"]), min_size=1, max_size=5), min_size=2, max_size=7)
)
def test_dotplot_cuts_where_the_full_matrix_is_densest(sentences):
    def density(masses):
        parts = [
            [word for sentence in sentences[start:end] for word in sentence]
            for start, end in pairwise(bounds_of(masses))
        ]
        return sum(sum(a == b for a, b in product(part, part)) - len(part) for part in parts) / sum(
            len(part) ** 2 for part in parts
        )

    found = Scorer().segment({"sentences": list(map(" ".join, sentences))}, method="dotplot", segments=2).masses
    assert density(found) == pytest.approx(
        max(density([cut, len(sentences) - cut]) for cut in range(1, len(sentences)))
    )


@given(units)
def test_the_posterior_equals_the_sum_over_all_segmentations(lists):
    def likelihood(terms):
        return np.prod([(terms[:at].count(term) + 0.3) / (at + 0.3 * 6) for at, term in enumerate(terms)]) / np.e

    weights = {
        inner: np.prod(
            [
                likelihood([term for unit in lists[start:end] for term in unit])
                for start, end in pairwise([0, *inner, len(lists)])
            ]
        )
        for size in range(len(lists))
        for inner in combinations(range(1, len(lists)), size)
    }
    bounds = np.array([0, len(lists)])
    odds = posterior.boundary_log_odds(posterior.bag_scores(*flat(lists), bounds, np.array([6.0]), 0.3), bounds, 1.0)
    expected = [
        sum(weight for inner, weight in weights.items() if gap in inner) / sum(weights.values())
        for gap in range(1, len(lists))
    ]
    assert 1 / (1 + np.exp(-odds[1:])) == pytest.approx(expected, abs=1e-3)


def test_chances_are_adjusted_to_each_document_s_expected_cuts():
    random, bounds = np.random.default_rng(0), np.array([0, 60, 60, 61, 150])
    scores, evidence = random.normal(0, 0.3, (150, posterior.SPAN)), random.normal(-2, 1, 150)
    chances = posterior.chances_summing_to(np.array([9, 0, 0, 20]), scores, evidence, bounds)
    assert [chances[first:end].sum() for first, end in pairwise(bounds)] == pytest.approx([9, 0, 0, 20], rel=0.1)


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=9), min_size=1, max_size=3), st.integers(1, 15))
def test_units_equal_plain_runs(documents, words):
    starts, nearest, first = [], [], 0
    for lengths in documents:
        stretch = [sum(lengths[:at]) // words for at in range(len(lengths))]
        own = [at for at in range(len(lengths)) if at == 0 or stretch[at] != stretch[at - 1]]
        nearest += [len(starts) + np.abs(np.array(own) - at).argmin() for at in range(len(lengths))]
        starts, first = starts + [first + at for at in own], first + len(lengths)
    texts = [["cat " * length for length in lengths] for lengths in documents]
    found = Units.of(Scorer().batch([Document("\n".join(each), units=each) for each in texts]), words)
    assert (found.starts.tolist(), found.nearest.tolist()) == ([*starts, first], nearest)


def test_a_heading_stays_with_the_start_of_its_section():
    prose, rest = topical_document(1, 1)[0], topical_document(2, 1)[0]
    text = f"{prose}\n\n## Scheduled rebuilds\n\nSee below.\n\n{rest}"
    for count in (2, 3, 4):
        starts = [segment.start for segment in Scorer().segment(text, segments=count).segments]
        assert text.index("##") in starts and not {text.index("See below"), text.rindex(rest)} & set(starts)


def test_training_learns_a_cue_that_only_the_labels_show(tmp_path):
    def record(seed):
        masses = np.random.default_rng(seed).integers(3, 9, 5).tolist()
        return {
            "sentences": [f"{'Now' if at == 0 else 'And'} the cat sat." for mass in masses for at in range(mass)],
            "masses": masses,
        }

    train_boundaries(Scorer(), list(map(record, range(60))), tmp_path)
    assert Scorer(model=tmp_path).segment(record(100)).masses == record(100)["masses"]
