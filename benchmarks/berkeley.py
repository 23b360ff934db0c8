"""Train and parse beside the Berkeley parser 1.7, on the same trees, and print a table.

Every time is of a whole process on one thread. Ratios are of processor time, which other work on
the machine disturbs least. On half a million tokens the run takes about an hour.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

import click
from timing import Cost, measure
from workspace import FILE, Workspace

from shabaka.treebank.tree import TOP

SEEDS = (0, 1, 2)
PRODUCT = 4
# All lengths, punctuation counted, function tags ignored.
EVALB_PARAMETERS = "MAX_ERROR 10000\nLABELED 1\nDELETE_LABEL TOP\nDELETE_LABEL ROOT\n"


def bracket_f1(work: Workspace, evalb: Path) -> float:
    """Of the last output, with Berkeley's unlabelled root named."""
    lines = work.output.read_text("utf-8").splitlines()
    named = work.write("named.ptb", (re.sub(r"^\( ", f"({TOP} ", line) for line in lines))
    command = [evalb, "-p", work.write("evalb.prm", [EVALB_PARAMETERS]), work.gold, named]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    figures = dict(re.findall(r"^(.+?) *= +([\d.]+)$", report, re.MULTILINE)[::-1])
    if dropped := len(lines) - int(figures["Number of Valid sentence"]):
        click.echo(f"EVALB left out {dropped} sentences")
    return float(figures["Bracketing FMeasure"])


def average(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(mean, zip(*costs, strict=True)))


@click.command(help=__doc__)
@click.argument("train", type=FILE)
@click.argument("dev", type=FILE)
@click.option("--jar", type=FILE, required=True, help="BerkeleyParser-1.7.jar")
@click.option("--evalb", type=FILE, required=True, help="EVALB, built for long sentences.")
def main(train: Path, dev: Path, jar: Path, evalb: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        compare(Workspace(Path(folder), train, dev), jar, evalb.resolve())


def compare(work: Workspace, jar: Path, evalb: Path) -> None:
    java, grammar = ["java", "-XX:+UseSerialGC"], work.folder / "berkeley.gr"
    trainer = [*java, "-cp", jar, "edu.berkeley.nlp.PCFGLA.GrammarTrainer", "-path", work.train]
    peer_training = measure(
        [*trainer, "-treebank", "SINGLEFILE", "-SMcycles", 5, "-out", grammar], work.log
    )
    files = ["-inputFile", work.tokens, "-outputFile", work.output]
    peer_parsing = measure(
        [*java, "-jar", jar, "-gr", grammar, "-maxLength", 500, *files], work.log
    )

    def row(name: str, training: Cost, parsing: Cost, f1: float) -> None:
        cells = [name]
        for cost, peer in ((training, peer_training), (parsing, peer_parsing)):
            cells += f"{cost.cpu_seconds:.2f}", f"{peer.cpu_seconds / cost.cpu_seconds:.1f}"
            cells += f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}"
        speed = work.token_count / parsing.cpu_seconds
        click.echo(" | ".join([*cells, f"{speed:.0f}", f"{f1:.2f}"]))

    costs = "CPU s | ratio | clock s | MB"
    click.echo(f"parser | training: {costs} | parsing: {costs} | tokens/s | F1")
    row("Berkeley", peer_training, peer_parsing, bracket_f1(work, evalb))
    training = average([work.train_shabaka(f"seed{seed}", "--seed", seed) for seed in SEEDS])
    for beam in ("normal", "narrow", "wide"):
        runs = [
            (work.parse_shabaka(f"seed{seed}", "--beam", beam), bracket_f1(work, evalb))
            for seed in SEEDS
        ]
        scores = [f1 for _, f1 in runs]
        row(f"{beam} beam {scores}", training, average(cost for cost, _ in runs), mean(scores))
    product = work.train_shabaka("product", "--grammars", PRODUCT)
    row(f"product of {PRODUCT}", product, work.parse_shabaka("product"), bracket_f1(work, evalb))


if __name__ == "__main__":
    main()
