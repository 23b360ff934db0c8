"""`shabaka train`"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from shabaka.cli import common
from shabaka.cli.analysis import analyses_option, normalize_option
from shabaka.grammar.history import Cycle
from shabaka.grammar.settings import TrainingSettings
from shabaka.parallel import default_threads
from shabaka.training import SegmenterOptions, default_preparation, remove_checkpoints, train_model
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.reading import ReadOptions
from shabaka.treebank.scripts import Script
from shabaka.treebank.tags import TAG_SETS

_DEFAULTS = TrainingSettings()
_unlabelled_option = click.option(
    "--unlabelled",
    metavar="FILE",
    multiple=True,
    help="Any raw Arabic, from which the segmenter learns word clusters and affixes.",
)


def _function_tags(
    _context: object, _parameter: object, text: str | None
) -> tuple[str, ...] | None:
    if text is None:
        return None
    return () if text.lower() == "none" else tuple(sorted(text.replace(",", " ").split()))


@click.group("train")
def command() -> None:
    """Train a model. A run that is stopped resumes when it is repeated."""


def _training_command(name: str, summary: str) -> click.Command:
    @click.command(name, help=summary)
    @click.argument("files", nargs=-1, required=True, metavar="TREEBANK...")
    @click.option("-o", "--output", required=True, metavar="MODEL", help="The file to write.")
    @click.option(
        "--dev", metavar="TREEBANK", help="Report bracket F1 on it, and keep the best cycle."
    )
    @click.option(
        "--cycles", type=click.IntRange(0, 8), default=_DEFAULTS.cycles, help="Split-merge cycles."
    )
    @click.option(
        "--grammars",
        type=click.IntRange(1),
        default=_DEFAULTS.grammars,
        help="Grammars in the product.",
    )
    @click.option(
        "--seed",
        type=click.IntRange(0),
        default=_DEFAULTS.seed,
        help="The same seed gives the same model.",
    )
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
    @click.option("--keep-diacritics/--strip-diacritics", default=False, help="In the lexicon.")
    @click.option("--fold-alif/--keep-alif", default=True, help="Treat أ, إ, آ and ٱ as ا.")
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
        type=click.IntRange(0, 2),
        default=0,
        help="Markovization: sisters remembered.",
    )
    @click.option(
        "--vertical",
        type=click.IntRange(0, 2),
        default=0,
        help="Markovization: ancestors remembered.",
    )
    @click.option(
        "--note",
        "notes",
        type=(str, str),
        multiple=True,
        metavar="NAME TEXT",
        help="Recorded in the model: its source or licence, say.",
    )
    def train(
        files: tuple[str, ...],
        output: str,
        dev: str | None,
        cycles: int,
        grammars: int,
        seed: int,
        threads: int | None,
        documents: str | None,
        dev_documents: str | None,
        raw: str | None,
        skip_malformed: bool,
        encoding: str,
        script: Script | None,
        notes: tuple[tuple[str, str], ...],
        analyses: str | None = None,
        unlabelled: tuple[str, ...] = (),
        normalization: dict[str, bool] | None = None,
        **steps: Any,
    ) -> None:
        _check_output(output)
        inputs = [*files, dev, documents, dev_documents, raw, analyses, *unlabelled]
        common.refuse_overwriting(output, inputs)
        if dev_documents and not (dev or documents):
            raise click.UsageError("--dev-documents needs --dev, or --documents for training")
        options = ReadOptions(encoding, skip_malformed, documents, raw, script, name == "grammar")
        treebank = common.read_reporting(files, options)
        dev_treebank = None
        if dev or dev_documents:
            dev_options = replace(options, documents=dev_documents, raw=None)
            dev_treebank = common.read_reporting([dev] if dev else files, dev_options)
        chosen = {step: value for step, value in steps.items() if value is not None}
        segmenter = SegmenterOptions(analyses, unlabelled, normalization or {}, encoding)
        checkpoint = Path(f"{output}.checkpoint")
        with tqdm(total=grammars * max(cycles, 1), unit="cycle", disable=None, leave=False) as bar:

            def report(cycle: Cycle) -> None:
                bar.write(str(cycle), file=sys.stderr)
                bar.update()

            model = train_model(
                treebank,
                segmenter if name == "all" else None,
                dev=dev_treebank,
                preparation=replace(default_preparation(treebank), **chosen),
                settings=TrainingSettings(cycles=cycles, grammars=grammars, seed=seed),
                threads=threads or default_threads(),
                checkpoint=checkpoint,
                notes=dict(notes),
                report=report,
                warn=common.warn,
            )
        model.save(output)
        remove_checkpoints(checkpoint)

    if name == "all":
        for option in (analyses_option, _unlabelled_option, normalize_option):
            option(train)
    return train


def _check_output(output: str) -> None:
    """Before the work, not after it."""
    if output == "-" or Path(output).is_char_device() or Path(output).is_fifo():
        raise click.UsageError("a model and its checkpoints are files; give -o a file name")
    if not Path(output).parent.is_dir():
        raise InputError("its folder does not exist; make it first", Place(output))


command.add_command(
    _training_command(
        "grammar", "Train a grammar, in any language, for text that is already segmented."
    )
)
command.add_command(
    _training_command(
        "all", "Train every stage for raw Arabic, from PATB brackets, CATiB or UD files."
    )
)
