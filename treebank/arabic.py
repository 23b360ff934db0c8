"""Arabic script: its marks, its letter variants and Buckwalter's transliteration."""

import re

_BUCKWALTER = "'|>&<}AbptvjHxd*rzs$SDTZEg_fqklmnhwYyFNKaui~o`{PJVG"
_SCRIPT = "".join(
    map(chr, [*range(0x621, 0x63B), *range(0x640, 0x653), 0x670, 0x671, 0x67E, 0x686, 0x6A4, 0x6AF])
)
_TO_SCRIPT = str.maketrans(_BUCKWALTER, _SCRIPT)
_TO_BUCKWALTER = str.maketrans(_SCRIPT, _BUCKWALTER)

_LETTER = re.compile("[\u0621-\u063f\u0641-\u064a\u0671-\u06d3]")
_MARKS = re.compile("[\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed]")


def from_buckwalter(text: str) -> str:
    return text.translate(_TO_SCRIPT)


def to_buckwalter(text: str) -> str:
    return text.translate(_TO_BUCKWALTER)


def is_arabic(text: str) -> bool:
    """Whether the text has an Arabic letter."""
    return _LETTER.search(text) is not None


def strip_diacritics(text: str) -> str:
    """Drop vowel marks, dagger alif and tatweel, unless nothing would be left."""
    return _MARKS.sub("", text) or text


def normalize_alif(text: str) -> str:
    """Write alif with hamza, madda or wasla as bare alif."""
    # Several times faster than `translate`, which segmentation would feel.
    return text.replace("أ", "ا").replace("إ", "ا").replace("آ", "ا").replace("ٱ", "ا")
