"""The paths that a user names: the files that they stand for, and outputs that spare them."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

from shabaka.storage.files import is_stream
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, file_name

# The files that are read from a folder, once the file at the second, real path is written.
Listing = Callable[[Path, Path], Iterable[Path]]


def find_inputs(names: Sequence[str]) -> list[str]:
    files = []
    for name in names:
        if name == "-" or not Path(name).is_dir():
            files.append(name)
        elif found := list(map(str, text_files(Path(name)))):
            files += found
        else:
            raise InputError("the folder has no files; check the path", Place(name))
    return files


def text_files(folder: Path, planned: Path | None = None) -> Iterator[Path]:
    """The files in and below a folder, in order of name, but for hidden ones.

    `planned` is the real path of a file that counts as written.
    """
    stack, seen = [folder], set()  # Links may lead in a circle.
    while stack:
        path = stack.pop()
        if not path.is_dir():
            yield path
        elif (real := path.resolve()) not in seen:
            seen.add(real)
            entries = set(path.iterdir())
            if planned and planned.parent == real:
                entries.add(path / planned.name)
            stack += sorted((entry for entry in entries if entry.name[0] != "."), reverse=True)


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
