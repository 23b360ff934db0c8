"""The options and streams that commands share."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from shabaka.storage.files import replacing
from shabaka.treebank.errors import InputError
from shabaka.treebank.scripts import Script
from shabaka.user_files import refuse_overwriting, report_skipped

if TYPE_CHECKING:
    from shabaka.treebank.reading import ReadOptions, Treebank

files_argument = click.argument(
    "files",
    nargs=-1,
    metavar="[FILE]...",
    callback=lambda _context, _parameter, files: files or ("-",),
)
model_option = click.option(
    "--model", metavar="FILE", help="A model file; by default the bundled one."
)
output_option = click.option(
    "-o",
    "--output",
    metavar="FILE",
    default="-",
    show_default=False,
    help="Write here, compressed if the suffix says so.",
)
encoding_option = click.option("--encoding", default="utf-8", help="The encoding of the input.")
threads_option = click.option(
    "--threads", type=click.IntRange(1), help="By default one a core, up to 8."
)
script_option = click.option(
    "--script",
    type=click.Choice(Script, case_sensitive=False),
    help="The script of the input, where it is not detected rightly.",
)
language_option = click.option(
    "--language",
    metavar="CODE",
    help="The treebank's language, such as fa, where it is in doubt; ar for any Arabic.",
)
split_option = click.option(
    "--split",
    type=click.Choice(["sentences", "treebank"]),
    default="sentences",
    help="Split text where a reader would, or as the training treebank does.",
)
skip_option = click.option("--skip-malformed", is_flag=True, help="Skip and count malformed trees.")
documents_option = click.option(
    "--documents", metavar="LIST", help="Read only the documents that this file lists."
)
raw_option = click.option(
    "--raw", metavar="FILE", help="The source text, for a treebank that does not mark its words."
)


def warn(message: str) -> None:
    click.echo(f"shabaka: {message}", err=True)


def read_reporting(paths: Sequence[str], options: "ReadOptions") -> "Treebank":
    from shabaka.treebank.reading import read_treebank  # Slow to import.

    return report_skipped(read_treebank(paths, options), warn)


@contextmanager
def writer(output: str, inputs: Sequence[str | None]) -> Iterator[Callable[[str], object]]:
    """Write UTF-8 to standard output, or to a file that appears only when it is whole."""
    if output == "-":
        if sys.stdout is None:
            raise InputError("standard output is closed; name a file with -o")

        def write(text: str) -> None:
            sys.stdout.buffer.write(_encoded(text))
            sys.stdout.buffer.flush()

        yield write
        return
    from xopen import xopen

    refuse_overwriting(output, inputs)
    with replacing(output) as path, xopen(path, "wb", threads=0) as file:
        yield lambda text: file.write(_encoded(text))


def _encoded(text: str) -> bytes:
    # A file's name, which goes into comments, need not be valid text.
    return text.encode(errors="backslashreplace")
