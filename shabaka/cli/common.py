"""The options and streams that commands share."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

import click

from shabaka.lattice.camel_database import database_file
from shabaka.storage.files import DATA, writing
from shabaka.treebank.documents import treebank_files
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.scripts import Script
from shabaka.user_files import Listing, check_output, report_skipped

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
    help="The script of the input. Raw text is read as Buckwalter only if this says so.",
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
camel_db_option = click.option(
    "--camel-db",
    metavar="PATH",
    # A cluster's workers have another working folder.
    callback=lambda _context, _parameter, path: path and str(database_file(path).absolute()),
    help="CAMeL's database; by default the installed one.",
)


def warn(message: str) -> None:
    click.echo(f"shabaka: {message}", err=True)


def read_reporting(paths: Sequence[str], options: "ReadOptions") -> "Treebank":
    from shabaka.treebank.reading import read_treebank  # Slow to import.

    return report_skipped(read_treebank(paths, options), warn)


def protect(output: FilePath, inputs: Sequence[str | None], listing: Listing | None = None) -> None:
    """Guard the inputs, and the files that are read when no option names others.

    Without a `listing`, folders are treebanks, in the command's encodings.
    """
    files = [*inputs, *DATA.glob("*.shabaka"), database_file(None)]
    options = click.get_current_context().params
    encodings = options.get("encoding", "utf-8"), options.get("system_encoding")
    for encoding in filter(None, encodings):
        check_output(output, files, listing or partial(treebank_files, encoding=encoding))


@contextmanager
def writer(output: str, inputs: Sequence[str | None]) -> Iterator[Callable[[str], object]]:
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
