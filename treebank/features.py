"""Morphological features under CamelParser's keys and under UD's."""

from shabaka.treebank.sentence import Token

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


def lexical_features(analysis: dict[str, str]) -> dict[str, str]:
    """The analyzer's functional gender and number and its rationality, as items of MISC."""
    return {
        name: values[analysis[key]]
        for key, (name, values) in _LEXICAL.items()
        if analysis.get(key) in values
    }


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
