"""Arabic script: its marks, its letter variants and Buckwalter's transliteration."""

import re
import unicodedata
from functools import cache

from shabaka.parser_ext.lexicon import without_vowels

_BUCKWALTER = "'|>&<}AbptvjHxd*rzs$SDTZEg_fqklmnhwYyFNKaui~o`{PJVG"
_SCRIPT = "".join(
    map(chr, [*range(0x621, 0x63B), *range(0x640, 0x653), 0x670, 0x671, 0x67E, 0x686, 0x6A4, 0x6AF])
)
_TO_SCRIPT = str.maketrans(_BUCKWALTER, _SCRIPT)
_TO_BUCKWALTER = str.maketrans(_SCRIPT, _BUCKWALTER)

# With the soft hyphen, the word joiner and the byte order mark, which are as idle.
DIRECTION_MARKS = (
    "\xad\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)
_BLANKS = f" \t\xa0\u202f\u205f\u3000{''.join(map(chr, range(0x2000, 0x200C)))}{DIRECTION_MARKS}"
# Whole phrases in one character, which would expand to several words.
PHRASE_LIGATURES = "\ufdfa\ufdfb\ufdfd"

_PRESENTATION_FORMS = "\ufb50-\ufbb1\ufbd3-\ufd3d\ufd50-\ufdc7\ufdf0-\ufdf9\ufe70-\ufefc"
_INVISIBLE = f"{DIRECTION_MARKS}\u034f\u180b-\u180f\u200b-\u200d\u2061-\u206f\ufe00-\ufe0f"
_VOWELS = "\u0610-\u061a\u0640\u064b-\u0652\u0656-\u065f\u0670\u06d6-\u06ed\u08ca-\u08ff"
_HAMZAS = "\u0653-\u0655"
_BORROWED = "کڪیھہ"

_LETTER = re.compile(f"[\u0621-\u063f\u0641-\u064a\u0671-\u06d3{_PRESENTATION_FORMS}]")
_MARKS = re.compile(f"[{_VOWELS}]")
_VARIANT = re.compile(f"[{_PRESENTATION_FORMS}{_INVISIBLE}{_HAMZAS}{_BORROWED}]")
_DIRECTION_MARK = re.compile(f"[{DIRECTION_MARKS}]")
_LOOSE_HAMZA = re.compile(f"([اويى]?)[{_HAMZAS}]")


def from_buckwalter(text: str) -> str:
    return text.translate(_TO_SCRIPT)


def to_buckwalter(text: str) -> str:
    return text.translate(_TO_BUCKWALTER)


def is_arabic(text: str) -> bool:
    """Whether the text has an Arabic letter."""
    return _LETTER.search(text) is not None


def strip_diacritics(text: str) -> str:
    """The usual letters, less vowel marks, dagger alif and tatweel, unless none would be left.

    >>> strip_diacritics("ﻭَکِتـــابُهُ") == "وكتابه"
    True
    """
    if bare := without_vowels(text):
        return bare
    if not (_VARIANT.search(text) and is_arabic(text)):
        return _MARKS.sub("", text) or text
    letters = _MARKS.sub("", text.translate(_usual_letters()))
    return _LOOSE_HAMZA.sub(_seated_hamza, letters) or text


@cache
def _usual_letters() -> dict[int, str]:
    everything = "".join(map(chr, [*range(0x2100), *range(0xFB50, 0xFF00)]))
    own = str.maketrans(_BORROWED, "ككيهه")
    table = {
        # The presentation form of a vowel mark stands on a space.
        ord(form): unicodedata.normalize("NFKC", form).replace(" ", "").translate(own)
        for form in _VARIANT.findall(everything)
    }
    return table | dict.fromkeys(map(ord, re.findall(f"[{_INVISIBLE}]", everything)), "")


def _seated_hamza(match: re.Match[str]) -> str:
    # Normalizing the whole word would take quadratic time on a run of marks.
    seated = unicodedata.normalize("NFC", match[0].replace("ى", "ي"))
    return seated if match[1] and len(seated) == 1 else match[1]


def without_direction_marks(text: str) -> str:
    return _DIRECTION_MARK.sub("", text)


def trim(text: str) -> str:
    """The text without spaces of any kind and direction marks at its ends."""
    return text.strip(_BLANKS)


def normalize_alif(text: str) -> str:
    """Write alif with hamza, madda or wasla as bare alif."""
    # Several times faster than `translate`, which segmentation would feel.
    return text.replace("أ", "ا").replace("إ", "ا").replace("آ", "ا").replace("ٱ", "ا")
