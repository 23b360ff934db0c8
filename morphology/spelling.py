"""How Arabic is spelled, and how it is really typed. All but the input is in Buckwalter."""

import re
import unicodedata
from itertools import islice, product

import numpy as np
from numpy.typing import NDArray

from shabaka.treebank.arabic import is_arabic, strip_diacritics, to_buckwalter

HAMZAS = "'>&<}|"
CONSONANTS = "btvjHxd*rzs$SDTZEgfqklmnh"
LETTERS = f"{CONSONANTS}{HAMZAS}{{AYpwyPJVG"
# The lexicon's own letters: a hamza that must be written, a radical, and any letter.
STRICT_HAMZA, RADICAL, ANY = "^", "%", "@"
# Besides the usual marks: the article's lam assimilates (#), a sukun that may be a fatha (1) or
# a damma (2), and a damma that is a kasra after i or y (3).
_MARKS = "aiuoFNK~`#123"
_WITHOUT_MARKS = str.maketrans("{", "A", _MARKS)
_LOOSELY = str.maketrans(f"{HAMZAS}{{Yp", "AAAAAAAyh", _MARKS)
_WORD = re.compile(f"[{re.escape(LETTERS)}][{re.escape(LETTERS)}aiuoFNK~`]*")

# What is typed, for what, at what cost in nats, and whether that overwrites a hamza.
_RESPELLINGS = [
    ("A", "><", 1.0, False),
    ("A", "|", 1.5, False),
    ("y", "Y", 3.0, False),
    ("Y", "y", 3.0, False),
    ("h", "p", 4.0, False),
    ("p", "h", 7.0, False),
    ("'&}", "'&}>", 3.0, False),
    (">", "'&}", 4.0, True),
    ("><", "|", 4.0, True),
    ("><|", "><{A", 5.0, True),
]
_VARIANT_COST = 2.0
_MOST_VARIANTS = 16
_LONGEST = 200  # characters, with marks and stretching

_COMMON = "\u0621-\u063a\u0641-\u0652"
_ORDINARY = re.compile(f"[\u0621-\u063a\u0641-\u064a][{_COMMON}]*")
_IS_UNUSUAL = re.compile(r"(.)\1\1|اا|[ءأ]\u064e?ا|[ىي]ء|.آ[ءئؤ]")
_OTHER_MARK = re.compile(f"[^{_COMMON}\u0670\u0671\u06e5\u06e6]")
# Uthmani sukun, open tanween, and hamza on no letter.
_UTHMANI = str.maketrans("\u06e1\u08f0\u08f1\u08f2\u06e7", "\u0652\u064b\u064c\u064d\u06e6")
_SEATLESS = re.compile("ـ?([\u064b-\u0652]*)[\u0654\u0655]")
# Each place where a word has several readings, with them. The first is free.
_CHOICES: dict[str, list[str | None]] = {
    r"w`(?=p)|(?<=a)w`(?![aiuo])(?=[A-Za-z])": ["A", "wA", "w`"],
    r"Y`(?=.)": ["A", "Y"],
    r"Y`": ["Y", "A"],
    r"`": ["`", "A"],
    r"['>]a?A(?!F)": [None, "|"],
    r"[Yy]'(?=[aiuNK]?$)": [None, "}"],
    r"(?<=.)\|(?=['&}]|$)": ["A", "|"],
    r"(?<=\{)l(?=[aiu]?~)": ["l", "ll"],
    "\u06e5": ["", "w"],
    "\u06e6": ["", "y"],
}
_CHOICE = re.compile(
    "|".join(f"({each})" for each in _CHOICES) + r"|(AA+)|((?P<run>.)(?P=run){2,})"
)
_CHOICES_IN_ORDER = list(_CHOICES.values())

_HAMZA = re.compile(r"(?P<before>aA|iy|uw|yo?|wo?|[aiuo])?'(?P<after>~?[aiuoFNK]?)")
_SEATS = {"a": ">", "i": "}", "u": "&"}


def letters(text: str) -> str:
    return text.translate(_WITHOUT_MARKS)


def loosely(text: str) -> str:
    """The letters, with one for all those that are typed for each other."""
    return text.translate(_LOOSELY)


def is_word(text: str) -> bool:
    return _WORD.fullmatch(text) is not None


def letter_costs() -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """By the typed letter and the lexicon's: the cost, and whether a hamza is overwritten."""
    costs = np.full((128, 128), np.inf, np.float32)
    overwrites = np.zeros((128, 128), np.uint8)
    free = [
        ("A{", "A{"),
        (">", STRICT_HAMZA),
        (CONSONANTS, RADICAL),
        (LETTERS.replace("p", ""), ANY),
    ]
    free += [(letter, letter) for letter in LETTERS]
    for typed, own, cost, is_wrong in _RESPELLINGS + [(*pair, 0.0, False) for pair in free]:
        cells = np.ix_(list(typed.encode()), list(own.encode()))
        costs[cells], overwrites[cells] = cost, is_wrong
    return costs, overwrites


def spellings(word: str) -> list[tuple[str, float]]:
    """What to look up for a word in Arabic script, with its vowels, and each one's cost.

    >>> spellings("جمييييل")
    [('jmyl', 2.0), ('jmyyl', 4.0)]
    """
    if _ORDINARY.fullmatch(word) and not _IS_UNUSUAL.search(word):
        return [(to_buckwalter(word), 0.0)]
    if len(word) > _LONGEST or not is_arabic(word):
        return []
    # No code point is a Persian ya with hamza.
    text = unicodedata.normalize("NFKC", word.replace("\u06cc", "ي")).translate(_UTHMANI)
    text = _OTHER_MARK.sub(_usual_letter, _SEATLESS.sub(r"ء\1", text))
    text = to_buckwalter(text) if not re.search("[\0-\x7f]", text) else ""
    pieces: list[list[tuple[str, float]]] = []
    position = 0
    for match in _CHOICE.finditer(text):
        pieces += [[(text[position : match.start()], 0.0)], _readings(match)]
        position = match.end()
    pieces.append([(text[position:], 0.0)])
    found = [
        ("".join(piece for piece, _ in each).replace("{", "A"), sum(cost for _, cost in each))
        for each in islice(product(*pieces), _MOST_VARIANTS)
    ]
    return sorted((each for each in found if is_word(each[0])), key=lambda each: each[1])


def _usual_letter(match: re.Match[str]) -> str:
    return strip_diacritics("ب" + match[0])[1:]


def _readings(match: re.Match[str]) -> list[tuple[str, float]]:
    kind = (match.lastindex or 1) - 1
    if kind >= len(_CHOICES):  # a stretched letter
        return [(match[0][0], _VARIANT_COST), (match[0][:2], 2 * _VARIANT_COST)]
    return [
        (match[0] if each is None else each, 0.1 * index)
        for index, each in enumerate(_CHOICES_IN_ORDER[kind])
    ]


def with_long_vowels(text: str, is_vocalized: bool = False) -> str:
    """With the fatha that lexicons leave out before alif, and shadda before its vowel."""
    text = re.sub("([aiuFNK])~", r"~\1", text)
    if letters(text) == text and not is_vocalized:
        return text
    return re.sub(r"(?<=[^aiuoFNKA|])(?=[AYp](?!F))", "a", text)


def lemma_spelling(lemma: str) -> str:
    """As PADT spells lemmas: no sukun or wasla, and a vowel before its shadda.

    >>> lemma_spelling("{it~ifAq"), lemma_spelling("ha`*aA")
    ('Aiti~faAq', 'h`*aA')
    """
    lemma = re.sub("[o12]", "", with_long_vowels(lemma)).replace("a`", "`").replace("{", "A")
    return re.sub("~([aiuFNK])", r"\1~", lemma.replace("AF", "FA"))


def unseated(text: str) -> str:
    return re.sub("[><&}]", "'", text.replace("|", "'aA"))


def seated(text: str, is_final: bool = False) -> str:
    """Give each hamza its seat. In a final one, the vowel after it has no say.

    >>> seated("su'ila"), seated("yaqora'u", True), seated("yaqora'u"), seated("'aAmana")
    ('su}ila', 'yaqora>u', 'yaqora&u', '|mana')
    """

    def seat(match: re.Match[str]) -> str:
        before, after = match["before"] or "", match["after"]
        vowels = {before, after.lstrip("~")}
        if not match.start() and not before:
            letter = "<" if "i" in vowels else ">"
        elif is_final and match.end() == len(text):
            letter = _SEATS.get(before, "'")
        elif "i" in vowels or "y" in before:
            letter = "}"
        elif "w" in before or (before == "aA" and "u" not in vowels):
            letter = "'"
        else:
            letter = "&" if "u" in vowels else "'" if after == "F" else ">"
        return before + letter + after

    # One at a time, since the vowel after one hamza may be the vowel before the next.
    result, position = list(text), 0
    while match := _HAMZA.search(text, position):
        position = match.start("after")
        result[position - 1] = seat(match)[len(match["before"] or "")]
    return "".join(result).replace(">aA", "|")


def with_sukun(lemma: str) -> str:
    """The reverse of `lemma_spelling`, for a lemma that has its vowels.

    >>> with_sukun("AistivmaAr"), with_sukun("yawmiy~"), with_sukun("klm")
    ('{isotivomaAr', 'yawomiy~', 'klm')
    """
    lemma = with_long_vowels(re.sub("^A(?=[iu])", "{", lemma))
    return re.sub(
        f"(?:(?<=[aiu])[{re.escape(CONSONANTS)}'>&}}]|(?<=a)[wy])(?=[^aiuoFNK~`A])",
        r"\g<0>o",
        lemma,
    )
