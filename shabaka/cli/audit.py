"""`shabaka audit`"""

import json
from typing import Any

import click

from shabaka.audit import audit
from shabaka.audit_tables import audit_json, audit_markdown
from shabaka.cli import analysis, common
from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.settings import LatticeOptions, Weights
from shabaka.model import Model
from shabaka.stages.parts import open_analyzer
from shabaka.storage.section import ModelError
from shabaka.treebank.reading import ReadOptions
from shabaka.treebank.scripts import Script


@click.command("audit")
@click.argument("gold", nargs=-1, required=True)
@common.model_option
@analysis.lattice_options
@analysis.analyses_option
@click.option("--mismatches", type=click.IntRange(1), default=20, help="How many to list.")
@click.option("--json", "as_json", is_flag=True, help="Give JSON instead of tables.")
@common.output_option
@common.encoding_option
@common.script_option
@common.language_option
@common.raw_option
@common.documents_option
@common.skip_option
def command(
    gold: tuple[str, ...],
    model: str | None,
    analyzer: str,
    camel_db: str | None,
    normalization: dict[str, bool],
    weights: Weights,
    top_k: int | None,
    threshold: float,
    analyses: str | None,
    mismatches: int,
    as_json: bool,
    output: str,
    **reading: Any,
) -> None:
    """Show where an analyzer's tokens differ from a treebank's."""
    options = ReadOptions(**reading)
    inputs = [*gold, model, camel_db, analyses, reading["raw"], reading["documents"]]
    with common.writer(output, inputs) as write:
        loaded = Model.load(model)
        if loaded.segmenter is None or loaded.normalization is None:
            raise ModelError("this model has no segmenter; make one with `shabaka train all`")
        treebank = common.read_reporting(gold, options)
        sentences, script = treebank.sentences, treebank.record["script"]
        treebank.require_arabic("has analyzers to audit")
        result = audit(
            sentences,
            loaded.segmenter.using(None, LatticeOptions(weights, top_k, threshold)),
            loaded.normalization.with_switches(normalization),
            open_analyzer(analyzer, camel_db),
            load_analyses(analyses, sentences, options.encoding, common.warn) if analyses else None,
            mismatches,
        )
        if as_json:
            write(json.dumps(audit_json(result), ensure_ascii=False, indent=2) + "\n")
        else:
            write(audit_markdown(result, buckwalter=script == Script.BUCKWALTER))
