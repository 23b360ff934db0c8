"""The options that `train deps` and `ablate` share: the scheme, and where features come from."""

from typing import get_args

import click

from shabaka.model import Scheme

scheme_option = click.option(
    "--scheme", type=click.Choice(get_args(Scheme)), help="By default UD for UD, and else CATiB."
)
analyzer_option = click.option(
    "--analyzer",
    type=click.Choice(["builtin", "camel"]),
    default="builtin",
    help="With camel, the features that the treebank lacks come from CAMeL's analyses.",
)
