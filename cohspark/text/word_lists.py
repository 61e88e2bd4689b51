"""Lists of words: the English function words that cohspark provides, and a user's own."""

from functools import cache
from importlib.resources import files

from cohspark.errors import SettingsError
from cohspark.files import Location
from cohspark.text.documents import Document
from cohspark.text.tokens import tokenize

FUNCTION_WORDS = "function-words"


@cache
def function_words() -> frozenset[str]:
    return frozenset(files("cohspark.text").joinpath("function_words.txt").read_text("utf-8").split())


def read_word_list(name: str, *, pretokenized: bool) -> list[str]:
    """The words of a UTF-8 file as the model would see them, in order; or the function words, given their name."""
    if name == FUNCTION_WORDS:
        cases = (str.lower, str.upper, str.capitalize) if pretokenized else (str.lower,)
        return sorted({case(word) for word in function_words() for case in cases})
    try:
        text = Location.parse(name).read().decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SettingsError(
            f"cannot read the word list {name} ({error}); give a UTF-8 file with a word a line"
        ) from error
    entries = [line for line in text.splitlines() if line.strip() not in ("<s>", "</s>", "<unk>")]
    return sorted(tokenize([Document("\n".join(entries))], pretokenized=pretokenized).lexicon.words)
