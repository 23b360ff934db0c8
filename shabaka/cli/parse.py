"""`shabaka parse`"""

import json
from collections.abc import Callable

import click

from shabaka.cli import common
from shabaka.grammar.decoding import Request
from shabaka.inputs import RAW_SOURCES, SOURCES, read_inputs
from shabaka.model import Model
from shabaka.parallel import default_threads, ordered_map
from shabaka.pipeline import Mode, Parser, Split
from shabaka.result import ParsedSentence
from shabaka.storage.section import ModelError
from shabaka.treebank.conllu import format_conllu
from shabaka.treebank.conllx import format_conllx
from shabaka.treebank.scripts import Script
from shabaka.treebank.sentence import Sentence

_WRITERS: dict[str, Callable[[ParsedSentence], str]] = {
    "conllu": format_conllu,
    "conllx": format_conllx,
    "brackets": lambda sentence: "".join(f"{each.tree}\n" for each in sentence.parse.candidates),
    "json": lambda sentence: json.dumps(sentence.to_json(), ensure_ascii=False) + "\n",
}


@click.command("parse")
@common.files_argument
@common.model_option
@common.output_option
@click.option(
    "--from",
    "source",
    type=click.Choice(SOURCES),
    default="text",
    help="Raw text; one raw sentence a line; one segmented sentence a line; or CoNLL tokens.",
)
@click.option(
    "--to", "target", type=click.Choice(list(_WRITERS)), default="conllu", help="The output format."
)
@common.split_option
@click.option(
    "--scheme",
    type=click.Choice(["catib"]),
    default="catib",
    expose_value=False,
    help="The dependency labels.",
)
@common.analyzer_option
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
    "--k-best",
    type=click.IntRange(1, 10_000),
    default=1,
    help="Give this many trees, as brackets or JSON.",
)
@click.option("--posteriors", is_flag=True, help="Add those of spans and lattice arcs to JSON.")
@click.option(
    "--given-tags",
    is_flag=True,
    help="Keep to the input's tags: XPOS in CoNLL, form/TAG in tokens.",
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
    mode: Mode,
    decoder: str,
    k_best: int,
    posteriors: bool,
    given_tags: bool,
    threads: int | None,
    encoding: str,
    script: Script | None,
) -> None:
    """Parse files, or standard input."""
    is_conll = target.startswith("conll")
    if k_best > 1 and is_conll:
        raise click.UsageError("--k-best needs --to brackets or --to json")
    if posteriors and target != "json":
        raise click.UsageError("--posteriors needs --to json")
    if given_tags and source in RAW_SOURCES:
        raise click.UsageError("--given-tags needs --from tokens or --from conllu")
    parser = Parser(
        Model.load(model),
        mode=mode,
        split="line" if source == "lines" else split,
        request=Request(k_best, decoder == "viterbi", posteriors, given_tags),
        dependencies=target != "brackets",
    )
    if is_conll and not parser.dependencies:
        raise ModelError(
            f"{model}: this grammar is not of Arabic, so it gives no CATiB dependencies; "
            "use --to brackets or --to json"
        )
    parse = parser.parse_words if source in RAW_SOURCES else parser.parse_tokens

    def result(sentence: Sentence) -> str:
        if not sentence.words:
            empty = {"id": sentence.id, "text": "", "words": [], "tokens": [], "tree": None}
            return {"brackets": "\n", "json": json.dumps(empty) + "\n"}.get(target, "")
        parsed = parse(sentence)
        if parsed.parse.fallbacks and target == "brackets":
            common.warn(f"{parsed.place}: fallback = {parsed.comments['fallback']}")
        return _WRITERS[target](parsed) + "\n" * (k_best > 1 and target == "brackets")

    sentences = read_inputs(parser, files, source, encoding, script, common.warn)
    # Reading ahead would keep a program that waits for each answer waiting.
    threads = threads or (1 if "-" in files else default_threads())
    with common.writer(output, [*files, model]) as write:
        for text in ordered_map(result, sentences, threads):
            write(text)
