"""An outside analyzer's readings, as evidence for analyses, tags and features."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.features import Outside
from shabaka.lattice.labels import Label, Pairs
from shabaka.lattice.settings import Settings

# The features that are compared, with their UD names. A noun's gender has none in PADT.
_UD_FEATURES = {
    (key, value[0].lower()): f"{name}={value}"
    for key, name, values in [
        ("asp", "Aspect", "Perf Imp"),
        ("vox", "Voice", "Act Pass"),
        ("mod", "Mood", "Ind Sub Jus"),
        ("per", "Person", "1 2 3"),
        ("gen", "Gender", "Masc Fem"),
        ("num", "Number", "Sing Dual Plur"),
        ("stt", "Definite", "Def Ind Cons"),
        ("cas", "Case", "Nom Acc Gen"),
    ]
    for value in values.split()
}
# PADT tags most names X.
_TAGS = {"PROPN": ("PROPN", "X")}
_CACHE = 20_000


@lru_cache(_CACHE)
def _parts(feats: Pairs) -> frozenset[str]:
    """A reading's features as parts of labels, under both kinds of key."""
    compared = [pair for pair in feats if pair in _UD_FEATURES or pair[0] == "pos"]
    return frozenset([*map("=".join, compared), *filter(None, map(_UD_FEATURES.get, compared))])


def _base_tag(reading: Reading, base: int) -> str:
    return (reading.tags[base] if base < len(reading.tags) else None) or "?"


def attributes(analysis: Analysis) -> Outside:
    """For a word that has some reading. Only a model trained with analyses has their weights."""
    if not analysis.readings:
        return Outside("-", "", "", "")
    best = analysis.readings[0]
    tags = sorted({_base_tag(each, analysis.base) for each in analysis.readings})
    return Outside(
        str(int(min(-best.score, 8))),
        _base_tag(best, analysis.base),
        " ".join(tags),
        " ".join(sorted(_parts(best.feats))),
    )


def part_scores(
    analyses: Sequence[Analysis], parts: Mapping[str, int], settings: Settings
) -> NDArray[np.float32]:
    """Scores to add to each part, in the word's row and then in each token's.

    A base loses for a tag or feature that no reading has. So the best that it can get is
    its analysis's own score, however many features its label has.
    """
    scores = np.zeros((1 + sum(len(each.forms) for each in analyses), len(parts)), np.float32)
    row = 1
    for forms, base, readings in analyses:
        if readings:
            support: dict[str, float] = {}
            kinds: dict[tuple[str, Pairs], float] = {}
            for reading in readings:
                kinds.setdefault((_base_tag(reading, base), reading.feats), reading.score)
            for (tag, feats), score in reversed(kinds.items()):
                share = math.exp(settings.reading_decay * min(score - readings[0].score, 0))
                support |= dict.fromkeys(_TAGS.get(tag, (tag,)), settings.tag_evidence * share)
                support |= dict.fromkeys(_parts(feats) & parts.keys(), share)
            own = scores[row + base]
            own[0] = settings.licensed + settings.reading_scale * max(readings[0].score, -20)
            for name, value in support.items():
                if "=" not in name and name in parts:
                    own[parts[name]] = value
            for key in {name.partition("=")[0] for name in support if "=" in name}:
                for name, number in _values(key, tuple(parts)):
                    own[number] = settings.feature_evidence * (support.get(name, 0) - 1)
        row += len(forms)
    return scores


@lru_cache(256)
def _values(key: str, parts: tuple[str, ...]) -> list[tuple[str, int]]:
    return [(part, number) for number, part in enumerate(parts) if part.startswith(key + "=")]


def best_reading(readings: Sequence[Reading], base: int, label: Label) -> Reading:
    """The first of the readings that agree best with the label: in tag, then in features."""
    wanted = frozenset(label.simple_parts)

    def agreement(reading: Reading) -> tuple[bool, int]:
        tag = _base_tag(reading, base)
        return label.tag in _TAGS.get(tag, (tag,)), len(wanted & _parts(reading.feats))

    return max(readings, key=agreement)
