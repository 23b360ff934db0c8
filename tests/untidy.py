"""The ways in which people's text differs from a treebank's, none of which changes its meaning."""

import re
import unicodedata
from functools import cache

LETTER = "[\u0621-\u063a\u0641-\u064a]"
_JOINING = "[بتثجحخسشصضطظعغفقكلمنهي]"
_WORD = rf"{LETTER}{{2,}}"


@cache
def _presentation_forms():
    """Each letter, and lam with each alif, as the code points that old software wrote."""
    forms = {}
    for character in map(chr, range(0xFE80, 0xFEFD)):
        forms.setdefault(unicodedata.normalize("NFKC", character), []).append(character)
    return forms


def _shaped(text):
    forms = _presentation_forms()
    return re.sub(f"ل[اأإآ]|{LETTER}", lambda m: forms[m[0]][m.start() % len(forms[m[0]])], text)


def _digits(zero):
    return lambda text: re.sub("[0-9]", lambda m: chr(ord(zero) + int(m[0])), text)


def _arabic_numbers(text):
    return _digits("٠")(re.sub(r"(?<=\d)\.(?=\d)", "٫", text).replace("%", "٪"))


def _vowelled(text):
    """With marks that no word can have, which are ignored."""
    marks = ["\u064c", "\u0651\u064d", "\u064d", "\u064c\u0651"]

    def marked(word):
        # The lexicon has no vowels for آلاف, so any would fit.
        if "آ" in word[0]:
            return word[0]
        return "".join(each + marks[i % len(marks)] for i, each in enumerate(word[0]))

    return re.sub(LETTER + "{3,}", marked, text)


def _all_at_once(text):
    for name in ("tatweel", "vowel marks", "NFD", "Persian letters", "Persian digits", "CRLF"):
        text = RAW_TEXT[name](text)
    return text


# These change the letters of a word, so they apply to a file of any format.
SPELLINGS = {
    "NFD": lambda text: unicodedata.normalize("NFD", text),
    "tatweel": lambda text: re.sub(f"({_JOINING})(?={LETTER})", r"\1ــ", text),
    "vowel marks": _vowelled,
    "presentation forms": _shaped,
    "Persian letters": lambda text: text.replace("ك", "ک").replace("ي", "ی"),
    "marks after words": lambda text: re.sub(_WORD, "\\g<0>\u200f", text),
    "isolated words": lambda text: re.sub(_WORD, "\u2067\\g<0>\u2069", text),
    "joiners in words": lambda text: re.sub(f"({LETTER})(?={LETTER}{{3}})", "\\1\u200c", text),
}

RAW_TEXT = SPELLINGS | {
    "byte order mark": lambda text: "\ufeff" + text,
    "joined files": lambda text: text.replace("\n", "\n\ufeff"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text.removesuffix("\n"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "thin spaces": lambda text: text.replace(" ", "\u2009\u202f"),
    "zero-width spaces": lambda text: text.replace(" ", " \u200b"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "padding": lambda text: re.sub("(?m)^(?=.)|(?<=.)$| ", "  ", text),
    "embedded lines": lambda text: re.sub(".+", "\u202b\\g<0>\u202c", text),
    "marks beside spaces": lambda text: text.replace(" ", "\u200e \u061c \u200f"),
    "marks at punctuation": lambda text: re.sub(r"[^\w\s]", "\u200f\\g<0>\u200e", text),
    "Arabic digits": _arabic_numbers,
    "Persian digits": _digits("۰"),
    "wide digits": _digits("０"),
    "all at once": _all_at_once,
}
