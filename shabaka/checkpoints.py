"""A training run's checkpoints: one for the grammar, and beside it one for each other stage."""

from collections.abc import Callable
from pathlib import Path
from typing import get_args

from shabaka.dependency.settings import ALGORITHMS
from shabaka.model import ENCODER, Scheme, parser_name
from shabaka.storage.checkpoint import Checkpoint
from shabaka.storage.section import Section

_STAGES = (
    "segmenter",
    "guides",
    "vectors",
    ENCODER,
    *(parser_name(scheme, algorithm) for scheme in get_args(Scheme) for algorithm in ALGORITHMS),
)


def stage_path(checkpoint: Path, stage: str) -> Path:
    assert stage in _STAGES
    return checkpoint.with_name(f"{checkpoint.stem}.{stage.replace(' ', '-')}{checkpoint.suffix}")


def resumable(
    checkpoint: Path | None, stage: str, identity: object, train: Callable[[], Section]
) -> Section:
    """Train a stage, unless an earlier run has. `identity` stands for its data and options."""
    if checkpoint is None:
        return train()
    own = Checkpoint(stage_path(checkpoint, stage), identity)
    section = own.load(lambda saved: saved)
    if section is None:
        section = train()
        own.save(section)
    return section


def checkpoint_paths(checkpoint: Path) -> list[Path]:
    return [checkpoint, *(stage_path(checkpoint, stage) for stage in _STAGES)]
