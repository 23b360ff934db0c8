"""Finding and loading a CAMeL Tools database, with no network and no trace in the home folder."""

import os
import sys
from collections.abc import Callable
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from threading import Lock
from types import ModuleType
from typing import Protocol

from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath

Features = dict[str, str]
# The entries for each spelling, with their categories.
Entries = dict[str, list[tuple[str, Features]]]

_GET_DATABASE = "camel_data -i morphology-db-msa-r13"
_FILE = "morphology.db"
_CATALOGUE = "camel_tools.data"
_IMPORTING = Lock()


class Database(Protocol):
    """The public tables of CAMeL's `MorphologyDB`."""

    defines: dict[str, list[str] | None]
    prefix_hash: Entries
    stem_hash: Entries
    suffix_hash: Entries
    prefix_stem_compat: dict[str, set[str]]
    stem_suffix_compat: dict[str, set[str]]
    prefix_suffix_compat: dict[str, set[str]]
    max_prefix_size: int
    max_suffix_size: int


def installed_database() -> Path:
    """Where `camel_data` puts the database."""
    default = "~/AppData/Roaming/camel_tools" if sys.platform == "win32" else "~/.camel_tools"
    folder = Path(os.environ.get("CAMELTOOLS_DATA", default)).expanduser()
    return folder / "data" / "morphology_db" / "calima-msa-r13" / _FILE


def database_file(path: FilePath | None) -> Path:
    file = installed_database() if path is None else Path(path).expanduser()
    return file / _FILE if file.is_dir() else file


def load_database(path: FilePath | None = None) -> Database:
    """Read a database file, or the one in a folder, or by default the installed one."""
    if find_spec("camel_tools") is None:
        raise InputError("CAMeL Tools is not installed; run: pip install 'camel-tools==1.6.*'")
    from camel_tools.morphology.errors import DatabaseParseError

    file = database_file(path)
    place = Place(str(file))
    if not file.is_file():
        remedy = f"run `{_GET_DATABASE}`, or name a file with --camel-db"
        raise InputError(f"there is no CAMeL database here; {remedy}", place)
    problem = InputError(
        "this is not a whole CAMeL database; unpack it if it is compressed, "
        f"or get one with `{_GET_DATABASE}`",
        place,
    )
    try:
        database = _database_class()(str(file))
    except (DatabaseParseError, ValueError, LookupError, TypeError):
        raise problem from None
    # The last table of the file.
    if not database.prefix_suffix_compat:
        raise problem
    return database


def _database_class() -> Callable[[str], Database]:
    """`MorphologyDB`, from a private copy of its module that has no catalogue.

    Importing the catalogue makes a folder in the user's home and downloads a file. A plain
    import with a stand-in would leave the user's own CAMeL code without one.
    """
    spec = find_spec("camel_tools.morphology.database")
    assert spec and spec.loader
    module, stand_in = module_from_spec(spec), ModuleType(_CATALOGUE)
    vars(stand_in)["CATALOGUE"] = None
    with _IMPORTING:
        sys.modules.setdefault(_CATALOGUE, stand_in)
        try:
            spec.loader.exec_module(module)
        finally:
            if sys.modules[_CATALOGUE] is stand_in:
                del sys.modules[_CATALOGUE]
    database_class: Callable[[str], Database] = module.MorphologyDB
    return database_class
