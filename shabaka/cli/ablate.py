"""`shabaka ablate`"""

import json
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from shabaka.cli import common
from shabaka.corpus.parallel import default_threads
from shabaka.corpus.paths import is_one_output, work_path
from shabaka.dependency.attributes import Spec, expand
from shabaka.dependency.settings import (
    ALGORITHMS,
    CONFIGURATIONS,
    Algorithm,
    Configuration,
    ParserSettings,
)
from shabaka.dependency.tag_sets import TAG_SETS
from shabaka.experiments.ablation.plans import EXPERIMENTS, Experiments
from shabaka.experiments.ablation.results import Results, results_json, results_markdown
from shabaka.experiments.ablation.scores import Scorer
from shabaka.experiments.ablation.study import Cell, Study, StudyOptions, all_tokens
from shabaka.lattice.camel import CamelAnalyzer
from shabaka.lattice.camel_matching import Matcher
from shabaka.model import Scheme
from shabaka.storage.checkpoint import exclusive
from shabaka.training.options import Condition, DependencyOptions
from shabaka.treebank.errors import InputError, Place, located
from shabaka.treebank.reading import ReadOptions, Treebank

_DEFAULTS = ParserSettings()
_USUAL = ("tag-sets", "inflectional", "lexical")


@click.command("ablate")
@click.argument("train")
@click.argument("dev")
@click.option(
    "--experiment",
    "experiments",
    type=click.Choice([*EXPERIMENTS, "all"]),
    multiple=True,
    help=f"One of the paper's; may be repeated. By default {', '.join(_USUAL)}.",
)
@click.option(
    "--features",
    metavar="SPEC",
    default="",
    show_default=False,
    help="Run All, Sep and Greedy over these, as in DET+PNG+LMM. A tag set among them is the "
    "baseline of every experiment, in place of CORE12.",
)
@click.option(
    "--compare",
    metavar="SPEC",
    multiple=True,
    help="Score this model against the baseline, by attachment type too; may be repeated.",
)
@click.option("--parser", "algorithm", type=click.Choice(ALGORITHMS), default="arc-eager")
@click.option(
    "--configuration",
    type=click.Choice(CONFIGURATIONS),
    default="paper",
    help="The paper's feature templates, or the richer ones of `train deps`.",
)
@click.option(
    "--condition",
    type=click.Choice(get_args(Condition)),
    default="gold",
    help="The features to train on. Every model is scored on gold and on predicted ones.",
)
@common.options(DependencyOptions, "scheme")
@click.option("--max-length", type=click.IntRange(1), help="Score no sentence of more tokens.")
@common.options(DependencyOptions, "analyzer")
@common.camel_db_option
@click.option(
    "--epochs",
    type=click.IntRange(1),
    help=f"By default {_DEFAULTS.epochs}, and more for a small treebank.",
)
@click.option("--seed", type=click.IntRange(0), default=_DEFAULTS.seed)
@click.option(
    "--checkpoint",
    metavar="FILE",
    help="Keep the trained cells here, for later runs too. By default they are kept until the "
    "end, in OUTPUT.checkpoint or ablate.checkpoint.",
)
@click.option("--json", "as_json", is_flag=True, help="Give JSON instead of tables.")
@common.output_option
@common.threads_option
@common.encoding_option
@common.script_option
@common.language_option
@common.skip_option
def command(
    train: str,
    dev: str,
    experiments: tuple[str, ...],
    features: str,
    compare: tuple[str, ...],
    algorithm: Algorithm,
    configuration: Configuration,
    condition: Condition,
    scheme: Scheme | None,
    max_length: int | None,
    analyzer: str,
    camel_db: str | None,
    epochs: int | None,
    seed: int,
    checkpoint: str | None,
    as_json: bool,
    output: str,
    threads: int | None,
    **reading: Any,
) -> None:
    """Show which tag sets and features help dependency parsing.

    A run that is stopped resumes when it is repeated.
    """
    searched = expand(features)
    tag_set = next((name for name in searched if name in TAG_SETS), None)
    asked = Spec(tuple(expand("+".join([features, *compare]))))
    searched = [name for name in searched if name != tag_set]
    names = experiments or (() if searched or compare else _USUAL)
    if camel_db and analyzer != "camel":
        raise click.UsageError("--camel-db needs --analyzer camel")
    path = Path(checkpoint) if checkpoint else work_path(output, ".checkpoint", "ablate")
    if is_one_output(path, output):
        raise click.UsageError("--checkpoint and -o name one file; give each its own")
    inputs = [train, dev, camel_db]
    common.protect(output, inputs)
    common.protect(path, inputs)
    with exclusive(path), ExitStack() as stack:
        write = stack.enter_context(common.writer(output, ()))
        treebanks = [_read(name, ReadOptions(**reading)) for name in (train, dev)]
        settings = replace(_DEFAULTS, seed=seed)
        if epochs:
            settings = replace(settings, epochs=epochs, least_tokens=0)
        scheme = scheme or ("ud" if all(each.kind == "ud" for each in treebanks) else "catib")
        options = StudyOptions(scheme, configuration, settings, threads or default_threads())
        matcher = Matcher(CamelAnalyzer(camel_db)) if analyzer == "camel" else None
        study = Study(treebanks[0], treebanks[1], options, path, matcher, common.warn)
        base = Spec((tag_set or ("CORE12" if "CORE12" in study.supplied else "CATIB6"),))
        if not {*base.names, *asked.names} <= set(study.supplied):
            for name, views in ((train, study.train), (dev, study.dev)):
                with located(Place(name)):
                    Spec((*asked.names, *base.names)).check(all_tokens(views.gold))
        scorer = Scorer(study, max_length)
        plans = Experiments(scorer, Cell(base, algorithm, condition))
        tables = [run(plans) for name, run in EXPERIMENTS.items() if {name, "all"} & set(names)]
        tables += [plans.search(searched)] if searched else []
        tables += [plans.compare(compare)] if compare else []
        record = {
            "train_tokens": len(all_tokens(study.train.gold)),
            "dev_tokens": scorer.tokens,
            "max_length": max_length,
            "scheme": scheme,
            "parser": algorithm,
            "configuration": configuration,
            "training": condition,
            "baseline": str(base),
        }
        results = Results(record, scorer.attributes(), tables, scorer.analysis(None))
        if as_json:
            write(json.dumps(results_json(results), ensure_ascii=False, indent=2) + "\n")
        else:
            write(results_markdown(results))
        stack.close()  # The checkpoint goes only once the output is in place.
        if checkpoint is None:
            path.unlink(missing_ok=True)


def _read(name: str, options: ReadOptions) -> Treebank:
    treebank = common.read_reporting([name], options)
    if not any(sentence.words for sentence in treebank.sentences):
        raise InputError("there are no sentences; give a treebank that has some", Place(name))
    return treebank
