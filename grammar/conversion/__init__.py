"""Conversions among UD, CATiB and PATB-shaped brackets."""

from shabaka.grammar.conversion.from_brackets import brackets_to_catib
from shabaka.grammar.conversion.from_ud import ud_to_catib
from shabaka.grammar.conversion.shapes import FUNCTION_TAGS
from shabaka.grammar.conversion.to_brackets import catib_to_brackets

__all__ = ["FUNCTION_TAGS", "brackets_to_catib", "catib_to_brackets", "ud_to_catib"]
