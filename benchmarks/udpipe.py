"""Parse raw texts with `shabaka parse` and with UDPipe 1, in turn, and print a Markdown table.

UDPIPE is a model for the `ufal.udpipe` package. Times are of whole processes on one thread, and
the best of several runs. Every row of a text counts the same tokens, which are Shabaka's. The
first sentence is timed as a process that has nothing else to parse.
"""

import compileall
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from tabulate import tabulate
from timing import SHABAKA, best_costs, count_tokens
from workspace import FILE

import shabaka

PEER = "UDPipe 1"
RUN_PEER = """
import sys
from ufal.udpipe import Model, Pipeline
model, text, _, output = sys.argv[1:]
model = Model.load(model) or sys.exit(f"{model} is no UDPipe model")
pipeline = Pipeline(model, "tokenize", Pipeline.DEFAULT, Pipeline.DEFAULT, "conllu")
with open(text, encoding="utf-8") as lines, open(output, "w", encoding="utf-8") as parsed:
    parsed.write(pipeline.process(lines.read()))
"""
SCHEMES = {"Shabaka, UD": "--scheme ud --split treebank", "Shabaka, CATiB": ""}
FIRST_WORDS = 25
METRICS = ("Words", "UPOS", "LAS")


def scores(gold: Path, system: Path, is_catib: bool) -> list[float]:
    from udtools.udeval import evaluate, load_conllu_file  # Children would inherit its memory.

    if is_catib:
        converted = system.with_name("gold")
        subprocess.run([*SHABAKA, "convert", gold, "-o", converted], check=True)
        gold = converted
    found = evaluate(load_conllu_file(str(gold)), load_conllu_file(str(system)))
    return [round(100 * found[metric].f1, 2) for metric in METRICS]


@click.command(help=__doc__)
@click.argument("udpipe", type=FILE)
@click.argument("texts", nargs=-1, required=True, type=FILE)
@click.option("--gold", type=FILE, help="Plain UD CoNLL-U for the last text, to score by udeval.")
@click.option("--options", default="", help="More for `shabaka parse`, such as '--model M'.")
@click.option("--runs", default=3, show_default=True, type=click.IntRange(1))
def main(udpipe: Path, texts: tuple[Path, ...], gold: Path | None, options: str, runs: int) -> None:
    # As pip does on installing. A checkout may have no bytecode.
    for package in Path(shabaka.__file__).parent.glob("[!_]*/"):
        compileall.compile_dir(package, quiet=1)
    compileall.compile_dir(Path(shabaka.__file__).parent, quiet=1)
    commands: dict[str, list] = {PEER: [sys.executable, "-c", RUN_PEER, udpipe]}
    for name, own in SCHEMES.items():
        commands[name] = [*SHABAKA, "parse", "--threads", 1, *shlex.split(f"{own} {options}")]
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        short = folder / "short.txt"
        short.write_text(" ".join(texts[0].read_text("utf-8").split()[:FIRST_WORDS]), "utf-8")
        starts = best_costs(commands, short, folder, runs)
        for text in texts:
            costs = best_costs(commands, text, folder, runs)
            tokens = count_tokens(folder / next(iter(SCHEMES)))
            for name, (seconds, cpu_seconds, megabytes) in costs.items():
                speeds = round(tokens / seconds), round(tokens / cpu_seconds)
                ratio, start = costs[PEER].seconds / seconds, starts[name].seconds
                rows.append([text.name, tokens, name, *speeds, ratio, round(megabytes), start])
        for row, name in zip(rows[-len(commands) :], commands, strict=True) if gold else ():
            row += scores(gold, folder / name, name.endswith("CATiB"))
    headers = ["Text", "Tokens", "System", "Tokens a second", "By processor time", "Ratio", "MB"]
    headers += ["First sentence, s", *(METRICS if gold else ())]
    rows = [row + [None] * (len(headers) - len(row)) for row in rows]
    click.echo(tabulate(rows, headers, "github", floatfmt=".2f", intfmt=","))


if __name__ == "__main__":
    main()
