"""Tokens as rows of numbers, for the kernel."""

import zlib
from array import array
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from operator import attrgetter
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shabaka.dependency.attributes import LEXICAL, Row, Spec
from shabaka.treebank.agreement import VERB, agrees
from shabaka.treebank.features import CACHE_SIZE, NA
from shabaka.treebank.forms import model_key
from shabaka.treebank.sentence import Token

# `class` is a function word's form and any other word's tag. `morphology` joins all attributes
# but the lexical ones, and `syntax` leaves out those of agreement too. The first two columns
# count verbs and punctuation so far, and the next two are the guide's.
COLUMNS = (
    *("verbs", "marks", "guide_label", "guide_tag"),
    *("form", "tag", "lemma", "class", "morphology", "syntax", "agreement"),
)
_SYNTACTIC = ("DET", "DET2", "STATE", "CASE", "VOICE")
_AGREEMENT = "AGREEMENT"
_form = attrgetter("form")


@lru_cache(CACHE_SIZE)
def _hash(value: str | None) -> int:
    return zlib.crc32((value or "").encode(errors="surrogatepass"))


class TokenRows:
    """Gives `COLUMNS` and then the spec's. `classes` are the values of AGREEMENT that it knows."""

    def __init__(self, spec: Spec, function_words: Sequence[str], classes: Sequence[str]) -> None:
        self.spec, self.function_words, self.classes = spec, function_words, classes
        self.columns = (*COLUMNS, *spec.names)
        self._function_words = frozenset(function_words)
        self._class_numbers = {name: number for number, name in enumerate(classes, 1)}
        numbers = {name: number for number, name in enumerate(spec.names)}
        self._lemma = numbers.get("LMM") or numbers.get("LEMMA")
        self._agreement = numbers.get(_AGREEMENT)
        self._closed = [numbers[name] for name in spec.names if name not in LEXICAL]
        self._syntactic = [0, *(numbers[name] for name in _SYNTACTIC if name in numbers)]
        self._cached_row = lru_cache(CACHE_SIZE)(self._row)

    @classmethod
    def learn(cls, spec: Spec, tokens: Sequence[Token], function_words: int) -> Self:
        counts = Counter(map(model_key, map(_form, tokens)))
        classes = set()
        if _AGREEMENT in spec.names:
            column = spec.names.index(_AGREEMENT)
            classes = {row[column] for row in spec.rows(tokens)} - {NA}
        return cls(spec, [form for form, _ in counts.most_common(function_words)], sorted(classes))

    def agreement_table(self) -> NDArray[np.uint8]:
        """By the head's class, the dependent's and whether the head is first: 1 no, 2 yes."""
        codes, classes = {None: 0, False: 1, True: 2}, (NA, *self.classes)
        table = [codes[agrees(*case)] for case in product(classes, classes, (False, True))]
        return np.array(table, np.uint8).reshape(len(classes), len(classes), 2)

    def encode(
        self, tokens: Sequence[Token], guide: Sequence[Token] | None
    ) -> tuple[NDArray[np.uint32], NDArray[np.int32]]:
        """A row for each token, and its head in the guide. Sentences may be run together."""
        rows = bytearray().join(map(self._cached_row, map(_form, tokens), self.spec.rows(tokens)))
        matrix = np.frombuffer(rows, np.uint32).reshape(len(tokens), len(self.columns))
        matrix[:, :2] = matrix[:, :2].cumsum(0)
        if guide is None:
            return matrix, np.zeros(len(tokens), np.int32)
        matrix[:, 2] = [_hash(token.relation) for token in guide]
        matrix[:, 3] = [_hash(token.xpos) for token in guide]
        return matrix, np.array([token.head or 0 for token in guide], np.int32)

    def _row(self, form: str, values: Row) -> bytes:
        form, tag = model_key(form), values[0]
        lemma = values[self._lemma] if self._lemma else NA
        agreement = values[self._agreement] if self._agreement else NA
        strings = (
            form,
            tag,
            form if lemma == NA else lemma,
            f"{tag} {form}" if form in self._function_words else tag,
            " ".join([values[i] for i in self._closed]),
            " ".join([values[i] for i in self._syntactic]),
        )
        row = (
            *(agreement[0] == VERB, not form[:1].isalnum(), 0, 0),
            *map(_hash, strings),
            self._class_numbers.get(agreement, 0),
            *map(_hash, values),
        )
        return array("I", row).tobytes()
