"""`shabaka parse`"""

from dataclasses import dataclass
from typing import Any, Literal

import click

from shabaka.cli import common
from shabaka.cli.streaming import Stream
from shabaka.corpus.jobs import Job
from shabaka.corpus.reading import SOURCES, TOKEN_SOURCES
from shabaka.grammar.decoding import Request
from shabaka.grammar.settings import BEAMS, Beam
from shabaka.options import Options
from shabaka.storage.section import ModelError
from shabaka.treebank.options import option

# These shape the lattice that the segmenter makes, so given tokens leave them nothing to do.
_WORD_OPTIONS = ("glossary", "weights", "top_k", "threshold")
_PIPELINES = {"tokens": "from_tokens", "conllu": "from_tokens", "lattice": "from_lattices"}


@dataclass(frozen=True)
class _Search:
    decoder: Literal["max-rule", "viterbi"] = option(
        "max-rule", "The best product of rule posteriors, or the best derivation."
    )
    beam: Beam = option(
        "normal", "How hard the search prunes: narrow is quicker, wide a little more accurate."
    )
    k_best: int = option(1, "Give this many trees, as brackets or JSON.", (1, 10_000))
    posteriors: bool = option(False, "Add those of spans and lattice arcs to JSON.")
    given_tags: bool = option(
        False, "Keep to the input's tags: XPOS in CoNLL and lattices, form/TAG in tokens."
    )


@click.command("parse")
@common.files_argument
@common.model_option
@common.output_option
@click.option(
    "--from",
    "source",
    type=click.Choice(SOURCES),
    help="Raw text; one raw sentence a line; JSON Lines; MADAMIRA's output; one segmented sentence "
    "a line; CoNLL tokens; or SPMRL or CoNLL-UL lattices. By default text, or jsonl if it is that.",
)
@common.target_option(["conllu", "conllx", "brackets", "json", "html"], "The output format.")
@common.options(Options)
@common.options(_Search)
@common.options(Stream)
def command(target: str, **options: Any) -> None:
    """Parse files, folders or standard input."""
    stream, search = common.take(Stream, options), common.take(_Search, options)
    _check_options(stream.source, target, search)
    posteriors = search.posteriors or target == "html"
    parser = stream.load(
        request=Request(search.k_best, search.decoder == "viterbi", posteriors, search.given_tags),
        dependencies=target != "brackets",
        settings=BEAMS[search.beam],
        **options,
    )
    if target.startswith("conll") and not parser.parts.deps:
        raise ModelError(
            f"{stream.model}: this grammar is not of Arabic, so it gives no CATiB dependencies; "
            "use --to brackets or --to json"
        )
    if target == "conllx" and parser.parts.scheme == "ud":
        raise click.UsageError("CamelParser's CoNLL-X is CATiB; use --to conllu for UD")
    stream.run(Job(parser, _PIPELINES.get(stream.source or "", "from_words"), target))


def _check_options(source: str | None, target: str, search: _Search) -> None:
    if search.k_best > 1 and target not in ("brackets", "json"):
        raise click.UsageError("--k-best needs --to brackets or --to json")
    if search.posteriors and target not in ("json", "html"):
        raise click.UsageError("--posteriors needs --to json")
    if source not in TOKEN_SOURCES:
        if search.given_tags:
            raise click.UsageError("--given-tags needs --from tokens, conllu or lattice")
        return
    given = click.get_current_context().params
    for name in (*_WORD_OPTIONS, "analyzer") if source == "lattice" else _WORD_OPTIONS:
        if given[name] != getattr(Options, name):
            flag = name.replace("_", "-")
            raise click.UsageError(f"--{flag} does nothing with --from {source}; leave it out")
