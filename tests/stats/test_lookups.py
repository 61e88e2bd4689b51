import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohspark import Scorer
from cohspark.arrays import bounds_of, group_sums, owners
from cohspark.stats.search import ABSENT, find_in_groups
from tests.corpora import topic_word, write_corpus
from tests.engines import build, rows

groups = st.lists(st.lists(st.integers(0, 30), unique=True).map(sorted), min_size=1)


@given(groups, st.lists(st.tuples(st.integers(-1, 50), st.integers(0, 31)), max_size=80))
def test_search_sums_and_owners_equal_plain_loops(lists, queries):
    values = np.array([value for each in lists for value in each], np.int32)
    bounds = bounds_of([len(each) for each in lists])
    queries = [(min(group, len(lists) - 1), value) for group, value in queries]
    expected = [
        bounds[group] + lists[group].index(value) if group >= 0 and value in lists[group] else ABSENT
        for group, value in queries
    ]
    assert find_in_groups(values, bounds, *np.array(queries, int).reshape(-1, 2).T).tolist() == expected
    assert group_sums(values, bounds).tolist() == list(map(sum, lists))
    assert owners(bounds).tolist() == [group for group, each in enumerate(lists) for _ in each]


def test_association_is_the_table_in_either_order(statistics):
    table = rows(statistics, "pairs")[::50]
    first, second = pa.array([row["b"].upper() for row in table]), [row["a"] for row in table]
    assert statistics.association(first, second) == pytest.approx([row["q"] for row in table], abs=1e-6)
    assert statistics.association(topic_word(0, 0, "ment"), topic_word(1, 0, "ment")) == -1
    assert all(math.isnan(statistics.association(topic_word(0, 0, "ment"), other)) for other in ("the", "nonesuch"))


def test_sentence_and_document_perplexity_agree(statistics):
    sentence = next(statistics.sample(1, seed=3))
    one, empty = statistics.sentence_perplexity([sentence, ""])
    assert one == pytest.approx(statistics.perplexity(sentence, leave_out=False)) and math.isnan(empty)


def test_neighbours_triggers_and_vectors_recover_the_topics(statistics):
    word, vectors = topic_word(3, 1, "ment"), statistics.vectors
    assert {each.word[:2] for each in statistics.neighbours(word, limit=10)} == {word[:2]}
    triggers = statistics.triggers(word, limit=5)
    assert {each.target[:2] for each in triggers} == {word[:2]} and np.prod([each.boost for each in triggers]) > 1
    own, kin, stranger = vectors.matrix[
        vectors.rows[statistics.ids([word, topic_word(3, 2, "ed"), topic_word(4, 2, "ed")])]
    ]
    assert own @ kin > 0.7 > 0.3 > own @ stranger


def test_wordnet_links_chains(tmp_path, shared, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(shared / "nltk_data")])
    monkeypatch.setenv("NLTK_DATA", str(shared / "nltk_data"))
    words = ["car", "automobile", "oak", "tree", "violin", "cello"]
    built = build(
        write_corpus(tmp_path / "a.jsonl", [[[word] for word in words] * 5]),
        tmp_path / "s",
        ["relations"],
        vocabulary__stop_words=0,
    )
    chains = Scorer(built).chains("The car, an oak, a violin. The automobile, that tree, a cello.", min_words=2)
    assert {(chain.words[1].word, chain.words[1].relation) for chain in chains} == {
        ("automobile", "synonym"),
        ("tree", "hyponym"),
        ("cello", "sibling"),
    }


def test_without_wordnet_the_build_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    built = build(write_corpus(tmp_path / "a.jsonl", [[["a", "b"]]]), tmp_path / "s", ["relations"])
    assert "nltk.downloader wordnet" in built.version.manifest["notes"][0]


def test_fences_change_no_count(statistics):
    pairs, random = statistics.pairs, np.random.default_rng(0)
    first, second = random.integers(len(statistics.vocabulary), size=(2, 50_000))
    counts = pairs.together(first, second)
    assert len(pairs.fences) > len(pairs.bounds) and counts.any()
    assert np.array_equal(counts, replace(pairs, fences=None).together(first, second))
