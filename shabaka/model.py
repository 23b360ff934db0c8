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
    from shabaka.lattice.segmenter import Segmenter

BUNDLED = "arabic.shabaka"


@dataclass(frozen=True)
class Model:
    """Without a segmenter, a model parses only what is already segmented."""

    grammar: Grammar
    segmenter: Segmenter | None
    is_arabic: bool
    record: dict[str, Any]

    def save(self, path: FilePath) -> None:
        parts = {"grammar": self.grammar.to_section()}
        if self.segmenter:
            parts["segmenter"] = self.segmenter.to_section()
        write_model(path, Section({"is_arabic": self.is_arabic, "record": self.record}, {}, parts))

    @classmethod
    def load(cls, path: FilePath | None = None) -> Model:
        """Read a model file, by default the bundled one."""
        return read_model(data_file(BUNDLED) if path is None else path, cls._from_section)

    @classmethod
    def _from_section(cls, section: Section) -> Model:
        segmenter = None
        if "segmenter" in section.parts:
            from shabaka.lattice.segmenter import Segmenter  # Slow to import.

            segmenter = Segmenter.from_section(section.parts["segmenter"])
        grammar = Grammar.from_section(section.parts["grammar"])
        return cls(grammar, segmenter, section.meta["is_arabic"], section.meta["record"])
