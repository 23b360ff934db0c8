"""A model: its stages, and the record of how they were made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shabaka.grammar.product import Grammar
from shabaka.storage.files import data_file
from shabaka.storage.model_file import read_model, write_model
from shabaka.storage.section import Section
from shabaka.treebank.files import FilePath

if TYPE_CHECKING:
    from shabaka.lattice.normalizer import Normalization
    from shabaka.lattice.segmenter import Segmenter

BUNDLED = "arabic.shabaka"


@dataclass(frozen=True)
class Model:
    """Without a segmenter and its normalization, a model parses only what is already segmented."""

    grammar: Grammar
    segmenter: Segmenter | None
    normalization: Normalization | None
    is_arabic: bool
    record: dict[str, Any]

    def save(self, path: FilePath) -> None:
        parts = {"grammar": self.grammar.to_section()}
        if self.segmenter and self.normalization:
            parts["segmenter"] = self.segmenter.to_section()
            parts["normalization"] = self.normalization.to_section()
        write_model(path, Section({"is_arabic": self.is_arabic, "record": self.record}, {}, parts))

    @classmethod
    def load(cls, path: FilePath | None = None) -> Model:
        """Read a model file, by default the bundled one."""
        return read_model(data_file(BUNDLED) if path is None else path, cls._from_section)

    @classmethod
    def _from_section(cls, section: Section) -> Model:
        parts, meta = section.parts, section.meta
        segmenter = normalization = None
        if "segmenter" in parts:
            from shabaka.lattice.normalizer import Normalization  # Slow to import.
            from shabaka.lattice.segmenter import Segmenter

            segmenter = Segmenter.from_section(parts["segmenter"])
            normalization = Normalization.from_section(parts["normalization"], segmenter.lexicon)
        grammar = Grammar.from_section(parts["grammar"])
        return cls(grammar, segmenter, normalization, meta["is_arabic"], meta["record"])
