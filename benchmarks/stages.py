"""What each stage of a model adds, and how well its confidences are calibrated.

GOLD is a UD or CATiB treebank, whose sentences are parsed from their raw text.
"""

import time
from collections.abc import Callable, Sequence

import click
import numpy as np
from tabulate import tabulate

from shabaka.evaluation.scoring import Scores, ScoringOptions, score
from shabaka.experiments.comparison.gold import gold_sentences
from shabaka.model import Model, Scheme
from shabaka.pipeline import Parser
from shabaka.stages.tagging import ATTACHMENT, SEGMENTATION
from shabaka.treebank.arabic import normalize_alif
from shabaka.treebank.reading import read_treebank
from shabaka.treebank.sentence import Sentence

SCHEMES: tuple[Scheme, ...] = ("catib", "ud")
EDGES = (0, 0.5, 0.7, 0.9, 0.97, 0.99, 1.001)
ROWS: dict[str, dict] = {
    "default": {},
    **{f"--deps {deps}": {"deps": deps} for deps in ("arc-eager", "easy-first", "converter")},
    **{
        f"--no-encoder --deps {deps}": {"encoder": False, "deps": deps}
        for deps in ("arc-eager", "easy-first", "converter")
    },
}


def parse(parser: Parser, gold: Sequence[Sentence], spell: Callable[[str], str] = str) -> list:
    return [parser(spell(sentence.text))[0] for sentence in gold]


def scored(gold: Sequence[Sentence], system: Sequence[Sentence], scheme: Scheme) -> Scores:
    return score(gold, system, ScoringOptions(exact_forms=scheme == "ud"))


def stage_row(model: Model, gold: dict, options: dict) -> list[float | None]:
    scores = {}
    for scheme in [*gold][: 1 if options.get("deps") == "converter" else 2][::-1]:
        parser = Parser(model, scheme=scheme, split="line", **options)
        start = time.process_time()
        system = parse(parser, gold[scheme])
        speed = sum(len(each.tokens) for each in system) / (time.process_time() - start)
        scores[scheme] = scored(gold[scheme], system, scheme)
    ud = [scores["ud"][name].f1 if "ud" in scores else None for name in ("UPOS", "LAS")]
    catib = [scores["catib"][name].f1 for name in ("Words", "Brackets", "LAS")]
    return [*catib, *ud, round(speed, -2)]


def calibration(system: Sequence[Sentence], scores: Scores, key: str, metric: str) -> str:
    confidences = np.array([float(token.misc[key]) for each in system for token in each.tokens])
    is_right, alignment = np.zeros(len(confidences)), scores.alignment
    is_right[alignment.system_tokens] = scores[metric].hits[alignment.gold_tokens]
    bins = np.digitize(confidences, EDGES) - 1
    rows = [
        (f"from {EDGES[i]}", own.mean(), confidences[own].mean(), is_right[own].mean())
        for i in np.unique(bins)
        for own in [bins == i]
    ]
    error = sum(share * abs(said - found) for _, share, said, found in rows)
    table = tabulate(rows, [key, "Share", "Mean", "Right"], "github", ".3f")
    return f"{table}\nExpected calibration error {error:.4f}\n"


def without_hamza(sentences: Sequence[Sentence]) -> Sequence[Sentence]:
    for word in (word for sentence in sentences for word in sentence.words):
        for each in (word, *word.tokens):
            each.form = normalize_alif(each.form)
    return sentences


@click.command(help=__doc__)
@click.argument("path", metavar="GOLD", type=click.Path(exists=True))
@click.option("--model", "model_path")
@click.option("--stages/--no-stages", default=True)
def main(path: str, model_path: str | None, stages: bool) -> None:
    model, treebank = Model.load(model_path), read_treebank([path])
    gold = {
        scheme: gold_sentences(treebank, scheme)
        for scheme in SCHEMES[: 1 + (treebank.kind == "ud")]
    }
    rows = [[name, *stage_row(model, gold, ROWS[name])] for name in ROWS if stages]
    headers = ["Options", "Words", "Brackets", "CATiB LAS", "UPOS", "UD LAS", "Tokens a second"]
    click.echo(tabulate(rows, headers, "github", ["", *[".2f"] * 5, ",.0f"]))
    for scheme in gold:
        parser = Parser(model, scheme=scheme, split="line")
        system, bare = (parse(parser, gold[scheme], spell) for spell in (str, normalize_alif))
        scores = scored(gold[scheme], system, scheme)
        click.echo(f"\n{scheme}\n")
        click.echo(calibration(system, scores, SEGMENTATION, "Words"))
        click.echo(calibration(system, scores, ATTACHMENT, "LAS"))
        without_hamza(gold[scheme])
        for name, own in (("as typed", system), ("without hamza on alif", bare)):
            scores = scored(gold[scheme], without_hamza(own), scheme)
            figures = (f"{metric} {scores[metric].f1:.2f}" for metric in ("Words", "LAS"))
            click.echo(f"Text {name}, alifs compared alike: {', '.join(figures)}")


if __name__ == "__main__":
    main()
