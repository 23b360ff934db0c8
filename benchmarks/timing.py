"""Whole-process timing, shared by the benchmarks."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from xopen import xopen

# With -P the installed package runs, not the source in the working folder.
SHABAKA = [sys.executable, "-P", "-m", "shabaka"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # never below the size of the benchmark's own process


def measure(command: Sequence[object], log: Path) -> Cost:
    """Run a command to its end, with what it prints going to `log`."""
    words = [str(word) for word in command]
    print(shlex.join(words), file=sys.stderr)
    with log.open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"the command failed:\n{log.read_text()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def best_costs(commands: dict[str, list], text: Path, folder: Path, runs: int) -> dict[str, Cost]:
    """Systems take turns, so that a slow minute does not fall on one alone."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            costs[name].append(measure([*command, text, "-o", folder / name], folder / "log"))
    return {name: Cost(*map(min, zip(*each, strict=True))) for name, each in costs.items()}


def count_tokens(conllu: Path) -> int:
    with conllu.open(encoding="utf-8") as lines:
        return sum(line.partition("\t")[0].isdigit() for line in lines)


def first_words(text: Path, count: int, sample: Path) -> Path:
    """Write the lines of a text, which may be compressed, up to that of its word `count`."""
    with xopen(text, "rb", threads=0) as lines, sample.open("wb") as output:
        while count > 0 and (line := lines.readline()):
            count -= len(line.split())
            output.write(line)
    return sample
