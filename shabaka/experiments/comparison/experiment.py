"""The experiment, from files to scores."""

from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from shabaka.corpus.parallel import default_threads
from shabaka.evaluation.scoring import ScoringOptions
from shabaka.evaluation.settings import SETTINGS
from shabaka.experiments.comparison.conditions import Conditions, run_conditions
from shabaka.experiments.comparison.gold import cautions, conversion_note, gold_sentences
from shabaka.experiments.comparison.results import Comparison
from shabaka.experiments.comparison.rows import scored_rows
from shabaka.experiments.comparison.segmentations import read_segmentation
from shabaka.experiments.options import CompareOptions
from shabaka.grammar.settings import BEAMS
from shabaka.lattice.analysis_files import load_analyses
from shabaka.model import ENCODER, Model
from shabaka.pipeline import Parser
from shabaka.stages.parts import open_analyzer
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath, file_name
from shabaka.treebank.options import takes
from shabaka.treebank.reading import Treebank, read_treebank

_OF_THE_PARSER = ("scheme", "deps", "encoder", "normalization", "threshold")


@takes(CompareOptions)
def compare(options: CompareOptions) -> Comparison:
    """Parse a treebank's text in every condition with one model, by default the bundled one.

    The keywords are the options of `shabaka compare`. `segmentations` has other tools' files by
    the name of their row.
    """
    model = options.model if isinstance(options.model, Model) else Model.load(options.model)
    treebank, scheme, analyzer = options.gold, options.scheme, options.analyzer
    if not isinstance(treebank, Treebank):
        treebank = read_treebank([treebank], options.reading).reporting(options.warn)
    outside = open_analyzer(analyzer, options.camel_db)
    search = options.settings or BEAMS[options.beam]
    shared = {name: getattr(options, name) for name in _OF_THE_PARSER}
    parser = Parser(model, analyzer=outside or "builtin", settings=search, **shared)
    steps = parser.parts.require_segmenter()[1]
    sentences, notes = gold_sentences(treebank, scheme), [conversion_note(treebank.kind, scheme)]
    if changed := steps.change_treebank(sentences):
        notes.append(f"{', '.join(steps.treebank_steps)} changed {changed} gold tokens, in memory.")
    doubts = list(cautions(treebank, model, steps))
    for doubt in doubts:
        options.warn(doubt)

    files, encoding, analyses = options.segmentations or {}, options.encoding, options.analyses
    tools = {name: read_segmentation(path, sentences, encoding) for name, path in files.items()}
    top_k, text = sorted(set(options.top_k) - {1}), Conditions(sentences, parser)
    given = load_analyses(analyses, text.words, encoding, options.warn) if analyses else None
    conditions = list(text.all(top_k, outside, given, tools))
    names = [condition.name for condition in conditions]
    if taken := [name for name in tools if names.count(name) > 1]:
        raise InputError(f"the table has a row {taken[0]!r} already; give NAME=FILE another name")
    threads = options.threads or default_threads()
    runs = run_conditions(conditions, len(sentences), threads, options.progress)
    scoring = ScoringOptions(exact_forms=scheme == "ud", tedeval=options.tedeval)
    record = {
        "release": version("shabaka"),
        "gold": treebank.record,
        "options": {
            "scheme": scheme,
            "deps": model.choose_source(scheme, options.deps, options.encoder),
            "encoder": options.encoder and ENCODER in model.packed,
            "analyzer": analyzer if isinstance(analyzer, str) else type(analyzer).__name__,
            "camel_db": _name(options.camel_db),
            "analyses": _name(analyses),
            "segmentations": {name: _name(path) for name, path in files.items()},
            "top_k": top_k,
            "threshold": options.threshold,
        },
        "normalization": steps.to_section().meta,
        "preparation": model.grammar.preparation.to_json(),
        "search": asdict(search),
        "bootstrap": {name: getattr(SETTINGS, name) for name in ("confidence", "samples", "seed")},
        "model": {key: value for key, value in model.record.items() if key != "fingerprints"},
    }
    rows = scored_rows(sentences, dict(zip(conditions, runs, strict=True)), scoring)
    return Comparison(rows, sentences, doubts, notes, record)


def _name(path: FilePath | None) -> str | None:
    """A report may be published, so it names no folder."""
    return None if path is None else Path(file_name(path)).name
