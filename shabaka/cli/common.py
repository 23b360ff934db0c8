"""The options and streams that commands share."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import Field, fields
from functools import partial
from os import PathLike
from typing import Any, TypeVar

import click

from shabaka.corpus.paths import Listing, check_output
from shabaka.morphology.camel import database_file
from shabaka.storage.files import DATA, writing
from shabaka.treebank.documents import treebank_files
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.options import alternatives
from shabaka.treebank.reading import ReadOptions, Treebank, read_treebank

Command = TypeVar("Command", bound=Callable[..., object])
Value = TypeVar("Value")


def options(kind: Any, only: str = "", without: str = "") -> Callable[[Command], Command]:
    """Adds a dataclass's fields that have help: all, or as these names between spaces say."""
    names = only.split() or [own.name for own in fields(kind) if own.metadata]

    def decorate(command: Command) -> Command:
        for name in reversed(names):
            if name not in without.split():
                own = kind.__dataclass_fields__[name]
                command = _click_option(own, *alternatives(kind)[name])(command)
        return command

    return decorate


def _click_option(
    own: Field[Any], choices: list[str], types: list[Any]
) -> Callable[[Command], Command]:
    given, dashed = dict(own.metadata), own.name.replace("_", "-")
    choices, within = given.pop("choices", choices), given.pop("within")
    flags, settings = f"--{dashed}", dict[str, Any](default=own.default)
    if convert := given.pop("convert", None):
        settings["callback"] = partial(_converted, convert)
    elif choices:
        settings["type"] = click.Choice(list(map(str, choices)), case_sensitive=False)
    elif bool in types:
        flags += "" if own.default is False else f"/--no-{dashed}"
        settings["is_flag"] = True
    elif int in types or float in types:
        settings["type"] = (click.IntRange if int in types else click.FloatRange)(*within or ())
    elif PathLike in types:
        settings["metavar"] = "FILE"
    return click.option(*given.pop("flags", flags).split(), own.name, **settings | given)


def _converted(convert: Callable[[Any], object], _: object, __: object, typed: object) -> object:
    try:
        return None if typed is None else convert(typed)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def take(kind: Callable[..., Value], given: dict[str, Any], **more: object) -> Value:
    """A dataclass from a command's options, which lose its fields."""
    names = given.keys() & vars(kind)["__dataclass_fields__"].keys()
    return kind(**{name: given.pop(name) for name in names} | more)


files_argument = click.argument(
    "files",
    nargs=-1,
    metavar="[FILE]...",
    callback=lambda _context, _parameter, files: files or ("-",),
)
model_option = click.option(
    "--model", metavar="FILE", help="A model file, or large; by default the bundled one."
)
output_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="-",
    show_default=False,
    help="Write here, compressed if the suffix says so.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Give JSON instead of tables.")


def target_option(formats: Iterable[str], help: str) -> Callable[[Command], Command]:
    """`--to`, whose default is the first format."""
    choice = click.Choice(list(formats))
    return click.option("--to", "target", type=choice, default=choice.choices[0], help=help)


def json_text(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


def warn(message: str) -> None:
    click.echo(f"shabaka: {message}", err=True)


def read_reporting(paths: Sequence[str], options: ReadOptions) -> Treebank:
    return read_treebank(paths, options).reporting(warn)


def protect(
    output: FilePath, inputs: Sequence[FilePath | None], listing: Listing | None = None
) -> None:
    """Guard the inputs, and the files that are read when no option names others.

    Without a `listing`, folders are treebanks, in the command's encodings.
    """
    files = [*inputs, *DATA.glob("*.shabaka"), database_file(None)]
    options = click.get_current_context().params
    encodings = options.get("encoding", "utf-8"), options.get("system_encoding")
    for encoding in filter(None, encodings):
        check_output(output, files, listing or partial(treebank_files, encoding=encoding))


@contextmanager
def writer(output: str, inputs: Sequence[FilePath | None]) -> Iterator[Callable[[str], object]]:
    """Write UTF-8 to standard output, or to a file that appears only when it is whole."""
    protect(output, inputs)
    with ExitStack() as stack:
        if output != "-":
            from xopen import xopen  # Slow to import.

            raw = stack.enter_context(writing(output))
            file = stack.enter_context(xopen(raw, "wb", threads=0))
        elif sys.stdout is None:
            raise InputError("standard output is closed; name a file with -o")
        else:
            file = raw = sys.stdout.buffer

        def write(text: str) -> None:
            # A file's name, which goes into comments, need not be valid text.
            file.write(text.encode(errors="backslashreplace"))
            raw.flush()

        yield write
