"""What the head rules see of a constituent. It holds no words, so few shapes differ."""

from functools import lru_cache
from typing import Literal, NamedTuple

from shabaka.grammar.conversion.catib import (
    CACHE_SIZE,
    MOD,
    NOM,
    NOMINALS,
    OBJ,
    PNX,
    PRD,
    PROP,
    PRT,
    SBJ,
    TPC,
    VRB,
    VRB_PASS,
    takes_tamyiz,
    word_classes,
)
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.tags import EMPTY_TAG, patb_features, reduce_tag
from shabaka.treebank.words import is_punctuation

# The relation that each function tag gives. Of several tags, the first here counts.
FUNCTION_RELATIONS = {
    "SBJ": SBJ,
    "PRD": PRD,
    "OBJ": OBJ,
    "DTV": OBJ,
    "TMP": MOD,
    "LOC": MOD,
    "MNR": MOD,
    "PRP": MOD,
    "ADV": MOD,
    "TPC": TPC,
    "VOC": MOD,
}
FUNCTION_TAGS = frozenset(FUNCTION_RELATIONS)

# The CATiB tag and the nearest UPOS of each Bies tag.
_PARTS_OF_SPEECH = {
    tag: parts
    for tags, parts in {
        "NN NNS VBG": (NOM, "NOUN"),
        "NNP NNPS": (PROP, "PROPN"),
        "FW": (PROP, "X"),
        "JJ JJR VN": (NOM, "ADJ"),
        "CD": (NOM, "NUM"),
        "PRP PRP$": (NOM, "PRON"),
        "DT WP": (NOM, "DET"),
        "RB WRB": (NOM, "ADV"),
        "VB VBD VBP": (VRB, "VERB"),
        "VBN": (VRB_PASS, "VERB"),
        "IN": (PRT, "ADP"),
        "CC": (PRT, "CCONJ"),
        "RP": (PRT, "PART"),
        "UH": (PRT, "INTJ"),
        "PUNC": (PNX, "PUNCT"),
    }.items()
    for tag in tags.split()
}

# What a numeral may take as TMZ.
COUNTED_TAGS = ("NN", "NNS", "JJ", "CD")

WordClass = Literal["", "inna", "kana", "ten", "tens", "vocative"]
# "guessed" is an overt subject that has no function tag.
Subject = Literal["", "overt", "guessed", "dropped", "trace"]


class Shape(NamedTuple):
    """A leaf or a phrase. From `tag` to `is_adverbial`, the fields describe its head word."""

    category: str
    function: str = ""
    is_leaf: bool = False
    tag: str = ""
    catib: str = ""
    word_class: WordClass = ""
    state: str = ""
    case: str = ""
    is_adverbial: bool = False
    subject: Subject = ""
    # Whether inna, before this clause, would take its subject or topic.
    can_raise: bool = False

    @property
    def is_empty(self) -> bool:
        return not self.catib


class Handle:
    """Stands for all equal shapes in the key of a cache, which then has only an address to hash."""

    __slots__ = ("shape",)

    def __init__(self, shape: Shape) -> None:
        self.shape = shape


handle = lru_cache(CACHE_SIZE)(Handle)


class Leaf(NamedTuple):
    shape: Shape
    handle: Handle
    upos: str
    features: dict[str, str]


def empty_element(form: str) -> Handle:
    return handle(Shape(EMPTY_TAG, subject="trace" if form.startswith("*T*") else "dropped"))


def read_leaf(label: str, form: str) -> Leaf:
    return _open_class_leaf(label) or _closed_class_leaf(label, form)


@lru_cache(CACHE_SIZE)
def _open_class_leaf(label: str) -> Leaf | None:
    """What any leaf with this label is, if its form has no say."""
    tag = reduce_tag(label, "bies")
    is_open = tag != "CD" and tag in _PARTS_OF_SPEECH and _PARTS_OF_SPEECH[tag][0] in NOMINALS
    return _leaf(label, tag, frozenset(), False) if is_open else None


@lru_cache(CACHE_SIZE)
def _closed_class_leaf(label: str, form: str) -> Leaf:
    form = strip_diacritics(form)
    tag, classes = reduce_tag(label, "bies"), word_classes(form)
    if label.startswith("NEG_PART+"):
        classes |= word_classes(form[2:]) & {"kana"}
    if tag not in _PARTS_OF_SPEECH and is_punctuation(form):
        tag = "PUNC"
    if tag == "CD" and takes_tamyiz(form):
        classes |= {"tens"}
    return _leaf(label, tag, classes, "أ" in form)


@lru_cache(CACHE_SIZE)
def _leaf(label: str, tag: str, classes: frozenset[str], has_hamza: bool) -> Leaf:
    features = patb_features(label)
    catib, upos = _PARTS_OF_SPEECH.get(tag, (NOM, "X"))
    # Bies tags call inna a verb. Only its hamza tells ka'anna from kAna.
    is_inna = "inna" in classes and (catib == PRT or "kana" not in classes or has_hamza)
    word_class: WordClass = ""
    if features.get("pos") == "verb_pseudo" or (is_inna and (catib == PRT or tag == "VBP")):
        catib, upos, word_class = PRT, "CCONJ" if tag == "CC" else "SCONJ", "inna"
    elif catib == PRT and ("vocatives" in classes or features.get("pos") == "part_voc"):
        word_class = "vocative"
    elif catib == VRB and "kana" in classes:
        word_class = "kana"
    elif tag == "CD" and "tens" in classes:
        word_class = "tens"
    elif tag == "CD" and "ten" in classes:
        word_class = "ten"
    elif tag == "IN" and "noun_prepositions" in classes:
        catib = NOM
    is_adverbial = tag in ("IN", "WRB") and (catib == NOM or "adverbial_conjunctions" in classes)
    if is_adverbial and tag == "IN" and catib == PRT and "prepositions" not in classes:
        upos = "SCONJ"
    if word_class == "inna" and features.get("pos") == "verb":
        features = {}
    elif upos == "ADP" and catib == PRT and "prepositions" in classes:
        features = {"pos": "prep"} | features
    state, case = features.get("stt", ""), features.get("cas", "")
    shape = Shape(tag, "", True, tag, catib, word_class, state, case, is_adverbial=is_adverbial)
    return Leaf(shape, handle(shape), upos, features)
