"""What the encoder learns from, and the classes that it chooses among."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.lattice import Arc
from shabaka.storage.section import Section

# UPOS, and sorted features.
Tag = tuple[str, tuple[tuple[str, str], ...]]

# Rarer tags are never predicted.
_LEAST_TAG_COUNT = 2
_MOST_TAGS = 600


class Vectors(NamedTuple):
    """A row for each token's key."""

    keys: list[str]
    values: NDArray[np.float32]


class Attachments(NamedTuple):
    """A sentence in one scheme."""

    heads: Sequence[int]
    relations: Sequence[str]
    is_converted: bool = False


@dataclass
class Example:
    """`tokens` have the tags that the segmenter predicts; `spans` are as `Corpus` gives them."""

    tokens: Sequence[Arc]
    attachments: dict[str, Attachments] = field(default_factory=dict)
    spans: Sequence[tuple[int, int, int, int]] = ()
    tags: Sequence[Tag] = ()


class Classes(NamedTuple):
    """What there is to choose among: by scheme, for tokens, and in the grammar."""

    relations: dict[str, list[str]]
    tags: list[Tag]
    symbols: list[str]

    @classmethod
    def find(cls, examples: Sequence[Example], symbols: list[str]) -> Classes:
        relations: dict[str, set[str]] = defaultdict(set)
        for example in examples:
            for scheme, own in example.attachments.items():
                relations[scheme].update(own.relations)
        counts = Counter(tag for example in examples for tag in example.tags)
        tags = [tag for tag, count in counts.most_common(_MOST_TAGS) if count >= _LEAST_TAG_COUNT]
        return cls({name: sorted(relations[name]) for name in sorted(relations)}, tags, symbols)

    def to_section(self) -> Section:
        return Section(self._asdict())

    @classmethod
    def from_section(cls, section: Section) -> Classes:
        relations = section.value("relations", dict)
        return cls(
            {scheme: [*map(str, names)] for scheme, names in relations.items()},
            [
                (str(upos), tuple((str(name), str(value)) for name, value in feats))
                for upos, feats in section.value("tags", list)
            ],
            section.value("symbols", list),
        )
