"""`shabaka parse`"""

import json
from collections.abc import Callable
from typing import Any

import click

from shabaka.cli import common
from shabaka.cli.analysis import lattice_options
from shabaka.grammar.decoding import Request
from shabaka.grammar.settings import BEAMS
from shabaka.inputs import SOURCES, WORD_SOURCES, Input, Reader
from shabaka.parallel import default_threads, ordered_map
from shabaka.pipeline import Parser, Split, load
from shabaka.result import EMPTY_JSON, ParsedSentence
from shabaka.storage.section import ModelError
from shabaka.treebank.scripts import Script

# These shape the lattice that the segmenter makes, so given tokens leave them nothing to do.
_WORD_OPTIONS = ("weights", "top_k", "threshold")


@click.command("parse")
@common.files_argument
@common.model_option
@common.output_option
@click.option(
    "--from",
    "source",
    type=click.Choice(SOURCES),
    default="text",
    help="Raw text; one raw sentence a line; MADAMIRA's output; one segmented sentence a line; "
    "CoNLL tokens; or SPMRL or CoNLL-UL lattices.",
)
@click.option(
    "--to",
    "target",
    type=click.Choice(["conllu", "conllx", "brackets", "json"]),
    default="conllu",
    help="The output format.",
)
@common.split_option
@click.option(
    "--scheme",
    type=click.Choice(["catib"]),
    default="catib",
    expose_value=False,
    help="The dependency labels.",
)
@click.option(
    "--spelling",
    type=click.Choice(["catib", "treebank"]),
    default="catib",
    help="Forms without diacritics, or as the training treebank spells them.",
)
@lattice_options
@click.option(
    "--mode",
    type=click.Choice(["joint", "pipeline"]),
    default="joint",
    help="Choose tokens and tree together, or the lattice's best path first.",
)
@click.option(
    "--deps",
    type=click.Choice(["best", "converter"]),
    default="best",
    expose_value=False,
    help="The source of the dependencies.",
)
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
@common.encoding_option
@common.script_option
def command(
    files: tuple[str, ...],
    model: str | None,
    output: str,
    source: str,
    target: str,
    split: Split,
    decoder: str,
    beam: str,
    k_best: int,
    posteriors: bool,
    given_tags: bool,
    threads: int | None,
    encoding: str,
    script: Script | None,
    **options: Any,
) -> None:
    """Parse files, or standard input."""
    _check_options(source, target, k_best, posteriors, given_tags)
    parser = load(
        model,
        split="line" if source == "lines" else split,
        request=Request(k_best, decoder == "viterbi", posteriors, given_tags),
        dependencies=target != "brackets",
        settings=BEAMS[beam],
        **options,
    )
    if target.startswith("conll") and not parser.dependencies:
        raise ModelError(
            f"{model}: this grammar is not of Arabic, so it gives no CATiB dependencies; "
            "use --to brackets or --to json"
        )
    format_sentence = _formatter(target, k_best)

    def result(item: Input) -> str:
        if item.sentence.words:
            return format_sentence(_parse(parser, item, source))
        empty = json.dumps(EMPTY_JSON | {"id": item.sentence.id})
        return {"brackets": "\n", "json": f"{empty}\n"}.get(target, "")

    items = Reader(parser, source, encoding, script, common.warn).read(files)
    # Reading ahead would keep a program that waits for each answer waiting.
    threads = threads or (1 if "-" in files else default_threads())
    with common.writer(output, [*files, model, options["camel_db"]]) as write:
        for text in ordered_map(result, items, threads):
            write(text)


def _check_options(
    source: str, target: str, k_best: int, posteriors: bool, given_tags: bool
) -> None:
    if k_best > 1 and target.startswith("conll"):
        raise click.UsageError("--k-best needs --to brackets or --to json")
    if posteriors and target != "json":
        raise click.UsageError("--posteriors needs --to json")
    if source in WORD_SOURCES:
        if given_tags:
            raise click.UsageError("--given-tags needs --from tokens, conllu or lattice")
        return
    context = click.get_current_context()
    defaults = {option.name: option.default for option in context.command.params}
    for name in (*_WORD_OPTIONS, "analyzer") if source == "lattice" else _WORD_OPTIONS:
        if context.params[name] not in (None, defaults[name]):
            option = name.replace("_", "-")
            raise click.UsageError(f"--{option} does nothing with --from {source}; leave it out")


def _parse(parser: Parser, item: Input, source: str) -> ParsedSentence:
    if item.lattice:
        return parser.parse_lattice(item.sentence, item.lattice)
    if source in WORD_SOURCES:
        return parser.parse_words(item.sentence, item.analyses)
    return parser.parse_tokens(item.sentence)


def _formatter(target: str, k_best: int) -> Callable[[ParsedSentence], str]:
    """Only the format that is asked for is imported."""
    if target == "conllu":
        from shabaka.treebank.conllu import format_conllu

        return format_conllu
    if target == "conllx":
        from shabaka.treebank.conllx import format_conllx

        return format_conllx
    if target == "json":
        return lambda sentence: json.dumps(sentence.to_json(), ensure_ascii=False) + "\n"

    def brackets(sentence: ParsedSentence) -> str:
        if sentence.parse.fallbacks:
            common.warn(f"{sentence.place}: fallback = {sentence.comments['fallback']}")
        return "".join(f"{each.tree}\n" for each in sentence.parse.candidates) + "\n" * (k_best > 1)

    return brackets
