"""Where two tokenizations of the same words differ, counted as Abo Mokh and Kübler (2018) do."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from shabaka.treebank.sentence import Sentence

Tokens = tuple[str, ...]
# The tokens of each word of each sentence.
Tokenization = Sequence[Sequence[Tokens]]

HAMZAS = {
    "ء": "lone hamza",
    "ؤ": "hamza on waw",
    "ئ": "hamza on ya",
    "أ": "hamza above alif",
    "إ": "hamza below alif",
    "ٱ": "alif wasla",
    "آ": "madda above alif",
    "ى": "alif maqsura",
}
_CONTEXT_WORDS = 2


class Errors(NamedTuple):
    """Sentences by what EVALB says of them, and the words that cause it."""

    length_errors: int
    token_errors: int
    no_error: int
    words_differing: int


class Mismatch(NamedTuple):
    """A word that is tokenized in two ways, and where it first is."""

    times: int
    word: str
    analyzer: Tokens
    treebank: Tokens
    example: str
    place: str


def count_errors(gold: Tokenization, system: Tokenization) -> Errors:
    """Tokens are compared only in a sentence of the right length."""
    length = token = words = 0
    for wanted, given in zip(gold, system, strict=True):
        left, right = list(chain(*wanted)), list(chain(*given))
        length += len(left) != len(right)
        token += len(left) == len(right) and left != right
        words += sum(a != b for a, b in zip(wanted, given, strict=True))
    return Errors(length, token, len(gold) - length - token, words)


def count_hamzas(tokenization: Tokenization) -> dict[str, int]:
    text = "".join(token for sentence in tokenization for word in sentence for token in word)
    return {letter: text.count(letter) for letter in HAMZAS}


def commonest_mismatches(
    sentences: Iterable[Sentence], gold: Tokenization, system: Tokenization, most: int
) -> list[Mismatch]:
    counts: Counter[tuple[str, Tokens, Tokens]] = Counter()
    examples: dict[tuple[str, Tokens, Tokens], tuple[str, str]] = {}
    for sentence, wanted, given in zip(sentences, gold, system, strict=True):
        forms = [word.form for word in sentence.words]
        for i, key in enumerate(zip(forms, given, wanted, strict=True)):
            if key[1] != key[2]:
                counts[key] += 1
                context = forms[max(i - _CONTEXT_WORDS, 0) : i + _CONTEXT_WORDS + 1]
                examples.setdefault(key, (" ".join(context), str(sentence.place or "")))
    return [Mismatch(count, *key, *examples[key]) for key, count in counts.most_common(most)]
