"""The experiment, from files to scores."""

from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from shabaka.corpus.parallel import default_threads
from shabaka.evaluation.scoring import ScoringOptions
from shabaka.evaluation.settings import SETTINGS
from shabaka.experiments.comparison.conditions import Condition, Conditions, run_conditions
from shabaka.experiments.comparison.gold import cautions, conversion_note, gold_sentences
from shabaka.experiments.comparison.grammar_alone import LatticeConditions
from shabaka.experiments.comparison.results import Comparison
from shabaka.experiments.comparison.rows import scored_rows
from shabaka.experiments.comparison.segmentations import read_segmentation
from shabaka.experiments.options import CompareOptions
from shabaka.grammar.settings import BEAMS, SearchSettings
from shabaka.lattice.analysis_files import load_analyses
from shabaka.model import ENCODER, Model
from shabaka.pipeline import Parser
from shabaka.stages.parts import open_analyzer
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, file_name
from shabaka.treebank.options import takes
from shabaka.treebank.reading import Treebank, collector_paused, read_treebank
from shabaka.treebank.sentence import Sentence

_OF_THE_PARSER = ("scheme", "deps", "encoder", "normalization", "threshold")
# The options that a grammar alone has no use for, with their flags.
_OF_RAW_TEXT = {
    **{name: name for name in ("scheme", "deps", "analyzer", "threshold")},
    **{"camel_db": "camel-db", "normalization": "normalize", "segmentations": "segmentation"},
    "top_k": "top-k",
}


class _Plan(NamedTuple):
    """`record` has what is particular to this kind of comparison."""

    gold: list[Sentence]
    conditions: list[Condition]
    cautions: list[str]
    notes: list[str]
    record: dict[str, Any]


@takes(CompareOptions)
def compare(options: CompareOptions) -> Comparison:
    """Parse a treebank's text in every condition with one model, by default the bundled one.

    The keywords are the options of `shabaka compare`. `segmentations` has other tools' files by
    the name of their row. A grammar alone, of any language, parses the lattices in `analyses`.
    """
    model = options.model if isinstance(options.model, Model) else Model.load(options.model)
    treebank, search = options.gold, options.settings or BEAMS[options.beam]
    if not isinstance(treebank, Treebank):
        treebank = read_treebank([treebank], options.reading).reporting(options.warn)
    is_alone = model.has_grammar and not (model.segmenter and model.is_arabic)
    plan = (_from_lattices if is_alone else _from_text)(options, model, treebank, search)
    for doubt in plan.cautions:
        options.warn(doubt)
    threads = options.threads or default_threads()
    scoring = ScoringOptions(exact_forms=options.scheme == "ud", tedeval=options.tedeval)
    # Every row's results are kept. Searching them for cycles would be charged to some row's time.
    with collector_paused():
        runs = run_conditions(plan.conditions, len(plan.gold), threads, options.progress)
        rows = scored_rows(plan.gold, dict(zip(plan.conditions, runs, strict=True)), scoring)
    record = {
        "release": version("shabaka"),
        "gold": treebank.record,
        **plan.record,
        "preparation": model.grammar.preparation.to_json(),
        "search": asdict(search),
        "bootstrap": {name: getattr(SETTINGS, name) for name in ("confidence", "samples", "seed")},
        "model": {key: value for key, value in model.record.items() if key != "fingerprints"},
    }
    return Comparison(rows, plan.gold, plan.cautions, plan.notes, record)


def _from_text(
    options: CompareOptions, model: Model, treebank: Treebank, search: SearchSettings
) -> _Plan:
    scheme, analyzer = options.scheme, options.analyzer
    outside = open_analyzer(analyzer, options.camel_db)
    shared = {name: getattr(options, name) for name in _OF_THE_PARSER}
    parser = Parser(model, analyzer=outside or "builtin", settings=search, **shared)
    steps = parser.parts.require_segmenter()[1]
    sentences, notes = gold_sentences(treebank, scheme), [conversion_note(treebank.kind, scheme)]
    if changed := steps.change_treebank(sentences):
        notes.append(f"{', '.join(steps.treebank_steps)} changed {changed} gold tokens, in memory.")
    doubts = list(cautions(treebank, model, steps))

    files, encoding, analyses = options.segmentations or {}, options.encoding, options.analyses
    tools = {name: read_segmentation(path, sentences, encoding) for name, path in files.items()}
    top_k, text = sorted(set(options.top_k) - {1}), Conditions(sentences, parser)
    given = load_analyses(analyses, text.words, encoding, options.warn) if analyses else None
    conditions = list(text.all(top_k, outside, given, tools))
    names = [condition.name for condition in conditions]
    if taken := [name for name in tools if names.count(name) > 1]:
        raise InputError(f"the table has a row {taken[0]!r} already; give NAME=FILE another name")
    own = {
        "scheme": scheme,
        "deps": model.choose_source(scheme, options.deps, options.encoder),
        "encoder": options.encoder and ENCODER in model.packed,
        "analyzer": analyzer if isinstance(analyzer, str) else type(analyzer).__name__,
        "camel_db": _name(options.camel_db),
        "analyses": _name(analyses),
        "segmentations": {name: _name(path) for name, path in files.items()},
        "top_k": top_k,
        "threshold": options.threshold,
    }
    record = {"options": own, "normalization": steps.to_section().meta}
    return _Plan(sentences, conditions, doubts, notes, record)


def _from_lattices(
    options: CompareOptions, model: Model, treebank: Treebank, search: SearchSettings
) -> _Plan:
    if not options.analyses:
        raise InputError(
            "this model has a grammar but no segmenter; give --analyses a lattice for each tree, "
            "or make a model with `shabaka train all`"
        )
    for name, flag in _OF_RAW_TEXT.items():
        value = tuple(options.top_k) if name == "top_k" else getattr(options, name)
        if value and value != getattr(CompareOptions, name):
            raise InputError(f"--{flag} does nothing with a grammar alone; leave it out")
    place = Place(", ".join(treebank.record["files"][:3]))
    if treebank.kind != "brackets" or not treebank.sentences:
        raise InputError("a grammar alone is scored on brackets; give a treebank of them", place)
    if treebank.is_arabic != model.is_arabic:
        arabic, other = ("treebank", "grammar") if treebank.is_arabic else ("grammar", "treebank")
        message = f"the {arabic} is of Arabic and the {other} is not; check --model and --language"
        raise InputError(message, place)
    parser = Parser(model, settings=search, encoder=options.encoder, dependencies=False)
    given = LatticeConditions(treebank, parser, options.analyses, options.encoding, options.warn)
    weights = "the file's weights" if given.has_weights else "the grammar's token frequencies"
    own = {"scheme": None, "analyses": _name(options.analyses), "weights": weights}
    doubts = list(cautions(treebank, model))
    return _Plan(given.gold, list(given.all()), doubts, [given.note], {"options": own})


def _name(path: FilePath | None) -> str | None:
    """A report may be published, so it names no folder."""
    return None if path is None else Path(file_name(path)).name
