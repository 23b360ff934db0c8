"""`doc.noun_chunks`, for which spaCy has no Arabic rules."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from shabaka.treebank.sentence import Token
from shabaka.treebank.spans import noun_phrases

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span
    from spacy.vocab import Vocab


def add_noun_chunks(vocab: Vocab) -> None:
    """For the Docs that are made from now on, unless the vocabulary has rules of its own."""
    if vocab.get_noun_chunks is None:
        vocab.get_noun_chunks = _noun_chunks  # type: ignore[assignment]  # spaCy's stub is wrong.


def _noun_chunks(doclike: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """From the Doc's own annotation, so they are right after tokens are merged or corrected."""
    kept = [token for token in doclike if token.pos_ != "SPACE"]
    numbers = {token.i: number for number, token in enumerate(kept, 1)}
    tokens = [
        Token(
            token.norm_,
            upos=token.pos_ or None,
            xpos=token.tag_ or None,
            feats=token.morph.to_dict(),
            head=numbers.get(token.head.i, 0) * (token.head != token) if token.dep else None,
            relation=token.dep_,
        )
        for token in kept
    ]
    label = doclike.vocab.strings.add("NP")
    return ((kept[own[0]].i, kept[own[-1]].i + 1, label) for own in noun_phrases(tokens))
