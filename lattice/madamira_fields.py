"""From the fields of one of MADAMIRA's analyses to tokens and a reading."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.rules import apply_rules
from shabaka.treebank.arabic import from_buckwalter, is_arabic
from shabaka.treebank.clitics import infer_roles
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Role
from shabaka.treebank.tags import nearest_upos, patb_features
from shabaka.treebank.words import token_from_marked

Fields = Mapping[str, str]

_FEATURES = (
    *("pos", "prc3", "prc2", "prc1", "prc0", "enc0"),
    *("asp", "vox", "mod", "gen", "num", "stt", "cas", "per"),
)
# MADAMIRA's gender and number are those of the suffix, where CAMeL's are functional.
_FORM_BASED = {"gen": "form_gen", "num": "form_num"}
_SUBJECT_PREFIX = re.compile(r"IV[123][MF]?[SDP]?")
_INFLECTION = re.compile(r"NSUFF|CASE|[PIC]VSUFF_(?!DO)|EMPHATIC_NUN")
_NULL_MORPHEME = re.compile(r"\(null\)|\[nll\]")
# Before a clitic, the tag tells what these stand for.
_RESTORED = {
    ("at", "NSUFF_FEM_SG"): "ap",
    ("mim", "PREP"): "min",
    ("Eam", "PREP"): "Ean",
    ("~a", "PRON_1S"): "ya",
    ("~a", "POSS_PRON_1S"): "ya",
}
# A verb's vowel class, and the number that tells homographs apart.
_LEMMA_SUFFIX = re.compile(r"(?<=.)(?:-[aiu\u064e-\u0650]*)?_\d+$")
_CLITICS = ("prc3", "prc2", "prc1", "enc0")
_ABSENT = ("0", "na")
# A treebank has a million analyses, and those that recur share their parts.
_CACHE_SIZE = 1 << 16


def analysis_from_fields(
    word: str, fields: Fields, score: float, tokenized: Analysis | None = None
) -> Analysis:
    """The tokens as MADAMIRA has them, diacritized and with the article apart, in Arabic script.

    Without morphemes they are the `tokenized` ones, unless the features name more clitics.
    """
    upos = nearest_upos(fields.get("pos"))
    is_analyzed = is_arabic(word)
    split = _split_morphemes(fields.get("bw", "")) if is_analyzed else ((word,), 0, (None,))
    if split is None:
        splits = filter(None, [tokenized, _split_by_features(clean(word), fields)])
        forms, base, _ = max(splits, key=_size)
        split = forms, base, (None,) * len(forms)
    forms, base, tags = split
    if upos:
        tags = (*tags[:base], upos, *tags[base + 1 :])

    script = from_buckwalter if is_analyzed else str
    lemma = _LEMMA_SUFFIX.sub("", fields.get("lex") or fields.get("lemma", ""))
    misc = {"Diac": script(fields.get("diac", "")), "Gloss": fields.get("gloss", "")}
    reading = Reading(
        tags,
        script(lemma) or None,
        _features(*map(fields.get, _FEATURES)),
        tuple((key, value) for key, value in misc.items() if value),
        score,
    )
    return Analysis(forms, base, (reading,))


def split_by_schemes(schemes: Sequence[Sequence[str]]) -> Analysis | None:
    """Of a word's tokens in each scheme, those with most clitics, if it has any."""
    splits = []
    for marked in schemes:
        tokens = [
            token_from_marked(form if is_arabic(form) else from_buckwalter(form))
            for form in marked
            if form.strip("+")
        ]
        forms, roles = tuple(token.form for token in tokens), [token.role for token in tokens]
        if len(forms) > 1:
            roles = (
                roles if roles.count(Role.BASE) == 1 else infer_roles(forms, [None] * len(forms))
            )
            splits.append(Analysis(forms, _last_base(roles)))
    return max(splits, key=_size, default=None)


def splits_alike(fields: Fields, other: Fields) -> bool:
    """Whether nothing says that two analyses of a word differ in their tokens."""
    keys = (*_CLITICS, "pos") if any(key in fields for key in _CLITICS) else ()
    return all(fields.get(key) == other.get(key) for key in keys)


def _size(split: Analysis) -> int:
    """The tokens, less an article, which only some schemes split off."""
    return sum(clean(form) != "ال" for form in split.forms)


def _last_base(roles: Sequence[Role]) -> int:
    return len(roles) - 1 - roles[::-1].index(Role.BASE)


@lru_cache(_CACHE_SIZE)
def _features(*values: str | None) -> tuple[tuple[str, str], ...]:
    pairs = zip(_FEATURES, values, strict=True)
    return tuple((_FORM_BASED.get(key, key), value) for key, value in pairs if value)


@lru_cache(_CACHE_SIZE)
def _split_morphemes(morphemes: str) -> tuple[tuple[str, ...], int, tuple[str | None, ...]] | None:
    """The forms, base and tags that the `bw` field gives, each inflection joined to its stem."""
    tokens: list[tuple[str, str | None]] = []
    prefix = ""
    for piece in _NULL_MORPHEME.sub("", morphemes).split("+"):
        morpheme, _, tag = piece.rpartition("/")
        letters = from_buckwalter(_RESTORED.get((morpheme, tag), morpheme))
        if _SUBJECT_PREFIX.fullmatch(tag):
            prefix = letters
        elif tokens and (_INFLECTION.match(tag) or not is_arabic(letters)):
            tokens[-1] = tokens[-1][0] + letters, tokens[-1][1]
        elif is_arabic(letters):
            tokens.append((prefix + letters, nearest_upos(patb_features(tag).get("pos"))))
            prefix = ""
    if not tokens:
        return None
    forms, tags = zip(*tokens, strict=True)
    return forms, _last_base(infer_roles(forms, tags)), tags


def _split_by_features(word: str, fields: Fields) -> Analysis:
    """Without morphemes, the clitic rules find the split that has the clitics named."""
    proclitics = sum(fields.get(key, "0") not in _ABSENT for key in _CLITICS[:-1])
    enclitics = int(fields.get("enc0", "0") not in _ABSENT)
    splits = [
        analysis
        for analysis in apply_rules(word)
        if (analysis.base, len(analysis.forms)) == (proclitics, proclitics + 1 + enclitics)
    ]
    has_article, is_verb = fields.get("prc0") == "Al_det", fields.get("pos") == "verb"
    is_feminine = (fields.get("gen"), fields.get("num")) == ("f", "s") and not is_verb

    def fit(analysis: Analysis) -> tuple[bool, bool]:
        host = analysis.forms[analysis.base]
        return host.startswith("ال") == has_article, host.endswith("ة") == is_feminine

    return max(splits, key=fit, default=Analysis((word,)))
