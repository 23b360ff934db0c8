"""Models and parsers travel to other processes as recipes, from which they are made again."""

import hashlib
import pickle
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from threading import RLock
from typing import Any, Self

from shabaka.treebank.files import FilePath

_LOADING = RLock()  # A user's analyzer may itself hold a parser.


@dataclass(frozen=True)
class Origin:
    """The file that a model was read from, as it then was. `name` opens it in any process."""

    path: Path
    name: str | None
    stamp: tuple[int, int, int]

    @classmethod
    def of(cls, path: FilePath, name: str | None) -> Self:
        absolute = Path(path).absolute()
        return cls(absolute, name, _stamp(absolute))

    def is_unchanged(self) -> bool:
        return self.path.is_file() and _stamp(self.path) == self.stamp

    @cached_property
    def digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


class PickledAsRecipe:
    """Pickled as the arguments that made it, and its plain attributes, which may have been set."""

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        made = super().__new__(cls)
        made._arguments = arguments, options
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        plain = {k: v for k, v in vars(self).items() if isinstance(v, str | int | float)}
        return _remake, (pickle.dumps((type(self), *self._arguments)),), plain


def _remake(recipe: bytes) -> PickledAsRecipe:
    """A shallow copy of this process's one, so that many tasks share a load and warm caches."""
    with _LOADING:
        original = _make(recipe)
    copy = object.__new__(type(original))
    vars(copy).update(vars(original))
    return copy


@lru_cache(2)
def _make(recipe: bytes) -> PickledAsRecipe:
    kind, arguments, options = pickle.loads(recipe)
    made: PickledAsRecipe = kind(*arguments, **options)
    return made
