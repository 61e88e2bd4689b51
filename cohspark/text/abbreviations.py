"""English words that change the meaning of a full stop beside them."""

from functools import cache

import numpy as np

from cohspark.arrays import Array
from cohspark.text.lexicon import MISSING, Lexicon

TITLE, ABBREVIATION, NUMBERING, STARTER = 1, 2, 4, 8

_WORDS = {
    # The stop after these never ends a sentence.
    TITLE: """mr mrs messrs mme mlle dr prof mt vs cf viz e.g i.e lt col capt sgt cpl maj adm brig cmdr gov hon fr
        supt insp pres lieut pvt msgr""",
    # The stop after these ends a sentence only before a STARTER.
    ABBREVIATION: """ms st jr sr co corp inc ltd bros etc al ave blvd rd ft dept univ assn esq gen sen rep rev ph
        approx est ca jan feb apr aug sep sept oct nov dec mon tue tues thu thurs fri calif fla conn oz lb lbs sq yd
        hr hrs ed eds trans ibid subsp var sp spp""",
    # The stop after these does not end a sentence before a number.
    NUMBERING: "no nos nr pp fig figs vol vols ch chap sec art para eq op mar jun jul tel ext pt pop",
    STARTER: """a after also although an and another are as at because before both but by can could despite did do
        does during each even finally for from furthermore he her here his how however i if in instead is it it's its
        later let many meanwhile more moreover most my nevertheless no not now of on once one only other our she since
        so some such that the their then there therefore these they this those though thus to today two under was we
        what when where which while who why with yes yet you your""",
}


@cache
def _listed() -> tuple[Lexicon, Array]:
    roles: dict[str, int] = {}
    for role, words in _WORDS.items():
        for word in words.split():
            roles[word] = roles.get(word, 0) | role
    return Lexicon.of(roles), np.array(list(roles.values()), np.uint8)


def roles_of(lexicon: Lexicon) -> Array:
    """The roles of each folded word, as bits."""
    words, roles = _listed()
    found = words.find(lexicon)
    return np.where(found == MISSING, 0, roles[found]).astype(np.uint8)
