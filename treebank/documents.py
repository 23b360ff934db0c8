"""Choosing a treebank's files: folders, and lists of documents."""

import re
from collections.abc import Iterable
from pathlib import Path

from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, file_name, numbered_lines

_COMPRESSION = r"(?:\.(?:gz|bz2|xz|zst))?$"
# A folder gives the files of the first of these kinds that it has.
_TREEBANK_FILES = (
    re.compile(rf"\.tree{_COMPRESSION}", re.IGNORECASE),
    re.compile(rf"\.(?:trees|ptb|mrg|conll[ux]?){_COMPRESSION}", re.IGNORECASE),
    re.compile("^(?!readme|licen[cs]e)", re.IGNORECASE),
)
_SUFFIXES = re.compile(
    rf"(?:\.(?:trees?|ptb|mrg|conll[ux]?|sgm|xml|txt))*{_COMPRESSION}", re.IGNORECASE
)


def find_files(
    paths: Iterable[FilePath], documents: FilePath | None, encoding: str
) -> list[FilePath]:
    """The files named and those in the folders named; with a list, those on it, in its order."""
    files: list[FilePath] = []
    for path in paths:
        files += _files_in(Path(path)) if path != "-" and Path(path).is_dir() else [path]
    if documents is None:
        return files
    available: dict[str, list[FilePath]] = {}
    for file in files:
        available.setdefault(_document_name(file), []).append(file)
    chosen: dict[str, list[FilePath]] = {}
    for number, line in numbered_lines(documents, encoding):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name = _document_name(line.strip().replace("\\", "/"))
        if name not in available:
            raise InputError(
                f"no file holds the document {name!r}; name its folder, or take it off the list",
                Place(file_name(documents), number),
            )
        chosen[name] = available[name]
    for name, versions in chosen.items():
        _check_one_version(name, versions)
    return [versions[0] for versions in chosen.values()]


def _files_in(folder: Path) -> list[Path]:
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]
    for pattern in _TREEBANK_FILES:
        if found := [path for path in files if pattern.search(path.name)]:
            break
    else:
        raise InputError("the folder has no treebank files; check the path", Place(str(folder)))
    if pattern is _TREEBANK_FILES[0]:
        seen: dict[str, Path] = {}
        for path in found:
            _check_one_version(path.name, [seen.setdefault(_document_name(path), path), path])
    return found


def _document_name(path: FilePath) -> str:
    return _SUFFIXES.sub("", Path(path).name)


def _check_one_version(name: str, versions: list[FilePath]) -> None:
    """LDC ships each document with and without vowels, and reading both would count it twice."""
    if versions[0] != versions[-1]:
        raise InputError(
            f"the document {name} is also in {versions[0]}; name one version only, "
            "such as the with-vowel folder",
            Place(file_name(versions[-1])),
        )
