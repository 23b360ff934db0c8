"""`shabaka eval`"""

import json
from typing import Any

import click

from shabaka.cli import common


@click.command("eval")
@click.argument("gold")
@click.argument("system")
@click.argument("other", required=False)
@click.option("--json", "as_json", is_flag=True, help="Give JSON instead of tables.")
@click.option("--intervals", is_flag=True, help="Add bootstrap intervals, as OTHER does.")
@click.option("--tedeval", is_flag=True, help="Add TedEval, labelled and unlabelled.")
@click.option(
    "--attachments", is_flag=True, help="Add accuracy by type of attachment, and agreement."
)
@click.option("-p", "--parameters", "--params", metavar="FILE", help="An EVALB parameter file.")
@click.option("--function-labels", is_flag=True, help="Tell NP-SBJ from NP-OBJ.")
@click.option(
    "--unparsed",
    type=click.Choice(["penalize", "skip"]),
    default="penalize",
    help="Score a sentence without a parse as wrong, or leave it out as EVALB does.",
)
@click.option(
    "--max-length",
    type=click.IntRange(1),
    metavar="N",
    help="Score only the gold sentences of at most N tokens.",
)
@click.option(
    "--allow-differences", is_flag=True, help="Go on where the texts differ in a few words."
)
@click.option("--train", metavar="FILE", multiple=True, help="A treebank whose words are seen.")
@click.option(
    "--model", metavar="FILE", help="A model whose words are seen; for Arabic, the bundled one."
)
@common.output_option
@common.encoding_option
@click.option("--system-encoding", metavar="TEXT", help="If it is not that of --encoding.")
@common.script_option
@common.language_option
@common.raw_option
@common.documents_option
@common.skip_option
def command(
    gold: str,
    system: str,
    other: str | None,
    as_json: bool,
    intervals: bool,
    unparsed: str,
    output: str,
    **given: Any,
) -> None:
    """Score brackets or dependencies, even where tokens or sentence ends differ from gold.

    With OTHER, test whether that system differs from SYSTEM. --script, --raw, --documents and
    --skip-malformed are about GOLD.
    """
    from shabaka.experiments.scoring.experiment import EvalOptions, evaluate_systems
    from shabaka.experiments.scoring.results import (  # Slow to import.
        comparison_json,
        comparison_tables,
    )
    from shabaka.treebank.reading import ReadOptions

    names = ("encoding", "script", "language", "raw", "documents", "skip_malformed")
    reading = {name: given.pop(name) for name in names}
    options = EvalOptions(skip_unparsed=unparsed == "skip", reading=ReadOptions(**reading), **given)
    inputs = [gold, system, other, *given["train"], given["parameters"], given["model"]]
    inputs += [reading["raw"], reading["documents"]]
    if inputs.count("-") > 1:
        raise click.UsageError("only one file can be standard input")
    if options.train and options.model:
        raise click.UsageError("give --train or --model, not both")
    with common.writer(output, inputs) as write:
        results = evaluate_systems(gold, [system] if other is None else [system, other], options)
        for note in dict.fromkeys(note for result in results for note in result.notes):
            common.warn(note)
        if as_json:
            record = comparison_json(*results) if other else results[0].to_json(intervals)
            write(json.dumps(record, ensure_ascii=False, indent=2) + "\n")
        else:
            write(comparison_tables(*results) if other else results[0].tables(intervals))
