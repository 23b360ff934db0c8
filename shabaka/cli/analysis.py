"""The options that choose an analyzer, its normalization and the lattice's weights."""

import click

from shabaka.cli.common import options
from shabaka.options import AnalyzerOptions, WordOptions

analyses_option = click.option(
    "--analyses",
    metavar="FILE",
    help="MADAMIRA's output, or lattices, for the treebank's text (see convert --to lines).",
)
analyzer_options = options(AnalyzerOptions)
lattice_options = options(WordOptions, without="split script")
