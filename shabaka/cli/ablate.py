"""`shabaka ablate`"""

from pathlib import Path
from typing import Any

import click

from shabaka.cli import common
from shabaka.corpus.paths import is_one_output, work_path
from shabaka.experiments.ablation.experiment import AblationOptions, ablate
from shabaka.experiments.tables import json_data
from shabaka.storage.checkpoint import exclusive


@click.command("ablate")
@click.argument("train")
@click.argument("dev")
@common.options(AblationOptions, without="raw documents")
@click.option(
    "--checkpoint",
    metavar="FILE",
    help="Keep the trained cells here, for later runs too. By default they are kept until the "
    "end, in OUTPUT.checkpoint or ablate.checkpoint.",
)
@common.json_option
@common.output_option
def command(
    train: str, dev: str, checkpoint: str | None, as_json: bool, output: str, **given: Any
) -> None:
    """Show which tag sets and features help dependency parsing.

    A run that is stopped resumes when it is repeated.
    """
    options = AblationOptions(**given)
    if options.camel_db and options.analyzer != "camel":
        raise click.UsageError("--camel-db needs --analyzer camel")
    path = Path(checkpoint) if checkpoint else work_path(output, ".checkpoint", "ablate")
    if is_one_output(path, output):
        raise click.UsageError("--checkpoint and -o name one file; give each its own")
    for target in (output, path):
        common.protect(target, [train, dev, options.camel_db])
    with exclusive(path):
        with common.writer(output, ()) as write:
            found = ablate(train, dev, options, path, common.warn)
            write(common.json_text(json_data(found)) if as_json else found.markdown())
        if checkpoint is None:  # It goes only once the output is in place.
            path.unlink(missing_ok=True)
