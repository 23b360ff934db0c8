"""Arabic agreement in gender and number (Marton, Habash and Rambow 2013, section 2.4)."""

import re

from shabaka.treebank.features import ADJECTIVES, NA, Morphology

VERB, ADJECTIVE, NOUN, PRONOUN = "VANP"
_UNKNOWN = "?"
# UD does not mark comparatives.
_COMPARATIVE = re.compile("(?:ال)?[أا]..[^ةي]")
_KINDS = {
    "verb": VERB,
    "noun": NOUN,
    "noun_prop": NOUN,
    "pron": PRONOUN,
    "pron_dem": PRONOUN,
    **dict.fromkeys(ADJECTIVES - {"adj_comp"}, ADJECTIVE),  # Comparatives need not agree.
}


def agreement_class(token: Morphology) -> str:
    """Five letters: the kind of word, and its person, gender, number and rationality."""
    kind = _KINDS.get(token.part_of_speech)
    gender, number = token.functional_gender, token.functional_number
    if number == NA and token.part_of_speech != "noun_prop" and token.is_described:
        number = token.number
    if kind is None or number not in ("s", "d", "p"):
        return NA
    if kind == ADJECTIVE and number == "s" and _COMPARATIVE.fullmatch(token.form):
        return NA
    if gender == NA and token.number == number:
        gender = token.gender
    person = token.person if token.person in ("1", "2") else "3"
    gender = gender if gender in ("m", "f") and person != "1" else _UNKNOWN
    matters = kind == NOUN and number == "p" and token.rationality in ("r", "i")
    return f"{kind}{person}{gender}{number}{token.rationality if matters else _UNKNOWN}"


def agrees(head: str, dependent: str, head_first: bool) -> bool | None:
    """Whether a verb agrees with its subject, or a noun with its adjective, by their classes.

    Other pairs give None. What is unknown agrees with anything.

    >>> agrees("V3fs?", "N3mpi", False), agrees("V3mp?", "N3mpr", True)
    (True, False)
    """
    if head[0] == VERB and dependent[0] in (NOUN, PRONOUN):
        noun, target, is_verb_first = dependent, head, head_first
    elif head[0] == NOUN and dependent[0] == ADJECTIVE:
        noun, target, is_verb_first = head, dependent, False
    else:
        return None
    kind, person, gender, number, rationality = tuple(noun)
    if target[1] != person:
        return False
    is_feminine_singular = target[2:4] == "fs"
    if rationality == "i":
        return is_feminine_singular
    if kind == NOUN and number == "p" and rationality == _UNKNOWN and is_feminine_singular:
        return True
    if is_verb_first and kind == NOUN:
        number = "s"
    return target[3] == number and (target[2] == gender or _UNKNOWN in (target[2], gender))
