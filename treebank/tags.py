"""Phrase labels, and the tag sets of the Penn Arabic Treebank (PATB)."""

import re
from functools import cache

TAG_SETS = ("full", "bies", "bies+det")
EMPTY_TAG = "-NONE-"
CATIB_TAGS = frozenset(["NOM", "PROP", "VRB", "VRB-PASS", "PRT", "PNX"])
CATIB_RELATIONS = frozenset(["SBJ", "OBJ", "PRD", "TPC", "IDF", "TMZ", "MOD", "---"])
FOREIGN = "FOREIGN"
UD_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)


def _by_member(**groups: str) -> dict[str, str]:
    return {member: name for name, members in groups.items() for member in members.split()}


# The tag of a token's stem, less its person, gender and number, and its reduced (Bies) tag.
_STEMS = _by_member(
    NN="NOUN NOUN_QUANT ABBREV",
    NNP="NOUN_PROP NO_FUNC",
    CD="NOUN_NUM NUM",
    JJ="ADJ ADJ_NUM ADJ_PROP",
    JJR="ADJ_COMP",
    VBG="NOUN.VN",
    VN="ADJ.VN",
    VBD="PV VERB_PERFECT",
    VBP="IV VERB_IMPERFECT VERB PSEUDO_VERB",
    VBN="PV_PASS IV_PASS VERB_PASSIVE VERB_PERFECT_PASSIVE VERB_IMPERFECT_PASSIVE",
    VB="CV VERB_IMPERATIVE",
    PRP="PRON PVSUFF_DO IVSUFF_DO CVSUFF_DO",
    **{"PRP$": "POSS_PRON"},
    DT="DEM_PRON DEM DET",
    WP="REL_PRON INTERROG_PRON EXCLAM_PRON",
    WRB="REL_ADV INTERROG_ADV",
    RB="ADV",
    IN="PREP SUB_CONJ FUNC_WORD",
    CC="CONJ",
    RP="PART CONNEC_PART EMPHATIC_PART EMPH_PART EXCEPT_PART FOCUS_PART FUT_PART FUT "
    "INTERROG_PART JUS_PART NEG_PART RC_PART RESTRIC_PART VERB_PART VOC_PART SUBJUNC "
    "SUB JUS RESULT_CLAUSE_PARTICLE EMPHATIC_PARTICLE",
    UH="INTERJ",
    FW="FOREIGN LATIN NON_ARABIC FOREIGN_SCRIPT DIALECT TYPO PARTIAL TRANSERR GRAMMAR_PROBLEM",
    PUNC="PUNC NUMERIC_COMMA NON_ALPHABETIC NON_ALPHABETIC_DATA",
)
_AGREEMENT = re.compile(r"[_:][123]?[MF]?[SDP]?$")
# These may be left on the token that they precede.
_PREFIXES = ("DET", "FUT", "FUT_PART", "JUS", "SUB", "SUBJUNC", "NEG_PART")
_INFLECTION = re.compile(r"[PIC]V[123]|[A-Z]*SUFF|CASE_")
_REDUCED = {*_STEMS.values(), "NNS", "NNPS", EMPTY_TAG}
_WITH_ARTICLE = re.compile(r"DT\+?(NNP?S?|JJR?|CD|RB|VN|VBG|FW|NOUN_QUANT|ADJ_NUM)")
_NOT_SINGULAR = re.compile(r"NSUFF_(?:MASC|FEM)_(?:DU|PL)")


@cache
def split_label(label: str) -> tuple[str, tuple[str, ...]]:
    """The category and the function tags of a label, without co-indices.

    >>> split_label("NP-SBJ-1=2"), split_label("-NONE-")
    (('NP', ('SBJ',)), ('-NONE-', ()))
    """
    if label.startswith(("-", "=")) or label in CATIB_TAGS:
        return label, ()
    category, *rest = re.split("[-=]", label)
    return category, tuple(part for part in rest if part and not part.isdigit())


@cache
def stem_tag(tag: str) -> str | None:
    """The part of a compound tag that names the stem, or None for another treebank's tag.

    >>> stem_tag("DET+NOUN+CASE_DEF_GEN"), stem_tag("POSS_PRON_3MS"), stem_tag("NN")
    ('NOUN', 'POSS_PRON', None)
    """
    parts = (part if part in _STEMS else _AGREEMENT.sub("", part) for part in tag.split("+"))
    # A subject prefix such as IV3MS is no stem, since no underscore parts it from its person.
    stems = [part for part in parts if part in _STEMS]
    return next((stem for stem in stems if stem not in _PREFIXES), stems[-1] if stems else None)


@cache
def is_patb_tag(tag: str) -> bool:
    """Whether the tag is a reduced one, or has a stem and no morpheme that is unknown.

    >>> [is_patb_tag(tag) for tag in ("DTNNS", "IV3MS+IV", "DET+NOM+CASE_DEF_GEN")]
    [True, True, False]
    """
    if stem_tag(tag) and not _WITH_ARTICLE.fullmatch(tag):
        return all(stem_tag(part) or _INFLECTION.match(part) for part in tag.split("+"))
    return reduce_tag(tag, "bies") in _REDUCED


@cache
def reduce_tag(tag: str, tag_set: str) -> str:
    """A PATB tag in one of `TAG_SETS`. The tags of other treebanks are left as they are.

    >>> [reduce_tag("DET+NOUN+NSUFF_FEM_PL", tag_set) for tag_set in TAG_SETS[1:]]
    ['NNS', 'DTNNS']
    """
    if tag_set not in TAG_SETS:
        raise ValueError(f"unknown tag set {tag_set!r}; choose from {', '.join(TAG_SETS)}")
    if tag_set == "full":
        return tag
    if marked := _WITH_ARTICLE.fullmatch(tag):
        reduced, has_article = _STEMS.get(marked[1], marked[1]), True
    elif stem := stem_tag(tag):
        reduced, has_article = _STEMS[stem], "DET" in tag.split("+")
        if reduced in ("NN", "NNP") and stem != "NOUN_QUANT" and _NOT_SINGULAR.search(tag):
            reduced += "S"
    else:
        return tag
    keeps_article = has_article and tag_set == "bies+det"
    return f"DT{reduced}" if keeps_article and _WITH_ARTICLE.fullmatch(f"DT{reduced}") else reduced


# CAMeL's part of speech for each stem, and for the reduced tags that stand for one.
# IN, DT, WP and WRB each stand for several, none of them the general case.
_PARTS_OF_SPEECH = _by_member(
    noun="NOUN NOUN.VN NN NNS VBG",
    noun_prop="NOUN_PROP NO_FUNC NNP NNPS",
    noun_num="NOUN_NUM NUM CD",
    noun_quant="NOUN_QUANT",
    abbrev="ABBREV",
    adj="ADJ ADJ.VN ADJ_PROP JJ VN",
    adj_comp="ADJ_COMP JJR",
    adj_num="ADJ_NUM",
    adv="RB",
    adv_interrog="INTERROG_ADV",
    adv_rel="REL_ADV",
    pron="PRP PRP$",
    pron_dem="DEM_PRON DEM",
    pron_exclam="EXCLAM_PRON",
    pron_interrog="INTERROG_PRON",
    pron_rel="REL_PRON",
    verb="VB VBD VBP VBN",
    verb_pseudo="PSEUDO_VERB",
    part="RP",
    part_det="DET",
    part_emphatic="EMPHATIC_PART EMPH_PART EMPHATIC_PARTICLE",
    part_focus="FOCUS_PART",
    part_fut="FUT_PART FUT",
    part_interrog="INTERROG_PART",
    part_neg="NEG_PART",
    part_restrict="RESTRIC_PART EXCEPT_PART",
    part_verb="VERB_PART",
    part_voc="VOC_PART",
    prep="PREP",
    conj="CC",
    conj_sub="SUB_CONJ",
    interj="UH",
    foreign="FW",
    punc="PUNC",
)
_VERB_FEATURES = {
    "VBD": {"asp": "p", "vox": "a"},
    "VBP": {"asp": "i", "vox": "a"},
    "VB": {"asp": "c", "vox": "a"},
    "VBN": {"vox": "p"},
}
# Each group is a feature, and its first letter the value.
_MORPHEMES = [
    re.compile(pattern)
    for pattern in [
        r"NSUFF_(?P<gen>MASC|FEM)_(?P<num>SG|DU|PL)",
        r"(?:NSUFF_\w+?|CASE_(?:IN)?DEF)_(?P<cas>NOM|ACC|GEN)(?![A-Z])",
        r"_(?P<stt>INDEF)",
        r"MOOD:(?P<mod>[ISJ])\b",
        r"(?:^|\+)(?P<asp>[PI])V_PASS",
        r"VERB_(?P<asp>PERFECT|IMPERFECT)_PASSIVE",
    ]
]
_PERSON = re.compile(
    r"(?:(?:^|\+)IV|[PC]VSUFF_(?:SUBJ:)?|PRON_|DEM_|SUFF_DO:)"
    r"(?=[123MFSDP])(?P<per>[123])?(?P<gen>[MF])?(?P<num>[SDP])?(?![A-Z_])"
)


def patb_features(tag: str) -> dict[str, str]:
    """The morphology in a compound or reduced tag, under CamelParser's FEATS keys.

    Only what the tag says is given, so gender and number are those of the suffix.

    >>> patb_features("DET+ADJ+CASE_DEF_GEN")
    {'pos': 'adj', 'cas': 'g', 'prc0': 'Al_det', 'stt': 'd'}
    """
    return dict(_features(tag))


@cache
def _features(tag: str) -> dict[str, str]:
    reduced = reduce_tag(tag, "bies")
    part_of_speech = _PARTS_OF_SPEECH.get(stem_tag(tag) or "") or _PARTS_OF_SPEECH.get(reduced)
    if part_of_speech is None:
        return {}
    features = {"pos": part_of_speech}
    if part_of_speech == "verb" and tag != "VERB":
        features |= _VERB_FEATURES[reduced]
    for pattern in [*_MORPHEMES, _PERSON]:
        if match := pattern.search(tag):
            features |= {key: value[0].lower() for key, value in match.groupdict().items() if value}
    if reduce_tag(tag, "bies+det") != reduced:
        features |= {"prc0": "Al_det", "stt": "d"}
    elif tag.endswith("_POSS") or ("CASE_DEF" in tag and reduced in ("NN", "NNS", "CD", "VBG")):
        features["stt"] = "c"
    return features


# By the part of speech, or else by its first part.
_UPOS = _by_member(
    NOUN="noun",
    PROPN="noun_prop",
    NUM="noun_num digit",
    ADJ="adj",
    ADV="adv",
    PRON="pron",
    DET="pron_dem part_det",
    VERB="verb",
    PART="part",
    ADP="prep",
    CCONJ="conj",
    SCONJ="conj_sub verb_pseudo",
    INTJ="interj",
    PUNCT="punc",
)


def nearest_upos(part_of_speech: str | None) -> str | None:
    """The UPOS for a part of speech of CAMeL's or MADAMIRA's."""
    if not part_of_speech:
        return None
    return _UPOS.get(part_of_speech) or _UPOS.get(part_of_speech.partition("_")[0], "X")
