"""Conversions among UD, CATiB and PATB-shaped brackets."""

from shabaka.grammar.conversion.from_brackets import brackets_to_catib, tree_arcs
from shabaka.grammar.conversion.from_ud import ud_to_catib
from shabaka.grammar.conversion.shapes import FUNCTION_TAGS
from shabaka.grammar.conversion.to_brackets import catib_to_brackets
from shabaka.treebank.schemes import Kind
from shabaka.treebank.sentence import Sentence

__all__ = ["FUNCTION_TAGS", "brackets_to_catib", "catib_to_brackets", "tree_arcs", "ud_to_catib"]


def with_catib(sentence: Sentence, kind: Kind) -> Sentence:
    if kind == "catib":
        return sentence
    return ud_to_catib(sentence) if kind == "ud" else brackets_to_catib(sentence)


def with_brackets(sentence: Sentence, kind: Kind) -> Sentence:
    return sentence if kind == "brackets" else catib_to_brackets(with_catib(sentence, kind))
