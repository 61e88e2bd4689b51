from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohspark import Scorer
from cohspark.coherence.entities import grid
from cohspark.coherence.entities.tagging import ROLES
from cohspark.training import train_order
from tests.corpora import paragraph

STORY = (
    "Former mayor Alice Marsh was arrested by the police in Dover. Marsh denied the charges. She hired two lawyers."
    " They visited the court."
)
LECTURE = [
    "SS-OS-",
    "X-----",
    "X-----",
    "-X----",
    "--S--O",
    "--X---",
    "--X---",
    "--O---",
    "---O--",
    "---O--",
    "----O-",
    "----X-",
    "----X-",
    "-----S",
]


def counted(columns, length, syntax=True):
    filled = [
        (entity, row, ROLES.index(role))
        for entity, column in enumerate(columns)
        for row, role in enumerate(column)
        if role != "-"
    ]
    entity, row, role = np.array(filled, int).reshape(-1, 3).T.copy()
    cells = grid.Cells(entity, row, role.astype(np.int8), entity < 0, entity * 0)
    options = grid.GridOptions(True, syntax, False, (length,))
    total = len(columns) * (len(columns[0]) - length + 1)
    return {
        name: round(share[0] * total)
        for name, share in grid.transition_features(cells, np.array([0, len(columns[0])]), options).items()
        if share[0]
    }


def test_the_lecture_s_grid():
    assert counted(LECTURE, 2) == {"SS": 1, "S-": 3, "OS": 1, "O-": 4, "X-": 7, "-S": 2, "-O": 6, "-X": 5, "--": 41}
    assert counted(LECTURE, 2, syntax=False) == {"XX": 2, "X-": 14, "-X": 13, "--": 41}


@given(
    st.lists(st.text("SOX--", min_size=5, max_size=5).filter(lambda column: column != "-----"), min_size=1),
    st.sampled_from([2, 3]),
)
def test_transitions_equal_plain_counts(columns, length):
    assert counted(columns, length) == Counter(
        column[at : at + length] for column in columns for at in range(6 - length)
    )


def columns(text, parser="builtin", **switches):
    table = Scorer(parser=parser).grid(text, grid.GridOptions(**switches))
    return {entity.name.lower(): table.column(entity) for entity in table.entities}


@pytest.mark.parametrize("parser", ["builtin", "spacy"])
def test_deep_roles_names_and_pronouns(parser):
    if parser == "spacy":
        pytest.importorskip("en_core_web_sm")
    found = columns(STORY, parser)
    assert (found["alice marsh"], found["police"], found["lawyers"], found["dover"]) == ("OSS-", "S---", "--OS", "X---")
    assert columns(STORY, parser, coreference=False, syntax=False)["alice marsh"] == "XX--"


@pytest.mark.parametrize("recase", [str.upper, str.lower])
def test_text_without_case(recase):
    found = columns(recase(STORY))
    assert (found["police"], found["lawyers"], found["court"]) == ("S---", "--OS", "---O")


def test_coreference_sees_only_the_order_given():
    assert columns("They visited the court. She hired two lawyers.")["lawyers"] == "-O"


def test_another_language_gets_a_grid_without_syntax():
    table = Scorer().grid(
        "Die Brücke über den Fluss wird im Frühling geschlossen."
        " Arbeiter reparieren die Brücke mit Steinen aus dem alten Steinbruch."
    )
    assert "not look like English" in table.note and {role for entity in table.entities for role in entity.roles} == {
        "X"
    }
    assert table.to_pandas()["Brücke"].tolist() == ["X", "X"] and table.entity_graph == 0.5


def test_order_coherence_and_the_weakest_join(scorer):
    first, second = paragraph(Random(1), 1, 7), paragraph(Random(2), 2, 7)
    good, shuffled, spliced = scorer.score(map(" ".join, [first, Random(0).sample(first, 7), first[:4] + second[4:]]))
    assert good.order_coherence > 0.7 and shuffled.order_coherence < 0.3
    assert 4 in [join.sentence for join in spliced.weakest_joins]
    assert scorer.score(" ".join(first)) == scorer.score([" ".join(first), "Other text. More of it."])[0]


def test_rank_within_groups(scorer):
    good = paragraph(Random(3), 3)
    texts = [good[::-1], good, good, [good[0]] * 6, ["Hi."]]
    records = [{"text": " ".join(text), "g": 1} for text in texts] + [
        {"text": " ".join(good[::-1]), "g": 2},
        {"text": None, "g": 2},
    ]
    assert [row.rank for row in scorer.rank(records, group_by="g")] == [3, 1, 1, 4, 5, 1, None]


@pytest.mark.parametrize("preferences", [False, True])
def test_training_learns_the_user_s_order(scorer, statistics, tmp_path, preferences):
    texts = [paragraph(Random(seed), seed % 9) for seed in range(31)]
    records = [
        {"better": text[::-1], "worse": text} if preferences else {"sentences": text[::-1]} for text in texts[1:]
    ]
    train_order(scorer, records, tmp_path)
    forward, backward = Scorer(statistics, model=tmp_path).score(
        [{"sentences": texts[0]}, {"sentences": texts[0][::-1]}]
    )
    assert backward.order_coherence > forward.order_coherence
