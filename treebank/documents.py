"""Choosing a treebank's files: folders, and lists of documents."""

import re
from collections.abc import Iterable
from pathlib import Path

from shabaka.treebank.arabic import trim
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, file_name, numbered_lines

_COMPRESSION = r"(?:\.(?:gz|bz2|xz|zst))?$"
_TREE_FILE = re.compile(rf"\.tree{_COMPRESSION}", re.IGNORECASE)
_TREEBANK_FILE = re.compile(rf"\.(?:trees?|ptb|mrg|conll[ux]?){_COMPRESSION}", re.IGNORECASE)
_NOTICE = re.compile("readme|licen[cs]e", re.IGNORECASE)
_SUFFIXES = re.compile(
    rf"(?:\.(?:trees?|ptb|mrg|conll[ux]?|sgm|xml|txt|bak|orig)|~)*{_COMPRESSION}", re.IGNORECASE
)
# Nested brackets or a row of CoNLL, which no raw text begins with.
_TREEBANK_LINE = re.compile(r"\([^\s()]*\s*(?:\(|$)|1(?:-\d+)?(?:\t[^\t]*){9}")


def find_files(
    paths: Iterable[FilePath], documents: FilePath | None, encoding: str
) -> list[FilePath]:
    """The files named and those in the folders named; with a list, those on it, in its order."""
    files: list[FilePath] = []
    for path in paths:
        is_folder = path != "-" and Path(path).is_dir()
        files += treebank_files(Path(path), encoding=encoding) if is_folder else [path]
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


def treebank_files(folder: Path, planned: Path | None = None, *, encoding: str) -> list[Path]:
    """`planned` is the real path of a file that counts as written."""
    every = {path for path in folder.rglob("*") if path.is_file()}
    if planned and planned.is_relative_to(folder.resolve()):
        every.add(folder / planned.relative_to(folder.resolve()))
    files = sorted(p for p in every if all(part[0] != "." for part in p.relative_to(folder).parts))
    found = [path for path in files if not _NOTICE.match(path.name)]
    if any(_TREEBANK_FILE.search(path.name) for path in files):
        found = [p for p in found if _TREEBANK_FILE.search(p.name) or _holds_trees(p, encoding)]
    if not found:
        raise InputError("the folder has no treebank files; check the path", Place(str(folder)))
    seen: dict[object, Path] = {}
    for path in found:
        # Only the LDC's names are unique across folders.
        name = _document_name(path)
        for key in [(path.parent, name), *[name] * bool(_TREE_FILE.search(path.name))]:
            _check_one_version(name, [seen.setdefault(key, path), path])
    return found


def _holds_trees(path: Path, encoding: str) -> bool:
    """For a file among treebank files, which may as well be their source text or a manual."""
    try:
        lines = (trim(line) for _, line in numbered_lines(path, encoding))
        first = next((line for line in lines if line and line[0] != "#"), "")
    except InputError:
        return False
    return _TREEBANK_LINE.match(first) is not None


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
