"""What is known of a token's morphology, whether from PATB tags, UD features or an analyzer.

Values are CamelParser's codes. A token's own tag and features come first. Its analysis gives what
only a lexicon knows, and what a reduced PATB tag or a bare CATiB tag leaves out.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from shabaka.treebank.arabic import is_arabic, strip_diacritics
from shabaka.treebank.batch import Pairs
from shabaka.treebank.forms import model_key
from shabaka.treebank.sentence import Role, Token
from shabaka.treebank.tags import CATIB_TAGS, nearest_upos, patb_features, stem_tag

NA = "na"
CACHE_SIZE = 30_000
NOUNS = frozenset(["noun", "noun_prop", "noun_num", "noun_quant"])
ADJECTIVES = frozenset(["adj", "adj_comp", "adj_num"])
_NOMINALS = NOUNS | ADJECTIVES

# The fields of a token that its morphology depends on.
Key = tuple[str, Role, str | None, str | None, str | None, Pairs, Pairs]

_FROM_UPOS = {
    "NOUN": "noun",
    "PROPN": "noun_prop",
    "NUM": "noun_num",
    "ADJ": "adj",
    "ADV": "adv",
    "PRON": "pron",
    "DET": "pron_rel",  # PADT's DET without a PronType is a free relative.
    "VERB": "verb",
    "AUX": "verb",
    "PART": "part",
    "ADP": "prep",
    "CCONJ": "conj",
    "SCONJ": "conj_sub",
    "INTJ": "interj",
    "PUNCT": "punc",
    "SYM": "punc",
}
_PRONOUN_TYPES = {"Prs": "pron", "Dem": "pron_dem", "Rel": "pron_rel", "Int": "pron_interrog"}
_FROM_CATIB = {
    "NOM": "noun",
    "PROP": "noun_prop",
    "VRB": "verb",
    "VRB-PASS": "verb",
    "PRT": "part",
    "PNX": "punc",
}
# By the part of speech, or else by its first part.
_TO_CATIB = {
    "noun_prop": "PROP",
    "foreign": "PROP",
    "verb": "VRB",
    "punc": "PNX",
    **dict.fromkeys(["part", "prep", "conj", "interj", "verb_pseudo"], "PRT"),
}
# What a reduced PATB tag leaves out. A nominal's suffix shows the last two.
_UNSAID = ("per", "mod", "cas", "gen", "num")
_MASCULINE_PLURAL = ("ون", "ين", "و", "ي")

_CAMEL_KEYS = "ud pos prc3 prc2 prc1 prc0 enc0 asp vox mod gen num stt cas per rat"
_GENDERS = {"Masc": "m", "Fem": "f"}
_NUMBERS = {"Sing": "s", "Dual": "d", "Plur": "p"}
_FROM_UD = {
    "Aspect": ("asp", {"Perf": "p", "Imp": "i"}),
    "Voice": ("vox", {"Act": "a", "Pass": "p"}),
    "Mood": ("mod", {"Ind": "i", "Sub": "s", "Jus": "j"}),
    "Gender": ("gen", _GENDERS),
    "Number": ("num", _NUMBERS),
    "Definite": ("stt", {"Def": "d", "Ind": "i", "Cons": "c", "Com": "c"}),
    "Case": ("cas", {"Nom": "n", "Acc": "a", "Gen": "g"}),
    "Person": ("per", {"1": "1", "2": "2", "3": "3"}),
}
# What an analyzer's lexicon knows and a tagger cannot, with its names in MISC.
_LEXICAL = {
    "gen": ("FunctionalGender", {code: name for name, code in _GENDERS.items()}),
    "num": ("FunctionalNumber", {code: name for name, code in _NUMBERS.items()}),
    "rat": ("Rationality", {"r": "Rational", "i": "Irrational"}),
}
_DESCRIPTIONS = ("Diac", "Root", "Pattern", "Gloss")


class Morphology(NamedTuple):
    """`gender` and `number` are those of the suffix; a broken plural's is singular."""

    form: str  # as `model_key` gives it
    role: Role
    lemma: str
    root: str
    part_of_speech: str  # CAMeL's
    is_tagged: bool
    is_described: bool  # by more than a CATiB tag
    spells_patb_tag: bool  # by features that are as fine as the PATB's
    upos: str
    catib: str
    patb_tag: str  # the treebank's or the tagger's
    analyzer_tag: str
    article: str
    person: str
    aspect: str
    voice: str
    mood: str
    state: str
    case: str
    gender: str
    number: str
    functional_gender: str
    functional_number: str
    rationality: str


def key(token: Token) -> Key:
    return (
        token.form, token.role, token.lemma, token.upos, token.xpos,
        tuple(token.feats.items()), tuple(token.analysis.items()),
    )  # fmt: skip


def morphology(token: Token) -> Morphology:
    """
    >>> schools = morphology(Token("المدارس", upos="NOUN", feats={"Number": "Plur"}))
    >>> schools.article, schools.number, schools.functional_number, schools.functional_gender
    ('y', 's', 'p', 'na')
    """
    return from_key(key(token))


@lru_cache(CACHE_SIZE)
def from_key(fields: Key) -> Morphology:
    form, role, lemma, upos, xpos, feats, pairs = fields
    form, analysis = model_key(form), dict(pairs)
    part_of_speech, is_described, upos, catib, own = _tagging(upos, xpos, feats)
    spells_patb_tag = "pos" in own and not own.keys().isdisjoint(("patb", "cas", "per"))
    if not is_described and "pos" in analysis:
        part_of_speech, is_described, own = analysis["pos"], True, analysis | own
        upos = nearest_upos(part_of_speech) or upos
    elif not is_described and role is Role.ENCLITIC and catib == "NOM":
        part_of_speech, upos = "pron", "PRON"
    elif analysis and "pos" in own and own.keys().isdisjoint(("patb", "rat")):
        lacking = _UNSAID[:3] if part_of_speech in _NOMINALS else _UNSAID
        own = {name: analysis[name] for name in lacking if name in analysis} | own
    lemma = lemma or analysis.get("lex", NA)
    gender, number = functional = own.get("gen", NA), own.get("num", NA)
    article = NA
    if part_of_speech in _NOMINALS and is_arabic(form):
        article = "y" if _has_article(form, lemma, own) else "n"
        gender, number = _suffix_features(form, lemma, number)
        if "pos" in own and "rat" not in own:
            # A PATB tag describes only the suffix, and a full one names any that there is.
            gender, number = ("m", "s") if spells_patb_tag else (gender, number)
            gender, number = own.get("gen", gender), own.get("num", number)
            functional = analysis.get("gen", NA), analysis.get("num", NA)
        elif functional[0] == NA:
            functional = analysis.get("gen", NA), functional[1]
    return Morphology(
        form, role, lemma, own.get("root") or analysis.get("root", NA),
        part_of_speech, is_described or xpos in CATIB_TAGS, is_described, spells_patb_tag,
        upos, catib, own.get("patb", NA), analysis.get("bw", NA),
        article, own.get("per", NA), own.get("asp", NA), own.get("vox", NA), own.get("mod", NA),
        own.get("stt", NA), own.get("cas", NA), gender, number, *functional,
        own.get("rat") or analysis.get("rat", NA),
    )  # fmt: skip


@lru_cache(CACHE_SIZE)
def _tagging(
    upos: str | None, xpos: str | None, pairs: Pairs
) -> tuple[str, bool, str, str, dict[str, str]]:
    """The part of speech, whether it is more than a guess, UPOS, the CATiB tag and features."""
    feats = dict(pairs)
    own = own_features(feats)
    if xpos and not upos and xpos not in CATIB_TAGS and (found := patb_features(xpos)):
        own = found | own | ({"patb": xpos} if stem_tag(xpos) else {})
    upos = upos or own.get("ud")
    catib = xpos if xpos in CATIB_TAGS else None
    part_of_speech = own.get("pos") or _from_upos(upos, feats, catib)
    is_described = bool(part_of_speech or upos)
    if part_of_speech is None:
        # PADT's X is mostly a name.
        part_of_speech = _FROM_CATIB[catib or ("PROP" if upos else "NOM")]
    if catib is None:
        catib = nearest_catib(part_of_speech)
        catib = "VRB-PASS" if catib == "VRB" and own.get("vox") == "p" else catib
    elif catib in ("VRB", "VRB-PASS") and not is_described:
        own["vox"] = "a" if catib == "VRB" else "p"
    return part_of_speech, is_described, upos or nearest_upos(part_of_speech) or NA, catib, own


def nearest_catib(part_of_speech: str) -> str:
    return _TO_CATIB.get(part_of_speech) or _TO_CATIB.get(part_of_speech.partition("_")[0], "NOM")


def _from_upos(upos: str | None, feats: dict[str, str], catib: str | None) -> str | None:
    if upos in ("PRON", "DET") and feats.get("PronType") in _PRONOUN_TYPES:
        return _PRONOUN_TYPES[feats["PronType"]]
    if upos == "AUX" and "Person" not in feats and "VerbForm" not in feats and catib != "VRB":
        return "part_verb"
    return "abbrev" if "Abbr" in feats else _FROM_UPOS.get(upos or "")


def _has_article(form: str, lemma: str, own: dict[str, str]) -> bool:
    if "pos" in own:
        return own.get("prc0") == "Al_det"
    if len(form) < 4 or not form.startswith("ال"):
        return False
    # A stem may begin with the same letters, as "commitment" does.
    bare = strip_diacritics(lemma)
    return not (bare[1:3] == form[1:3] and bare[0] in "اأإآٱ" and own.get("stt") in ("i", "c"))


def _suffix_features(form: str, lemma: str, functional_number: str) -> tuple[str, str]:
    """Gender and number by the sound suffixes. The functional number tells them from stems."""
    if functional_number == "d":
        return "f" if form.endswith(("تان", "تين", "تا", "تي")) else "m", "d"
    if form.endswith("ات") and functional_number != "s":
        return "f", "p"
    if functional_number == "p" and form.endswith(_MASCULINE_PLURAL):
        stem = form.removesuffix("ن")[:-1]
        if lemma == NA or stem.endswith(strip_diacritics(lemma).rstrip("يى")[1:]):
            return "m", "p"
    return "f" if form.endswith("ة") else "m", "s"


@lru_cache(CACHE_SIZE)
def lexical_features(pairs: Pairs) -> Pairs:
    """An analyzer's functional gender and number and its rationality, as items of MISC."""
    analysis = dict(pairs)
    return tuple(
        (name, values[analysis[key]])
        for key, (name, values) in _LEXICAL.items()
        if analysis.get(key) in values
    )


def own_features(feats: dict[str, str]) -> dict[str, str]:
    """UD's features under CamelParser's keys, and those that have such keys already."""
    found = {
        key: codes[feats[name]]
        for name, (key, codes) in _FROM_UD.items()
        if feats.get(name) in codes
    }
    if feats.get("Mood") == "Imp":
        found["asp"] = "c"
    return found | {key: value for key, value in feats.items() if not key[:1].isupper()}


def camel_features(token: Token) -> dict[str, str]:
    """All that is known of a token, under CamelParser's keys. UD features that have none are lost.

    >>> camel_features(Token("كتب", upos="VERB", feats={"Aspect": "Perf", "VerbForm": "Fin"}))
    {'ud': 'VERB', 'asp': 'p'}
    """
    if not (token.upos or token.analysis):
        return token.feats
    found = ({"ud": token.upos} if token.upos else {}) | token.analysis | own_features(token.feats)
    found |= {key: token.analysis[key] for key in _LEXICAL if key in token.analysis}
    ordered = {key: found[key] for key in _CAMEL_KEYS.split() if key in found} | found
    return ordered | {key.lower(): token.misc[key] for key in _DESCRIPTIONS if key in token.misc}
