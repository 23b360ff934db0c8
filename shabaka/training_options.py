"""The keywords of the training functions, which are the options of `shabaka train`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, get_args, get_origin, get_type_hints

from shabaka.annotation import Condition
from shabaka.dependency.settings import Algorithm, Configuration
from shabaka.model import Scheme
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath

Files = FilePath | Sequence[FilePath]

# Both ends are included.
RANGES: dict[str, tuple[int, int | None]] = {
    "cycles": (0, 8),
    "grammars": (1, None),
    "seed": (0, None),
    "threads": (1, None),
    "horizontal": (0, 2),
    "vertical": (0, 2),
    "epochs": (1, None),
}


class CommonOptions(TypedDict, total=False):
    """`warn` is told of what is skipped; by default it is `warnings.warn`."""

    dev: FilePath
    seed: int
    threads: int
    documents: FilePath
    skip_malformed: bool
    encoding: str
    script: Literal["arabic", "buckwalter", "other"]
    language: str
    notes: Mapping[str, str]
    warn: Callable[[str], None]


class GrammarOptions(CommonOptions, total=False):
    """`progress` shows a bar on a terminal, and a line a cycle, on standard error."""

    cycles: int
    grammars: int
    dev_documents: FilePath
    raw: FilePath
    keep_diacritics: bool
    fold_alif: bool
    fold_hamza: bool
    tag_set: Literal["full", "bies", "bies+det"]
    function_tags: Sequence[str]
    binarization: Literal["left", "right"]
    horizontal: int
    vertical: int
    progress: bool


class ModelOptions(GrammarOptions, total=False):
    analyses: FilePath
    unlabelled: Files
    normalization: Mapping[str, bool]
    encoder: bool
    epochs: int


class DependencyOptions(CommonOptions, total=False):
    parser: Algorithm
    features: str
    condition: Condition
    configuration: Configuration
    scheme: Scheme
    analyzer: Literal["builtin", "camel"]
    camel_db: FilePath
    epochs: int


def checked(options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The options that are not None. A wrong one is refused now, not after an hour's training."""
    hints = get_type_hints(kind)
    for name in options.keys() - hints.keys():
        raise TypeError(f"there is no option {name!r}; there are {', '.join(hints)}")
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if get_origin(hints[name]) is Literal and value not in (choices := get_args(hints[name])):
            raise InputError(f"{name} is {value!r}; choose from {', '.join(choices)}")
        if name in RANGES:
            least, most = RANGES[name]
            if not (isinstance(value, int) and least <= value <= (most or value)):
                limit = f" to {most}" * bool(most)
                raise InputError(f"{name} is {value!r}; give a whole number from {least}{limit}")
    if isinstance(given.get("function_tags"), str):
        raise TypeError("function_tags is a list of tags, not one string")
    return given
