"""The kernel's features against a slow twin, whose names are those in saved models."""

import re
from itertools import groupby
from random import Random

import numpy as np

from shabaka.grammar.lexicon import Vocabulary
from shabaka.grammar.preparation import HINT_MARK, hinted
from shabaka.lattice.affixes import ARTICLE, shape, template
from shabaka.treebank.arabic import is_arabic, normalize_alif, strip_diacritics

_LONG = 9
_PART = re.compile(r"[^-/]+$")


def describe(form: str) -> list[str]:
    """Features of one token, known or not, as `name=value`; none if it is not Arabic."""
    if not is_arabic(form):
        return []
    article, prefix, stem, suffix = shape(normalize_alif(strip_diacritics(form)))
    state = "definite" if article else "bare"
    pattern = template(stem)
    return [
        f"article={state}",
        f"prefix={state}:{prefix}",
        f"suffix={state}:{suffix}",
        f"affixes={state}:{prefix[:1]}:{suffix}",
        f"template={pattern}",
        f"pattern={state}:{pattern}:{suffix}",
    ]


def word_features(word, usual_tag):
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


def test_features_equal_their_slow_twin():
    random = Random(0)
    parts = ["ال", "است", "كتب", "ات", "ة", "أ", "و", "م", "َ", "a", "B", "İ", "7", "-", "/", "🙂"]
    keys = ["".join(random.choices(parts, k=random.randint(0, 5))) for _ in range(4000)]
    usual = {key: len(key) % 3 for key in keys[::2]}
    entries = sorted((tag, word, 1) for word, tag in enumerate(usual.values()))
    vocabulary = Vocabulary(list(usual), np.array(entries, np.int32))
    for key in keys:
        word = hinted(key, random.choice(["", "NOUN"]))
        assert vocabulary.features(word) == word_features(word, usual.get)


def test_describe_gives_like_words_like_features():
    assert describe("المشروبات") == describe("المَعْرُوضَات") != describe("مشروبات")
    assert "template=م__و_" in describe("مشروب")
    assert describe("أحرف") == describe("احرف")
    assert describe("word") == []
