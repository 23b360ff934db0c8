"""`shabaka lattice`"""

from typing import Any

import click

from shabaka.cli import common
from shabaka.cli.streaming import Stream
from shabaka.corpus.jobs import LatticeJob
from shabaka.corpus.reading import WORD_SOURCES
from shabaka.lattice.formats import FORMATS
from shabaka.options import Split, WordOptions
from shabaka.pipeline import load


@click.command("lattice")
@common.files_argument
@common.model_option
@common.output_option
@click.option(
    "--from",
    "source",
    type=click.Choice(WORD_SOURCES),
    help="Raw text, one sentence a line, JSON Lines, or MADAMIRA's output. "
    "By default text, or jsonl if it is that.",
)
@click.option(
    "--to", "target", type=click.Choice(list(FORMATS)), default="spmrl", help="The output format."
)
@common.options(WordOptions)
@common.threads_option
@common.options(Stream)
def command(model: str | None, target: str, split: Split, **options: Any) -> None:
    """Write the weighted lattices that the parser would search."""
    stream = common.take(Stream, options)
    parser = load(model, split="line" if stream.source == "lines" else split, **options)
    stream.run(LatticeJob(parser, target), [model, options["camel_db"]])
