"""The experiment, from files to scores."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from shabaka.corpus.parallel import default_threads
from shabaka.evaluation.scoring import ScoringOptions
from shabaka.evaluation.settings import SETTINGS
from shabaka.experiments.comparison.conditions import Conditions
from shabaka.experiments.comparison.gold import cautions, conversion_note, gold_sentences
from shabaka.experiments.comparison.results import Comparison, scored_rows
from shabaka.experiments.comparison.running import run_conditions
from shabaka.experiments.comparison.segmentations import read_segmentation
from shabaka.grammar.settings import SearchSettings
from shabaka.lattice.analysis import Analyzer
from shabaka.lattice.settings import LatticeOptions
from shabaka.model import ENCODER, DependencySource, Model, Scheme
from shabaka.options import AnalyzerName
from shabaka.pipeline import Parser
from shabaka.stages.parts import open_analyzer
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath, file_name
from shabaka.treebank.reading import ReadOptions, Treebank, read_treebank

TOP_K = (2, 3, 5)
_THRESHOLD = LatticeOptions().threshold


def compare(
    gold: FilePath | Treebank,
    model: FilePath | Model | None = None,
    *,
    scheme: Scheme = "catib",
    language: str | None = None,
    deps: DependencySource = "best",
    encoder: bool = True,
    analyzer: AnalyzerName | Analyzer = "builtin",
    camel_db: FilePath | None = None,
    normalization: Mapping[str, bool] | None = None,
    analyses: FilePath | None = None,
    segmentations: Mapping[str, FilePath] | None = None,
    top_k: Sequence[int] = TOP_K,
    threshold: float | None = _THRESHOLD,
    settings: SearchSettings | None = None,
    tedeval: bool = False,
    encoding: str = "utf-8",
    threads: int | None = None,
    progress: Callable[[], object] = lambda: None,
    warn: Callable[[str], None] = warnings.warn,
) -> Comparison:
    """Parse a treebank's text in every condition with one model, by default the bundled one.

    The keywords are the options of `shabaka compare`. `segmentations` has other tools' files by
    the name of their row. `progress` is called after each sentence.
    """
    loaded = model if isinstance(model, Model) else Model.load(model)
    treebank = (
        gold
        if isinstance(gold, Treebank)
        else read_treebank([gold], ReadOptions(encoding, language=language))
    )
    outside = open_analyzer(analyzer, camel_db)
    parser = Parser(
        loaded,
        scheme=scheme,
        deps=deps,
        encoder=encoder,
        analyzer=outside or "builtin",
        normalization=normalization,
        threshold=threshold,
        settings=settings,
    )
    steps, search = parser.parts.require_segmenter()[1], parser.parts.require_chart().settings
    sentences, notes = gold_sentences(treebank, scheme), [conversion_note(treebank.kind, scheme)]
    if changed := steps.change_treebank(sentences):
        notes.append(f"{', '.join(steps.treebank_steps)} changed {changed} gold tokens, in memory.")
    doubts = list(cautions(treebank, loaded, steps))
    for doubt in doubts:
        warn(doubt)

    files = segmentations or {}
    tools = {name: read_segmentation(path, sentences, encoding) for name, path in files.items()}
    ks = sorted(set(top_k) - {1})
    conditions = Conditions(sentences, parser, outside, analyses, encoding, warn).all(ks, tools)
    names = [condition.name for condition in conditions]
    if taken := [name for name in tools if names.count(name) > 1]:
        raise InputError(f"the table has a row {taken[0]!r} already; give NAME=FILE another name")
    runs = run_conditions(
        parser, conditions, len(sentences), threads or default_threads(), progress
    )
    scoring = ScoringOptions(exact_forms=scheme == "ud", tedeval=tedeval)
    record = {
        "release": version("shabaka"),
        "gold": treebank.record,
        "options": {
            "scheme": scheme,
            "deps": loaded.choose_source(scheme, deps, encoder),
            "encoder": encoder and ENCODER in loaded.packed,
            "analyzer": analyzer if isinstance(analyzer, str) else type(analyzer).__name__,
            "camel_db": _name(camel_db),
            "analyses": _name(analyses),
            "segmentations": {name: _name(path) for name, path in files.items()},
            "top_k": ks,
            "threshold": threshold,
        },
        "normalization": steps.to_section().meta,
        "preparation": loaded.grammar.preparation.to_json(),
        "search": asdict(search),
        "bootstrap": {name: getattr(SETTINGS, name) for name in ("confidence", "samples", "seed")},
        "model": {key: value for key, value in loaded.record.items() if key != "fingerprints"},
    }
    rows = scored_rows(sentences, dict(zip(conditions, runs, strict=True)), scoring)
    return Comparison(rows, sentences, doubts, notes, record)


def _name(path: FilePath | None) -> str | None:
    """A report may be published, so it names no folder."""
    return None if path is None else Path(file_name(path)).name
