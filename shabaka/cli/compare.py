"""`shabaka compare`"""

from contextlib import nullcontext
from typing import Any

import click
from tqdm import tqdm

from shabaka.cli import common
from shabaka.corpus.paths import is_one_output
from shabaka.experiments.comparison.experiment import compare
from shabaka.experiments.options import CompareOptions
from shabaka.treebank.reading import ReadOptions


@click.command("compare")
@click.argument("gold", nargs=-1, required=True)
@common.model_option
@click.option("--report", metavar="OUT.html", help="Also write a page with plots and trees.")
@common.json_option
@click.option("--latex", is_flag=True, help="Give LaTeX tables.")
@common.output_option
@common.options(CompareOptions)
def command(
    gold: tuple[str, ...], report: str | None, as_json: bool, latex: bool, output: str, **given: Any
) -> None:
    """Compare gold tokens, 1-best pipelines and lattices on a treebank's text."""
    if as_json and latex:
        raise click.UsageError("--json and --latex both go to the output; choose one")
    if report and is_one_output(report, output):
        raise click.UsageError("--report and the tables would go to one place; rename one")
    inputs = [given[name] for name in ("raw", "documents", "model", "camel_db", "analyses")]
    inputs += [*gold, *(given["segmentations"] or {}).values()]
    page = common.writer(report, inputs) if report else nullcontext()
    # Opened before the work, so that a wrong name costs no time.
    with common.writer(output, inputs) as write, page as write_page:
        treebank = common.read_reporting(gold, common.take(ReadOptions, dict(given)))
        with tqdm(total=len(treebank.sentences), unit="sentence", disable=None, leave=False) as bar:
            found = compare(treebank, progress=bar.update, warn=common.warn, **given)
        if as_json:
            write(common.json_text(found.to_json()))
        else:
            write(found.to_latex() if latex else str(found))
        if write_page:
            write_page(found.to_html())
