"""A trained dependency parser."""

import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shabaka.dependency.attributes import Spec
from shabaka.dependency.configurations import TemplateSet, compile_templates
from shabaka.dependency.rows import TokenRows
from shabaka.dependency.settings import Algorithm, Configuration
from shabaka.parser_ext.transitions import LANES, TransitionParser, Weights
from shabaka.storage.section import Section, pack_strings, require
from shabaka.treebank.sentence import Token

_LARGEST = 127


@dataclass(frozen=True)
class Description:
    """All of a parser but its weights. `features` is a spec. A guided parser reads another's tree.

    `inner_labels` are those of arcs from a token, and `root_labels` of arcs from the root.
    """

    algorithm: Algorithm
    configuration: Configuration
    features: str
    is_guided: bool
    single_root: bool
    inner_labels: list[str]
    root_labels: list[str]

    @property
    def labels(self) -> list[str]:
        return sorted({*self.inner_labels, *self.root_labels})

    @property
    def label_width(self) -> int:
        return -(-len(self.labels) // LANES) * LANES


class DependencyParser:
    """Safe to share among threads."""

    def __init__(
        self,
        description: Description,
        rows: TokenRows,
        templates: TemplateSet,
        move_weights: Weights,
        label_weights: Weights,
    ) -> None:
        self.description, self.rows, self.templates = description, rows, templates
        self._labels = description.labels
        allowed = np.zeros((2, description.label_width), np.uint8)
        for row, own in enumerate((description.inner_labels, description.root_labels)):
            allowed[row, : len(self._labels)] = [label in own for label in self._labels]
        agreement = rows.agreement_table()
        moves, early, final = (compile_templates(t, rows.columns, agreement) for t in templates)
        is_easy_first = description.algorithm == "easy-first"
        self.kernel = TransitionParser(
            moves, early, final, move_weights, label_weights,
            allowed, is_easy_first, description.single_root,
        )  # fmt: skip

    def parse(
        self, tokens: Sequence[Token], guide: Sequence[Token] | None = None
    ) -> list[tuple[int, str]]:
        """Each token's head, which counts from 1 and is 0 for a root, and its relation.

        A guided parser needs `guide`: the same tokens with another parser's heads, relations and
        XPOS.
        """
        if self.description.is_guided and guide is None:
            raise ValueError("this parser was trained with a guide, and needs one")
        encoded = self.rows.encode(tokens, guide if self.description.is_guided else None)
        heads, labels = self.kernel.parse(*encoded).tolist()
        return list(zip(heads, map(self._labels.__getitem__, labels), strict=True))

    def to_section(self) -> Section:
        rows, kernel = self.rows, self.kernel
        strings = self.templates._asdict()
        strings |= {"function_words": rows.function_words, "classes": rows.classes}
        return Section(
            asdict(self.description),
            {name: pack_strings(each) for name, each in strings.items()},
            {"moves": _pack(kernel.move_weights), "labels": _pack(kernel.label_weights)},
        )

    @classmethod
    def from_section(cls, section: Section) -> Self:
        description, strings = Description(**section.meta), section.strings
        spec = Spec.parse(description.features)
        return cls(
            description,
            TokenRows(spec, strings("function_words"), strings("classes")),
            TemplateSet(*map(strings, TemplateSet._fields)),
            _unpack(section.parts["moves"], LANES),
            _unpack(section.parts["labels"], description.label_width),
        )


def rounded(weights: Weights) -> Weights:
    """The weights as a model file holds them."""
    return Weights(*_rounded(weights))


def _rounded(weights: Weights) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    """Whole numbers that fit a byte, by key. Only the order of scores matters, not their scale."""
    keys, values, _ = weights.arrays()
    values = np.rint(values * (_LARGEST / (np.abs(values).max(initial=0) or 1)))
    kept = np.flatnonzero(values.any(1))
    kept = kept[np.argsort(keys[kept])]
    return keys[kept], values[kept]


def _pack(weights: Weights) -> Section:
    """The gaps between keys are small and most weights are zero, so columns of bytes compress."""
    keys, values = _rounded(weights)
    gaps = np.diff(keys, prepend=0).astype("<u4").view(np.int8).reshape(-1, 4)
    content = zlib.compress(np.hstack([gaps, values.astype(np.int8)]).T.tobytes())
    return Section({"features": len(keys)}, {"weights": np.frombuffer(content, np.uint8)})


def _unpack(section: Section, width: int) -> Weights:
    count = section.meta["features"]
    try:
        content = zlib.decompress(section.array("weights", np.uint8).data)
    except zlib.error:
        content = b"?"
    require(len(content) == count * (4 + width), "a parser's weights have the wrong size")
    table = np.frombuffer(content, np.int8).reshape(4 + width, count).T
    keys = np.ascontiguousarray(table[:, :4]).view("<u4").ravel().cumsum(dtype=np.uint32)
    return Weights(keys, table[:, 4:].astype(np.float32, order="C"))
