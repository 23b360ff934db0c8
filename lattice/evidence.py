"""An outside analyzer's readings, as evidence for analyses, tags and features."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.analysis import Analysis, Reading
from shabaka.lattice.features import Outside
from shabaka.lattice.labels import Label
from shabaka.lattice.settings import Settings
from shabaka.treebank.batch import Pairs

# The features that are compared, with their UD names. A noun's gender has none in PADT.
UD_FEATURES = {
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
    compared = [pair for pair in feats if pair in UD_FEATURES or pair[0] == "pos"]
    return frozenset([*map("=".join, compared), *filter(None, map(UD_FEATURES.get, compared))])


def _base_tag(reading: Reading, base: int) -> str:
    return (reading.tags[base] if base < len(reading.tags) else None) or "?"


def attributes(analysis: Analysis) -> Outside:
    """For a word that has some reading. Only a model trained with analyses has their weights."""
    if not analysis.readings:
        return Outside("-", "", "", "")
    best = analysis.readings[0]
    tags = sorted({_base_tag(each, analysis.base) for each in analysis.readings})
    return Outside(
        str(math.ceil(min(-best.score, 8))),
        _base_tag(best, analysis.base),
        " ".join(tags),
        " ".join(sorted(_parts(best.feats))),
    )


class Evidence:
    """Scores that readings add to the parts of labels, in any model. Threads may share one."""

    def __init__(self, parts: Mapping[str, int], settings: Settings) -> None:
        self._parts, self._settings = parts, settings
        self._support = lru_cache(_CACHE)(self._supported)

    def scores(self, analyses: Sequence[Analysis], is_seen: bool) -> bytes:
        """A float32 matrix with the word's row and then each token's, and a column a part."""
        settings = self._settings
        trust = settings.seen_trust if is_seen else 1.0
        rows = 1 + sum([len(each.forms) for each in analyses])
        scores, row = np.zeros((rows, len(self._parts)), np.float32), 1
        for forms, base, readings in analyses:
            if readings:
                best = readings[0].score
                near = (each for each in readings if each.score > best - settings.reading_beam)
                kinds = frozenset([(_base_tag(each, base), each.feats) for each in near])
                scores[row + base] = self._support(kinds)
                score = settings.licensed + settings.reading_scale * best
                scores[row + base, 0] = trust * max(score, 0.0)
            row += len(forms)
        return scores.tobytes()

    def _supported(self, kinds: frozenset[tuple[str, Pairs]]) -> NDArray[np.float32]:
        """A tag gains if a reading has it. A feature's value loses if readings have only others,
        so that a label gains nothing by having many features."""
        tags = {name for tag, _ in kinds for name in _TAGS.get(tag, (tag,))}
        values = {part for _, feats in kinds for part in _parts(feats)}
        keys = {part.partition("=")[0] for part in values}
        scores = np.zeros(len(self._parts), np.float32)
        for part, number in self._parts.items():
            if part in tags:
                scores[number] = self._settings.tag_evidence
            elif part not in values and part.partition("=")[0] in keys:
                scores[number] = -self._settings.feature_evidence
        return scores


def best_reading(readings: Sequence[Reading], base: int, label: Label) -> Reading:
    """The first of the readings that agree best with the label: in tag, then in features."""
    wanted = frozenset(label.simple_parts)

    def agreement(reading: Reading) -> tuple[bool, int]:
        tag = _base_tag(reading, base)
        return label.tag in _TAGS.get(tag, (tag,)), len(wanted & _parts(reading.feats))

    return max(readings, key=agreement)
