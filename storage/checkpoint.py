"""Checkpoints, which only the run that made them may resume."""

import errno
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from shabaka.storage.model_file import read_model, write_model
from shabaka.storage.section import ModelError, Section


def digest(items: Iterable[object]) -> str:
    """A short stand-in for the items' `repr`s."""
    state = hashlib.sha256()
    for item in items:
        state.update(repr(item).encode() + b"\0")
    return state.hexdigest()


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Keep other runs from the work saved at `path`. The system frees a killed run's lock."""
    real = path.resolve()
    lock = FileLock(real.with_name(f".{real.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout:
        cause = "another run is using this; wait for it to end, or give this one another output"
        raise OSError(errno.EBUSY, cause, os.fspath(path)) from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows keeps an open file.
            Path(lock.lock_file).unlink()
        lock.release()


class Checkpoint:
    """`inputs` are the run's data and options, each with a `repr` that tells it from others."""

    def __init__(self, path: Path, *inputs: object) -> None:
        self.path = path
        self.identity = digest(inputs)

    def save(self, state: Section) -> None:
        write_model(self.path, Section({"identity": self.identity}, parts={"state": state}))

    def load(self) -> Section | None:
        """The saved state, or None if there is none yet."""
        if not self.path.exists():
            return None
        root = read_model(self.path, lambda root: root)
        if root.meta.get("identity") != self.identity:
            raise ModelError(
                f"{self.path}: this checkpoint was made from other data or options; "
                "repeat that command to resume, or delete the file to start again"
            )
        return root.parts["state"]

    def load_or_make(self, make: Callable[[], Section]) -> Section:
        if (state := self.load()) is None:
            self.save(state := make())
        return state
