"""A model: its stages, and the record of how they were made."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, get_args

from shabaka.corpus.pickling import Origin
from shabaka.grammar.product import Grammar
from shabaka.lattice.normalization import Normalization
from shabaka.lattice.segmenter import Segmenter
from shabaka.storage.files import data_file
from shabaka.storage.model_file import Loaded, read_model, write_model
from shabaka.storage.section import ModelError, Section, unpacking
from shabaka.treebank.files import FilePath

Scheme = Literal["catib", "ud"]
DependencySource = Literal["best", "encoder", "converter", "arc-eager", "easy-first"]

ENCODER, LEMMATIZER = "encoder", "lemmatizer"
# The order of merit on PADT, for a model that was trained without dev sentences.
_PARSERS: tuple[DependencySource, ...] = ("arc-eager", "easy-first")
DEFAULT, LARGE = "arabic", "large"
_EAGER_PARTS = ("grammar", "segmenter", "normalization")


def parser_name(scheme: str, algorithm: str) -> str:
    """Its name among a model's packed stages."""
    return f"{scheme} {algorithm} parser"


@dataclass(frozen=True)
class Model:
    """Without a segmenter and its normalization, a model parses only what is already segmented,
    and without a grammar only what is also tagged.

    `packed` has the stages that are unpacked only when they are asked for, by name.
    """

    _grammar: Grammar | None
    segmenter: Segmenter | None
    normalization: Normalization | None
    is_arabic: bool
    record: dict[str, Any]
    packed: Mapping[str, Section] = field(default_factory=dict, repr=False)
    origin: Origin | None = field(default=None, init=False, compare=False, repr=False)

    @property
    def has_grammar(self) -> bool:
        return self._grammar is not None

    @property
    def grammar(self) -> Grammar:
        if self._grammar is None:
            raise self.lacking("grammar")
        return self._grammar

    @property
    def schemes(self) -> list[Scheme]:
        return [scheme for scheme in get_args(Scheme) if self.sources(scheme)]

    def sources(self, scheme: Scheme, encoder: bool = True) -> list[DependencySource]:
        """Of the dependencies in this scheme, best first."""
        found = [each for each in _PARSERS if parser_name(scheme, each) in self.packed]
        if encoder and scheme in self.record.get("encoder", {}).get("schemes", ()):
            found.insert(0, "encoder")
        if scheme == "catib" and self.is_arabic and self.has_grammar:
            found.append("converter")
        scores = self.record.get("dev_scores", {}).get(scheme, {})
        return sorted(found, key=lambda source: -scores.get(source, {}).get("LAS", 0))

    def choose_source(self, scheme: Scheme, source: DependencySource, encoder: bool) -> str:
        own = self.sources(scheme, encoder)
        if not own:
            others = "".join(f"use --scheme {other}, or " for other in self.schemes)
            kind = "UD" if scheme == "ud" else "Arabic"
            raise ModelError(
                f"this model gives no dependencies in the scheme {scheme}; "
                f"{others}make one from {kind} files with `shabaka train all`"
            )
        if source not in ("best", *own):
            raise ModelError(
                f"this model has no {source} for the scheme {scheme}; use --deps {' or '.join(own)}"
            )
        return own[0] if source == "best" else source

    def leaf_tags(self, hint: str) -> list[str] | None:
        """Those that agree with the word class that a hint begins with, if the model says."""
        allowed: list[str] | None = self.record.get("leaf_tags", {}).get(hint.partition("-")[0])
        return allowed

    def lacking(self, stage: str) -> ModelError:
        """The error for a grammar or segmenter that is asked for and is not here."""
        if self.has_grammar:
            return ModelError(
                "this model has a grammar but no segmenter, so it takes no raw text and no "
                "analyzer; use --from tokens or --from lattice, or make a model with "
                "`shabaka train all`"
            )
        return ModelError(
            f"this model has a dependency parser but no {stage}, so it takes only tagged tokens "
            "and gives no brackets; use --from conllu, or make a model with `shabaka train all`"
        )

    def unpack(self, name: str, build: Callable[[Section], Loaded]) -> Loaded:
        with unpacking(f"the model's {name}"):
            return build(self.packed[name])

    def save(self, path: FilePath) -> None:
        write_model(path, self._to_section())

    @classmethod
    def load(cls, path: FilePath | None = None) -> Self:
        """Read a model file: by default the bundled one, or with "large" the other bundled one."""
        name: str | None
        if path is None or (path == LARGE and not Path(LARGE).is_file()):
            file, name = data_file(f"{path or DEFAULT}.shabaka"), path and LARGE
        else:
            file, name = Path(path), str(Path(path).absolute())
        origin = Origin.of(file, name)
        model = read_model(file, cls._from_section)
        object.__setattr__(model, "origin", origin)
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        """By its file while that is unchanged, and else whole."""
        if self.origin and self.origin.is_unchanged():
            return _reopen, (self.origin.name, self.origin.digest)
        return Model._from_section, (self._to_section(),)

    def _to_section(self) -> Section:
        stages = zip(_EAGER_PARTS, (self._grammar, self.segmenter, self.normalization), strict=True)
        parts = {name: stage.to_section() for name, stage in stages if stage}
        meta = {"is_arabic": self.is_arabic, "record": self.record}
        return Section(meta, {}, {**parts, **self.packed})

    @classmethod
    def _from_section(cls, section: Section) -> Self:
        parts = section.parts
        segmenter = normalization = None
        if "segmenter" in parts:
            segmenter = Segmenter.from_section(parts["segmenter"])
            normalization = Normalization.from_section(parts["normalization"], segmenter.lexicon)
        grammar = Grammar.from_section(parts["grammar"]) if "grammar" in parts else None
        packed = {name: part for name, part in parts.items() if name not in _EAGER_PARTS}
        is_arabic, record = section.value("is_arabic", bool), section.value("record", dict)
        return cls(grammar, segmenter, normalization, is_arabic, record, packed)


def _reopen(path: str | None, digest: str) -> Model:
    model = Model.load(path)
    assert model.origin
    if digest != model.origin.digest:
        raise ModelError(
            f"{model.origin.path}: this worker's model is not the one that the parser was loaded "
            "from; give every machine the same file and the same release of Shabaka"
        )
    return model
