"""The options of a parser, which are the keywords of `shabaka.load`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from shabaka.grammar.decoding import Request
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.analysis import Analyzer
from shabaka.lattice.settings import LatticeOptions, Weights
from shabaka.model import DependencySource, Scheme
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath

Mode = Literal["joint", "pipeline"]
Split = Literal["sentences", "treebank", "line"]
Spelling = Literal["catib", "treebank"]
AnalyzerName = Literal["builtin", "camel"]

_DEFAULTS = LatticeOptions()


@dataclass(frozen=True, kw_only=True)
class Options:
    """In "pipeline" mode the lattice's best path is fixed before the grammar sees it.

    `normalization` turns named steps on or off, against the model's choice. `request` asks for
    more than the best tree. `scheme` is by default "catib", if the model has it; "ud" implies
    the treebank's spelling. A grammar that is not of Arabic gives no dependencies. With `encoder`
    off, the plain generative grammar parses alone.
    """

    mode: Mode = "joint"
    split: Split = "sentences"
    script: str | None = None
    scheme: Scheme | None = None
    deps: DependencySource = "best"
    encoder: bool = True
    analyzer: AnalyzerName | Analyzer = "builtin"
    camel_db: FilePath | None = None
    normalization: Mapping[str, bool] | None = None
    weights: Weights = _DEFAULTS.weights
    top_k: int | None = _DEFAULTS.top_k
    threshold: float | None = _DEFAULTS.threshold
    spelling: Spelling = "catib"
    request: Request | None = None
    dependencies: bool = True
    settings: SearchSettings | None = None

    def __post_init__(self) -> None:
        choices = (self.mode, Mode), (self.split, Split), (self.spelling, Spelling)
        for value, kind in (*choices, (self.deps, DependencySource), (self.scheme or "ud", Scheme)):
            if value not in get_args(kind):
                raise InputError(f"{value!r} is not one of {', '.join(get_args(kind))}")
