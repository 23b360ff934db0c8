"""`shabaka lattice`"""

from typing import Any

import click

from shabaka.cli import common
from shabaka.cli.streaming import Stream
from shabaka.corpus.jobs import Job
from shabaka.corpus.reading import WORD_SOURCES
from shabaka.lattice.formats import FORMATS
from shabaka.options import WordOptions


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
@common.target_option(FORMATS, "The output format.")
@common.options(WordOptions)
@common.options(Stream)
def command(target: str, **options: Any) -> None:
    """Write the weighted lattices that the parser would search."""
    stream = common.take(Stream, options)
    stream.run(Job(stream.load(**options), "words_to_lattices", target))
