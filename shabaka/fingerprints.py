"""Checksums by which a model recognizes its training sentences, without holding their text."""

import base64
import zlib
from collections.abc import Iterable

from shabaka.treebank.forms import spelling_key
from shabaka.treebank.sentence import Sentence

# Shorter sentences, such as datelines, recur by chance.
_LEAST_LETTERS = 40
_BYTES = 4


def fingerprints(sentences: Iterable[Sentence]) -> str:
    """The checksums as text, for a model's record."""
    return base64.b64encode(b"".join(sorted({*map(_checksum, sentences)}))).decode()


def count_recorded(sentences: Iterable[Sentence], recorded: str) -> int:
    """How many of the sentences are among those that `fingerprints` was given."""
    packed = base64.b64decode(recorded)
    known = {packed[start : start + _BYTES] for start in range(0, len(packed), _BYTES)}
    return sum(_checksum(sentence) in known for sentence in sentences)


def _checksum(sentence: Sentence) -> bytes:
    """Of the letters alone, so that neither format nor tokenization changes it."""
    key = spelling_key("".join([word.form for word in sentence.words]))
    letters = "".join(filter(str.isalpha, key))
    return zlib.crc32(letters.encode()).to_bytes(_BYTES) if len(letters) >= _LEAST_LETTERS else b""
