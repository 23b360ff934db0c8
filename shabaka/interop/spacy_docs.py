"""Sentences as a spaCy Doc whose text is the input, character for character.

A spaCy token is a slice of that text, so a split word is tokens with no space between them, and
a restored form goes in `norm_`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shabaka.interop.spacy_chunks import add_noun_chunks
from shabaka.interop.structures import optional
from shabaka.treebank.conll import format_pairs
from shabaka.treebank.sentence import Sentence, Token
from shabaka.treebank.spans import names
from shabaka.treebank.tags import EMPTY_TAG
from shabaka.treebank.tree import TOP, Tree
from shabaka.treebank.words import set_offsets, spell

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

CONSTITUENTS, NAMES = "constituents", "names"


@dataclass(slots=True)
class _Piece:
    """A spaCy token. `forms` are those of our tokens in it, and `token` gives its annotation."""

    start: int
    end: int
    token: Token
    forms: list[str] = field(default_factory=list)
    head: int | None = None
    starts_sentence: bool = False


def laid_out(sentences: Sequence[Sentence]) -> tuple[list[Sentence], str]:
    """Copies, and a text that is spelled from their words, into which their offsets point."""
    copies = [Sentence(deepcopy(each.words), tree=each.tree) for each in sentences if each.words]
    text = " ".join(spell(each.words) for each in copies)
    set_offsets((word for each in copies for word in each.words), text)
    return copies, text


def to_spacy(sentences: Sequence[Sentence], text: str, vocab: Vocab | None = None) -> Doc:
    """The tokens' offsets point into `text`. The vocabulary is by default a blank Arabic one."""
    known_upos = optional("spacy").parts_of_speech.IDS
    from spacy.lang.ar import Arabic
    from spacy.tokens import Doc, Span
    from spacy.vocab import create_vocab

    pieces: list[_Piece] = []
    phrases: list[tuple[int, int, str]] = []
    named: list[tuple[int, int]] = []
    for sentence in sentences:
        numbers = _add_tokens(pieces, sentence.tokens, text)
        named += [(numbers[own[0]], numbers[own[-1]] + 1) for own in names(sentence.tokens)]
        if sentence.tree:
            spans = _phrases(sentence.tree)
            phrases += [(numbers[a], numbers[b] + 1, label) for a, b, label in spans]
    _add_gap(pieces, text, len(text))
    if len(pieces) > 1 and not pieces[0].forms:
        # Leading space belongs to the first sentence.
        pieces[0].head, pieces[1].starts_sentence = 1, False

    tokens = [piece.token for piece in pieces]
    is_parsed = any(token.head is not None for token in tokens)
    heads = [number if piece.head is None else piece.head for number, piece in enumerate(pieces)]
    relations = ["ROOT" if token.head == 0 else token.relation or "dep" for token in tokens]
    starts = [piece.starts_sentence or not number for number, piece in enumerate(pieces)]
    ends = [*(piece.start for piece in pieces[1:]), len(text)]
    vocab = create_vocab("ar", Arabic.Defaults) if vocab is None else vocab
    add_noun_chunks(vocab)
    doc = Doc(
        vocab,
        words=[text[piece.start : piece.end] for piece in pieces],
        spaces=[piece.end < end for piece, end in zip(pieces, ends, strict=False)],
        tags=[token.xpos or "" for token in tokens],
        pos=[token.upos or "" if token.upos in known_upos else "" for token in tokens],
        morphs=[_morphology(token) for token in tokens],
        lemmas=[token.lemma or "" for token in tokens],
        heads=heads if is_parsed else None,
        deps=relations if is_parsed else None,
        sent_starts=None if is_parsed else list(starts),
    )
    for token, piece in zip(doc, pieces, strict=True):
        token.norm_ = " ".join(piece.forms) or token.text
    doc.spans[CONSTITUENTS] = [Span(doc, start, end, label) for start, end, label in phrases]
    doc.spans[NAMES] = [Span(doc, start, end, "NAME") for start, end in named]
    return doc


def _add_tokens(pieces: list[_Piece], tokens: Sequence[Token], text: str) -> list[int]:
    """Add a sentence, and give the number of each token's piece.

    spaCy has no empty token, so one with no character of its own (the pronoun of إليّ) shares the
    piece before it.
    """
    numbers: list[int] = []
    waiting: list[Token] = []
    members: dict[int, list[Token]] = {}
    for token in tokens:
        start, end = token.start or 0, token.end or 0
        if start < end:
            _add_gap(pieces, text, start)
            pieces.append(_Piece(start, end, token, starts_sentence=not members))
        waiting.append(token)
        if start < end or members:
            members.setdefault(len(pieces) - 1, []).extend(waiting)
            numbers += [len(pieces) - 1] * len(waiting)
            waiting = []
    for number, shared in members.items():
        piece = pieces[number]
        piece.forms = [token.form for token in shared]
        if len(shared) > 1:
            # The head of the highest one cannot close a cycle.
            piece.token = min(shared, key=lambda token: _depth(token, tokens))
        piece.head = numbers[piece.token.head - 1] if piece.token.head else None
    return numbers


def _add_gap(pieces: list[_Piece], text: str, end: int) -> None:
    """As in spaCy, what lies between tokens is a token too, but for one space after a token."""
    start = pieces[-1].end + text.startswith(" ", pieces[-1].end, end) if pieces else 0
    if start < end:
        head = len(pieces) - 1 if pieces else None
        pieces.append(_Piece(start, end, Token("", upos="SPACE", xpos="_SP"), head=head))


def _morphology(token: Token) -> str:
    """Only the features that are one name and one value, as spaCy needs."""
    return format_pairs((k, v) for k, v in token.feats.items() if v and "=" not in v)


def _depth(token: Token, tokens: Sequence[Token]) -> int:
    depth = 0
    while token.head:
        token, depth = tokens[token.head - 1], depth + 1
    return depth


def _phrases(tree: Tree) -> Iterator[tuple[int, int, str]]:
    """Each phrase's first and last token and its label, in preorder. A trace is no token."""
    leaves = (leaf for leaf in tree.leaves() if leaf.label != EMPTY_TAG)
    edges = {leaf: (index, index) for index, leaf in enumerate(leaves)}
    for node in tree.postorder():
        if below := [edges[child] for child in node.children if child in edges]:
            edges[node] = below[0][0], below[-1][1]
    phrases = (node for node in tree.preorder() if node.children and node in edges)
    return ((*edges[node], node.label) for node in phrases if node.label != TOP)
