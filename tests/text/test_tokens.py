import json
import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohspark.text.characters import IDEOGRAPH, MARK, classify
from cohspark.text.documents import Document
from cohspark.text.lexicon import MISSING, Lexicon
from cohspark.text.tokens import tokenize

texts = st.text() | st.text("aAbI.,!?'’\"`- \n\r19#*()é\u0301中。ßİ\u00ad")


def words(text, **options):
    return tokenize([Document(text)], **options).sentences(0)


def sentences(text):
    return [text[start:end] for start, end in tokenize([Document(text)]).sentence_spans(0)]


def test_golden_rules(shared):
    rules = [json.loads(line) for line in (shared / "peers/golden-rules/english.jsonl").read_text().splitlines()]
    assert sum(sentences(rule["text"]) == rule["sentences"] for rule in rules) >= 45


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Dr. Ng paid $3.50 in the U.S. on Jan. 5.",
            [["dr", "ng", "paid", "3.50", "in", "the", "u.s", "on", "jan", "5"]],
        ),
        ("DR. NG PAID IN THE U.S. ON JAN. 5.", [["dr", "ng", "paid", "in", "the", "u.s", "on", "jan", "5"]]),
        ("Don’t pay 1,000, 'friend'!", [["don't", "pay", "1,000", "friend"]]),
        ("Привет, МИР. Ο ΔΡΌΜΟΣ.", [["привет", "мир"], ["ο", "δρόμοσ"]]),
        ("我爱你。你好吗？", [["我", "爱", "你"], ["你", "好", "吗"]]),
        ("A ﬁne co\u00adoperation 🙂", [["a", "fine", "cooperation"]]),
        ("<s> one </s> <unk>", [["s", "one", "s", "unk"]]),
        ("all in lower case. two of them.", [["all", "in", "lower", "case"], ["two", "of", "them"]]),
        ("no stops here\nso lines are sentences", [["no", "stops", "here"], ["so", "lines", "are", "sentences"]]),
        ("\x1b[1;32mGreen\x1b[0m text.", [["green", "text"]]),
        ("", []),
    ],
)
def test_words_and_sentences(text, expected):
    assert words(text) == expected


def test_accents_composed_or_not():
    text = "Café Ångström naïve がぎ 한글"
    assert words(unicodedata.normalize("NFD", text)) == words(unicodedata.normalize("NFC", text))


@pytest.mark.parametrize("width", [40, 72, 100])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_hard_wrapping_changes_nothing(article, width, line_end):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in article.split("\n\n")).replace(
        "\n", line_end
    )
    plain, other = tokenize([Document(article)]), tokenize([Document(wrapped)])
    assert other.sentences(0) == plain.sentences(0)
    assert other.opens_paragraph.tolist() == plain.opens_paragraph.tolist()


def test_markdown_headings_and_lists():
    text = "# Title\nSome prose stands here.\n## Next part\n- first item\n- second item\n\nThe end."
    assert sentences(text) == [
        "# Title",
        "Some prose stands here.",
        "## Next part",
        "- first item",
        "- second item",
        "The end.",
    ]
    assert tokenize([Document(text)]).opens_paragraph.tolist() == [True, True, True, True, False, True]


def test_long_runs_are_cut_at_line_ends_and_then_evenly():
    assert {len(sentence) for sentence in words("word " * 10_000)} == {40}
    assert {len(sentence) for sentence in words("so it goes on\n" * 100 + "so it goes on.")} == {4}


def test_pathological_sizes():
    assert words(" " * 100_000) == []
    assert words("x" * 1_000_000) == [["x" * 1_000_000]]
    assert len(words("." * 100_000 + "a" + "\n" * 100_000 + "#" * 100_000 + " b")) == 2


def test_pretokenized_is_verbatim():
    assert words("DON'T  [NOISE] a.\r\n\n<s> é\u00a0x\n", pretokenized=True) == [
        ["DON'T", "[NOISE]", "a."],
        ["<s>", "é\u00a0x"],
    ]


def test_given_sentences_are_taken_as_they_are():
    units = ["One. Two.", "", "é\nthree", "?"]
    tokens = tokenize([Document("Before."), Document("\n".join(units), units=units), Document("After it.")])
    assert tokens.sentences(1) == [["one", "two"], [], ["é", "three"], []]
    assert tokens.sentence_offsets.tolist() == [0, 0, 10, 11, 19, 0]


@given(texts)
def test_tokenizing_the_output_changes_nothing(text):
    once = tokenize([Document(text)]).as_lines()
    assert tokenize([Document(once.decode())]).as_lines() == once


def test_every_letter_survives_a_second_pass():
    letters = [
        chr(point) for point in range(0x20000) if not 0xD800 <= point < 0xE000 and classify(chr(point)) <= IDEOGRAPH
    ]
    text = "\n".join(
        f"{letter} a{letter}" if classify(letter) != MARK else f"a{letter} 中{letter}" for letter in letters
    )
    once = tokenize([Document(text)]).as_lines()
    assert len(once.split()) >= 2 * len(letters)
    assert tokenize([Document(once.decode())]).as_lines() == once


@given(st.lists(texts, min_size=1, max_size=4))
def test_a_batch_equals_its_documents_and_offsets_count_characters(batch):
    tokens = tokenize([Document(text) for text in batch])
    for index, text in enumerate(batch):
        alone, own = tokenize([Document(text)]), slice(*tokens.token_bounds[index : index + 2])
        assert (tokens.sentences(index), tokens.sentence_spans(index)) == (alone.sentences(0), alone.sentence_spans(0))
        spans = zip(*(offsets[own] for offsets in tokens.token_offsets), strict=True)
        assert [text[start:end] for start, end in spans] == [tokens.forms[form] for form in tokens.written[own]]


@given(st.lists(st.text(max_size=9), unique=True), st.lists(st.text(max_size=9)))
def test_lexicon_finds_as_a_list_does(known, wanted):
    wanted += known[::2]
    assert Lexicon.of(known).find(Lexicon.of(wanted)).tolist() == [
        known.index(word) if word in known else MISSING for word in wanted
    ]


def test_hashes_ignore_layout_and_order_of_sentences():
    batch = ["One two. Three four.", "THREE four!\r\n\r\nOne,  two", "Two one. Three four.", "One two. Three five."]
    first, same, reworded, other = tokenize([Document(text) for text in batch]).document_hashes.tolist()
    assert first == same != reworded
    assert first >> 20 == reworded >> 20 != other >> 20
