"""Train and parse beside the Berkeley parser 1.7, on the same trees, and print a table.

Every time is of a whole process. Ratios to Berkeley are of processor time, which other work on
the machine disturbs least, and those of threads are by the clock. The run takes about an hour
on a treebank of half a million tokens, nearly all of it Berkeley's.
"""

import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import mean

import click
from timing import SHABAKA, Cost, measure

from shabaka.grammar.preparation import Preparation
from shabaka.treebank.reading import ReadOptions, read_treebank
from shabaka.treebank.tree import TOP, Tree

SEEDS = (0, 1, 2)
PRODUCT = 4
LONG_SENTENCE = 400
# All lengths, punctuation counted, function tags ignored.
EVALB_PARAMETERS = "MAX_ERROR 10000\nLABELED 1\nDELETE_LABEL TOP\nDELETE_LABEL ROOT\n"

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class Workspace:
    """The files that both parsers get, and their scoring."""

    def __init__(self, folder: Path, train: Path, dev: Path, evalb: Path) -> None:
        self.folder, self.evalb = folder, evalb
        trees = read_trees(train)
        rooted = [f"(ROOT{str(tree).removeprefix(f'({TOP}')}" for tree in trees]
        self.train = self.write("train.ptb", rooted)
        self.half = self.write("half.ptb", rooted[::2])
        gold = [str(Preparation().clean(tree)) for tree in read_trees(dev)]
        self.gold = self.write("gold.ptb", gold)
        sentences = [re.findall(r"([^\s()]+)\)", tree) for tree in gold]
        tokens = [token for sentence in sentences for token in sentence]
        self.token_count = len(tokens)
        self.tokens = self.write("dev.txt", map(" ".join, sentences))
        starts = range(0, 5 * LONG_SENTENCE, LONG_SENTENCE)
        self.long = self.write("long.txt", (" ".join(tokens[i:][:LONG_SENTENCE]) for i in starts))
        self.parameters = self.write("evalb.prm", [EVALB_PARAMETERS])
        self.output, self.log = folder / "output.ptb", folder / "last.log"

    def write(self, name: str, lines: Iterable[str]) -> Path:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return self.folder / name

    def f1(self) -> float:
        """Of the last output, with Berkeley's unlabelled root named."""
        lines = self.output.read_text("utf-8").splitlines()
        named = self.write("named.ptb", (re.sub(r"^\( ", f"({TOP} ", line) for line in lines))
        command = [self.evalb, "-p", self.parameters, self.gold, named]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        figures = dict(re.findall(r"^(.+?) *= +([\d.]+)$", report, re.MULTILINE)[::-1])
        if dropped := len(lines) - int(figures["Number of Valid sentence"]):
            click.echo(f"EVALB left out {dropped} sentences")
        return float(figures["Bracketing FMeasure"])

    def train_shabaka(self, name: str, *options: object, trees: Path | None = None) -> Cost:
        command = [*SHABAKA, "train", "grammar", trees or self.train, "-o", self.folder / name]
        return measure([*command, "--threads", 1, *options], self.log)

    def parse_shabaka(self, name: str, *options: object, tokens: Path | None = None) -> Cost:
        command = [*SHABAKA, "parse", tokens or self.tokens, "--model", self.folder / name]
        formats = ["--from", "tokens", "--to", "brackets", "-o", self.output]
        cost = measure([*command, *formats, "--threads", 1, *options], self.log)
        click.echo(self.log.read_text("utf-8"), nl=False)  # Names every fallback.
        return cost


def read_trees(path: Path) -> list[Tree]:
    treebank = read_treebank([path], ReadOptions(skip_malformed=True, trees_only=True))
    return [sentence.tree for sentence in treebank.sentences if sentence.tree]


def average(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(mean, zip(*costs, strict=True)))


@click.command(help=__doc__)
@click.argument("train", type=FILE)
@click.argument("dev", type=FILE)
@click.option("--jar", type=FILE, required=True, help="BerkeleyParser-1.7.jar")
@click.option("--evalb", type=FILE, required=True, help="EVALB, built for long sentences.")
def main(train: Path, dev: Path, jar: Path, evalb: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        compare(Workspace(Path(folder), train, dev, evalb.resolve()), jar)


def compare(work: Workspace, jar: Path) -> None:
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
    row("Berkeley", peer_training, peer_parsing, work.f1())
    training = average([work.train_shabaka(f"seed{seed}", "--seed", seed) for seed in SEEDS])
    for beam in ("normal", "narrow", "wide"):
        runs = [(work.parse_shabaka(f"seed{seed}", "--beam", beam), work.f1()) for seed in SEEDS]
        scores = [f1 for _, f1 in runs]
        row(f"{beam} beam {scores}", training, average(cost for cost, _ in runs), mean(scores))
    product = work.train_shabaka("product", "--grammars", PRODUCT)
    row(f"product of {PRODUCT}", product, work.parse_shabaka("product"), work.f1())

    two = average([work.train_shabaka("two", "--threads", 2, "--seed", seed) for seed in SEEDS])
    same = (work.folder / "two").read_bytes() == (work.folder / f"seed{SEEDS[-1]}").read_bytes()
    click.echo(f"training on two threads: {training.seconds / two.seconds:.2f} times one")
    click.echo(f"the same model on two threads: {same}")
    half = work.train_shabaka("half", trees=work.half)
    click.echo(f"training on all trees: {training.seconds / half.seconds:.2f} times half of them")
    larger = work.write(
        "larger.txt",
        work.tokens.read_text("utf-8").splitlines() * (1 + 300_000 // work.token_count),
    )
    for name, tokens in (("dev", work.tokens), ("dev repeated to 300,000 tokens", larger)):
        one, two = (work.parse_shabaka("seed0", "--threads", n, tokens=tokens) for n in (1, 2))
        click.echo(f"parsing {name} on two threads: {one.seconds / two.seconds:.2f} times one")
    cost = work.parse_shabaka("seed0", tokens=work.long)
    click.echo(
        f"five runs of {LONG_SENTENCE} tokens: {cost.seconds:.1f} s, {cost.megabytes:.0f} MB"
    )


if __name__ == "__main__":
    main()
