"""`shabaka train`"""

from collections.abc import Callable
from typing import Any, get_args

import click

from shabaka.cli import common
from shabaka.cli.analysis import analyses_option, normalize_option
from shabaka.cli.feature_options import analyzer_option, scheme_option
from shabaka.cli.info import score_lines
from shabaka.dependency.settings import ALGORITHMS, CONFIGURATIONS, ParserSettings
from shabaka.grammar.settings import TrainingSettings
from shabaka.model import Model
from shabaka.neural.settings import EncoderSettings
from shabaka.training import models
from shabaka.training.options import RANGES, Condition
from shabaka.treebank.tags import TAG_SETS

_DEFAULTS = TrainingSettings()
_output_option = click.option(
    "-o", "--output", required=True, metavar="MODEL", help="The file to write."
)
_seed_option = click.option(
    "--seed",
    type=click.IntRange(0),
    default=_DEFAULTS.seed,
    help="The same seed gives the same model.",
)
_note_option = click.option(
    "--note",
    "notes",
    type=(str, str),
    multiple=True,
    metavar="NAME TEXT",
    help="Recorded in the model: its source or licence, say.",
)
_unlabelled_option = click.option(
    "--unlabelled",
    metavar="FILE",
    multiple=True,
    help="Any raw Arabic, from which word clusters, affixes and vectors are learned.",
)
_encoder_options = (
    click.option(
        "--epochs",
        type=click.IntRange(1),
        help=f"The encoder's; by default {EncoderSettings.epochs}.",
    ),
    click.option(
        "--encoder/--no-encoder",
        default=None,
        help="Train the neural encoder, which needs torch. By default one is trained from "
        f"{EncoderSettings.least_tokens:,} tokens or more.",
    ),
)


def _function_tags(
    _context: object, _parameter: object, text: str | None
) -> tuple[str, ...] | None:
    if text is None:
        return None
    return () if text.lower() == "none" else tuple(text.replace(",", " ").split())


@click.group("train")
def command() -> None:
    """Train a model. A run that is stopped resumes when it is repeated."""


def _training_command(name: str, summary: str) -> click.Command:
    @click.command(name, help=summary)
    @click.argument("files", nargs=-1, required=True, metavar="TREEBANK...")
    @_output_option
    @click.option("--dev", metavar="TREEBANK", help="Report scores on it, and keep the best cycle.")
    @click.option(
        "--cycles",
        type=click.IntRange(*RANGES["cycles"]),
        default=_DEFAULTS.cycles,
        help="Split-merge cycles.",
    )
    @click.option(
        "--grammars",
        type=click.IntRange(1),
        default=_DEFAULTS.grammars,
        help="Grammars in the product.",
    )
    @_seed_option
    @common.threads_option
    @common.documents_option
    @click.option(
        "--dev-documents",
        metavar="LIST",
        help="The documents of --dev, or else of TREEBANK, to use as dev.",
    )
    @common.raw_option
    @common.skip_option
    @common.encoding_option
    @common.script_option
    @common.language_option
    @click.option(
        "--keep-diacritics/--strip-diacritics",
        default=None,
        help="In the lexicon; for Arabic, stripped.",
    )
    @click.option(
        "--fold-alif/--keep-alif",
        default=None,
        help="Treat أ, إ, آ and ٱ as ا, as by default for Arabic.",
    )
    @click.option("--fold-hamza/--keep-hamza", default=False, help="Treat ؤ and ئ as ء.")
    @click.option(
        "--tag-set",
        type=click.Choice(TAG_SETS),
        help="By default bies+det for Arabic, and else full.",
    )
    @click.option(
        "--function-tags",
        metavar="TAG,...|none",
        callback=_function_tags,
        help="Those that stay. By default, for Arabic, those that CATiB needs.",
    )
    @click.option(
        "--binarization",
        type=click.Choice(["left", "right"]),
        default="left",
        help="The side on which the added brackets nest.",
    )
    @click.option(
        "--horizontal",
        type=click.IntRange(*RANGES["horizontal"]),
        default=0,
        help="Markovization: sisters remembered.",
    )
    @click.option(
        "--vertical",
        type=click.IntRange(*RANGES["vertical"]),
        default=0,
        help="Markovization: ancestors remembered.",
    )
    @_note_option
    def train(**options: Any) -> None:
        _train(models.train if name == "all" else models.train_grammar, **options)

    if name == "all":
        for option in (analyses_option, _unlabelled_option, normalize_option, *_encoder_options):
            option(train)
    return train


@command.command("deps")
@click.argument("files", nargs=-1, required=True, metavar="TREEBANK...")
@_output_option
@click.option("--dev", metavar="TREEBANK", help="Report attachment scores on it.")
@click.option("--parser", type=click.Choice(ALGORITHMS), default="arc-eager")
@click.option(
    "--features",
    metavar="SPEC",
    help="A tag set and features, as in CORE12+DET2+LMM+PERSON+FN*NGR. By default those that the "
    "treebank has without an analyzer.",
)
@click.option(
    "--condition",
    type=click.Choice(get_args(Condition)),
    default="gold",
    help="Train on the treebank's morphology, on a tagger's, or on both.",
)
@click.option(
    "--configuration",
    type=click.Choice(CONFIGURATIONS),
    default="rich",
    help="The feature templates: ours, or those of Marton, Habash and Rambow (2013).",
)
@scheme_option
@analyzer_option
@common.camel_db_option
@click.option(
    "--epochs",
    type=click.IntRange(1),
    help=f"By default {ParserSettings.epochs}, and more for a small treebank.",
)
@_seed_option
@common.threads_option
@common.documents_option
@common.skip_option
@common.encoding_option
@common.script_option
@common.language_option
@_note_option
def _train_dependencies(**options: Any) -> None:
    """Train one dependency parser, for tagged tokens, from CATiB, UD or PATB files."""
    _train(models.train_dependencies, **options)


def _train(
    trainer: Callable[..., Model], notes: tuple[tuple[str, str], ...], **options: Any
) -> None:
    model = trainer(notes=dict(notes), warn=common.warn, **options)
    for line in score_lines(model.record):
        click.echo(line, err=True)


command.add_command(
    _training_command(
        "grammar", "Train a grammar, in any language, for text that is already segmented."
    )
)
command.add_command(
    _training_command(
        "all",
        "Train every stage for raw Arabic, from PATB brackets, CATiB or UD files.\n\n"
        "Of files of several kinds, all train the parsers, and the first kind the segmenter too.",
    )
)
