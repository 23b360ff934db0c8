"""How training and parsing scale with threads, with the treebank and with sentence length.

Times are of whole processes, by the clock, so the machine must be idle.
"""

import tempfile
from pathlib import Path
from statistics import median

import click
from workspace import FILE, Workspace

LARGE_INPUT = 200_000
LONG_SENTENCE = 400
REPEATS = 3


@click.command(help=__doc__)
@click.argument("train", type=FILE)
@click.argument("dev", type=FILE)
def main(train: Path, dev: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Workspace(Path(folder), train, dev)
        training(work)
        parsing(work)


def training(work: Workspace) -> None:
    one, two = (work.train_shabaka(f"threads{n}", "--threads", n).seconds for n in (1, 2))
    same = len({(work.folder / f"threads{n}").read_bytes() for n in (1, 2)}) == 1
    click.echo(f"training on two threads: {one / two:.2f} times one; the same model: {same}")
    trees = work.write("half.ptb", work.train.read_text("utf-8").splitlines()[::2])
    half = work.train_shabaka("half", trees=trees).seconds
    click.echo(f"training on all trees: {one / half:.2f} times half of them")


def parsing(work: Workspace) -> None:
    lines = work.tokens.read_text("utf-8").splitlines()
    for copies in (1, round(LARGE_INPUT / work.token_count)):
        path = work.write("copies.txt", lines * copies)
        pairs = [
            [work.parse_shabaka("threads1", "--threads", n, tokens=path).seconds for n in (1, 2)]
            for _ in range(REPEATS)
        ]
        ratio = median(one / two for one, two in pairs)
        click.echo(
            f"parsing {copies * work.token_count} tokens on two threads: {ratio:.2f} times one"
        )
    tokens = " ".join(lines).split()
    runs = (" ".join(tokens[i * LONG_SENTENCE :][:LONG_SENTENCE]) for i in range(5))
    cost = work.parse_shabaka("threads1", tokens=work.write("long.txt", runs))
    click.echo(f"five sentences of {LONG_SENTENCE} tokens: {cost.seconds:.1f} s")


if __name__ == "__main__":
    main()
