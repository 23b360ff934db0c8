"""`shabaka train`"""

from collections.abc import Callable
from typing import Any

import click

from shabaka.cli import common
from shabaka.cli.info import score_lines
from shabaka.model import Model
from shabaka.training.adapting import adapt
from shabaka.training.models import train, train_dependencies, train_grammar
from shabaka.training.options import (
    AdaptingOptions,
    DependencyOptions,
    GrammarOptions,
    ModelOptions,
)


@click.group("train")
def command() -> None:
    """Train a model. A run that is stopped resumes when it is repeated."""


def _add(name: str, trainer: Callable[..., Model], options: type, summary: str) -> None:
    @command.command(name, help=summary)
    @click.argument("files", nargs=-1, required=True, metavar="TREEBANK...")
    @click.option("-o", "--output", required=True, metavar="MODEL", help="The file to write.")
    @common.options(options)
    def run(**given: Any) -> None:
        for line in score_lines(trainer(warn=common.warn, **given).record):
            click.echo(line, err=True)


_add(
    "all",
    train,
    ModelOptions,
    "Train every stage for raw Arabic, from PATB brackets, CATiB or UD files.\n\n"
    "Of files of several kinds, all train the parsers, and the first kind the segmenter too.",
)
_add(
    "adapt",
    adapt,
    AdaptingOptions,
    "Go on from a trained model, on UD, CATiB or PATB files. It needs none of its data.",
)
_add(
    "grammar",
    train_grammar,
    GrammarOptions,
    "Train a grammar, in any language, for text that is already segmented.",
)
_add(
    "deps",
    train_dependencies,
    DependencyOptions,
    "Train one dependency parser, for tagged tokens, from CATiB, UD or PATB files.",
)
