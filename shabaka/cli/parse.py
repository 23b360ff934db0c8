"""`shabaka parse`"""

from typing import Any

import click

from shabaka.cli import common
from shabaka.cli.streaming import Stream
from shabaka.corpus.jobs import Job
from shabaka.corpus.reading import SOURCES, TOKEN_SOURCES
from shabaka.grammar.decoding import Request
from shabaka.grammar.settings import BEAMS
from shabaka.options import Options
from shabaka.storage.section import ModelError

# These shape the lattice that the segmenter makes, so given tokens leave them nothing to do.
_WORD_OPTIONS = ("weights", "top_k", "threshold")
_PIPELINES = {"tokens": "from_tokens", "conllu": "from_tokens", "lattice": "from_lattices"}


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
@click.option(
    "--to",
    "target",
    type=click.Choice(["conllu", "conllx", "brackets", "json", "html"]),
    default="conllu",
    help="The output format.",
)
@common.options(Options)
@click.option(
    "--decoder",
    type=click.Choice(["max-rule", "viterbi"]),
    default="max-rule",
    help="The best product of rule posteriors, or the best derivation.",
)
@click.option(
    "--beam",
    type=click.Choice(list(BEAMS)),
    default="normal",
    help="How hard the search prunes: narrow is quicker, wide a little more accurate.",
)
@click.option(
    "--k-best",
    type=click.IntRange(1, 10_000),
    default=1,
    help="Give this many trees, as brackets or JSON.",
)
@click.option("--posteriors", is_flag=True, help="Add those of spans and lattice arcs to JSON.")
@click.option(
    "--given-tags",
    is_flag=True,
    help="Keep to the input's tags: XPOS in CoNLL and lattices, form/TAG in tokens.",
)
@common.threads_option
@common.options(Stream)
def command(
    target: str,
    decoder: str,
    beam: str,
    k_best: int,
    posteriors: bool,
    given_tags: bool,
    **options: Any,
) -> None:
    """Parse files, folders or standard input."""
    stream = common.take(Stream, options)
    _check_options(stream.source, target, k_best, posteriors, given_tags)
    parser = stream.load(
        request=Request(k_best, decoder == "viterbi", posteriors or target == "html", given_tags),
        dependencies=target != "brackets",
        settings=BEAMS[beam],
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


def _check_options(
    source: str | None, target: str, k_best: int, posteriors: bool, given_tags: bool
) -> None:
    if k_best > 1 and target not in ("brackets", "json"):
        raise click.UsageError("--k-best needs --to brackets or --to json")
    if posteriors and target not in ("json", "html"):
        raise click.UsageError("--posteriors needs --to json")
    if source not in TOKEN_SOURCES:
        if given_tags:
            raise click.UsageError("--given-tags needs --from tokens, conllu or lattice")
        return
    context = click.get_current_context()
    defaults = {option.name: option.default for option in context.command.params}
    for name in (*_WORD_OPTIONS, "analyzer") if source == "lattice" else _WORD_OPTIONS:
        if context.params[name] not in (None, defaults[name]):
            option = name.replace("_", "-")
            raise click.UsageError(f"--{option} does nothing with --from {source}; leave it out")
