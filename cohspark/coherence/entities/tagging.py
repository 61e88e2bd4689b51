"""What a tagger or a parser says of each token. Both look at one sentence at a time."""

from typing import NamedTuple

from cohspark.arrays import Array

OTHER, NOUN, NAME, PRONOUN, VERB, PAST_PARTICIPLE, GERUND, INFINITIVE, AUXILIARY, PREPOSITION = range(10)
DETERMINER, ADJECTIVE, ADVERB, NUMBER, CONJUNCTION, SUBORDINATOR = range(10, 16)
ROLES = "-XOS"
"""A higher role outranks a lower. Roles are deep: a passive's subject is O, and its agent S."""
ABSENT, X, OBJECT, SUBJECT = range(4)


class Tagging(NamedTuple):
    tags: Array
    roles: Array
    """Meaningful for nouns, names and pronouns."""
