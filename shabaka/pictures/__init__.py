"""Pictures of dependencies, trees and lattices as SVG, and the pages that hold them."""

from shabaka.pictures.canvas import Picture, escape
from shabaka.pictures.dependencies import draw_dependencies
from shabaka.pictures.lattices import draw_lattice
from shabaka.pictures.page import PAGE_END, page_start, sentence_html
from shabaka.pictures.reader import reader_section, reader_start
from shabaka.pictures.trees import draw_tree, phrase_posteriors

__all__ = [
    "PAGE_END",
    "Picture",
    "draw_dependencies",
    "draw_lattice",
    "draw_tree",
    "escape",
    "page_start",
    "phrase_posteriors",
    "reader_section",
    "reader_start",
    "sentence_html",
]
