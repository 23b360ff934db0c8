"""JSON Lines, with a text and perhaps an id in each, and telling them and prose from the rest."""

import json
import math
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from shabaka.treebank.arabic import trim
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import NumberedLines

_STRING = r'"(?:[^"\\]|\\.)*+"'
_RECORD = re.compile(rf"\{{\s*{_STRING}\s*:")
# How a file that is no prose begins, what it is, and the way to read it.
_FORMATS = (
    (r"0(-\d+|\t\d+)\t", "a lattice file", "add --from lattice to `shabaka parse`"),
    (r"1(-\d+)?(\t[^\t]*){7}", "CoNLL", "add --from conllu to `shabaka parse`"),
    (r";;; ?SENTENCE|;;WORD|.{0,200}<madamira_output", "MADAMIRA's output", "add --from madamira"),
    (
        rf'[\[{{]$|\[\s*(\{{\s*("|$)|{_STRING}\s*(,\s*("|$)|\]$))',
        "JSON, but not JSON Lines",
        "write one object a line, as `jq -c` does, for --from jsonl",
    ),
    (
        r"\(\s*(\(\s*)?([A-Z][A-Z\d=-]*\s*(\([A-Z]|$)|$)",
        "bracketed trees",
        "take their text with `shabaka convert --to lines`, for --from lines",
    ),
    (
        r"""<(\?xml|!(?i:doctype)|[A-Za-z][\w:]*(>(<|$|.*</)|\s+[\w:-]+=["']))""",
        "XML or HTML",
        "take the text out of its markup",
    ),
)
# Lines that may stand before the one that tells the format.
_PREAMBLE = re.compile(r"$|#( [\w. ]+=| new(doc|par)|\s*[ -~]*$)|<\?xml[^>]*>$")
_LONGEST_PREAMBLE = 1_000
# JSON can hold half of an emoji, where a text was cut short, and UTF-8 cannot.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Fields(NamedTuple):
    text: str = "text"
    id: str = "id"


class Record(NamedTuple):
    id: str | float | None
    text: str
    place: Place


def tell_source(lines: Iterator[str], name: str) -> tuple[str, Iterator[str]]:
    """Whether a file is "jsonl" or "text", and its lines. Any other format is refused."""
    opening, first = [], ""
    for line in islice(lines, _LONGEST_PREAMBLE):
        opening.append(line)
        if not _PREAMBLE.match(first := trim(line.strip())):
            break
    for start, kind, remedy in _FORMATS:
        if re.match(start, first):
            message = f"this looks like {kind}; {remedy}, or read it as it is with --from text"
            raise InputError(message, Place(name, len(opening)))
    return "jsonl" if _RECORD.match(first) else "text", chain(opening, lines)


def read_records(lines: NumberedLines, name: str, fields: Fields) -> Iterator[Record]:
    return (_record(line, Place(name, number), fields) for number, line in lines if line.strip())


def _record(line: str, place: Place, fields: Fields) -> Record:
    remedy = "write one JSON object a line, or read the file as it is with --from text"
    try:
        record = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        cause = f"{error.msg}: column {error.colno}"
        raise InputError(f"this is not JSON ({cause}); {remedy}", place) from None
    except (ValueError, RecursionError):
        raise InputError(f"this JSON is too deep, or a number too long; {remedy}", place) from None
    if not isinstance(record, dict):
        raise InputError(f"this is not a JSON object; {remedy}", place)

    def missing(field: str, option: str) -> InputError:
        known = ", ".join(map(repr, list(record)[:10])) or "none"
        message = f"the record has no field {field!r} (it has {known}); name one with {option}"
        return InputError(message, place)

    if fields.text not in record:
        raise missing(fields.text, "--text-field")
    if fields.id not in record and fields.id != Fields().id:
        raise missing(fields.id, "--id-field")
    text, given = record[fields.text], record.get(fields.id)
    if not isinstance(text, str | None):
        raise InputError(f"{fields.text!r} is not a string; name another with --text-field", place)
    if type(given) is float and math.isnan(given):
        given = None  # as Python writes a missing one
    if isinstance(given, bool) or not isinstance(given, str | int | float | None):
        message = f"{fields.id!r} is not a string or a number; name another with --id-field"
        raise InputError(message, place)
    return Record(None if given == "" else given, _SURROGATE.sub("\ufffd", text or ""), place)
