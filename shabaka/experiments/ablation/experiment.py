"""An ablation, from its options to its tables."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from shabaka.corpus.parallel import default_threads
from shabaka.dependency.attributes import Spec, expand
from shabaka.dependency.settings import Algorithm, Configuration, ParserSettings
from shabaka.dependency.tag_sets import TAG_SETS
from shabaka.evaluation.agreement import KINDS
from shabaka.evaluation.attachments import TYPES
from shabaka.evaluation.counts import Shares
from shabaka.experiments.ablation.plans import EXPERIMENTS, Experiment, Plans, Row
from shabaka.experiments.ablation.study import Attribute, Cell, Score, Scorer, Study, all_tokens
from shabaka.experiments.options import CompareOptions, EvalOptions, GoldOptions
from shabaka.experiments.tables import Table
from shabaka.lattice.camel import CamelAnalyzer
from shabaka.lattice.full_analyses import LexiconAnalyzer
from shabaka.lattice.matching import Matcher
from shabaka.model import Scheme
from shabaka.morphology.lexicon import Lexicon, bundled_part
from shabaka.training.options import Condition, DependencyOptions
from shabaka.treebank.errors import InputError, Place, located
from shabaka.treebank.files import FilePath
from shabaka.treebank.options import option, same_as
from shabaka.treebank.reading import read_treebank

_USUAL = ("tag-sets", "inflectional", "lexical")
_LEVELS = (0.05, 0.01)
_SCORES = [f"{given} {name}" for given in ("Gold", "Pred.") for name in ("LAS", "UAS", "LS")]


@dataclass(frozen=True, kw_only=True)
class AblationOptions(GoldOptions):
    experiment: Sequence[str] = option(
        (),
        f"One of the paper's; may be repeated. By default {', '.join(_USUAL)}.",
        choices=[*EXPERIMENTS, "all"],
        multiple=True,
    )
    features: str | None = option(
        None,
        "Run All, Sep and Greedy over these, as in DET+PNG+LMM. A tag set among them is the "
        "baseline of every experiment, in place of CORE12.",
        metavar="SPEC",
    )
    compare: Sequence[str] = option(
        (),
        "Score this model against the baseline, by attachment type too; may be repeated.",
        metavar="SPEC",
        multiple=True,
    )
    parser: Algorithm = same_as(DependencyOptions, "parser")
    configuration: Configuration = option(
        "paper", "The paper's feature templates, or the richer ones of `train deps`."
    )
    condition: Condition = option(
        "gold", "The features to train on. Every model is scored on gold and on predicted ones."
    )
    scheme: Scheme | None = same_as(DependencyOptions, "scheme")
    max_length: int | None = same_as(EvalOptions, "max_length")
    analyzer: Literal["builtin", "lexicon", "camel"] = option(
        "builtin",
        "What the treebank lacks is left out, or comes from the built-in lexicon or from CAMeL.",
    )
    camel_db: FilePath | None = same_as(DependencyOptions, "camel_db")
    epochs: int | None = same_as(DependencyOptions, "epochs")
    seed: int = same_as(DependencyOptions, "seed")
    threads: int | None = same_as(CompareOptions, "threads")


class Ablation(NamedTuple):
    """The fields of the JSON. No parser can be expected to pass `gold_agreement`."""

    train_tokens: int
    dev_tokens: int
    max_length: int | None
    scheme: Scheme
    parser: Algorithm
    configuration: Configuration
    training: Condition
    baseline: str
    attributes: dict[str, Attribute]
    gold_agreement: Shares
    experiments: dict[str, Experiment]

    def markdown(self) -> str:
        summary = (
            f"Trained on {self.train_tokens:,} tokens and scored on {self.dev_tokens:,}, in the "
            f"{self.scheme} scheme. Unless a row says otherwise: {self.parser}, "
            f"{self.configuration} configuration, trained on {self.training} features.\n"
            f"McNemar's test of LAS against the baseline, {self.baseline}: + better at p < 0.05, "
            "++ at p < 0.01; - and -- worse."
        )
        if self._mark(*self.attributes):
            summary += (
                "\n† Not gold: from the analysis that matches the gold lemma and tag. "
                "Its accuracy is only how often the predicted ones choose the same value."
            )
        rows = [
            (name + self._mark(name), f"{each.accuracy:.1f}", f"{each.size:,}")
            for name, each in self.attributes.items()
        ]
        table = Table("Prediction accuracy", ("Attribute", "Accuracy", "Values"), rows)
        sections = (text for each in self.experiments.values() for text in self._sections(each))
        return "\n\n".join([summary, table.markdown(), *sections]) + "\n"

    def _mark(self, *names: str) -> str:
        return "†" * any(not each.gold for name, each in self.attributes.items() if name in names)

    def _sections(self, experiment: Experiment) -> Iterator[str]:
        title, rows, left_out = experiment
        first = 0 if any(row.setup for row in rows) else 1

        def names(row: Row) -> list[str]:
            return [row.setup, row.label + self._mark(*Spec.parse(row.features).names)][first:]

        heads, text = ["Set-up", "Model"][first:], range(2 - first)
        scores = [[*names(row), *_scores(row.gold), *_scores(row.predicted)] for row in rows]
        yield Table(title, [*heads, *_SCORES], scores, text).markdown()
        if analyses := [[*names(row), *_shares(row.analysis)] for row in rows if row.analysis]:
            analyses.append(["", "gold trees", *_shares(self.gold_agreement)][first:])
            title = "On predicted input, LAS by gold attachment type, and pairs that agree"
            yield Table(title, [*heads, *TYPES, *KINDS], analyses, text).markdown()
        if left_out:
            yield f"Left out, as nothing supplies them: {', '.join(left_out)}."


def _scores(score: Score) -> list[str]:
    marks = ""
    if score.gain is not None and score.p_value is not None:
        marks = ("+" if score.gain > 0 else "-") * sum(score.p_value < each for each in _LEVELS)
    return [f"{score.LAS:.1f}{marks}", f"{score.UAS:.1f}", f"{score.LS:.1f}"]


def _shares(counts: Shares) -> list[str]:
    pairs = (counts.get(name, (0, 0)) for name in (*TYPES, *KINDS))
    return [f"{100 * right / total:.1f}" if total else "" for right, total in pairs]


def ablate(
    train: str, dev: str, options: AblationOptions, checkpoint: Path, warn: Callable[[str], None]
) -> Ablation:
    searched = expand(options.features or "")
    tag_set = next((name for name in searched if name in TAG_SETS), None)
    asked = Spec((*searched, *expand("+".join(options.compare))))
    searched = [name for name in searched if name != tag_set]
    treebanks = [read_treebank([name], options.reading).reporting(warn) for name in (train, dev)]
    for name, treebank in zip((train, dev), treebanks, strict=True):
        if not any(sentence.words for sentence in treebank.sentences):
            raise InputError("there are no sentences; give a treebank that has some", Place(name))
    settings = ParserSettings(seed=options.seed)
    if options.epochs:
        settings = replace(settings, epochs=options.epochs, least_tokens=0)
    scheme = options.scheme or ("ud" if all(each.kind == "ud" for each in treebanks) else "catib")
    matcher = Matcher(CamelAnalyzer(options.camel_db)) if options.analyzer == "camel" else None
    if options.analyzer == "lexicon":
        matcher = Matcher(LexiconAnalyzer(Lexicon([bundled_part()])))
    training, threads = (options.configuration, settings), options.threads or default_threads()
    study = Study(treebanks, scheme, training, threads, checkpoint, matcher, warn)
    base = Spec((tag_set or ("CORE12" if "CORE12" in study.supplied else "CATIB6"),))
    if not {*base.names, *asked.names} <= set(study.supplied):
        for name, views in ((train, study.train), (dev, study.dev)):
            with located(Place(name)):
                Spec((*asked.names, *base.names)).check(all_tokens(views.gold))
    scorer = Scorer(study, options.max_length)
    plans = Plans(scorer, Cell(base, options.parser, options.condition))
    names = {*options.experiment} or {*(() if searched or options.compare else _USUAL)}
    found = {name: run(plans) for name, run in EXPERIMENTS.items() if {name, "all"} & names}
    found |= {"features": plans.search(searched, "The given features")} if searched else {}
    found |= {"compare": plans.compare(options.compare)} if options.compare else {}
    return Ablation(
        len(all_tokens(study.train.gold)), scorer.tokens, options.max_length, scheme,
        options.parser, options.configuration, options.condition, str(base), scorer.attributes(),
        scorer.agreement(), found,
    )  # fmt: skip
