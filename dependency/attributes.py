"""What a dependency parser sees of a token, named as in Marton, Habash and Rambow (2013)."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Self

from shabaka.dependency.tag_sets import TAG_SETS
from shabaka.treebank.agreement import agreement_class
from shabaka.treebank.errors import InputError
from shabaka.treebank.features import CACHE_SIZE, NA, Key, Morphology, from_key, key
from shabaka.treebank.forms import model_key
from shabaka.treebank.sentence import Token

Row = tuple[str, ...]

INFLECTIONAL = ("DET", "PERSON", "ASPECT", "VOICE", "MOOD", "GENDER", "NUMBER", "STATE", "CASE")
# Those with open vocabularies.
LEXICAL = frozenset(["LEMMA", "LMM", "ROOT"])
_DEFAULT = "UPOS+CATIBEX+DET2+LMM+PERSON+GENDER+FN*NUMBER+CASE+STATE+VOICE+ASPECT+AGREEMENT"
_ABBREVIATIONS = {
    "PNG": "PERSON+NUMBER+GENDER",
    "PG": "PERSON+GENDER",
    "FN*NG": "FN*NUMBER+FN*GENDER",
    "FN*GN": "FN*GENDER+FN*NUMBER",
    "FN*NGR": "FN*NUMBER+FN*GENDER+RAT",
    "FN*GNR": "FN*GENDER+FN*NUMBER+RAT",
    "FN*NUM": "FN*NUMBER",
    "FNNUM": "FN*NUMBER",
    "FNNUMDGT": "FN*NUMDGT",
    "FNNUMDGTBIN": "FN*NUMDGTBIN",
    "FN*RATIONAL": "RAT",
    "RTS": "PENN",
}
_CACHED_SPECS = 4  # A model has up to two parsers for each of two schemes.
_NUMERAL = re.compile(r"[-+]?\d+(?:[.,،٫٬/:]\d+)*")
_THOUSANDS = re.compile(r"\d{1,3}(?:[,،٬]\d{3})+")
# The least value of the last two digits in each bin.
_BINS = ((11, "11-99"), (3, "03-10"), (2, "02"), (1, "01"), (0, "00"))
# CAMeL writes any weak radical, hamza among them, as "#".
_WEAK = "اويىءأإآؤئ"


def _pattern(token: Morphology) -> str:
    """The lemma with its radicals numbered. An analyzer gives only the word form's pattern."""
    if "." not in token.root or token.lemma == NA:
        return NA
    letters, end = list(token.lemma), len(token.lemma)
    # From the end, since a prefix often has a radical's letter.
    for number, radical in reversed(list(enumerate(token.root.split("."), 1))):
        wanted = _WEAK if radical == "#" else radical
        if (found := max(token.lemma.rfind(letter, 0, end) for letter in wanted)) >= 0:
            end = found
            letters[end] = letters[end] if radical == "#" else str(number)
    return "".join(letters)


def _with_digits(field: str, binned: bool) -> Callable[[Morphology], str]:
    """A number feature that sets numerals apart (appendix A.3)."""

    def value(token: Morphology) -> str:
        if not _NUMERAL.fullmatch(token.form):
            return str(getattr(token, field))
        if not binned:
            return "N"
        if not (token.form.isdecimal() or _THOUSANDS.fullmatch(token.form)):
            return "other"
        return next(name for least, name in _BINS if int(token.form[-2:]) >= least)

    return value


FEATURES: dict[str, Callable[[Morphology], str]] = {
    "DET": attrgetter("article"),
    "DET2": attrgetter("article"),  # The parsers look at it on more tokens.
    **{name: attrgetter(name.lower()) for name in (*INFLECTIONAL[1:], "LEMMA", "ROOT")},
    "LMM": lambda token: model_key(token.lemma),
    "PATTERN": _pattern,
    "FN*GENDER": attrgetter("functional_gender"),
    "FN*NUMBER": attrgetter("functional_number"),
    "RAT": attrgetter("rationality"),
    "NUMDGT": _with_digits("number", False),
    "NUMDGTBIN": _with_digits("number", True),
    "FN*NUMDGT": _with_digits("functional_number", False),
    "FN*NUMDGTBIN": _with_digits("functional_number", True),
    "AGREEMENT": agreement_class,
}
ATTRIBUTES = TAG_SETS | FEATURES


def _is_supplied(name: str, types: Sequence[Morphology]) -> bool:
    """Most attributes give a guess even without a source, so their values do not tell."""
    if name == "BW":
        return any(each.spells_patb_tag or each.analyzer_tag != NA for each in types)
    if name.startswith("CATIB"):
        return any(each.is_tagged for each in types)
    if name in TAG_SETS or name.startswith("NUM"):
        return any(each.is_described for each in types)
    if name.startswith("FN*"):
        # Nouns are where these differ from the form's, and PADT gives a few nouns a gender.
        value = FEATURES[name if name == "FN*GENDER" else "FN*NUMBER"]
        nouns = [value(each) != NA for each in types if each.part_of_speech == "noun"]
        return 2 * sum(nouns) > len(nouns)
    return any(FEATURES[name](each) != NA for each in types)


def lacking(names: Iterable[str], tokens: Iterable[Token]) -> list[str]:
    """The attributes that the tokens have no source for."""
    types = list(map(from_key, set(map(key, tokens))))
    return [name for name in names if not _is_supplied(name, types)]


def expand(text: str) -> list[str]:
    """The attributes that names and abbreviations stand for, each once.

    >>> expand("det2 + FN*NGR")
    ['DET2', 'FN*NUMBER', 'FN*GENDER', 'RAT']
    """
    given = re.findall(r"[^\s+,]+", text.upper())
    names = [name for each in given for name in _ABBREVIATIONS.get(each, each).split("+")]
    for name in names:
        if name not in ATTRIBUTES:
            raise InputError(
                f"{name} is not a tag set ({', '.join(TAG_SETS)}), a feature "
                f"({', '.join(FEATURES)}) or one of PNG, PG, FN*NG and FN*NGR; join these with +"
            )
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class Spec:
    """A tag set, and then any features and further tag sets."""

    names: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        names = expand(text)
        tag_set = next((name for name in names if name in TAG_SETS), None)
        if tag_set is None:
            example = "+".join(["CORE12", *names])
            raise InputError(f"the features {text!r} have no tag set; name one, as in {example}")
        left_out = (tag_set, "DET") if "DET2" in names else (tag_set,)
        return cls((tag_set, *(name for name in names if name not in left_out)))

    def __str__(self) -> str:
        return "+".join(self.names)

    def rows(self, tokens: Iterable[Token]) -> list[Row]:
        """Each token's values, in the order of `names`."""
        return list(map(_row_function(self.names), map(key, tokens)))

    def columns(self, tokens: Iterable[Token]) -> list[Row]:
        """Each attribute's values, in the order of the tokens."""
        return list(zip(*self.rows(tokens), strict=True)) or [()] * len(self.names)

    def check(self, tokens: Iterable[Token]) -> None:
        if missing := lacking(self.names, tokens):
            raise InputError(
                f"nothing supplies {', '.join(missing)} for this treebank; leave "
                f"{'it' if len(missing) == 1 else 'them'} out, or add --analyzer camel"
            )


@lru_cache(_CACHED_SPECS)
def _row_function(names: tuple[str, ...]) -> Callable[[Key], Row]:
    functions = [ATTRIBUTES[name] for name in names]

    @lru_cache(CACHE_SIZE)
    def row(fields: Key) -> Row:
        token = from_key(fields)
        return tuple([function(token) for function in functions])

    return row


def default_spec(tokens: Iterable[Token], has_lexicon: bool = False) -> Spec:
    """Those of the default attributes that the tokens supply. None needs an analyzer."""
    names = expand(_DEFAULT + "+FN*GENDER+RAT" * has_lexicon)
    missing = set(lacking(names, tokens)) - {"CATIBEX"}
    return Spec(tuple(name for name in names if name not in missing))
