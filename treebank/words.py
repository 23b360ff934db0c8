"""Rebuilding words, text and offsets from tokens."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from shabaka.treebank.arabic import is_arabic, trim
from shabaka.treebank.clitics import infer_roles, join_tokens, tile
from shabaka.treebank.errors import InputError
from shabaka.treebank.sentence import Role, Sentence, Token, Word
from shabaka.treebank.settings import SETTINGS
from shabaka.treebank.tree import unescape

_SEPARATOR = re.compile(r"[\s\0-\x1f\x7f-\x9f\u200b]+")


def marked_form(token: Token) -> str:
    """The form with CATiB's clitic mark."""
    return with_clitic_mark(token.form, token.role)


def with_clitic_mark(form: str, role: Role) -> str:
    return form if role is Role.BASE else f"{form}+" if role is Role.PROCLITIC else f"+{form}"


def spaced(forms: Iterable[str]) -> str:
    """A line of tokens. A space inside one becomes an underscore."""
    return " ".join(["_".join(form.split()) for form in forms]) + "\n"


def tokens_from_marked(forms: Sequence[str]) -> list[Token]:
    """Tokens with the roles that CATiB's plus signs or the PATB's hyphens give them.

    Only Arabic tokens are clitics: "C++" and "+5" keep their signs. A hyphen only says that two
    tokens are one word, and stays in the form where they cannot be.

    >>> [marked_form(token) for token in tokens_from_marked(["و-", "-وصل", "عبد-", "الله"])]
    ['و+', 'وصل', 'عبد-', 'الله']
    """
    tokens = list(map(token_from_marked, forms))
    if "-" not in "".join(forms):
        return tokens
    cuts = [i for i, pair in enumerate(pairwise(forms), 1) if not _are_hyphenated(*pair)]
    for start, end in pairwise([0, *cuts, len(forms)]):
        word = [Token(trim(form).strip("-")) for form in forms[start:end]]
        assign_roles(word)
        if len(word) > 1 and sum(token.role is Role.BASE for token in word) == 1:
            tokens[start:end] = word
    return tokens


def token_from_marked(form: str) -> Token:
    visible = trim(form)
    bare = visible.strip("+")
    if bare == visible or not is_arabic(bare):
        return Token(form)
    return Token(bare, role=Role.ENCLITIC if visible[0] == "+" else Role.PROCLITIC)


def _are_hyphenated(left: str, right: str) -> bool:
    # On its own, alif with a hyphen numbers an item of a list.
    is_open = trim(left).endswith("-") and trim(left) not in ("أ-", "ا-")
    return (is_open or trim(right).startswith("-")) and is_arabic(left) and is_arabic(right)


def split_tokens(line: str) -> list[str]:
    """The tokens between spaces of any kind. A direction mark is none, nor the edge of one."""
    return [token for part in _SEPARATOR.split(line) if (token := trim(part))]


def sentence_from_marked(forms: Iterable[str]) -> Sentence:
    """A sentence from tokens that may have CATiB's clitic marks, and -LRB- or -RRB- for brackets.

    >>> sentence_from_marked(["ل+", "مدرسة", "+نا", "C++"]).text
    'لمدرستنا C++'
    """
    tokens = tokens_from_marked([unescape(form) for form in forms])
    for number, token in enumerate(tokens, 1):
        if not trim(token.form.strip()):
            raise InputError(f"token {number} is blank; leave it out")
    return sentence_from_words(group_by_role(tokens))


def sentence_from_written(forms: Iterable[str]) -> Sentence:
    """A sentence from words that have their clitics, each as one token."""
    if isinstance(forms, str):
        raise TypeError("give a list of words, not one string")
    words = []
    for number, form in enumerate(forms, 1):
        parts = split_tokens(form)
        if len(parts) != 1:
            problem = "has a space in it; split it" if parts else "is blank; leave it out"
            raise InputError(f"word {number} {problem}")
        words.append(Word(parts[0], [Token(parts[0])]))
    return sentence_from_words(words)


def group_by_role(tokens: Sequence[Token]) -> list[Word]:
    """Join each clitic to its host."""
    joins = [a.role is Role.PROCLITIC or b.role is Role.ENCLITIC for a, b in pairwise(tokens)]
    return group_tokens(tokens, joins)


def group_tokens(tokens: Sequence[Token], joins: Sequence[bool]) -> list[Word]:
    """Make words, given which neighbours are joined. Punctuation is a word of its own."""
    words: list[Word] = []
    for index, token in enumerate(tokens):
        if index and joins[index - 1]:
            if not (is_punctuation(tokens[index - 1].form) or is_punctuation(token.form)):
                words[-1].tokens.append(token)
                continue
            words[-1].space_after = False
        words.append(Word(token.form, [token]))
    for word in words:
        if len(word.tokens) > 1:
            word.form = join_tokens([token.form for token in word.tokens])
    return words


def usual_roles(tokens: Sequence[Token]) -> list[Role]:
    """The roles that the forms and tags of one word's tokens suggest."""
    if len(tokens) == 1:
        return [Role.BASE]
    return infer_roles([t.form for t in tokens], [t.upos or t.xpos for t in tokens])


def assign_roles(tokens: Sequence[Token]) -> None:
    for token, role in zip(tokens, usual_roles(tokens), strict=True):
        token.role = role


def is_punctuation(form: str) -> bool:
    """Whether the form has no letter or digit. A lone tatweel serves as a dash."""
    return not any(map(str.isalnum, form.strip("ـ")))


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
        start = text.find(word.form, position, position + len(word.form) + SETTINGS.longest_gap)
        if start < 0:
            continue
        position = start + len(word.form)
        if len(word.tokens) == 1:
            word.tokens[0].start, word.tokens[0].end = start, position
            continue
        spans = tile(word.form, [token.form for token in word.tokens])
        for token, (left, right) in zip(word.tokens, spans, strict=True):
            token.start, token.end = start + left, start + right
