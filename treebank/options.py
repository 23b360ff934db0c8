"""Options are declared once, as a dataclass's fields, for the API and the command line alike.

>>> @dataclass(frozen=True)
... class Walk(Checked):
...     steps: int = option(3, "How many to take.", within=(1, None))
>>> Walk(0)
Traceback (most recent call last):
shabaka.treebank.errors.InputError: steps is 0; give a whole number from 1
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from functools import cache, wraps
from inspect import signature
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import (
    Any,
    Concatenate,
    Literal,
    ParamSpec,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints as type_hints,
)

from shabaka.treebank.errors import InputError

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Result = TypeVar("Result")

# NumPy's numbers will do, and so will 0 and 1 for a switch.
_ACCEPTED: dict[type, Any] = {int: Integral, float: Real, bool: Integral}
_NAMES = {int: "a whole number", float: "a number", str: "a string", bool: "True or False"}


def option(
    default: Value, help: str, within: tuple[float, float | None] | None = None, **command: Any
) -> Value:
    """A field that the command line has too. Both ends of `within` are included.

    `command` has keywords of `click.option`, and perhaps `flags`, `choices` if the command line
    has fewer, and `convert`, which turns what was typed into the value or raises `InputError`.
    """
    return field(default=default, metadata={"help": help, "within": within, **command})


def same_as(kind: Any, name: str) -> Any:
    """A field with the default, help and range of another class's."""
    own = kind.__dataclass_fields__[name]
    return field(default=own.default, metadata=own.metadata)


@cache
def alternatives(kind: type) -> dict[str, tuple[list[str], list[Any]]]:
    """For each field, the names among which it chooses, and its other types."""
    found: dict[str, tuple[list[str], list[Any]]] = {}
    for name, hint in type_hints(kind).items():
        choices, types = found[name] = [], []
        for each in get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]:
            if get_origin(each) is Literal:
                choices += get_args(each)
            elif isinstance(each, type) and issubclass(each, StrEnum):
                choices[:] = each
            else:
                types.append(get_origin(each) or each)
    return found


@dataclass(frozen=True, slots=True)
class Checked:
    """Refuses a wrong value at once. None means the default, unless it is a value of the field."""

    def __post_init__(self) -> None:
        kind: type = type(self)
        for own in fields(self):
            value, (choices, types) = getattr(self, own.name), alternatives(kind)[own.name]
            if value is None:
                value = None if NoneType in types else own.default
            if isinstance(value, str) and value.lower() in choices:
                value = choices[choices.index(value.lower())]
            elif not (value in choices or _fits(value, types, own.metadata.get("within"))):
                wanted = _wanted(choices, types, own.metadata.get("within"))
                raise InputError(f"{own.name} is {value!r}; give {wanted}")
            object.__setattr__(self, own.name, value)


def _fits(value: Any, types: list[Any], within: tuple[float, float | None] | None) -> bool:
    if isinstance(value, str) and str not in types:
        return False  # It would pass for a list of letters.
    if not any(each is Any or isinstance(value, _ACCEPTED.get(each, each)) for each in types):
        return False
    return value is None or not within or within[0] <= value <= (within[1] or value)


def _wanted(choices: list[str], types: list[Any], within: tuple[float, float | None] | None) -> str:
    names = _NAMES | {Sequence: "a list"}
    kinds = [names.get(each, f"a {each.__name__}") for each in types if each is not NoneType]
    limits = f" from {within[0]}" + f" to {within[1]}" * bool(within[1]) if within else ""
    return " or ".join([f"one of {', '.join(choices)}"] * bool(choices) + kinds) + limits


def values(options: object, kind: Any) -> dict[str, Any]:
    """Those of the options that are fields of `kind` too, as its keywords."""
    return {
        own.name: getattr(options, own.name) for own in fields(kind) if hasattr(options, own.name)
    }


def takes(
    kind: Callable[Arguments, Value],
) -> Callable[[Callable[[Value], Result]], Callable[Arguments, Result]]:
    """A function of a dataclass is called with that class's fields, as type checkers see too."""

    def decorate(function: Callable[..., Result]) -> Callable[Arguments, Result]:
        *selves, _ = signature(function).parameters.values()
        own = signature(kind).parameters

        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Result:
            for name in keywords.keys() - own.keys():
                raise TypeError(f"there is no option {name!r}; there are {', '.join(own)}")
            given: Any = kind
            return function(*arguments[: len(selves)], given(*arguments[len(selves) :], **keywords))

        vars(call)["__signature__"] = signature(function).replace(
            parameters=[*selves, *own.values()]
        )
        return call

    return decorate


def method_takes(
    kind: Callable[Arguments, Value],
) -> Callable[[Callable[[Any, Value], Result]], Callable[Concatenate[Any, Arguments], Result]]:
    return takes(kind)  # type: ignore[return-value]
