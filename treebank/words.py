"""Rebuilding words, text and offsets from tokens."""

from collections.abc import Iterable, Sequence

from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.clitics import join_tokens, tile
from shabaka.treebank.sentence import Role, Sentence, Token, Word


def marked_form(token: Token) -> str:
    """The form with CATiB's clitic mark."""
    if token.role is Role.BASE:
        return token.form
    return f"{token.form}+" if token.role is Role.PROCLITIC else f"+{token.form}"


def token_from_marked(form: str) -> Token:
    """Only Arabic tokens are clitics: "C++" and "+5" keep their signs."""
    bare = form.strip("+")
    if bare == form or not is_arabic(bare):
        return Token(form)
    return Token(bare, role=Role.ENCLITIC if form[0] == "+" else Role.PROCLITIC)


def sentence_from_marked(forms: Iterable[str]) -> Sentence:
    """A sentence from tokens that may have CATiB's clitic marks.

    >>> sentence_from_marked(["ل+", "مدرسة", "+نا", "C++"]).text
    'لمدرستنا C++'
    """
    return sentence_from_words(group_by_role([token_from_marked(form) for form in forms]))


def group_by_role(tokens: Sequence[Token]) -> list[Word]:
    """Join each clitic to its host. Punctuation is no host."""
    words: list[Word] = []
    for token in tokens:
        last = words[-1].tokens[-1] if words else None
        if last and (last.role is Role.PROCLITIC or token.role is Role.ENCLITIC):
            if not (is_punctuation(last.form) or is_punctuation(token.form)):
                words[-1].tokens.append(token)
                continue
            words[-1].space_after = False
        words.append(Word(token.form, [token]))
    for word in words:
        word.form = join_tokens([token.form for token in word.tokens])
    return words


def is_punctuation(form: str) -> bool:
    return not any(map(str.isalnum, form))


def spell(words: Sequence[Word]) -> str:
    """The text that the words make."""
    return "".join(word.form + " " * word.space_after for word in words).removesuffix(" ")


def sentence_from_words(words: list[Word]) -> Sentence:
    """A sentence whose text is rebuilt from the words, with offsets into that text."""
    text = spell(words)
    set_offsets(words, text)
    return Sentence(words, text)


def set_offsets(words: Iterable[Word], text: str) -> None:
    """Give the tokens offsets into the text. A word that is not in it gets none."""
    position = 0
    for word in words:
        start = text.find(word.form, position)
        if start < 0:
            continue
        position = start + len(word.form)
        spans = tile(word.form, [token.form for token in word.tokens])
        for token, (left, right) in zip(word.tokens, spans, strict=True):
            token.start, token.end = start + left, start + right
