"""Time `shabaka parse TEXT` beside the `shabaka` executable of another checkout, in one run.

Times are of whole processes on one thread, and the best of several runs. Both rows count the
tokens of this checkout's output.
"""

import re
import shlex
import tempfile
from pathlib import Path

import click
from tabulate import tabulate
from timing import SHABAKA, best_costs, count_tokens, first_words
from workspace import FILE


@click.command(help=__doc__)
@click.argument("text", type=FILE)
@click.argument("other", type=FILE)
@click.option("--words", default=100_000, show_default=True, help="How much of the text to take.")
@click.option("--options", default="", help="More for both commands, such as '--scheme ud'.")
@click.option("--runs", default=3, show_default=True, type=click.IntRange(1))
def main(text: Path, other: Path, words: int, options: str, runs: int) -> None:
    parse = ["parse", "--threads", 1, *shlex.split(options)]
    # With this checkout on its path, the other would run this one's code.
    theirs = ["env", "-u", "PYTHONPATH", other.absolute()]
    commands = {"other": [*theirs, *parse], "this": [*SHABAKA, *parse]}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        costs = best_costs(commands, first_words(text, words, folder / "text"), folder, runs)
        tokens = count_tokens(folder / "this")
        # Confidences round otherwise in another build of the kernels.
        outputs = {re.sub(rb"Conf=[\d.]+", b"", (folder / name).read_bytes()) for name in commands}
    rows = [
        [name, seconds, cpu, round(tokens / cpu), costs["other"].cpu_seconds / cpu, round(memory)]
        for name, (seconds, cpu, memory) in costs.items()
    ]
    headers = ["Checkout", "Clock, s", "Processor, s", "Tokens a second", "Ratio", "MB"]
    click.echo(tabulate(rows, headers, "github", floatfmt=".2f", intfmt=","))
    click.echo(f"{tokens:,} tokens; the same output, confidences aside: {len(outputs) == 1}")


if __name__ == "__main__":
    main()
