"""One dataclass gives a function's keywords and a command's options."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Literal

import click
import numpy as np
import pytest
from click.testing import CliRunner

import shabaka
from shabaka.cli import common
from shabaka.treebank.options import Checked, option, takes


@dataclass(frozen=True)
class Walk(Checked):
    steps: int = option(3, "How many.", (1, 9))
    way: Literal["left", "right"] | None = option(None, "Where to.")
    rests: bool = option(True, "Whether to.")
    sights: Sequence[str] = option((), "Which.")
    note: str = ""


@takes(Walk)
def walk(options):
    return options


@click.command()
@common.options(Walk, without="sights")
def command(**given):
    print(common.take(Walk, given), given)


def test_keywords_and_options_agree():
    expected = walk(5, way="left", rests=False)
    typed = CliRunner().invoke(command, ["--steps", "5", "--way", "left", "--no-rests"])
    assert typed.output == f"{expected} {{}}\n"
    assert walk(steps=None) == walk(np.int64(3)) == Walk()
    assert CliRunner().invoke(command, ["--steps", "10"]).exit_code == 2


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"steps": 10}, "steps is 10; give a whole number from 1 to 9"),
        ({"steps": 1.5}, "a whole number"),
        ({"way": "up"}, "one of left, right"),
        ({"rests": "no"}, "True or False"),
        ({"sights": "tower"}, "a list"),
    ],
)
def test_a_wrong_value_is_refused(wrong, message):
    with pytest.raises(shabaka.InputError, match=message):
        walk(**wrong)


def test_load_shows_its_keywords():
    assert list(signature(shabaka.load).parameters)[:2] == ["path", "analyzer"]
    with pytest.raises(TypeError, match=r"no option 'topk'; there are .*top_k"):
        shabaka.load(topk=1)


def test_a_type_checker_knows_them(tmp_path, monkeypatch):
    mypy = pytest.importorskip("mypy.api", reason="needs the extra lint")
    program = """import shabaka
model = shabaka.load("a", top_k=2, script="buckwalter").model
shabaka.Parser(model, mode="pipeline")
shabaka.load(topk=2)
shabaka.Parser(model, mode="both")
"""
    monkeypatch.chdir(tmp_path)
    report, _, _ = mypy.run(["--follow-imports=silent", "-c", program])
    assert [line.split(":")[1] for line in report.splitlines() if ": error" in line] == ["4", "5"]
