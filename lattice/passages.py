"""From the lines of raw text to passages, which no sentence crosses.

A passage is a line, or the lines of a hard-wrapped paragraph. Wrapping leaves a trace that
headlines, verse and lists do not: line after line stops in mid-sentence just where the next word
would pass one width, and no line passes it.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import NamedTuple

from shabaka.lattice.boundaries import LIST_MARKER
from shabaka.treebank.arabic import DIRECTION_MARKS, normalize_alif
from shabaka.treebank.errors import UntilError
from shabaka.treebank.scripts import Script, speller


class WrapSettings(NamedTuple):
    """The votes were tuned on PADT dev, Wikipedia, prose, verse and short sentences."""

    narrowest: int = 60
    widest: int = 130
    # The lines on each side of a break that vote on it.
    context: int = 16
    least_votes: float = 2
    # A full line in mid-sentence has one vote, and this many more if the words there hang together.
    cohesion: float = 1
    # For each rhyme among the lines, past one and the share that prose has by chance.
    rhyme: float = -5
    chance_rhymes: float = 0.22
    # A line that stops in mid-sentence with room to spare: past this share of the width, or short.
    near_share: float = 0.6
    near: float = -2
    short: float = -0.25
    # A line past the width. One far past it, or beyond a blank line, is of another text.
    overlong: float = -3
    far_share: float = 1.3
    elsewhere: float = -0.5
    # Lines with no full stop among them, or not even a comma, are likelier verse or titles.
    only_commas: float = -2
    unpunctuated: float = -7
    # So is a line of few columns, which is full only in bytes or with its vowels.
    few_columns: int = 35
    narrow: float = -4
    # `fold` and flowed mail leave a space at each break. If this share of enough full lines have
    # one, a line without it ends its paragraph.
    spaced_share: float = 0.85
    enough_lines: int = 6
    # Characters. A longer passage ends at a full stop, and at ten times this anywhere.
    longest: int = 100_000


SETTINGS = WrapSettings()

_NO_WIDTH = re.compile(f"[\u064b-\u065f\u0670\u06d6-\u06ed{DIRECTION_MARKS}]+")
_FINAL_MARKS = tuple(".!?؟…:۔")
_CLOSERS = "\"'»”’)]﴾ "
_STOP = re.compile("[.?؟]")
_RHYME = re.compile(r"([ء-ي])[^ء-ي]{0,4}$")
# Titles and verse seldom have a full stop inside or a comma at the end.
_RUNNING = re.compile(r"\w\w\. \w|[،,]$")
# Words that end no phrase, and words that begin no sentence.
_DANGLING = frozenset(
    "في من الى على عن مع ان بان لان التي الذي الذين او ثم بين قد وقد لم لن حتى عند منذ "  # noqa: SIM905
    "خلال حيث و وفي ومن وان هذا هذه كل".split()
)
_CONTINUING = frozenset(["التي", "الذي", "الذين", "الى", "او", "بان", "عن", "حيث", "بين", "مع"])
_ITEM = re.compile(rf"([-–—•*▪●◦>])|({LIST_MARKER.pattern})")


class Passage(NamedTuple):
    """`text` is as long as its lines were, with spaces for the line ends inside it."""

    text: str
    offset: int
    line: int


class _Line(NamedTuple):
    text: str
    bare: str  # without marks and outer spaces
    # In characters, bytes and screen columns: its length, and that with the next line's first word.
    widths: tuple[int, int, int]
    reaches: tuple[int, ...]
    vote: float  # if it is full; none at the end of a sentence, or before a blank line or an item
    punctuation: float  # the votes, if no line around has better
    rhymes: bool  # with one of the two lines before
    is_spaced: bool  # at its end


def read_passages(
    lines: Iterable[str], mode: str = "sentences", script: Script | None = Script.OTHER
) -> Iterator[Passage]:
    """Lazily group lines, which keep their ends. Mode "line" neither joins nor reads ahead.

    Buckwalter becomes Arabic script if `script` names it, and is refused if that is None.
    """
    readable = UntilError(lines)  # Bad input that is read ahead must not cost the lines before it.
    spell, lines = speller(readable, script, may_wait=mode != "line")
    parts: list[str] = []
    offset, size, first = 0, 0, 1
    breaks = ((line, False) for line in lines) if mode == "line" else _breaks(lines)
    for line, is_soft in breaks:
        size += len(line)
        if size > SETTINGS.longest * (1 if line.rstrip().endswith(".") else 10):
            is_soft = False
        parts.append(line.rstrip("\r\n").ljust(len(line)) if is_soft else line)
        if not is_soft:
            yield Passage(spell("".join(parts)), offset, first)
            parts, offset, size, first = [], offset + size, 0, first + len(parts)
    readable.finish()


def _breaks(texts: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether wrapping put the break after it."""
    behind: deque[_Line] = deque(maxlen=SETTINGS.context)
    ahead: deque[_Line] = deque()
    lines, opening, is_soft = _measured(texts), None, False
    while line := ahead.popleft() if ahead else next(lines, None):
        opening = opening if is_soft else _ITEM.match(line.bare)
        is_soft = False
        if line.reaches[1] > SETTINGS.narrowest:
            ahead.extend(islice(lines, SETTINGS.context - len(ahead)))
            # A dash or a number may come to stand first by chance, but not after its like.
            item, is_closed = _ITEM.match(ahead[0].bare), _is_closed(line.bare)
            is_item = item and (is_closed or (opening and opening.lastindex == item.lastindex))
            is_soft = not is_item and any(_is_wrapped(line, behind, ahead, u) for u in range(3))
        yield line.text, is_soft
        behind.appendleft(line)


def _is_wrapped(line: _Line, behind: deque[_Line], ahead: deque[_Line], unit: int) -> bool:
    """Whether the lines around this one were wrapped at a width at which it is full."""
    most = min(line.reaches[unit] - 1, SETTINGS.widest)
    width = max(line.widths[unit], SETTINGS.narrowest)
    if width > most:
        return False
    votes, witnesses = SETTINGS.narrow * (line.widths[2] < SETTINGS.few_columns), [line]
    for side in behind, ahead:
        is_elsewhere = False
        for other in side:
            if (own := other.widths[unit]) > most:
                votes += SETTINGS.elsewhere if is_elsewhere else SETTINGS.overlong
                if is_elsewhere or own > SETTINGS.far_share * most:
                    break
            elif own:
                width = max(width, own)
                witnesses.append(other)
            else:
                is_elsewhere = True
    near, rhymes, spaces = SETTINGS.near_share * width, -1.0, []
    for other in witnesses:
        if not other.vote:
            continue
        if other.reaches[unit] > width:
            votes += other.vote
            spaces.append(other.is_spaced)
        elif other.widths[unit] > near:
            votes += SETTINGS.near
        else:
            votes += SETTINGS.short
            continue
        rhymes += other.rhymes - SETTINGS.chance_rhymes
    least_spaced = max(SETTINGS.spaced_share * (len(spaces) - 1), SETTINGS.enough_lines)
    if not line.is_spaced and sum(spaces) >= least_spaced:
        return False
    votes += SETTINGS.rhyme * max(rhymes, 0) + max([each.punctuation for each in witnesses])
    return votes >= SETTINGS.least_votes


def _measured(texts: Iterable[str]) -> Iterator[_Line]:
    endings: deque[str | None] = deque(maxlen=2)
    for text, following in pairwise(chain(texts, [""])):
        body = text.lstrip("\ufeff").rstrip()
        if len(body) > 3 * SETTINGS.widest and " " in body:
            yield _Line(text, body[:20], (len(body),) * 3, (0, 0, 0), 0, 0, False, False)
            continue
        bare = _NO_WIDTH.sub("", body).strip()
        widths = _widths(body) if bare else (0, 0, 0)
        words = following.split(None, 1)
        reaches, vote = [0, 0, 0], 0.0
        if bare and words and _NO_WIDTH.sub("", words[0]):
            # `fold` needs room for the space after the word too.
            reaches = [a + b + 2 for a, b in zip(widths, _widths(words[0]), strict=True)]
            if not (_is_closed(bare) or _ITEM.match(following)):
                vote = 1 + SETTINGS.cohesion * _hang_together(bare, following.strip())
        ending = _RHYME.search(bare[-5:])
        rhymes = ending is not None and ending[1] != "ة" and ending[1] in endings and vote <= 1
        endings.append(ending and ending[1])
        if " " not in bare and widths[0] > SETTINGS.narrowest:
            widths = (1, 1, 1)  # A long address cannot be wrapped, so it says nothing of the width.
        stopless = SETTINGS.only_commas if "،" in bare or "," in bare else SETTINGS.unpunctuated
        punctuation = 0 if _STOP.search(bare) else stopless
        is_spaced = text.rstrip("\r\n").endswith((" ", "\t"))
        yield _Line(text, bare, widths, tuple(reaches), vote, punctuation, rhymes, is_spaced)


def _is_closed(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(_FINAL_MARKS)


def _hang_together(line: str, following: str) -> bool:
    """Whether two lines read as parts of one sentence, and not as a title and its story."""
    first, *others = following.split(None, 3)
    if normalize_alif(first) in _CONTINUING or _RUNNING.search(line):
        return True
    if following.endswith(".") and ("،" in line or len(others) < 3):
        return True
    return normalize_alif(line.rpartition(" ")[2]) in _DANGLING


def _widths(text: str) -> tuple[int, int, int]:
    return len(text), len(text.encode(errors="replace")), len(_NO_WIDTH.sub("", text))
