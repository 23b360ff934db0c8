"""The normalization steps that go word by word, where no rule gives the treebank's tokens."""

from __future__ import annotations

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.lexicon import Lexicon, decode
from shabaka.lattice.rules import apply_rules
from shabaka.lattice.steps import retag
from shabaka.treebank.forms import fold, is_plain

# PADT tags most names X. The others are UD's, CATiB's and the start of the PATB's.
_NAME_TAGS = ("X", "PROP", "NNP", "NOUN_PROP")
_OPEN_CLASSES = frozenset(["NOUN", "PROPN", "ADJ", "VERB", "NUM", "X", None])
_CLITIC_LETTERS = "وفبكلس"


def words(word: str, analyses: list[Analysis], lexicon: Lexicon) -> list[Analysis]:
    """Split function words as the treebank does, and put first a split that it has."""
    seen = [decode(each) for each in lexicon.analyses[fold(word)]]
    if not seen or not analyses:
        return analyses
    splits: dict[str, Analysis] = {}
    for each in seen:
        splits.setdefault(_split(each), each if len(each.forms) > 1 else Analysis((word,)))
    usual = splits[_split(seen[0])]
    fitted = []
    for each in analyses:
        if not _is_function_word(each):
            fitted.append(each)
            continue
        # How an analyzer splits such a word is its habit, and says nothing of this occurrence.
        others = {_split(other) for other in analyses if other is not each}
        fitted += [
            each if split == _split(each) else _resplit(each, like)
            for split, like in splits.items()
            if split not in others
        ] or [each]
    if _split(fitted[0]) in splits or _is_name(usual, lexicon):
        return fitted
    offered = next((each for each in fitted if _split(each) in splits), None)
    # Merging gives a moved analysis its readings back.
    return [offered._replace(readings=()) if offered else _resplit(analyses[0], usual), *fitted]


def names(word: str, analyses: list[Analysis], lexicon: Lexicon) -> list[Analysis]:
    """Put first a name of the treebank's from which the analyzer took a seeming clitic."""
    if not analyses or not analyses[0].base or not is_plain(word):
        return analyses
    seen = lexicon.analyses[fold(word)]
    usual = decode(next(iter(seen))) if seen else None
    for other in apply_rules(word):
        if (
            other.base < analyses[0].base
            and other.base + 1 == len(other.forms)
            and other.forms[-1][0] in _CLITIC_LETTERS
            and _is_name(other, lexicon)
            and (usual is None or _split(usual) == _split(other))
        ):
            return [other, *analyses]
    return analyses


def _split(analysis: Analysis) -> str:
    return fold(" ".join(analysis.forms))


def _is_name(analysis: Analysis, lexicon: Lexicon) -> bool:
    """Whether the treebank has the host as a name only, and it begins like a clitic."""
    host = analysis.forms[analysis.base]
    tags = lexicon.tags[fold(host)] if host[0] in _CLITIC_LETTERS else {}
    return bool(tags) and all(tag.startswith(_NAME_TAGS) for tag in tags)


def _is_function_word(analysis: Analysis) -> bool:
    readings = analysis.readings
    return bool(readings) and all(_OPEN_CLASSES.isdisjoint(each.tags) for each in readings)


def _resplit(analysis: Analysis, like: Analysis) -> Analysis:
    """The tokens of `like` with the readings of `analysis`, of whose tags the base's is kept."""
    before, after = (None,) * like.base, (None,) * (len(like.forms) - like.base - 1)
    base = slice(analysis.base, analysis.base + 1)
    readings = (retag(each, (*before, *each.tags[base], *after)) for each in analysis.readings)
    return like._replace(readings=tuple(readings))
