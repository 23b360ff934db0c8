"""`shabaka eval`"""

from typing import Any

import click

from shabaka.cli import common
from shabaka.experiments.options import EvalOptions
from shabaka.experiments.scoring.experiment import evaluate_systems


@click.command("eval")
@click.argument("gold")
@click.argument("system")
@click.argument("other", required=False)
@common.json_option
@common.output_option
@common.options(EvalOptions)
def command(other: str | None, as_json: bool, output: str, **given: Any) -> None:
    """Score brackets or dependencies, even where tokens or sentence ends differ from gold.

    With OTHER, test whether that system differs from SYSTEM. --script, --raw, --documents and
    --skip-malformed are about GOLD.
    """
    names = ("gold", "system", "parameters", "model", "raw", "documents")
    inputs = [other, *given["train"], *(given[name] for name in names)]
    if inputs.count("-") > 1:
        raise click.UsageError("only one file can be standard input")
    if given["train"] and given["model"]:
        raise click.UsageError("give --train or --model, not both")
    with common.writer(output, inputs) as write:
        first, *others = evaluate_systems(EvalOptions(**given), other)
        for note in dict.fromkeys(note for result in (first, *others) for note in result.notes):
            common.warn(note)
        write(common.json_text(first.to_json(*others)) if as_json else first.tables(*others))
