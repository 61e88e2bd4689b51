import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from cohspark.text.lexicon import Lexicon
from cohspark.text.stems import stem_numbers

words = st.builds(str.__add__, st.text("aelnré'", max_size=5), st.sampled_from(["", "s", "ing", "ed", "ly", "'s"]))


@given(st.lists(words, unique=True, max_size=30))
def test_numbers_are_equal_where_stems_are_whatever_is_remembered(words):
    stems = Stemmer.Stemmer("english").stemWords(words)
    assert stem_numbers(Lexicon.of(words)).tolist() == [list(dict.fromkeys(stems)).index(stem) for stem in stems]
