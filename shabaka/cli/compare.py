"""`shabaka compare`"""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

import click
from tqdm import tqdm

from shabaka.cli import analysis, common
from shabaka.corpus.paths import is_one_output
from shabaka.experiments.comparison.experiment import TOP_K, compare
from shabaka.grammar.settings import BEAMS
from shabaka.lattice.settings import LatticeOptions
from shabaka.model import DependencySource, Scheme
from shabaka.treebank.reading import ReadOptions
from shabaka.treebank.scripts import Script


def _numbers(_context: object, _parameter: object, text: str) -> list[int]:
    parts = text.replace(",", " ").split()
    if not all(part.isdecimal() and int(part) for part in parts):
        raise click.BadParameter(f"{text!r} is not a list of numbers from 1 up, such as 2,3,5")
    return list(map(int, parts))


def _named_files(_context: object, _parameter: object, values: tuple[str, ...]) -> dict[str, str]:
    files: dict[str, str] = {}
    for value in values:
        name, _, path = value.partition("=")
        if not (name.strip() and path) or Path(value).exists():
            name, path = Path(value).name, value
        if path == "-":
            raise click.BadParameter("it cannot be standard input; name a file")
        if name in files:
            raise click.BadParameter(f"two rows would be called {name!r}; name them as NAME=FILE")
        files[name] = path
    return files


@click.command("compare")
@click.argument("gold", nargs=-1, required=True)
@common.model_option
@click.option("--report", metavar="OUT.html", help="Also write a page with plots and trees.")
@click.option("--json", "as_json", is_flag=True, help="Give JSON instead of Markdown tables.")
@click.option("--latex", is_flag=True, help="Give LaTeX tables.")
@common.output_option
@click.option(
    "--scheme",
    type=click.Choice(get_args(Scheme)),
    default="catib",
    help="The dependencies to score. UD needs a UD treebank.",
)
@click.option(
    "--deps",
    type=click.Choice(get_args(DependencySource)),
    default="best",
    help="Their source, as in parse.",
)
@click.option("--encoder/--no-encoder", default=True, help="Off, the plain grammar parses alone.")
@click.option("--tedeval", is_flag=True, help="Score by TedEval too, which is slow.")
@analysis.analyzer_options
@analysis.analyses_option
@click.option(
    "--segmentation",
    "segmentations",
    metavar="[NAME=]FILE",
    multiple=True,
    callback=_named_files,
    help="Add a row for another tool's tokens: CoNLL, brackets, or text with spaces or + between.",
)
@click.option(
    "--top-k",
    metavar="K,...",
    default=",".join(map(str, TOP_K)),
    callback=_numbers,
    help="Add a row with this many analyses of a word, for each number.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=LatticeOptions().threshold,
    help="The least posterior of an analysis in the weighted lattices.",
)
@click.option("--beam", type=click.Choice(list(BEAMS)), default="normal", help="As in parse.")
@common.threads_option
@common.encoding_option
@common.script_option
@common.language_option
@common.raw_option
@common.documents_option
@common.skip_option
def command(
    gold: tuple[str, ...],
    report: str | None,
    as_json: bool,
    latex: bool,
    output: str,
    beam: str,
    script: Script | None,
    language: str | None,
    raw: str | None,
    documents: str | None,
    skip_malformed: bool,
    **options: Any,
) -> None:
    """Compare gold tokens, 1-best pipelines and lattices on a treebank's text."""
    if as_json and latex:
        raise click.UsageError("--json and --latex both go to the output; choose one")
    if report and is_one_output(report, output):
        raise click.UsageError(
            "--report and the tables would go to one place; give it another name"
        )
    inputs = [*gold, raw, documents, *options["segmentations"].values()]
    inputs += [options[name] for name in ("model", "camel_db", "analyses")]
    reading = ReadOptions(
        options["encoding"], skip_malformed, documents, raw, script, language=language
    )
    with ExitStack() as stack:
        # Opened before the work, so that a wrong name costs no time.
        write = stack.enter_context(common.writer(output, inputs))
        write_page = stack.enter_context(common.writer(report, inputs)) if report else None
        treebank = common.read_reporting(gold, reading)
        with tqdm(total=len(treebank.sentences), unit="sentence", disable=None, leave=False) as bar:
            comparison = compare(
                treebank, settings=BEAMS[beam], progress=bar.update, warn=common.warn, **options
            )
        if as_json:
            write(json.dumps(comparison.to_json(), ensure_ascii=False, indent=2) + "\n")
        else:
            write(comparison.to_latex() if latex else str(comparison))
        if write_page:
            write_page(comparison.to_html())
