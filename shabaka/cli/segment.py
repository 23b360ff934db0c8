"""`shabaka segment`"""

from typing import Any

import click

from shabaka.cli import common
from shabaka.cli.streaming import Stream
from shabaka.corpus.jobs import Job
from shabaka.options import SegmentOptions, WordOptions
from shabaka.storage.section import ModelError


@click.command("segment")
@common.files_argument
@common.model_option
@common.output_option
@common.target_option(
    ["tokens", "lemmas", "conllu", "json"],
    "Tokens with + on clitics, the lemma of each word without vowels, or all that is known.",
)
@common.options(SegmentOptions)
@common.options(WordOptions, without="split top_k threshold")
@common.options(Stream, without="text_field id_field")
def command(target: str, clitics: str, **options: Any) -> None:
    """Split clitics off, with no syntax: one line for each line of input."""
    stream = common.take(Stream, options)
    parser = stream.load(encoder=False, dependencies=False, **options)
    segmenter, _ = parser.parts.require_segmenter()
    has_lemmas = segmenter.gives_full_analyses or parser.parts.lemmatizer
    if target == "lemmas" and not has_lemmas and options["analyzer"] == "builtin":
        raise ModelError(f"{stream.model}: its treebank had no lemmas; add --analyzer camel")
    needs_lemmas = target != "tokens" or clitics == "d3"
    stream.run(Job(parser, f"words_to_{clitics if needs_lemmas else 'forms'}", target))
