"""Finding the words of a text that a treebank's tokens came from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from shabaka.treebank.arabic import is_arabic, strip_diacritics
from shabaka.treebank.clitics import PRONOUNS, join_tokens, tile
from shabaka.treebank.errors import InputError, Place, raise_or_skip
from shabaka.treebank.forms import INVISIBLE, spelling_key
from shabaka.treebank.sentence import Sentence, Token, Word
from shabaka.treebank.settings import LIMITS, SETTINGS
from shabaka.treebank.words import assign_roles, set_offsets

_GAP = re.compile(rf"[\s{INVISIBLE}]*")
_CHUNK = re.compile(r"\S*")


class Aligner:
    """Walks through a text, sentence by sentence. Line breaks count as spaces."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    @property
    def next_chunk(self) -> str:
        """The text up to the next space; empty at the end."""
        return self._chunk()[0]

    def _chunk(self, letters: int = 0) -> re.Match[str]:
        """Of text without spaces, enough for a word of so many letters with all their marks."""
        gap = _GAP.match(self.text, self.position)
        assert gap is not None
        match = _CHUNK.match(self.text, gap.end(), gap.end() + 4 * letters + LIMITS.word_length)
        assert match is not None
        return match

    def align(self, tokens: Sequence[Token]) -> Sentence | None:
        """The sentence that the tokens spell next, or None where the text departs from them."""
        forms = [strip_diacritics(token.form) for token in tokens]
        start = self._chunk().start()
        words: list[Word] = []
        first = 0
        while first < len(tokens):
            candidates = forms[first : first + SETTINGS.most_tokens_in_word]
            chunk = self._chunk(sum(map(len, candidates)))
            self.position = chunk.start()
            count, length = _match_word(chunk[0], candidates)
            if not count:
                return None
            self.position += length
            members = list(tokens[first : first + count])
            words.append(Word(chunk[0][:length], members, length == len(chunk[0])))
            first += count
        text = " ".join(self.text[start : self.position].splitlines())
        set_offsets(words, text)
        return Sentence(words, text)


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


def _match_word(chunk: str, forms: Sequence[str]) -> tuple[int, int]:
    """How many tokens make up the first word of the chunk, and the length of that word."""
    key = spelling_key(chunk)
    for count in range(1, len(forms) + 1):
        for spelling in (join_tokens(forms[:count]), "".join(forms[:count])):
            size = len(spelling_key(spelling))
            if key.startswith(spelling_key(spelling)) and _ends_word(key, size):
                # The pronoun "my" leaves no letter of its own after another ya.
                merged = (
                    forms[count : count + 1] == ["ي"] and spelling_key(forms[count - 1])[-1:] == "ي"
                )
                return count + merged, _written_length(chunk, key, size)
    size = next((size for size in range(1, len(key)) if _ends_word(key, size)), len(key))
    candidates = [
        (SequenceMatcher(None, key[:size], spelling_key("".join(forms[:count]))).ratio(), count)
        for count in range(1, len(forms) + 1)
        if count == 1 or is_arabic(forms[count - 1])
    ]
    similarity, count = max(candidates, key=lambda pair: (pair[0], forms[pair[1] - 1] in PRONOUNS))
    return (
        (count, _written_length(chunk, key, size))
        if similarity >= SETTINGS.least_similarity
        else (0, 0)
    )


def _ends_word(key: str, size: int) -> bool:
    left, right = key[size - 1 : size], key[size : size + 1]
    return not (left.isalnum() and right.isalnum()) or is_arabic(left) != is_arabic(right)


def _written_length(chunk: str, key: str, size: int) -> int:
    return len(chunk) if size == len(key) else tile(chunk, [key[:size], key[size:]])[0][1]
