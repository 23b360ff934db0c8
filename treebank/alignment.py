"""Laying two spellings of one text side by side, such as a text and a treebank's tokens."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache, partial

import regex

from shabaka.treebank.arabic import is_arabic, strip_diacritics
from shabaka.treebank.clitics import PRONOUNS, join_tokens
from shabaka.treebank.errors import InputError, Place, raise_or_skip
from shabaka.treebank.forms import INVISIBLE, spelling_key
from shabaka.treebank.sentence import Sentence, Token, Word
from shabaka.treebank.settings import LIMITS, SETTINGS
from shabaka.treebank.words import assign_roles, set_offsets

# A number of words of each side.
Ends = tuple[int, int]

_MARK, _ARABIC = rf"\p{{M}}ـ{INVISIBLE}", r"[\p{L}&&\p{Arabic}]"
_OTHER = r"[[\p{L}\p{N}]--[\p{L}&&\p{Arabic}]]"
# No word ends within a piece: a run of Arabic letters, a run of others and digits, or one sign.
_PIECE = (
    rf"(?V1)(?![{INVISIBLE}\x1c-\x1f])(?=\S)[{_MARK}]*+"
    rf"(?:[{_ARABIC}][{_ARABIC}{_MARK}]*+|[{_OTHER}][{_OTHER}{_MARK}]*+|\S[{_MARK}]*+)?"
)


def align_words(
    first: Sequence[str],
    second: Sequence[str],
    recover: Callable[[int, int], Ends | None],
    start: int = 0,
) -> Iterator[tuple[range, range]]:
    """The shortest runs of the two sides' keys that spell the same, from `first[start]` on.

    Where the next words differ, `recover` is given their positions. It says where their runs
    end, or stops the alignment with None.

    >>> [*align_words(["ab", "c"], ["a", "b", "x"], lambda i, j: (i + 1, j + 1))]
    [(range(0, 1), range(0, 2)), (range(1, 2), range(2, 3))]
    """
    i, j = start, 0
    while i < len(first) or j < len(second):
        if not (ends := _same_letters(first, i, second, j) or recover(i, j)):
            return
        yield range(i, ends[0]), range(j, ends[1])
        i, j = ends


def _same_letters(first: Sequence[str], i: int, second: Sequence[str], j: int) -> Ends | None:
    ours = theirs = ""  # What one side has spelled and the other has not yet.
    while True:
        if not ours and i < len(first):
            ours, i = first[i], i + 1
        elif not theirs and j < len(second):
            theirs, j = second[j], j + 1
        else:
            return None
        if ours == theirs:
            return i, j
        if ours.startswith(theirs) or theirs.startswith(ours):
            ours, theirs = ours[len(theirs) :], theirs[len(ours) :]


def common_subsequence(first: Sequence[str], second: Sequence[str]) -> list[tuple[int, int]]:
    """The positions of a longest common subsequence, with ties broken as CoNLL 2018 does."""
    if first == second:
        return [(index, index) for index in range(len(first))]
    longest = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]
    for a in reversed(range(len(first))):
        row, below = longest[a], longest[a + 1]
        for b in reversed(range(len(second))):
            row[b] = below[b + 1] + 1 if first[a] == second[b] else max(below[b], row[b + 1])
    pairs = []
    a = b = 0
    while a < len(first) and b < len(second):
        if first[a] == second[b]:
            pairs.append((a, b))
            a, b = a + 1, b + 1
        elif longest[a][b] == longest[a + 1][b]:
            a += 1
        else:
            b += 1
    return pairs


def similarity(first: str, second: str) -> float:
    # Longer strings would take quadratic time.
    return SequenceMatcher(None, first[: LIMITS.word_length], second[: LIMITS.word_length]).ratio()


class Aligner:
    """Finds tokens' words in a text, sentence by sentence. Line breaks count as spaces."""

    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0
        self._spans = [piece.span() for piece in regex.finditer(_PIECE, text)]
        key = cache(spelling_key)
        self._keys = [key(text[start:end]) for start, end in self._spans]

    @property
    def next_chunk(self) -> str:
        """The text up to the next space; empty at the end."""
        if (piece := bisect_left(self._spans, (self.position, 0))) == len(self._spans):
            return ""
        start = self._spans[piece][0]
        return self.text[start : start + LIMITS.word_length].split()[0]

    def align(self, tokens: Sequence[Token]) -> Sentence | None:
        """The sentence that the tokens spell next, or None where the text departs from them."""
        forms = [strip_diacritics(token.form) for token in tokens]
        first = bisect_left(self._spans, (self.position, 0))
        keys, recover = list(map(spelling_key, forms)), partial(self._respelled, forms)
        words: list[Word] = []
        for pieces, own in align_words(self._keys, keys, recover, first):
            if pieces:
                start, end = self._spans[pieces.start][0], self._spans[pieces[-1]][1]
                if len(self.text[start:end].split()) > 1:
                    break
                words.append(Word(self.text[start:end], [], not self.text[end : end + 1].strip()))
                self.position = end
            if words:
                words[-1].tokens += tokens[own.start : own.stop]
        if sum(len(word.tokens) for word in words) < len(tokens):
            self.position = self.text.find(self.next_chunk, self.position)
            return None
        start = self._spans[first][0] if words else self.position
        text = " ".join(self.text[start : self.position].splitlines())
        set_offsets(words, text)
        return Sentence(words, text)

    def _respelled(self, forms: Sequence[str], piece: int, token: int) -> Ends | None:
        """The next word, if its tokens have had letters restored or corrected."""
        own = forms[token : token + SETTINGS.most_tokens_in_word]
        # The pronoun "my" leaves no letter of its own after another ya.
        if token and own[:1] == ["ي"] and spelling_key(forms[token - 1]).endswith("ي"):
            return piece, token + 1
        if not own or piece == len(self._keys):
            return None
        for count in range(2, len(own) + 1):
            if ends := _same_letters(
                self._keys, piece, [spelling_key(join_tokens(own[:count]))], 0
            ):
                return ends[0], token + count
        candidates = [
            (similarity(self._keys[piece], spelling_key("".join(own[:count]))), count)
            for count in range(1, len(own) + 1)
            if count == 1 or is_arabic(own[count - 1])
        ]
        share, count = max(candidates, key=lambda pair: (pair[0], own[pair[1] - 1] in PRONOUNS))
        return (piece + 1, token + count) if share >= SETTINGS.least_similarity else None


def align_sentences(
    sentences: Iterable[Sentence], text: str, file: str, skipped: list[InputError] | None = None
) -> Iterator[Sentence]:
    """Give sentences the words and spelling of their source text, which is in the same order."""
    aligner = Aligner(text)
    for sentence in sentences:
        start = line_start = furthest = aligner.position
        for _ in range(SETTINGS.most_extra_lines + 1):
            if aligned := aligner.align(sentence.tokens):
                break
            furthest = aligner.position if furthest == start else furthest
            aligner.position = line_start = text.find("\n", line_start) + 1 or len(text)
        if aligned is None:
            aligner.position = furthest
            found = repr(aligner.next_chunk) if aligner.next_chunk else "its end"
            message = (
                f"the text departs from the tree at {sentence.place} on reaching {found}; "
                "give --raw the text of these trees, in their order"
            )
            place = Place(file, text.count("\n", 0, furthest) + 1)
            raise_or_skip(InputError(message, place), skipped)
            aligner.position = start
            continue
        for word in aligned.words:
            assign_roles(word.tokens)
        yield replace(sentence, words=aligned.words, text=aligned.text)
