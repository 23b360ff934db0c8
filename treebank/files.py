"""Reading text files."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from shabaka.treebank.arabic import trim
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.settings import LIMITS, SETTINGS

FilePath = str | os.PathLike[str]
NumberedLines = Iterator[tuple[int, str]]

_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zX", b"\x28\xb5\x2f\xfd")
_NOT_TEXT = re.compile(rb"\A(?:%PDF-|\{\\rtf)|\0")

# Text is decoded a block at a time, so an exception would not tell the line. Bad bytes
# become a lone surrogate instead, which no good text holds.
_UNDECODABLE = "\udcff"
codecs.register_error("shabaka", lambda error: (_UNDECODABLE, getattr(error, "end", 0)))
# Arabic in UTF-16 with no byte order mark is valid UTF-8, but every other byte is 0 or 6.
_WIDE = re.compile("(?:[^\0\x06]?[\0\x06]){3}")


def file_name(path: FilePath) -> str:
    """The name of a file in messages."""
    return "<stdin>" if path == "-" else os.fspath(path)


def read_lines(path: FilePath, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a plain or compressed file, or of standard input for "-".

    Line ends and a byte order mark are kept, since offsets into raw text count them.
    """
    name = file_name(path)
    if path == "-" and sys.stdin is None:
        raise InputError("standard input is closed; name a file", Place(name))
    with ExitStack() as stack:
        try:
            source = sys.stdin.buffer if path == "-" else stack.enter_context(Path(path).open("rb"))
        except IsADirectoryError:
            raise InputError("this is a folder; name the files in it", Place(name)) from None
        except OSError as error:
            raise InputError(f"{error.strerror}; check the path", Place(name)) from None
        try:
            source = _decompressed(source)
            _refuse_binary(source, name)
            text = io.TextIOWrapper(source, encoding, "shabaka", newline="")
            stack.callback(lambda: text.closed or text.detach())  # Standard input stays open.
            lines = iter(partial(text.readline, LIMITS.line_length + 1), "")
            for number, line in enumerate(lines, 1):
                if _UNDECODABLE in line or (number < SETTINGS.sample_size and _WIDE.match(line)):
                    column = max(line.find(_UNDECODABLE), 0) + 1
                    raise _wrong_encoding(encoding, Place(name, number), column)
                if len(line) > LIMITS.line_length:
                    raise line_too_long(Place(name, number))
                yield line
        except InputError:
            raise
        except LookupError:
            message = f"unknown encoding {encoding!r}; give --encoding a name such as cp1256"
            raise InputError(message, Place(name)) from None
        except UnicodeError:
            raise _wrong_encoding(encoding, Place(name, 1), 1) from None
        except Exception as error:  # Each decompressor has exceptions of its own.
            message = f"the file is damaged or cut short ({error}); copy or compress it again"
            raise InputError(message, Place(name)) from None


def _decompressed(source: BinaryIO) -> BinaryIO:
    if isinstance(source, io.BufferedReader) and not source.peek(4).startswith(_COMPRESSED):
        return source
    from xopen import xopen  # Slow to import, so plain files go without it.

    return xopen(source, "rb", threads=0)


def _refuse_binary(source: BinaryIO, name: str) -> None:
    """Before decoding, since in an encoding such as cp1256 any bytes are text."""
    head = source.peek(8192) if hasattr(source, "peek") else b""
    if _NOT_TEXT.search(head):
        import filetype  # Only such a file needs it.

        if kind := filetype.guess(head):
            remedy = "unpack it, or save its text as a plain text file"
            raise InputError(f"this is a {kind.extension} file, not text; {remedy}", Place(name))


def numbered_lines(path: FilePath, encoding: str = "utf-8") -> NumberedLines:
    return number_lines(read_lines(path, encoding))


def number_lines(lines: Iterable[str]) -> NumberedLines:
    """Lines with their numbers, less line ends and byte order marks."""
    for number, line in enumerate(lines, 1):
        # Joined files have marks in the middle too.
        yield number, line.lstrip("\ufeff").rstrip("\r\n")


def first_content(lines: NumberedLines) -> tuple[str, NumberedLines]:
    """The first line that is not blank, which tells a file's format, and the lines from it on."""
    for number, line in lines:
        if content := trim(line):
            return content, chain([(number, content)], lines)
    return "", lines


def line_too_long(place: Place | None = None) -> InputError:
    return InputError(
        f"the line is longer than the limit of {LIMITS.line_length:,} characters; "
        "break it between paragraphs or sentences",
        place,
    )


def _wrong_encoding(encoding: str, place: Place, column: int) -> InputError:
    return InputError(
        f"this is not {encoding} text, at character {column:,} of the line; name the file's "
        "encoding with --encoding (Windows saves Arabic as cp1256 or utf-16)",
        place,
    )
