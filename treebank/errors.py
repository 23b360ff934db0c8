"""The error that bad input raises."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item")


class Place(NamedTuple):
    """A file, and a line of it counted from 1."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class InputError(ValueError):
    """Input that cannot be used. The message gives the cause and the remedy."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


@contextmanager
def located(place: Place | None) -> Iterator[None]:
    """Give the place to an error raised by code that does not know it."""
    try:
        yield
    except InputError as error:
        raise InputError(error.message, error.place or place) from None


class UntilError(Generic[Item]):
    """The items before an error, which is kept until the caller has dealt with them."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = items
        self.error: Exception | None = None

    def __iter__(self) -> Iterator[Item]:
        try:
            yield from self._items
        except Exception as error:
            self.error = error

    def finish(self) -> None:
        if self.error:
            raise self.error


def raise_or_skip(error: InputError, skipped: list[InputError] | None) -> None:
    """Raise the error, unless there is a list of skipped items to add it to."""
    if skipped is None:
        raise error from None
    skipped.append(error)
