"""`shabaka lattice`"""

import click

from shabaka.cli import common
from shabaka.inputs import RAW_SOURCES, read_inputs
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
    type=click.Choice(RAW_SOURCES),
    default="text",
    help="Raw text, or one sentence a line.",
)
@click.option(
    "--to", "target", type=click.Choice(list(FORMATS)), default="spmrl", help="The output format."
)
@common.split_option
@common.analyzer_option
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
) -> None:
    """Write the weighted lattices that the parser would search."""
    parser = load(model, split="line" if source == "lines" else split)
    with common.writer(output, [*files, model]) as write:
        for sentence in read_inputs(parser, files, source, encoding, script, common.warn):
            write(format_lattice(sentence, parser.segmenter.lattice(sentence), target))
