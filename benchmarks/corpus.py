"""Shabaka on much raw text. Times are by the clock, so the machine must be idle."""

import filecmp
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections import Counter
from pathlib import Path

import click
import psutil
from timing import SHABAKA, first_words, measure
from workspace import FILE

from shabaka.treebank.files import read_lines

MEMORY_INTERVAL = 100_000
MILLION = 1_000_000
PIPE = """
import sys, shabaka
texts = open(sys.argv[1], encoding="utf-8")
print(sum(len(s.tokens) for text in shabaka.load().pipe(texts, int(sys.argv[2])) for s in text))
"""


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("text", type=FILE)
@click.option("--words", default=500_000, help="How much of the text to take.")
@click.option("--pipe", is_flag=True, help="Time Parser.pipe in place of the command line.")
def threads(text: Path, words: int, pipe: bool) -> None:
    """One thread against two, whole process."""
    with tempfile.TemporaryDirectory() as name:
        sample = first_words(text, words, Path(name, "sample.txt"))
        command = [sys.executable, "-Pc", PIPE, sample] if pipe else [*SHABAKA, "parse", sample]
        command += [] if pipe else ["--threads"]
        outputs = Path(name, "one"), Path(name, "two")
        one, two = (measure([*command, n], output) for n, output in enumerate(outputs, 1))
        same = filecmp.cmp(*outputs, shallow=False)
    for label, cost in (("one thread", one), ("two threads", two)):
        click.echo(f"{label}: {cost.seconds:.1f} s, {cost.cpu_seconds:.1f} s of processor time")
    click.echo(f"two threads: {one.seconds / two.seconds:.2f} times one")
    click.echo(f"the same {'number of tokens' if pipe else 'output'}: {same}")
    sys.exit(not same)


class Checker:
    """Follows CoNLL-U through its source, in which the words must come in order and as written."""

    def __init__(self, source: str) -> None:
        self.source, self.position = source, 0
        self.tokens = self.sentences = 0
        self.fallbacks: Counter[str] = Counter()
        self.invisible: Counter[str] = Counter()
        self.faults: list[str] = []
        self._word, self._start, self._left = "", 0, 0

    def read(self, line: str) -> None:
        if line.startswith("#"):
            self.sentences += line.startswith("# sent_id")
            if line.startswith("# fallback = "):
                self.fallbacks[line.removeprefix("# fallback = ").strip()] += 1
        elif line != "\n":
            self._row(line)

    def _row(self, line: str) -> None:
        number, form, rest = line.split("\t", 2)
        if "-" in number:
            first, last = number.split("-")
            self._word, self._start, self._left = form, -1, int(last) - int(first) + 1
            return
        start, end = map(int, rest.rpartition("TokenRange=")[2].partition("|")[0].split(":"))
        if not self._left:
            self._word, self._start, self._left = form, -1, 1
        if self._start < 0:
            self.skip_to(start)
            self._start = start
        elif start != self.position:
            self.faults.append(f"{start}: the tokens do not tile their word")
        self.position, self._left, self.tokens = end, self._left - 1, self.tokens + 1
        if not self._left and self.source[self._start : end] != self._word:
            self.faults.append(f"{self._start}: the word {self._word!r} is not in the source")

    def skip_to(self, start: int) -> None:
        if start < self.position:
            self.faults.append(f"{start}: the words overlap")
        for character in "".join(self.source[self.position : start].split()):
            if unicodedata.category(character) in ("Cc", "Cf"):
                self.invisible[f"U+{ord(character):04X}"] += 1
            else:
                self.faults.append(f"{self.position}: {character!r} is lost")


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("text", type=FILE)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def whole(text: Path, options: tuple[str, ...]) -> None:
    """One pass with `shabaka parse TEXT OPTIONS`: characters, fallbacks and memory."""
    checker, start = Checker("".join(read_lines(text))), time.perf_counter()
    megabytes: dict[int, float] = {}
    due, command = MEMORY_INTERVAL, [*SHABAKA, "parse", text, *options]
    with psutil.Popen(command, stdout=subprocess.PIPE, bufsize=MILLION, encoding="utf-8") as run:
        for line in run.stdout:
            checker.read(line)
            if checker.tokens == due:
                megabytes[due] = _megabytes(run)
                if due % MILLION == 0:
                    elapsed = time.perf_counter() - start
                    click.echo(f"{due:,} tokens: {megabytes[due]:.0f} MB, {elapsed:.0f} s")
                due += MEMORY_INTERVAL
    seconds = time.perf_counter() - start
    checker.skip_to(len(checker.source))
    click.echo(
        f"exit status {run.returncode}: {checker.tokens:,} tokens in {checker.sentences:,} "
        f"sentences, {seconds:.0f} s, {checker.tokens / seconds:,.0f} tokens a second\n"
        f"fallbacks: {dict(checker.fallbacks) or 'none'}\n"
        f"invisible marks between words: {dict(checker.invisible) or 'none'}\n"
        f"faults: {len(checker.faults)} {checker.faults[:10]}\n"
        f"processor time of this checker: {time.process_time():.0f} s"
    )
    if megabytes:
        last, peak = max(megabytes), max(megabytes.values())
        click.echo(f"memory at {last:,} tokens: {megabytes[last]:.0f} MB; at most {peak:.0f} MB")
    sys.exit(bool(run.returncode or checker.faults))


def _megabytes(process: psutil.Process) -> float:
    """Resident, of the command and its workers together."""
    return sum(each.memory_info().rss for each in [process, *process.children()]) / 2**20


if __name__ == "__main__":
    main()
