"""A treebank's files as the benchmarks give them to a parser, and Shabaka's runs on them."""

import re
from collections.abc import Iterable
from pathlib import Path

import click
from timing import SHABAKA, Cost, measure

from shabaka.grammar.preparation import Preparation
from shabaka.treebank.reading import ReadOptions, read_treebank
from shabaka.treebank.tree import TOP, Tree

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class Workspace:
    """The files that both parsers get."""

    def __init__(self, folder: Path, train: Path, dev: Path) -> None:
        self.folder = folder
        trees = read_trees(train)
        rooted = [f"(ROOT{str(tree).removeprefix(f'({TOP}')}" for tree in trees]
        self.train = self.write("train.ptb", rooted)
        gold = [str(Preparation().clean(tree)) for tree in read_trees(dev)]
        self.gold = self.write("gold.ptb", gold)
        sentences = [re.findall(r"([^\s()]+)\)", tree) for tree in gold]
        self.token_count = sum(map(len, sentences))
        self.tokens = self.write("dev.txt", map(" ".join, sentences))
        self.output, self.log = folder / "output.ptb", folder / "last.log"

    def write(self, name: str, lines: Iterable[str]) -> Path:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return self.folder / name

    def train_shabaka(self, name: str, *options: object) -> Cost:
        command = [*SHABAKA, "train", "grammar", self.train, "-o", self.folder / name]
        return measure([*command, "--threads", 1, *options], self.log)

    def parse_shabaka(self, name: str, *options: object) -> Cost:
        command = [*SHABAKA, "parse", self.tokens, "--model", self.folder / name]
        formats = ["--from", "tokens", "--to", "brackets", "-o", self.output]
        cost = measure([*command, *formats, "--threads", 1, *options], self.log)
        click.echo(self.log.read_text("utf-8"), nl=False)  # Names every fallback.
        return cost


def read_trees(path: Path) -> list[Tree]:
    treebank = read_treebank([path], ReadOptions(skip_malformed=True, trees_only=True))
    return [sentence.tree for sentence in treebank.sentences if sentence.tree]
