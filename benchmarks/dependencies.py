"""Train both dependency parsers on gold morphology, and MaltParser 1.9 if given, and print a table.

Times are processor seconds of whole processes on one thread. Speed is that of parsing the training
file: as a command, which also reads and writes it, and by the parser alone, with cold caches.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from timing import SHABAKA, Cost, measure
from workspace import FILE
from xopen import xopen

from shabaka.dependency.parser import DependencyParser
from shabaka.dependency.settings import ALGORITHMS
from shabaka.evaluation.scoring import score
from shabaka.model import Model, parser_name
from shabaka.treebank.reading import read_treebank


def without_ranges(source: Path, target: Path) -> Path:
    """Plain CoNLL-X for MaltParser, whose default features read the fifth column as the tag."""
    with xopen(source, encoding="utf-8") as lines, target.open("w", encoding="utf-8") as output:
        for line in lines:
            cells = line.split("\t")
            if not line.strip():
                output.write("\n")
            elif cells[0].isdecimal():
                cells[4] = cells[3] if cells[4] == "_" else cells[4]
                output.write("\t".join([*cells[:8], "_", "_\n"]))
    return target


def parser_seconds(model_path: str, treebank: str, algorithm: str) -> None:
    model = Model.load(model_path)
    parser = model.unpack(parser_name(model.schemes[0], algorithm), DependencyParser.from_section)
    sentences = [sentence.tokens for sentence in read_treebank([treebank]).sentences]
    start = time.process_time()
    for tokens in sentences:
        parser.parse(tokens)
    print(time.process_time() - start)


class Benchmark:
    def __init__(self, folder: Path, train: Path, dev: Path) -> None:
        self.folder, self.train, self.dev = folder, train, dev
        self.log, self.output = folder / "log", folder / "output.conll"
        self.tokens = read_treebank([train]).record["tokens"]

    def row(self, name: str, training: Cost, parsing: Cost, alone: str, gold: Path) -> None:
        scores = score(*(read_treebank([path]).sentences for path in (gold, self.output)))
        cells = [name, *(f"{scores[metric].f1:.2f}" for metric in ("UAS", "LAS"))]
        cells += f"{training.cpu_seconds:.1f}", f"{training.megabytes:.0f}"
        click.echo(" | ".join([*cells, f"{self.tokens / parsing.cpu_seconds:.0f}", alone]))

    def shabaka(self, algorithm: str, configuration: str, features: str | None) -> None:
        model = self.folder / "model"
        options = ["--parser", algorithm, "--configuration", configuration]
        options += ["--features", features] if features else []
        training = measure([*SHABAKA, "train", "deps", self.train, "-o", model, *options], self.log)
        parse = [*SHABAKA, "parse", "--model", model, "--from", "conllu", "--threads", 1]
        parsing = measure([*parse, self.train, "-o", self.output], self.log)
        measure([*parse, self.dev, "-o", self.output], self.log)
        code = "import sys, dependencies; dependencies.parser_seconds(*sys.argv[1:])"
        command = [sys.executable, "-c", code, model, self.train, algorithm]
        seconds = float(subprocess.check_output(command, cwd=Path(__file__).parent))
        name = f"{algorithm}, {configuration} {features or ''}".strip()
        self.row(name, training, parsing, f"{self.tokens / seconds:.0f}", self.dev)

    def malt(self, jar: Path) -> None:
        train = without_ranges(self.train, self.folder / "train.conll")
        dev = without_ranges(self.dev, self.folder / "dev.conll")
        malt = ["java", "-XX:+UseSerialGC", "-jar", jar, "-w", self.folder, "-c", "malt"]
        malt += ["-ic", "UTF-8", "-oc", "UTF-8"]
        training = measure([*malt, "-i", train, "-m", "learn", "-a", "nivreeager"], self.log)
        parsing = measure([*malt, "-i", train, "-m", "parse", "-o", self.output], self.log)
        measure([*malt, "-i", dev, "-m", "parse", "-o", self.output], self.log)
        self.row("MaltParser", training, parsing, "", dev)


@click.command(help=__doc__)
@click.argument("train", type=FILE)
@click.argument("dev", type=FILE)
@click.option("--jar", type=FILE, help="maltparser-1.9.x.jar, with its lib folder beside it.")
@click.option("--features", default="CORE12", help="Those of the paper's configuration.")
def main(train: Path, dev: Path, jar: Path | None, features: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        benchmark = Benchmark(Path(folder), train.resolve(), dev)
        click.echo("parser | UAS | LAS | training, s | MB | tokens/s: command | parser alone")
        if jar:
            benchmark.malt(jar)
        for algorithm in ALGORITHMS:
            benchmark.shabaka(algorithm, "paper", features)
            benchmark.shabaka(algorithm, "rich", None)


if __name__ == "__main__":
    main()
