"""The options of a parser: the keywords of `shabaka.load`, and the options of its commands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from shabaka.grammar.decoding import Request
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.analysis import Analyzer
from shabaka.lattice.glossary import Glossary
from shabaka.lattice.normalization import BOTH, STEPS
from shabaka.lattice.settings import LatticeOptions, Weights
from shabaka.model import DependencySource, Scheme
from shabaka.morphology.camel import database_file
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.options import Checked, option, same_as
from shabaka.treebank.reading import ReadOptions
from shabaka.treebank.scripts import Script

Split = Literal["sentences", "treebank", "line"]
Clitics = Literal["atb", "d3"]
ScriptName = Literal["arabic", "buckwalter", "other"]
AnalyzerName = Literal["builtin", "camel"]

_OFF = "no-"


def _switches(lists: Sequence[str]) -> dict[str, bool]:
    switches = {}
    for item in " ".join(lists).replace(",", " ").split():
        if item == "none":
            switches = dict.fromkeys(STEPS, False)
        elif item.removeprefix(_OFF) in STEPS:
            switches[item.removeprefix(_OFF)] = not item.startswith(_OFF)
        else:
            names = ", ".join(name for name in STEPS if not name.endswith(BOTH))
            raise InputError(f"{item!r} is no step; choose from {names}")
    return switches


@dataclass(frozen=True, kw_only=True)
class AnalyzerOptions(Checked):
    """`normalization` turns named steps on or off, against the model's choice."""

    analyzer: AnalyzerName | Analyzer = option("builtin", "The source of the words' analyses.")
    camel_db: FilePath | None = option(
        None,
        "CAMeL's database; by default the installed one.",
        metavar="PATH",
        # A cluster's workers have another working folder.
        convert=lambda path: path and str(database_file(path).absolute()),
    )
    normalization: Mapping[str, bool] | None = option(
        None,
        "Turn normalization steps on, or off with no-; none turns all off.",
        flags="--normalize",
        metavar="[no-]STEP,...",
        multiple=True,
        convert=_switches,
    )


@dataclass(frozen=True, kw_only=True)
class WordOptions(AnalyzerOptions):
    """Those that shape the lattice of raw text."""

    split: Split = option(
        "sentences",
        "Split text where a reader would, or as the training treebank does.",
        choices=("sentences", "treebank"),
    )
    script: ScriptName | Script | None = same_as(ReadOptions, "script")
    glossary: FilePath | Glossary | None = option(
        None, "Words with the tokens, and optionally lemma and UPOS, that they must get."
    )
    weights: Weights = same_as(LatticeOptions, "weights")
    top_k: int | None = same_as(LatticeOptions, "top_k")
    threshold: float | None = same_as(LatticeOptions, "threshold")
    transformer: FilePath | None = option(
        None,
        "For a model such as large: a folder with its base weights, in place of the model hub.",
        metavar="FOLDER",
    )


@dataclass(frozen=True, kw_only=True)
class Options(WordOptions):
    """`request` asks for more than the best tree. A grammar that is not of Arabic gives no
    dependencies.
    """

    scheme: Scheme | None = option(
        None,
        "CATiB, or Universal Dependencies with the treebank's spelling. "
        "By default catib, if the model has it.",
    )
    spelling: Literal["catib", "treebank"] = option(
        "catib", "Forms without diacritics, or as the training treebank spells them."
    )
    mode: Literal["joint", "pipeline"] = option(
        "joint", "Choose tokens and tree together, or the lattice's best path first."
    )
    deps: DependencySource = option(
        "best",
        "The source of the dependencies: the model's best, the tree's head rules, "
        "or a dependency parser.",
    )
    encoder: bool = option(
        True, "Off, the plain generative grammar parses alone: slower, and less accurate."
    )
    request: Request | None = None
    dependencies: bool = True
    settings: SearchSettings | None = None


@dataclass(frozen=True)
class SegmentOptions(Checked):
    clitics: Clitics = option("atb", "Split those of the Arabic Treebank, or the article too (d3).")
