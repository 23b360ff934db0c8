"""A token's UPOS and features as one integer, with a bit for each value.

Several bits of one feature mean that any of those values may hold.
"""

from collections.abc import Mapping
from functools import cache

_FEATURES = {
    "UPOS": "NOUN PROPN ADJ NUM VERB AUX PRON DET ADP ADV PART CCONJ SCONJ INTJ SYM PUNCT X",
    "Abbr": "Yes",
    "AdpType": "Prep",
    "Aspect": "Imp Perf",
    "Case": "Acc Gen Nom",
    "Definite": "Cons Def Ind",
    "Emphatic": "Yes",
    "Gender": "Fem Masc",
    "Mood": "Imp Ind Jus Sub",
    "Number": "Dual Plur Sing",
    "NumForm": "Word",
    "NumValue": "1 2 3",
    "Person": "1 2 3",
    "PronType": "Dem Prs Rel",
    "Rationality": "Irrational Rational",
    "VerbForm": "Fin",
    "Voice": "Act Pass",
}
VALUES = [(name, value) for name, values in _FEATURES.items() for value in values.split()]
_BITS = {pair: 1 << bit for bit, pair in enumerate(VALUES)}
MASKS = {name: sum(_BITS[name, v] for v in values.split()) for name, values in _FEATURES.items()}
# What the last vowel of a word tells, and so what unvocalized text leaves open.
ENDINGS = MASKS["Case"] | MASKS["Mood"] | MASKS["Definite"]
NOT_UD = ("Emphatic", "Rationality")


@cache
def encode(text: str) -> int:
    """
    >>> decode(encode("NOUN Case=Gen,Acc"))
    ('NOUN', {'Case': 'Acc,Gen'})
    """
    tag = 0
    for item in text.split():
        name, _, values = item.rpartition("=")
        for value in values.split(","):
            tag |= _BITS[name or "UPOS", value]
    return tag


def from_features(upos: str | None, features: Mapping[str, str]) -> int:
    """The tag of a treebank's token, without the values that tags have no bit for."""
    pairs = {("UPOS", upos or ""), *features.items()}
    return sum(_BITS.get(pair, 0) for pair in pairs)


def decode(tag: int) -> tuple[str | None, dict[str, str]]:
    features = dict(_pairs(int(tag)))
    return features.pop("UPOS", None), features


@cache
def _pairs(tag: int) -> tuple[tuple[str, str], ...]:
    return tuple(
        (name, ",".join(value for value in values.split() if tag & _BITS[name, value]))
        for name, values in _FEATURES.items()
        if tag & MASKS[name]
    )
