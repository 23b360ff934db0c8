"""Care for the files that a user names, in the command line and the API alike."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from shabaka.storage.files import is_stream
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, file_name

if TYPE_CHECKING:
    from shabaka.treebank.reading import Treebank

# The files that are read from a folder, once the file at the second, real path is written.
Listing = Callable[[Path, Path], Iterable[Path]]


def check_output(output: FilePath, inputs: Iterable[FilePath | None], listing: Listing) -> None:
    """Refuse an output that is an input, or that the next run would read from an input folder.

    A later run cannot tell an old output from data, so the first one is refused already.
    """
    place = None if output == "-" else Place(str(output))
    if place and Path(output).is_dir():
        raise InputError("this is a folder; give the output a file name", place)
    if place and not Path(output).parent.is_dir():
        raise InputError("its folder does not exist; make it first", place)
    target = _identity(output, sys.stdout)
    if target is None:
        return
    real = Path(os.path.realpath(output if place else "/dev/stdout"))
    for name in filter(None, inputs):
        if name != "-" and Path(name).is_dir():
            if any(_identity(file) == target for file in listing(Path(name), real)):
                raise InputError(
                    f"whatever is written here is also an input, as part of the folder {name}; "
                    "write the output outside that folder",
                    place,
                )
        elif _identity(name, sys.stdin) == target:
            problem = "the output is also an input; write it elsewhere"
            raise InputError(problem, place or Place(file_name(name)))


def is_one_output(first: FilePath, second: FilePath) -> bool:
    target = _identity(first, sys.stdout)
    return first == second or (target is not None and target == _identity(second, sys.stdout))


def _identity(name: FilePath, standard: TextIO | None = None) -> object:
    """Equal for all names of one file, even one yet to be written. None for a pipe or device.

    "-" stands for the `standard` stream.
    """
    try:
        status = os.fstat(standard.fileno()) if standard and name == "-" else Path(name).stat()
    except (OSError, ValueError):
        return None if name == "-" else os.path.realpath(name)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def work_path(output: FilePath, suffix: str, command: str) -> Path:
    """Where unfinished work is kept: beside the output or, for a stream, in the working folder."""
    return Path(f"{command if output == '-' or is_stream(output) else output}{suffix}")


def report_skipped(treebank: Treebank, warn: Callable[[str], None]) -> Treebank:
    for error in treebank.skipped:
        warn(f"skipped {error}")
    if treebank.skipped:
        warn(f"malformed sentences skipped: {len(treebank.skipped)}")
    return treebank
