"""CoNLL-U, with character offsets in MISC."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from shabaka.parser_ext.rows import conllu_rows
from shabaka.treebank import conll
from shabaka.treebank.batch import Batch, Pairs
from shabaka.treebank.clitics import infer_roles
from shabaka.treebank.conll import FORM, MISC, UPOS, XPOS, Block
from shabaka.treebank.errors import Place
from shabaka.treebank.features import lexical_features
from shabaka.treebank.sentence import Role, Sentence, Token, Word
from shabaka.treebank.words import set_offsets, spell, usual_roles

TOKEN_RANGE = re.compile(r"(\d{1,18}):(\d{1,18})")


def sentence_from_conllu(block: Block) -> Sentence:
    tokens = [_token(block, index) for index in range(len(block.rows))]
    conll.fill_tokens(block, tokens)
    words = []
    first = 0
    while first < len(tokens):
        end, row = block.ranges.get(first) or (first + 1, block.rows[first])
        words.append(_word(row, tokens[first:end]))
        first = end
    return commented(words, block.comments, block.place)


def commented(words: list[Word], given: dict[str, str | None], place: Place) -> Sentence:
    """With its comments' text and id. Unless all tokens have offsets, they are into that text."""
    comments = dict(given)
    text = comments.pop("text", None) or spell(words)
    if any(token.start is None for word in words for token in word.tokens):
        set_offsets(words, text)
    return Sentence(words, text, comments.pop("sent_id", None), None, comments, place)


def add_ranges(block: Block, is_arabic: Callable[[str], bool]) -> None:
    """In a sentence without range lines, Arabic tokens with no space between are one word."""
    if block.ranges:
        return
    rows = block.rows
    cuts = [
        index
        for index, (left, right) in enumerate(pairwise(rows), 1)
        if has_space(left) or not (is_arabic(left[FORM]) and is_arabic(right[FORM]))
    ]
    for start, end in pairwise([0, *cuts, len(rows)]):
        if end - start > 1:
            form = "".join(row[FORM] for row in rows[start:end])
            block.ranges[start] = end, [f"{start + 1}-{end}", form, *"_" * 7, rows[end - 1][MISC]]


def has_space(row: list[str]) -> bool:
    return "SpaceAfter=No" not in row[-1].split("|")


def _token(block: Block, index: int) -> Token:
    row = block.rows[index]
    token = Token(row[FORM], upos=conll.optional(row[UPOS]), xpos=conll.optional(row[XPOS]))
    token.misc = misc = conll.parse_pairs(row[MISC])
    misc.pop("SpaceAfter", None)
    if form := misc.pop("TokenForm", None):
        token.form = unquote(form)
    if "TokenRange" in misc:
        span = TOKEN_RANGE.fullmatch(misc.pop("TokenRange"))
        if not span or int(span[1]) > int(span[2]):
            raise block.error(index, "TokenRange is not start:end; correct or remove it")
        token.start, token.end = int(span[1]), int(span[2])
    return token


def _word(row: list[str], tokens: list[Token]) -> Word:
    for token, role in zip(tokens, usual_roles(tokens), strict=True):
        is_given = "Role" in token.misc and token.misc["Role"] in tuple(Role)
        token.role = Role(token.misc.pop("Role")) if is_given else role
    return Word(row[FORM], tokens, has_space(row))


def format_conllu(sentence: Sentence) -> str:
    """The sentence with its blank line, or nothing if it has no words."""
    return conllu_blocks(Batch.of([sentence]))[0]


def conllu_blocks(batch: Batch) -> list[str]:
    """`format_conllu` for each sentence."""
    tokens = batch.tokens
    if any(tokens.analyses):
        pairs = zip(tokens.misc, tokens.analyses, strict=True)
        tokens = replace(tokens, misc=[misc + lexical_features(own) for misc, own in pairs])
    rows = conllu_rows(batch.words, tokens, _format_features, _usual_roles)
    return [own and f"{_comments(batch, i)}{own}\n" for i, own in enumerate(rows)]


def _comments(batch: Batch, sentence: int) -> str:
    header = batch.headers[sentence]
    comments = {k: v for k, v in header.comments.items() if k.startswith(("newdoc", "newpar"))}
    if header.id is not None:
        comments["sent_id"] = header.id
    comments["text"] = header.text or spell(batch.word_objects(sentence))
    return conll.format_comments(comments | header.comments)


_usual_roles = lru_cache(16384)(infer_roles)


@lru_cache(2048)
def _format_features(pairs: Pairs) -> str:
    return conll.format_pairs(sorted(pairs, key=lambda pair: pair[0].lower())) or "_"
