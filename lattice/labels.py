"""The tags and features that the CRF predicts, and the parts that it sees them as."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.lattice import Prediction
from shabaka.lattice.merging import upos_of
from shabaka.lattice.settings import Settings
from shabaka.parser_ext.crf import MOST_PARTS
from shabaka.storage.section import Section, pack_strings
from shabaka.treebank.batch import Pairs
from shabaka.treebank.forms import FixedTags
from shabaka.treebank.sentence import Token
from shabaka.treebank.tags import patb_features, reduce_tag

Item = TypeVar("Item", bound=Hashable)

# Each under its UD key and its CamelParser key.
_CASE, _STATE, _VOICE = ("Case", "cas"), ("Definite", "stt"), ("Voice", "vox")
_AGREEMENT = ("Gender", "gen", "Number", "num", "Person", "per")
_CONTEXTUAL = (*_CASE, *_STATE, "Mood", "mod")
# In CamelParser's features: not applicable, undefined, and no clitic.
_NO_VALUE = ("na", "u", "0")


class Label(NamedTuple):
    """`tag` is the UPOS, or else the reduced XPOS, or else the token's role."""

    tag: str
    upos: str | None
    xpos: str | None
    feats: Pairs

    @classmethod
    def of(cls, token: Token) -> Label:
        feats, xpos = token.feats, None if token.upos else token.xpos
        if xpos:
            feats = patb_features(xpos) | feats
        tag = token.upos or (reduce_tag(xpos, "bies+det") if xpos else token.role.value)
        return cls("_".join(tag.split()), token.upos, xpos, tuple(sorted(feats.items())))

    def values(self, keys: Sequence[str]) -> list[str]:
        return [value for key, value in self.feats if key in keys and value not in _NO_VALUE]

    @property
    def inflection(self) -> str:
        """What a form has wherever it stands."""
        kept = [key[:1] + value[:2] for key, value in self.feats if key not in _CONTEXTUAL]
        return "".join("".join([self.tag, *kept]).split())

    @property
    def coarse(self) -> str:
        return "-".join([self.hint, *self.values(_CASE)])

    @property
    def hint(self) -> str:
        """Without the case, which would split the grammar's words three ways and cost accuracy."""
        # PADT's names are X, and it marks as foreign those that its analyzer knew.
        foreign = ["Foreign"] * (("Foreign", "Yes") in self.feats)
        return "-".join([self.tag, *self.values((*_STATE, *_VOICE)), *foreign])

    @property
    def simple_parts(self) -> list[str]:
        return [self.tag, *(f"{key}={value}" for key, value in self.feats if value != "na")]

    @property
    def joint_parts(self) -> list[str]:
        return [f"{self.tag}-{value}" for value in self.values((*_STATE, *_CASE))]


class LabelSet:
    """Labels, commonest first, with a hint for each. Every label has the first part, ""."""

    def __init__(self, labels: Sequence[Label], hints: Sequence[str], parts: Sequence[str]) -> None:
        self.labels, self.hints = labels, hints
        self.parts = {part: number for number, part in enumerate(parts)}
        pairs = zip(labels, hints, strict=True)
        self.predictions = [Prediction(*label[1:], hint) for label, hint in pairs]
        self._fitted, self.with_upos = cache(self._fit), cache(self._with_upos)

    @classmethod
    def learn(
        cls, counts: Mapping[Label, int], settings: Settings
    ) -> tuple[LabelSet, dict[Label, int]]:
        """The set, and for each counted label the number of the nearest one in it."""
        values: dict[str, set[str]] = defaultdict(set)
        for label in counts:
            for key, value in label.feats:
                values[key].add(value)
        closed = {key for key in values if len(values[key]) <= settings.most_feature_values}
        trimmed = {
            label: label._replace(feats=tuple(pair for pair in label.feats if pair[0] in closed))
            for label in counts
        }
        totals = _totals(([trimmed[label]], count) for label, count in counts.items())
        labels = [label for label, _ in totals.most_common(settings.most_labels)]
        numbers = {label: number for number, label in enumerate(labels)}
        for label in totals.keys() - numbers.keys():
            numbers[label] = _nearest(label, labels)
        found = cls(labels, _hints(labels, totals, settings), _parts(labels, totals, settings))
        return found, {label: numbers[trimmed[label]] for label in counts}

    def to_section(self) -> Section:
        labels = (json.dumps(label, ensure_ascii=False) for label in self.labels)
        strings = {"labels": labels, "hints": self.hints, "parts": self.parts}
        return Section(arrays={name: pack_strings(each) for name, each in strings.items()})

    @classmethod
    def from_section(cls, section: Section) -> LabelSet:
        stored = zip(section.strings("labels"), section.strings("hints"), strict=True)
        labels, hints = [], []
        for text, hint in stored:
            tag, upos, xpos, feats = json.loads(text)
            labels.append(Label(tag, upos, xpos, tuple((key, value) for key, value in feats)))
            hints.append(hint)
        return cls(labels, hints, section.strings("parts"))

    def fitted(self, labels: Iterable[int], shapes: Iterable[FixedTags | None]) -> list[int]:
        """The predicted labels or, where a token's shape rules one out, a plain one of its tag.

        A treebank has too few foreign words and signs for the CRF to tell them from punctuation.
        """
        pairs = zip(labels, shapes, strict=True)
        return [self._fitted(label, fixed) if fixed else label for label, fixed in pairs]

    def _fit(self, label: int, fixed: FixedTags) -> int:
        if self.labels[label].tag in fixed:
            return label
        fitting = [number for number, each in enumerate(self.labels) if each.tag in fixed]
        return min(fitting, key=lambda number: len(self.labels[number].feats) > 1, default=label)

    def _with_upos(self, label: int, upos: str) -> Prediction:
        """This label if it has that UPOS. Else no features, and the hint of the nearest."""
        own = [each.upos or upos_of(each.tag) for each in self.labels]
        if own[label] == upos:
            return self.predictions[label]._replace(upos=upos)
        # PADT tags most names X.
        alike = [upos, "X", "NOUN"] if upos == "PROPN" else [upos]
        nearest = next((own.index(each) for each in alike if each in own), label)
        return Prediction(upos, hint=self.hints[nearest])

    @property
    def sizes(self) -> tuple[int, int]:
        """The weights of a feature, and the number of biases and transitions."""
        left, right = self.transitions
        return len(self.parts), len(self.labels) + int(left.max() + right.max()) + 1

    def trie(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
        """Nodes as (parent, part), each label's leaf, and its tag's part, for the kernel."""
        nodes, leaves = {(0, 0): 0}, []
        for label in self.labels:
            node = 0
            names = {*label.simple_parts, *label.joint_parts} & self.parts.keys()
            for part in sorted(self.parts[name] for name in names):
                node = nodes.setdefault((node, part), len(nodes))
            leaves.append(node)
        tags = [self.parts.get(label.tag, 0) for label in self.labels]
        return np.array(list(nodes), np.int32), np.array(leaves, np.int32), np.array(tags, np.int32)

    @cached_property
    def transitions(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Offsets of rows and of columns in a matrix for each view of a label, and of the edge."""
        left, right, start = [], [], 0
        for view in zip(*map(_views, self.labels), strict=True):
            classes = np.unique([*view, ""], return_inverse=True)[1]
            size = classes.max() + 1
            left.append(start + classes * size)
            right.append(classes)
            start += size * size
        return np.stack(left, 1).astype(np.int32), np.stack(right, 1).astype(np.int32)


def _views(label: Label) -> tuple[str, ...]:
    """Ways to group labels, so that a rare pair of them learns from common ones."""
    return (
        label.tag,
        label.coarse,
        "-".join([label.tag, *label.values((*_AGREEMENT, *_STATE))]),
        label.inflection,
        "-".join(label.values((*_STATE, *_CASE)) or [label.tag]),
    )


def _totals(counted: Iterable[tuple[Iterable[Item], int]]) -> Counter[Item]:
    totals: Counter[Item] = Counter()
    for items, count in counted:
        for item in items:
            totals[item] += count
    return totals


def _nearest(label: Label, labels: Sequence[Label]) -> int:
    feats = set(label.feats)
    distances = [(other.tag != label.tag, len(feats ^ {*other.feats})) for other in labels]
    return distances.index(min(distances))


def _hints(labels: Sequence[Label], counts: Counter[Label], settings: Settings) -> list[str]:
    room = max(settings.most_hints - len({label.tag for label in labels}), 0)
    totals = _totals(([each.hint], counts[each]) for each in labels if each.hint != each.tag)
    floor = counts.total() * settings.least_hint_share
    kept = {hint for hint, count in totals.most_common(room) if count >= floor}
    return [label.hint if label.hint in kept else label.tag for label in labels]


def _parts(labels: Sequence[Label], counts: Counter[Label], settings: Settings) -> list[str]:
    """The tags, and then the commonest features and pairs of a tag and a feature."""
    tags = [tag for tag, _ in _totals(([each.tag], counts[each]) for each in labels).most_common()]
    others = _totals((each.simple_parts[1:] + each.joint_parts, counts[each]) for each in labels)
    parts = ["", *tags, *(part for part, _ in others.most_common(settings.feature_parts))]
    return list(dict.fromkeys(parts))[:MOST_PARTS]
