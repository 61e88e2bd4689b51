"""Tags and roles from spaCy's dependency parser."""

import threading
from functools import cache
from typing import Any

import numpy as np

from cohspark.coherence.entities import tagging as tag
from cohspark.errors import SettingsError
from cohspark.text.tokens import Tokens

MODEL = "en_core_web_sm"
_TAG_OF_POS = {
    "NOUN": tag.NOUN, "PROPN": tag.NAME, "PRON": tag.PRONOUN, "VERB": tag.VERB, "AUX": tag.AUXILIARY,
    "ADP": tag.PREPOSITION, "DET": tag.DETERMINER, "ADJ": tag.ADJECTIVE, "ADV": tag.ADVERB, "NUM": tag.NUMBER,
    "CCONJ": tag.CONJUNCTION, "SCONJ": tag.SUBORDINATOR,
}  # fmt: skip
_TAG_OF_VERB = {"VBN": tag.PAST_PARTICIPLE, "VBG": tag.GERUND, "VB": tag.INFINITIVE}
_ROLE_OF_RELATION = {"nsubj": tag.SUBJECT, "nsubjpass": tag.OBJECT, "dobj": tag.OBJECT, "dative": tag.OBJECT}
_one_at_a_time = threading.Lock()


@cache
def load_pipeline() -> Any:
    try:
        import spacy

        return spacy.load(MODEL, exclude=["ner", "lemmatizer"])
    except (ImportError, OSError) as error:
        raise SettingsError(
            f"spaCy or its model is missing; install the [spacy] extra and `python -m spacy download {MODEL}`"
        ) from error


def _tag(token: Any) -> int:
    return _TAG_OF_VERB.get(token.tag_, tag.VERB) if token.pos_ == "VERB" else _TAG_OF_POS.get(token.pos_, tag.OTHER)


def _role(token: Any) -> int:
    while token.dep_ == "conj":
        token = token.head
    if token.dep_ == "pobj" and token.head.dep_ == "agent":
        return tag.SUBJECT
    return _ROLE_OF_RELATION.get(token.dep_, tag.X)


def parse(tokens: Tokens) -> tag.Tagging:
    tags, roles = np.zeros((2, len(tokens.words)), np.uint8)
    sentences = [
        ((document.spoken or document.text)[start:end].replace("\r", " ").replace("\n", " "), start)
        for index, document in enumerate(tokens.documents)
        for start, end in tokens.sentence_spans(index)
    ]
    starts, bounds = tokens.token_offsets[0], tokens.sentence_bounds
    with _one_at_a_time:
        for sentence, (parsed, offset) in enumerate(load_pipeline().pipe(sentences, as_tuples=True, batch_size=128)):
            ours = slice(bounds[sentence], bounds[sentence + 1])
            theirs = np.searchsorted([token.idx for token in parsed], starts[ours] - offset, "right") - 1
            matched = [parsed[max(0, index)] for index in theirs.tolist()]
            tags[ours] = [_tag(token) for token in matched]
            roles[ours] = [_role(token) for token in matched]
    return tag.Tagging(tags, roles)
