"""Bringing a CATiB treebank to PADT's tokenization, so that one segmenter learns from both."""

import re
from dataclasses import replace

from shabaka.treebank.sentence import Role, Sentence, Token, Word
from shabaka.treebank.words import group_by_role, sentence_from_words

# ArPoT marks a word that its annotators supplied, and the poet did not write.
_SUPPLIED = "(*)"
_KEEPS_YA = {"على": "علي", "إلى": "إلي", "لدى": "لدي"}
_CONJUNCTIONS = {("ل", "أن"), ("ك", "أن"), ("ل", "كي")}


def retokenize(sentence: Sentence) -> Sentence:
    """A copy with PADT's tokens, and the heads renumbered. Its words are spelled as in a text.

    Words that annotators supplied are dropped, and their dependents go to their heads. So is a
    clitic that stood on nothing else.
    """
    tokens = [replace(token) for token in sentence.tokens]
    numbers = {id(token): number for number, token in enumerate(tokens, 1)}
    heads = {number: token.head for number, token in enumerate(tokens, 1)}
    kept = [token for token in tokens if _SUPPLIED not in token.form]
    for token in kept:
        token.form = re.sub("^يه$", "ي", token.form) if token.role is Role.ENCLITIC else token.form
    words = [_rewritten(word) for word in group_by_role(kept)]
    final = [token for word in words for token in word.tokens]
    renumbered = {numbers[id(token)]: number for number, token in enumerate(final, 1)} | {0: 0}
    for token in final:
        head = token.head
        while head is not None and head not in renumbered:
            head = heads[head]
        token.head = None if head is None else renumbered[head]
    result = sentence_from_words(words)
    result.id, result.place = sentence.id, sentence.place
    return result


def _rewritten(word: Word) -> Word:
    tokens: list[Token] = []
    for token in word.tokens:
        if tokens and token.role is Role.ENCLITIC and token.form != "ي":
            tokens[-1].form = _KEEPS_YA.get(tokens[-1].form, tokens[-1].form)
        tokens.append(token)
    return replace(word, tokens=tokens)
