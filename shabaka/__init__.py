"""Joint segmentation and parsing of raw Arabic. Start with `load`."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Analysis",
    "Analyzer",
    "Comparison",
    "Evaluation",
    "InputError",
    "Model",
    "ModelError",
    "ParsedSentence",
    "ParsedText",
    "Parser",
    "Reading",
    "Request",
    "Token",
    "Tree",
    "compare",
    "evaluate",
    "load",
    "train",
    "train_dependencies",
    "train_grammar",
]

_MODULES = {
    "Analysis": "lattice.analysis",
    "Analyzer": "lattice.analysis",
    "Comparison": "experiments.comparison.results",
    "Evaluation": "experiments.scoring.results",
    "InputError": "treebank.errors",
    "Model": "model",
    "ModelError": "storage.section",
    "ParsedSentence": "result",
    "ParsedText": "result",
    "Parser": "pipeline",
    "Reading": "lattice.analysis",
    "Request": "grammar.decoding",
    "Token": "treebank.sentence",
    "Tree": "treebank.tree",
    "compare": "experiments.comparison.experiment",
    "evaluate": "experiments.scoring.experiment",
    "load": "pipeline",
    "train": "training.models",
    "train_dependencies": "training.models",
    "train_grammar": "training.models",
}

if TYPE_CHECKING:
    from shabaka.experiments.comparison.experiment import compare
    from shabaka.experiments.comparison.results import Comparison
    from shabaka.experiments.scoring.experiment import evaluate
    from shabaka.experiments.scoring.results import Evaluation
    from shabaka.grammar.decoding import Request
    from shabaka.lattice.analysis import Analysis, Analyzer, Reading
    from shabaka.model import Model
    from shabaka.pipeline import Parser, load
    from shabaka.result import ParsedSentence, ParsedText
    from shabaka.storage.section import ModelError
    from shabaka.training.models import train, train_dependencies, train_grammar
    from shabaka.treebank.errors import InputError
    from shabaka.treebank.sentence import Token
    from shabaka.treebank.tree import Tree
else:
    # Hidden from type checkers, which would otherwise accept any name.
    def __getattr__(name: str) -> object:
        # Lazy, so that the command line can set numpy up before it is imported.
        if name not in _MODULES:
            raise AttributeError(f"module 'shabaka' has no attribute {name!r}")
        return getattr(import_module(f"shabaka.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
