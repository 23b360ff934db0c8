"""`shabaka info`"""

import json
from collections.abc import Iterator
from typing import Any

import click

from shabaka.cli import common
from shabaka.grammar.export import describe_substates
from shabaka.grammar.history import Cycle
from shabaka.model import Model

_MOST_FILES = 5


@click.command("info")
@click.argument("path", required=False, metavar="[MODEL]")
@click.option("--json", "as_json", is_flag=True, help="Give the whole record, as JSON.")
@click.option("--substates", is_flag=True, help="List what each latent substate has learned.")
def command(path: str | None, as_json: bool, substates: bool) -> None:
    """Show a model's training data, preprocessing, licence and scores."""
    model = Model.load(path)
    grammar = model.grammar
    record = model.record | {
        "stages": [
            *["segmenter"] * (model.segmenter is not None),
            "grammar",
            *["CATiB converter"] * model.is_arabic,
        ],
        "normalization": model.normalization and model.normalization.to_section().meta,
        "preparation": grammar.preparation.to_json(),
        "tags": grammar.backbone.tags,
        "kept_cycles": [factor.cycles for factor in grammar.factors],
    }
    with common.writer("-", []) as write:
        if substates:
            lines = describe_substates(grammar)
        elif as_json:
            lines = iter([json.dumps(record, ensure_ascii=False, indent=2)])
        else:
            lines = _summary(record)
        for line in lines:
            write(f"{line}\n")


def _summary(record: dict[str, Any]) -> Iterator[str]:
    yield from (f"{name}: {text}" for name, text in record["notes"].items())
    yield f"stages: {', '.join(record['stages'])}"
    yield f"trained by: Shabaka {record['release']}, seed {record['settings']['seed']}"
    for section in ("treebank", "dev", "segmenter", "normalization", "preparation"):
        if record.get(section):
            yield f"{section}:"
            for name, value in record[section].items():
                yield f"  {name.replace('_', ' ')}: {_plain(name, value)}"
    yield f"tags: {' '.join(record['tags'])}"
    yield "grammars:"
    for cycle in (Cycle(**fields) for fields in record["history"]):
        if cycle.cycle == record["kept_cycles"][cycle.grammar - 1]:
            yield f"  {cycle}"


def _plain(name: str, value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key.replace('_', ' ')} ({each})" for key, each in value.items())
    if not isinstance(value, list | tuple):
        return str(value)
    if name == "files" and len(value) > _MOST_FILES:
        return f"{', '.join(value[:_MOST_FILES])} and {len(value) - _MOST_FILES} more"
    return ", ".join(value) or "none"
