"""`shabaka lattice`"""

from typing import Any

import click

from shabaka.cli import common
from shabaka.cli.analysis import lattice_options
from shabaka.inputs import WORD_SOURCES, Reader
from shabaka.lattice.formats import FORMATS, format_lattice
from shabaka.pipeline import Split, load
from shabaka.treebank.scripts import Script


@click.command("lattice")
@common.files_argument
@common.model_option
@common.output_option
@click.option(
    "--from",
    "source",
    type=click.Choice(WORD_SOURCES),
    default="text",
    help="Raw text, one sentence a line, or MADAMIRA's output.",
)
@click.option(
    "--to", "target", type=click.Choice(list(FORMATS)), default="spmrl", help="The output format."
)
@common.split_option
@lattice_options
@common.encoding_option
@common.script_option
def command(
    files: tuple[str, ...],
    model: str | None,
    output: str,
    source: str,
    target: str,
    split: Split,
    encoding: str,
    script: Script | None,
    **options: Any,
) -> None:
    """Write the weighted lattices that the parser would search."""
    parser = load(model, split="line" if source == "lines" else split, **options)
    items = Reader(parser, source, encoding, script, common.warn).read(files)
    with common.writer(output, [*files, model, options["camel_db"]]) as write:
        for sentence, analyses, _ in items:
            write(format_lattice(sentence, parser.frontend.lattice(sentence, analyses), target))
