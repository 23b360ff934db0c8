"""The files that the command line's arguments stand for."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shabaka.treebank.errors import InputError, Place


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
