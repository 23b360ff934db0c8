"""Where a reader would end a sentence, and what only numbers it."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from shabaka.treebank.batch import Written, transposed
from shabaka.treebank.forms import clean, fold, is_plain


def _folded(words: str) -> frozenset[str]:
    return frozenset(fold(words).split())


# What numbers an item or a section: "أ-", "ب)", "(3)", "4.2." and the like, but not "3-1".
LIST_MARKER = re.compile(
    r"[(\[]? ?(?:\d{1,3}(?:\.\d\d?)*|[ء-غف-يa-zA-Z]ـ?+) ?(?:[-–—).\]]|ـ(?= ))"
    r"(?!\d|(?<=\d [-–]) \d|(?<=\.) ?[ء-ي] ?\.)"
)
_FULL_STOPS = frozenset(".۔。")
_SURROUNDING_WORDS = 20
_FINAL_MARKS = _FULL_STOPS | frozenset("!?؟…")
_PAUSES = frozenset("،,؛;:")
_BRACKETS = {"(": ")", "[": "]", "{": "}", "«": "»", "“": "”", "﴿": "﴾", '"': '"'}
_CLOSERS = frozenset([*_BRACKETS.values(), "'", "’", "›"])
# A bracket or quotation of more words than this is split like other text.
_LONGEST_ASIDE = 30
_END_OF_VERSE = "\u06dd"
_VERSE_SIGNS = frozenset(f"{_END_OF_VERSE}﴿﴾([{{")
# Marks for each letter. Full vocalization has about 0.8, since long vowels go without.
_VOCALIZED_SHARE, _VOCALIZED_WORDS = 0.5, 4

_LATIN_TITLES = _folded("mr mrs ms dr prof st mt no nr op vol pp vs ed eds fig cf ca jr al")
_JOINED_TITLES = _folded("ود وأ لد وص")
# Initials are often spelled with the names of Latin letters, some of which are also words.
_LETTER_NAMES = _folded("إيه سي دي إف جي إتش جيه كيه إل كيو آر إس تي يو دبليو إكس واي زد بي")
_AMBIGUOUS_LETTER_NAMES = _folded("آي إم إن أو في كي")
# Eras and units, which follow a number and often end a sentence.
_UNITS = _folded("م ه غ ث كم سم مم ملم كغ كلم كغم كجم جم غم ملغ مل")
# Nouns that a section's number follows, without the article.
_SECTIONS = tuple(_folded("قسم مادة فصل بند فقرة باب ملحق جدول شكل صفحة رقم جزء"))
_OPENERS = _folded(
    "وقد فقد لقد وهو وهي وفي ومن وكان وكانت كان كانت كما وهذا وهذه هذا هذه ولكن لكن ولم وبعد أما"
)
_CONNECTIVES = _folded("إلى حتى أو حيث عندما حين أي تقريبا الموافق الذي التي عن أعلاه أدناه")
# These go on with a sentence if only a phrase is left of it, and else open the next.
_PREPOSITIONS = _folded(
    "في من على مع بعد قبل خلال عند منذ تحت فوق قرب نحو حسب وفق أثناء شمال جنوب شرق غرب "
    "شمالا جنوبا شرقا غربا"
)
_LONGEST_PHRASE = 8  # words; tuned on Wikipedia
# These begin a sentence: "among its works", "after that", "in the year".
_FRONTED = re.compile(
    r"من (?:ابرز|اهم|اشهر|بين|.{3,}ها?)|(?!من )\S+ (?:\d.*|(?:ال)?(?:عام|سنة)|ذلك|تلك|هذ[اه]|حين)"
)


def surroundings(words: list[Written]) -> Iterator[tuple[int, list[Written], int]]:
    """Each word that follows a stop, and so may start a treebank's sentence: its index, the words
    around it, and its index among those."""
    forms = [clean(form) for form, _, _ in words]
    for i in range(2, len(words)):
        is_stop = forms[i - 1] in _FINAL_MARKS or (
            forms[i - 2] in _FINAL_MARKS and not _has_content(forms[i - 1])
        )
        if is_stop and words[i - 1][2] and forms[i] not in _FINAL_MARKS:
            first = max(i - _SURROUNDING_WORDS, 0)
            yield i, words[first : i + _SURROUNDING_WORDS], i - first


def reader_ends(words: Sequence[Written]) -> Iterator[int]:
    """The index of each word but the first that starts a sentence."""
    written, _, spaces = transposed(words, 3)
    forms = list(map(clean, written))
    verses = {} if _VERSE_SIGNS.isdisjoint(forms) else dict(_verse_numbers(forms, written))
    if not verses and _FINAL_MARKS.isdisjoint(forms[:-1]):
        return
    closes, inside_aside = _pair_brackets(forms, spaces)
    last_content = next((i for i in reversed(range(len(forms))) if _has_content(forms[i])), 0)
    has_letters, items = False, _item_stops(forms)
    end = marker_length(forms)
    while end < last_content:
        mark, end = end, verses.get(end, end + 1)
        if forms[mark] not in _FINAL_MARKS and mark not in verses:
            has_letters = has_letters or any(map(str.isalpha, forms[mark]))
            continue
        ends_verse = mark in verses
        while end < len(forms) and (forms[end] in _FINAL_MARKS or closes[end] or end in verses):
            end, ends_verse = verses.get(end, end + 1), ends_verse or end in verses
        # A number alone before a full stop numbers a list.
        if end > last_content or not has_letters or mark in items or forms[end] in _PAUSES:
            continue
        if ends_verse or (not inside_aside[end] and _is_final(forms, spaces, mark, end)):
            yield end
            has_letters = False


def _verse_numbers(forms: Sequence[str], written: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The index of the first word of each, and of the word after it."""
    padded = [*forms, "", ""]
    for i in [i for i, form in enumerate(forms) if form in _VERSE_SIGNS]:
        sign, number, closer = padded[i : i + 3]
        if sign == _END_OF_VERSE:
            yield i, i + 1 + number.isdecimal()
        elif number.isdecimal() and len(number) <= 3:
            # Elsewhere than in scripture, a number in plain brackets is a note or an item.
            is_plain_pair = _BRACKETS.get(sign) == closer
            if {sign, closer} == set("﴿﴾") or (is_plain_pair and _are_vocalized(written, i)):
                yield i, i + 3


def _are_vocalized(written: Sequence[str], end: int) -> bool:
    """Whether the last words before `end` have vowels on most of their letters."""
    last = "".join(written[max(end - _VOCALIZED_WORDS, 0) : end])
    return len(last) > (1 + _VOCALIZED_SHARE) * len(clean(last))


def marker_length(forms: Sequence[str]) -> int:
    """How many of a sentence's first words or tokens number it in a list."""
    found = LIST_MARKER.match(" ".join(forms[:6]))
    return len(found[0].split()) if found else 0


def _item_stops(forms: Sequence[str]) -> set[int]:
    """The full stops of the numbers of a list in running text: "steps: 1. wash 2. dry"."""
    stops: set[int] = set()
    last, last_stop = -1, 0
    for i, form in enumerate(forms[:-1]):
        if forms[i + 1] != "." or not form.isdecimal() or len(form) > 2:
            continue
        if int(form) == 1:
            last, last_stop = 1, i + 1
            if not i or forms[i - 1] == ":":
                stops.add(i + 1)
        elif int(form) == last + 1 and not fold(forms[i - 1]).endswith(_SECTIONS):
            stops |= {last_stop, i + 1}
            last, last_stop = last + 1, i + 1
    return stops


def _has_content(form: str) -> bool:
    return any(map(str.isalnum, form))


def _pair_brackets(forms: Sequence[str], spaces: Sequence[bool]) -> tuple[list[bool], list[bool]]:
    """For each word, whether it closes a bracket or quotation, and whether it is in a short one."""
    closes, inside = [False] * len(forms), [False] * len(forms)
    waiting: dict[str, list[int]] = {closer: [] for closer in _CLOSERS}
    for i, form in enumerate(forms):
        if form in _CLOSERS:
            closes[i] = form not in "\"'" or _quote_closes(forms, spaces, i, bool(waiting[form]))
            if closes[i] and waiting[form]:
                opening = waiting[form].pop()
                if i - opening <= _LONGEST_ASIDE:
                    inside[opening + 1 : i + 1] = [True] * (i - opening)
        if form in _BRACKETS and not closes[i]:
            waiting[_BRACKETS[form]].append(i)
    return closes, inside


def _quote_closes(forms: Sequence[str], spaces: Sequence[bool], i: int, is_open: bool) -> bool:
    """A straight quote belongs to the side that it touches; if both or neither, they alternate."""
    touches_before = i > 0 and not spaces[i - 1]
    touches_after = i + 1 < len(forms) and not spaces[i] and _has_content(forms[i + 1])
    return is_open if touches_before == touches_after else touches_before


def _is_final(forms: Sequence[str], spaces: Sequence[bool], mark: int, end: int) -> bool:
    """Whether the run of marks and closing brackets from `mark` to `end` ends a sentence."""
    following = fold(forms[end])
    run = "".join(forms[i] + " " * spaces[i] for i in range(mark, end)).rstrip()
    if run[-1] in _FULL_STOPS or run[-1] == "…":
        # An ellipsis is mostly a pause.
        if run.endswith(("..", ". . .", "…")):
            return _opens_sentence(following)
        return len(run) > 1 or not _is_abbreviation(forms, spaces, mark)
    if run[-1] in _CLOSERS and _FULL_STOPS.isdisjoint(run):
        # A quoted question is often a title, or is followed by who asked it.
        return following.startswith(("و", "ف")) and following != "في"
    return True


def _opens_sentence(form: str) -> bool:
    return form in _OPENERS or form.startswith("وال")


def _is_abbreviation(forms: Sequence[str], spaces: Sequence[bool], stop: int) -> bool:
    """Whether the full stop at `stop` belongs to the word before it, in mid-sentence."""
    word, following = fold(forms[stop - 1]), fold(forms[stop + 1])
    before = forms[stop - 2] if stop > 1 else ""
    if word[-1].isdigit():
        return fold(before).endswith(_SECTIONS) and _goes_on(forms, stop + 1)
    if not word[-1].isalpha() or _opens_sentence(following):
        return False
    if not is_plain(word):
        is_initial = len(word.rpartition(".")[2]) == 1 and not is_plain(following)
        return is_initial or word.lower() in _LATIN_TITLES or following[0].islower()
    letter_before = fold(forms[stop - 3]) if before == "." and stop > 2 else ""
    is_unit = word in _UNITS and (before[-1:].isdigit() or "ق" in (letter_before, before))
    if is_unit or word == "الخ":
        is_joined = len(following) == 1 and not spaces[stop]
        return is_joined or not following[0].isalpha() or _goes_on(forms, stop + 1)
    if word in _AMBIGUOUS_LETTER_NAMES:
        return _is_letter(letter_before) or _is_letter(following)
    return _is_letter(word) or word in _JOINED_TITLES


def _goes_on(forms: Sequence[str], start: int) -> bool:
    """Whether the words from `start`, after a full stop that may end a sentence, belong to it."""
    first, *rest = map(fold, forms[start : start + _LONGEST_PHRASE + 1])
    if first in _CONNECTIVES:
        return True
    phrase = list(takewhile(lambda form: form not in _FINAL_MARKS, rest))
    if len(phrase) == _LONGEST_PHRASE or ":" in phrase:
        return False
    if first in _PREPOSITIONS:
        return not (phrase and _FRONTED.fullmatch(f"{first} {phrase[0]}"))
    return first.startswith(("بال", "لل")) and len(phrase) < _LONGEST_PHRASE // 2


def _is_letter(form: str) -> bool:
    is_name = form in _LETTER_NAMES or form in _AMBIGUOUS_LETTER_NAMES
    return is_name or (len(form) == 1 and form.isalpha())
