"""The keywords of the training functions, which are the options of `shabaka train`."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self, get_args, get_origin, get_type_hints

from shabaka.dependency.settings import Algorithm, Configuration, ParserSettings
from shabaka.grammar.conversion import FUNCTION_TAGS
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.settings import TrainingSettings
from shabaka.lattice.camel_database import database_file
from shabaka.model import Scheme
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.reading import ReadOptions, Treebank
from shabaka.treebank.scripts import Script

Files = FilePath | Sequence[FilePath]
Condition = Literal["gold", "predicted", "g+p"]

# Both ends are included.
RANGES: dict[str, tuple[int, int | None]] = {
    "cycles": (0, 8),
    "grammars": (1, None),
    "seed": (0, None),
    "threads": (1, None),
    "horizontal": (0, 2),
    "vertical": (0, 2),
    "epochs": (1, None),
}


def listed(files: Files) -> list[FilePath]:
    return [files] if isinstance(files, str | os.PathLike) else list(files)


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """`warn` is told of what is skipped."""

    dev: FilePath | None = None
    seed: int = 0
    threads: int | None = None
    documents: FilePath | None = None
    skip_malformed: bool = False
    encoding: str = "utf-8"
    script: Literal["arabic", "buckwalter", "other"] | None = None
    language: str | None = None
    notes: Mapping[str, str] = field(default_factory=dict)
    warn: Callable[[str], None] = warnings.warn

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        hints = get_type_hints(cls)
        for name in options.keys() - hints.keys():
            raise TypeError(f"there is no option {name!r}; there are {', '.join(hints)}")
        given = {name: value for name, value in options.items() if value is not None}
        for name, value in given.items():
            for hint in (hints[name], *get_args(hints[name])):
                if get_origin(hint) is Literal and value not in (choices := get_args(hint)):
                    raise InputError(f"{name} is {value!r}; choose from {', '.join(choices)}")
            if name in RANGES:
                least, most = RANGES[name]
                if not (isinstance(value, int) and least <= value <= (most or value)):
                    limit = f" to {most}" * bool(most)
                    raise InputError(
                        f"{name} is {value!r}; give a whole number from {least}{limit}"
                    )
        return cls(**given)

    @property
    def reading(self) -> ReadOptions:
        script = Script(self.script) if self.script else None
        return replace(ReadOptions(**self._given(ReadOptions)), script=script)

    def input_files(self) -> list[FilePath | None]:
        return [self.dev, self.documents, database_file(None)]

    def _given(self, kind: Any) -> dict[str, Any]:
        """The options that are set, and are named as fields of the dataclass."""
        values = {each.name: getattr(self, each.name, None) for each in fields(kind)}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class GrammarOptions(TrainingOptions):
    """`progress` shows a bar on a terminal, and a line a cycle, on standard error."""

    cycles: int = TrainingSettings.cycles
    grammars: int = TrainingSettings.grammars
    dev_documents: FilePath | None = None
    raw: FilePath | None = None
    keep_diacritics: bool | None = None
    fold_alif: bool | None = None
    fold_hamza: bool = False
    tag_set: Literal["full", "bies", "bies+det"] | None = None
    function_tags: Sequence[str] | None = None
    binarization: Literal["left", "right"] = "left"
    horizontal: int = 0
    vertical: int = 0
    progress: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.function_tags, str):
            raise TypeError("function_tags is a list of tags, not one string")
        if self.dev_documents and not (self.dev or self.documents):
            raise InputError("--dev-documents needs --dev, or --documents for training")

    @property
    def settings(self) -> TrainingSettings:
        return TrainingSettings(**self._given(TrainingSettings))

    def preparation(self, treebank: Treebank) -> Preparation:
        """Arabic has by default reduced tags, and the function tags that the head rules read."""
        usual: dict[str, Any] = {}
        if treebank.is_arabic:
            usual = {"tag_set": "bies+det", "function_tags": FUNCTION_TAGS}
        elif treebank.record["script"] == Script.ARABIC:  # Arabic's variants are not its own.
            usual = {"keep_diacritics": True, "fold_alif": False}
        chosen = Preparation(**usual | self._given(Preparation))
        return replace(chosen, function_tags=tuple(sorted(chosen.function_tags)))

    def input_files(self) -> list[FilePath | None]:
        return [*super().input_files(), self.dev_documents, self.raw]


@dataclass(frozen=True, kw_only=True)
class ModelOptions(GrammarOptions):
    analyses: FilePath | None = None
    unlabelled: Files = ()
    normalization: Mapping[str, bool] = field(default_factory=dict)
    encoder: bool | None = None
    epochs: int | None = None

    def input_files(self) -> list[FilePath | None]:
        return [*super().input_files(), self.analyses, *listed(self.unlabelled)]


@dataclass(frozen=True, kw_only=True)
class DependencyOptions(TrainingOptions):
    parser: Algorithm = "arc-eager"
    features: str | None = None
    condition: Condition = "gold"
    configuration: Configuration = "rich"
    scheme: Scheme | None = None
    analyzer: Literal["builtin", "camel"] = "builtin"
    camel_db: FilePath | None = None
    epochs: int | None = None

    @property
    def settings(self) -> ParserSettings:
        settings = ParserSettings(**self._given(ParserSettings))
        return replace(settings, least_tokens=0) if self.epochs else settings

    def input_files(self) -> list[FilePath | None]:
        return [*super().input_files(), database_file(self.camel_db)]
