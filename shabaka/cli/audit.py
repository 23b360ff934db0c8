"""`shabaka audit`"""

from typing import Any

import click

from shabaka.audit import audit
from shabaka.cli import common
from shabaka.experiments.options import CompareOptions
from shabaka.experiments.tables import json_data
from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.settings import LatticeOptions
from shabaka.model import Model
from shabaka.options import AnalyzerOptions
from shabaka.stages.parts import open_analyzer
from shabaka.storage.section import ModelError
from shabaka.treebank.reading import ReadOptions
from shabaka.treebank.scripts import Script


@click.command("audit")
@click.argument("gold", nargs=-1, required=True)
@common.model_option
@common.options(AnalyzerOptions)
@common.options(LatticeOptions)
@common.options(CompareOptions, "analyses")
@click.option("--mismatches", type=click.IntRange(1), default=20, help="How many to list.")
@common.json_option
@common.output_option
@common.options(ReadOptions)
def command(
    gold: tuple[str, ...], analyses: str | None, as_json: bool, output: str, **given: Any
) -> None:
    """Show where an analyzer's tokens differ from a treebank's."""
    reading, own = common.take(ReadOptions, given), common.take(AnalyzerOptions, given)
    inputs = [*gold, given["model"], own.camel_db, analyses, reading.raw, reading.documents]
    with common.writer(output, inputs) as write:
        model = Model.load(given["model"])
        if model.segmenter is None or model.normalization is None:
            raise ModelError("this model has no segmenter; make one with `shabaka train all`")
        treebank = common.read_reporting(gold, reading)
        treebank.require_arabic("has analyzers to audit")
        sentences = treebank.sentences
        is_buckwalter = treebank.record["script"] == Script.BUCKWALTER
        found = audit(
            sentences,
            model.segmenter.using(None, common.take(LatticeOptions, given)),
            model.normalization.with_switches(own.normalization or {}),
            open_analyzer(own.analyzer, own.camel_db),
            load_analyses(analyses, sentences, reading.encoding, common.warn) if analyses else None,
            given["mismatches"],
        )
        write(common.json_text(json_data(found)) if as_json else found.markdown(is_buckwalter))
