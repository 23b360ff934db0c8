"""The keywords of `evaluate` and `compare`, which are the options of their commands."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Literal

from shabaka.grammar.settings import Beam, SearchSettings
from shabaka.lattice.settings import LatticeOptions
from shabaka.model import DependencySource, Model, Scheme
from shabaka.options import AnalyzerOptions, Options, ScriptName
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.options import Checked, option, same_as, values
from shabaka.treebank.reading import ReadOptions, Treebank
from shabaka.treebank.scripts import Script
from shabaka.treebank.sentence import Sentence

Scorable = FilePath | Iterable[Sentence]


@dataclass(frozen=True, kw_only=True)
class GoldOptions(Checked):
    """How the gold standard is read."""

    encoding: str = same_as(ReadOptions, "encoding")
    script: ScriptName | Script | None = same_as(ReadOptions, "script")
    language: str | None = same_as(ReadOptions, "language")
    raw: FilePath | None = same_as(ReadOptions, "raw")
    documents: FilePath | None = same_as(ReadOptions, "documents")
    skip_malformed: bool = same_as(ReadOptions, "skip_malformed")

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(**values(self, ReadOptions))


@dataclass(frozen=True)
class EvalOptions(GoldOptions):
    """`skip_unparsed` says the same as `unparsed="skip"`."""

    gold: Scorable
    system: Scorable
    _: KW_ONLY
    system_encoding: str | None = option(None, "If it is not that of --encoding.")
    intervals: bool = option(False, "Add bootstrap intervals, as OTHER does.")
    tedeval: bool = option(False, "Add TedEval, labelled and unlabelled.")
    attachments: bool = option(False, "Add accuracy by type of attachment, and agreement.")
    parameters: FilePath | None = option(
        None, "An EVALB parameter file.", flags="-p --parameters --params"
    )
    function_labels: bool = option(False, "Tell NP-SBJ from NP-OBJ.")
    unparsed: Literal["penalize", "skip"] = option(
        "penalize", "Score a sentence without a parse as wrong, or leave it out as EVALB does."
    )
    skip_unparsed: bool = False
    max_length: int | None = option(
        None, "Score only the gold sentences of at most N tokens.", (1, None), metavar="N"
    )
    allow_differences: bool = option(False, "Go on where the texts differ in a few words.")
    train: FilePath | Sequence[FilePath] = option(
        (), "A treebank whose words are seen.", multiple=True
    )
    model: FilePath | None = option(
        None, "A model whose words are seen; for Arabic, the bundled one."
    )


def _numbers(text: object) -> list[int]:
    parts = str(text).strip("()").replace(",", " ").split()
    if not all(part.isdecimal() and int(part) for part in parts):
        raise InputError(f"{text!r} is not a list of numbers from 1 up, such as 2,3,5")
    return list(map(int, parts))


def _named_files(given: Sequence[str]) -> dict[str, str]:
    files: dict[str, str] = {}
    for value in given:
        name, _, path = value.partition("=")
        if not (name.strip() and path) or Path(value).exists():
            name, path = Path(value).name, value
        if path == "-":
            raise InputError("it cannot be standard input; name a file")
        if name in files:
            raise InputError(f"two rows would be called {name!r}; name them as NAME=FILE")
        files[name] = path
    return files


@dataclass(frozen=True)
class CompareOptions(GoldOptions, AnalyzerOptions):
    """`settings` take the place of `beam`. `progress` is called once for each sentence."""

    gold: FilePath | Treebank
    model: FilePath | Model | None = None
    _: KW_ONLY
    scheme: Scheme = option("catib", "The dependencies to score. UD needs a UD treebank.")
    deps: DependencySource = same_as(Options, "deps")
    encoder: bool = same_as(Options, "encoder")
    tedeval: bool = option(False, "Score by TedEval too, which is slow.")
    analyses: FilePath | None = option(
        None,
        "MADAMIRA's output, or lattices, for the treebank's text (see convert --to lines). "
        "A grammar alone needs a lattice for each tree.",
    )
    segmentations: Mapping[str, FilePath] | None = option(
        None,
        "Add a row for another tool's tokens: CoNLL, brackets, or text with spaces or + between.",
        flags="--segmentation",
        metavar="[NAME=]FILE",
        multiple=True,
        convert=_named_files,
    )
    top_k: Iterable[int] = option(
        (2, 3, 5),
        "Add a row with this many analyses of a word, for each number.",
        metavar="K,...",
        type=str,
        convert=_numbers,
    )
    threshold: float | None = same_as(LatticeOptions, "threshold")
    beam: Beam = option("normal", "As in parse.")
    threads: int | None = option(None, "By default one a core, up to 8.", (1, None))
    settings: SearchSettings | None = None
    progress: Callable[[], object] = lambda: None
    warn: Callable[[str], None] = warnings.warn
