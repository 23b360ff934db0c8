"""The options that choose an analyzer, its normalization and the lattice's weights."""

from collections.abc import Callable
from typing import TypeVar, get_args

import click

from shabaka.cli.common import camel_db_option
from shabaka.lattice.settings import LatticeOptions, Weights
from shabaka.lattice.step_names import BOTH, STEPS

Command = TypeVar("Command", bound=Callable[..., object])

_DEFAULTS = LatticeOptions()
_OFF = "no-"


def _switches(_context: object, _parameter: object, lists: tuple[str, ...]) -> dict[str, bool]:
    switches = {}
    for item in " ".join(lists).replace(",", " ").split():
        if item == "none":
            switches = dict.fromkeys(STEPS, False)
        elif item.removeprefix(_OFF) in STEPS:
            switches[item.removeprefix(_OFF)] = not item.startswith(_OFF)
        else:
            names = ", ".join(name for name in STEPS if not name.endswith(BOTH))
            raise click.BadParameter(f"{item!r} is no step; choose from {names}")
    return switches


normalize_option = click.option(
    "--normalize",
    "normalization",
    metavar="[no-]STEP,...",
    multiple=True,
    callback=_switches,
    help="Turn normalization steps on, or off with no-; none turns all off.",
)
analyses_option = click.option(
    "--analyses",
    metavar="FILE",
    help="MADAMIRA's output, or lattices, for the treebank's text (see convert --to lines).",
)
_ANALYZER = (
    click.option(
        "--analyzer",
        type=click.Choice(["builtin", "camel"]),
        default="builtin",
        help="The source of the words' analyses.",
    ),
    camel_db_option,
    normalize_option,
)
_WEIGHTS = (
    click.option(
        "--weights",
        type=click.Choice(get_args(Weights)),
        default=_DEFAULTS.weights,
        help="Weigh an analysis in its context, by its word alone, or not at all.",
    ),
    click.option("--top-k", type=click.IntRange(1), help="Keep this many analyses of a word."),
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1),
        default=_DEFAULTS.threshold,
        help="Drop analyses below this posterior; 0 keeps all.",
    ),
)


def analyzer_options(command: Command) -> Command:
    """Adds `analyzer`, `camel_db` and `normalization`, as `Parser` takes them."""
    for option in reversed(_ANALYZER):
        command = option(command)
    return command


def lattice_options(command: Command) -> Command:
    """Adds those of `analyzer_options`, and `weights`, `top_k` and `threshold`."""
    for option in reversed(_WEIGHTS):
        command = option(command)
    return analyzer_options(command)
