"""What CoNLL-U and CoNLL-X share: comments, ten columns and heads."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain

from shabaka.treebank.arabic import trim
from shabaka.treebank.errors import InputError, Place, raise_or_skip
from shabaka.treebank.sentence import Token

COLUMNS = 10
ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(COLUMNS)

_BREAKS = re.compile("[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")
_EMPTY_NODE = re.compile(r"\d+\.\d+")
_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")


@dataclass(slots=True)
class Block:
    """The lines of one sentence: a row for each token, and the range rows by first token."""

    place: Place
    comments: dict[str, str | None] = field(default_factory=dict)
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    ranges: dict[int, tuple[int, list[str]]] = field(default_factory=dict)

    def error(self, index: int, message: str) -> InputError:
        return InputError(message, Place(self.place.file, self.lines[index]))


def read_blocks(
    lines: Iterable[tuple[int, str]], file: str, skipped: list[InputError] | None = None
) -> Iterator[Block]:
    """Split numbered lines into sentences, checking the columns and the ids."""
    group: list[tuple[int, str]] = []
    has_rows = False
    for number, line in chain(lines, [(0, "")]):
        if line[:1].isdecimal():  # Nearly every line, so it goes without trimming.
            group.append((number, line))
            has_rows = True
        elif (content := trim(line)) and not content.isspace():
            # A row keeps the tabs at its end, which stand before empty cells.
            group.append((number, line[line.index(content[0]) :]))
            has_rows = has_rows or content[0] != "#"
        elif has_rows:
            try:
                yield _parse_block(group, file)
            except InputError as error:
                raise_or_skip(error, skipped)
            group, has_rows = [], False


def _parse_block(lines: list[tuple[int, str]], file: str) -> Block:
    block = Block(Place(file, lines[0][0]))
    covered = 0  # The last token of the latest range.
    for number, line in lines:
        if line[0] == "#":
            add_comment(block.comments, line[1:].strip())
            continue
        row = line.split("\t")
        is_tidy = all(row) and " " not in line and line.replace("\t", "_").isprintable()
        if len(row) != COLUMNS or not is_tidy:
            row = _cleaned(row, Place(file, number))
        due = len(block.rows) + 1
        if row[ID] == str(due):
            block.rows.append(row)
            block.lines.append(number)
        elif (span := _RANGE.fullmatch(row[ID])) and covered < due == int(span[1]) < int(span[2]):
            covered = int(span[2])
            block.ranges[due - 1] = covered, row
        elif not _EMPTY_NODE.fullmatch(row[ID]):
            raise InputError(
                f"the id is {row[ID]!r} where token {due} is due; number the tokens from 1, "
                "and put a blank line between sentences",
                Place(file, number),
            )
    if not block.rows:
        raise InputError("the sentence has no tokens; add them or remove it", block.place)
    if covered > len(block.rows):
        raise InputError(
            f"a range line runs to token {covered}, but the sentence has {len(block.rows)}; "
            "add the missing tokens or correct the range",
            block.place,
        )
    return block


def _cleaned(row: list[str], place: Place) -> list[str]:
    """Undo what editors and spreadsheets do: padding, empty cells, tabs at the end."""
    # FORM keeps its direction marks, since the official scorer looks for it in the text.
    row = [cell.strip() if column == FORM else trim(cell) for column, cell in enumerate(row)]
    while len(row) > COLUMNS and not row[-1]:
        row.pop()
    if len(row) != COLUMNS:
        raise InputError(
            f"a CoNLL line has {COLUMNS} columns, and this one has {len(row)}; "
            "separate the columns with tabs, and begin a comment with #",
            place,
        )
    if not row[FORM]:
        raise InputError("the token has no form; fill in the second column", place)
    return [cell or "_" for cell in row]


def add_comment(comments: dict[str, str | None], comment: str) -> None:
    key, equals, value = comment.partition("=")
    if equals and key.strip() not in comments:
        comments[key.strip()] = value.strip()
    else:
        comments[comment] = None


def fill_tokens(block: Block, tokens: Sequence[Token]) -> None:
    """Set the lemma, features, head and relation of each token from its row."""
    for index, (row, token) in enumerate(zip(block.rows, tokens, strict=True)):
        token.lemma = optional(row[LEMMA])
        token.feats = _features(row[FEATS]).copy()
        token.relation = optional(row[DEPREL])
        head = row[HEAD]
        if head == "_":
            continue
        if not (head.isdecimal() and len(head) < 10 and int(head) <= len(tokens)):
            message = f"the head is {head!r}; give a token from 1 to {len(tokens)}, or 0 for a root"
            raise block.error(index, message)
        token.head = int(head)
    _check_cycles(block, tokens)


def _check_cycles(block: Block, tokens: Sequence[Token]) -> None:
    reached_from = [0] * (len(tokens) + 1)
    for first in range(1, len(tokens) + 1):
        node = first
        while node and not reached_from[node]:
            reached_from[node] = first
            node = tokens[node - 1].head or 0
        if reached_from[node] == first:
            message = f"the heads of token {node} lead back to it; attach the cycle to the tree"
            raise block.error(node - 1, message)


def optional(cell: str) -> str | None:
    return None if cell == "_" else cell


def parse_pairs(cell: str) -> dict[str, str]:
    """FEATS or MISC. An item without "=" gets an empty value."""
    if cell == "_":
        return {}
    return dict(item.partition("=")[::2] for item in cell.split("|") if item)


_features = lru_cache(2048)(parse_pairs)


def format_pairs(pairs: Iterable[tuple[str, str]]) -> str:
    return "|".join([(f"{k}={value}" if value else k).replace("|", "%7C") for k, value in pairs])


def format_row(*cells: str | int | None) -> str:
    return "\t".join([_one_line(f"{c}") if c or c == 0 else "_" for c in cells]) + "\n"


def format_comments(comments: Mapping[str, str | None]) -> str:
    lines = (key if value is None else f"{key} = {value}" for key, value in comments.items())
    return "".join(f"# {_one_line(line)}\n" for line in lines)


def _one_line(text: str) -> str:
    return text if text.isprintable() else _BREAKS.sub(" ", text)
