"""Joint segmentation and parsing of raw Arabic."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shabaka.grammar.decoding import Request
    from shabaka.lattice.analysis import Analysis, Analyzer, Reading
    from shabaka.pipeline import Parser, load
    from shabaka.result import ParsedSentence
    from shabaka.storage.section import ModelError
    from shabaka.treebank.errors import InputError

__all__ = [
    "Analysis",
    "Analyzer",
    "InputError",
    "ModelError",
    "ParsedSentence",
    "Parser",
    "Reading",
    "Request",
    "load",
]

_MODULES = {
    "Analysis": "lattice.analysis",
    "Analyzer": "lattice.analysis",
    "InputError": "treebank.errors",
    "ModelError": "storage.section",
    "ParsedSentence": "result",
    "Parser": "pipeline",
    "Reading": "lattice.analysis",
    "Request": "grammar.decoding",
    "load": "pipeline",
}


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line can set numpy up before it is imported.
    if name not in _MODULES:
        raise AttributeError(f"module 'shabaka' has no attribute {name!r}")
    return getattr(import_module(f"shabaka.{_MODULES[name]}"), name)
