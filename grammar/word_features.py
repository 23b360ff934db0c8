"""The features from which the lexicon guesses the tag and substate of a rare or unknown word."""

import re
from collections.abc import Callable
from itertools import groupby

from shabaka.lattice.affixes import ARTICLE, describe

HINT_MARK = "\t"

_LONG = 9
_PART = re.compile(r"[^-/]+$")


def hinted(key: str, hint: str) -> str:
    """A word of the lexicon: a key, with what the segmenter predicted for it in context."""
    return f"{key}{HINT_MARK}{hint}" if hint else key


def word_features(word: str, usual_tag: Callable[[str], int | None]) -> list[str]:
    """`usual_tag` gives the commonest tag of a known word, which tells of its relatives'."""
    key, _, hint = word.partition(HINT_MARK)
    lower = key.lower()
    features = ["bias", f"length={min(len(key), _LONG)}"]
    if hint:
        features += f"word={key}", f"hint={hint}", f"hint+start={hint}:{key[:2] == ARTICLE}"
    features += [f"end={lower[-size:]}" for size in (1, 2, 3, 4) if size < len(key)]
    features += [f"start={lower[:size]}" for size in (1, 2, 3) if size < len(key)]
    if analysis := describe(key):
        features += analysis
        if key.startswith(ARTICLE):
            features.append(f"bare={usual_tag(key.removeprefix(ARTICLE))}")
        else:
            features.append(f"definite={usual_tag(ARTICLE + key)}")
    else:
        shape = "".join([kind for kind, _ in groupby(map(_kind, key))][:5])
        features += f"shape={shape}", f"shape+end={shape[:2]}:{lower[-1:]}"
        if other := next((form for form in (lower, key.capitalize()) if form != key), None):
            features.append(f"recased={key[0].isupper()}:{usual_tag(other)}")
        if (part := _PART.search(lower)) and part.start():
            features.append(f"part={usual_tag(part[0])}")
    if len(key) > 3:
        features += (
            f"less start={key[0]}:{usual_tag(key[1:])}",
            f"less end={key[-1]}:{usual_tag(key[:-1])}",
            f"less two={key[-2:]}:{usual_tag(key[:-2])}",
        )
    return features


def _kind(character: str) -> str:
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "9" if character.isdigit() else character
