"""`shabaka info`"""

import json
from collections.abc import Iterator
from typing import Any

import click

from shabaka.cli import common
from shabaka.grammar.export import describe_substates
from shabaka.grammar.training import Cycle
from shabaka.model import Model

_MOST_FILES = 5
_SECTIONS = ("dev", "segmenter", "normalization", "preparation", "encoder")


@click.command("info")
@click.argument("path", required=False, metavar="[MODEL]")
@click.option("--json", "as_json", is_flag=True, help="Give the whole record, as JSON.")
@click.option("--substates", is_flag=True, help="List what each latent substate has learned.")
def command(path: str | None, as_json: bool, substates: bool) -> None:
    """Show a model's training data, preprocessing, licence and scores."""
    model = Model.load(path)
    record = _whole_record(model)
    with common.writer("-", []) as write:
        if substates:
            lines = describe_substates(model.grammar)
        elif as_json:
            lines = iter([json.dumps(record, ensure_ascii=False, indent=2)])
        else:
            lines = _summary(record)
        for line in lines:
            write(f"{line}\n")


def _whole_record(model: Model) -> dict[str, Any]:
    record = {key: value for key, value in model.record.items() if key != "fingerprints"}
    record["stages"] = [
        *["segmenter"] * (model.segmenter is not None),
        *["grammar"] * model.has_grammar,
        *["CATiB converter"] * (model.has_grammar and model.is_arabic),
        *model.packed,
    ]
    record["normalization"] = model.normalization and model.normalization.to_section().meta
    if model.has_grammar:
        record["preparation"] = model.grammar.preparation.to_json()
        record["tags"] = model.grammar.backbone.tags
        record["kept_cycles"] = [factor.cycles for factor in model.grammar.factors]
    record["best"] = {scheme: model.sources(scheme)[0] for scheme in model.schemes}
    record["parsers"] = {
        name: part.meta for name, part in model.packed.items() if "algorithm" in part.meta
    }
    return record


def _summary(record: dict[str, Any]) -> Iterator[str]:
    yield from (f"{name}: {text}" for name, text in record["notes"].items())
    yield f"stages: {', '.join(record['stages'])}"
    yield f"trained by: Shabaka {record['release']}, seed {record['settings']['seed']}"
    treebanks = record["treebank"], *record.get("other_treebanks", ())
    sections = [("treebank", each) for each in treebanks] + [(n, record.get(n)) for n in _SECTIONS]
    for section, items in sections:
        if items:
            yield f"{section}:"
            for name, value in items.items():
                yield f"  {name.replace('_', ' ')}: {_plain(name, value)}"
    if "tags" in record:
        yield f"tags: {' '.join(record['tags'])}"
        yield "grammars:"
        for cycle in (Cycle(**fields) for fields in record["history"]):
            if cycle.cycle == record["kept_cycles"][cycle.grammar - 1]:
                yield f"  {cycle}"
    if record["parsers"] or "encoder" in record:
        yield "dependencies:"
        yield from (f"  {line}" for line in _parser_lines(record))


def _parser_lines(record: dict[str, Any]) -> Iterator[str]:
    for name, parser in record["parsers"].items():
        sees = " and the converter's tree" * parser["is_guided"]
        yield f"{name}: {parser['configuration']} templates over {parser['features']}{sees}"
    needs = ", with CAMeL's analyses" * record.get("needs_analyzer", False)
    yield f"trained on: {record.get('condition', 'predicted')} morphology{needs}"
    yield f"best: {_plain('best', record['best'])}"
    yield from score_lines(record)


def score_lines(record: dict[str, Any]) -> Iterator[str]:
    morphology = "gold" if record.get("condition") == "gold" else "predicted"
    for scheme, by_source in record.get("dev_scores", {}).items():
        for source, scores in by_source.items():
            figures = ", ".join(f"{metric} {value:.2f}" for metric, value in scores.items())
            if before := record.get("scores_before", {}).get(scheme, {}).get(source):
                figures += f", from {' and '.join(f'{value:.2f}' for value in before.values())}"
            yield f"{scheme} {source}: dev {figures} (gold tokens, {morphology} morphology)"


def _plain(name: str, value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key.replace('_', ' ')} ({each})" for key, each in value.items())
    if not isinstance(value, list | tuple):
        return str(value)
    if name == "files" and len(value) > _MOST_FILES:
        return f"{', '.join(value[:_MOST_FILES])} and {len(value) - _MOST_FILES} more"
    return ", ".join(value) or "none"
