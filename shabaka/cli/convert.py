"""`shabaka convert`"""

from typing import Any

import click

from shabaka.cli import common
from shabaka.corpus.paths import text_files
from shabaka.grammar.conversion import with_brackets, with_catib
from shabaka.model import Model
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.conllx import format_conllx
from shabaka.treebank.reading import ReadOptions
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.words import marked_form, spaced, spell


@click.command("convert")
@common.files_argument
@common.output_option
@common.target_option(
    ["conllu", "conllx", "brackets", "lines", "tokens"],
    "CATiB dependencies, brackets, or one sentence a line, raw or segmented.",
)
@click.option(
    "--model",
    metavar="FILE",
    help="Write brackets as this model's parser gives them: no traces, and its tags.",
)
@common.options(ReadOptions)
def command(
    files: tuple[str, ...], output: str, target: str, model: str | None, **reading: Any
) -> None:
    """Convert a treebank: brackets or UD to CATiB, CATiB or UD to brackets, any to text."""
    if model and target != "brackets":
        raise click.UsageError("--model needs --to brackets")
    # A treebank folder would give trees under any name.
    listing = None if target in ("lines", "tokens") else text_files
    options = ReadOptions(**reading, trees_only=target == "brackets")
    common.protect(output, [*files, model, options.documents, options.raw], listing)
    preparation = Model.load(model).grammar.preparation if model else None
    treebank = common.read_reporting(files, options)
    is_kept = target in ("lines", "tokens") or target == treebank.kind == "brackets"
    if treebank.sentences and not is_kept:
        treebank.require_convertible()

    def text(number: int, sentence: Sentence) -> str:
        if target == "lines":
            return f"{sentence.text or spell(sentence.words)}\n"
        if target == "tokens":
            return spaced(map(marked_form, sentence.tokens))
        if target == "brackets":
            tree = with_brackets(sentence, treebank.kind).tree
            return f"{(preparation.clean(tree) if preparation and tree else tree) or ''}\n"
        sentence.id = sentence.id or str(number)
        catib = with_catib(sentence, treebank.kind)
        return format_conllu(catib) if target == "conllu" else format_conllx(catib)

    with common.writer(output, ()) as write:
        for number, sentence in enumerate(treebank.sentences, 1):
            write(text(number, sentence))
