"""One side of an evaluation as columns, which are much quicker to build and score than tokens."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shabaka.evaluation.counts import Integers, integers, offsets, owners
from shabaka.evaluation.settings import SETTINGS
from shabaka.treebank import conll
from shabaka.treebank.arabic import is_arabic, strip_diacritics
from shabaka.treebank.conllu import sentence_from_conllu
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.sentence import Sentence, Token
from shabaka.treebank.tags import EMPTY_TAG
from shabaka.treebank.tree import TOP, Tree

# Heads that are no token.
ROOT, NO_HEAD = -1, -2
BLANK = "_"


class Phrases(NamedTuple):
    """Nodes over tokens, parents first: the label, the first token and the end of each."""

    labels: list[str]
    starts: Integers
    ends: Integers


_NO_PHRASES = Phrases([], integers([]), integers([]))


@dataclass(frozen=True, eq=False)
class Document:
    """Sentences hold words, and words hold tokens. Cells are as CoNLL-U writes them.

    `first_words` and `first_tokens` have an entry for each sentence and each word, and one for
    the end. `heads` counts tokens from the start of the document. A sentence without words is
    one that a parser failed on. `leaf_tags` are those in the trees, or else XPOS.
    """

    places: Sequence[Place | None]
    trees: Sequence[Tree | None]
    first_words: Integers
    words: Sequence[str]
    first_tokens: Integers
    heads: Integers
    leaf_tags: Sequence[str]
    phrases: Phrases
    forms: Sequence[str]
    lemmas: Sequence[str]
    upos: Sequence[str]
    xpos: Sequence[str]
    features: Sequence[str]
    relations: Sequence[str]
    enhanced: Sequence[str]

    @cached_property
    def sentence_starts(self) -> Integers:
        """The first token of each sentence, and the end."""
        return self.first_tokens[self.first_words]

    @cached_property
    def sentence_of_token(self) -> Integers:
        return owners(self.sentence_starts)

    @cached_property
    def word_of_token(self) -> Integers:
        return owners(self.first_tokens)

    @property
    def sentence_spans(self) -> list[tuple[int, int]]:
        return list(pairwise(self.sentence_starts.tolist()))

    @property
    def has_trees(self) -> bool:
        return any(self.trees)

    @property
    def has_heads(self) -> bool:
        return bool((self.heads != NO_HEAD).any())

    @property
    def vocalizes_lemmas(self) -> bool | None:
        """None if it has no Arabic lemmas."""
        counts = {lemma: n for lemma, n in Counter(self.lemmas).items() if is_arabic(lemma)}
        marked = sum(n for lemma, n in counts.items() if strip_diacritics(lemma) != lemma)
        return marked >= SETTINGS.least_vocalized_share * sum(counts.values()) if counts else None

    @classmethod
    def of_sentences(cls, sentences: Sequence[Sentence]) -> Document:
        words = [word for sentence in sentences for word in sentence.words]
        tokens = [token for word in words for token in word.tokens]
        first_words = offsets([len(sentence.words) for sentence in sentences])
        first_tokens = offsets([len(word.tokens) for word in words])
        tags = [token.xpos or BLANK for token in tokens]
        has_trees = any(sentence.tree for sentence in sentences)
        return cls(
            [sentence.place for sentence in sentences],
            [sentence.tree for sentence in sentences],
            first_words,
            [word.form for word in words],
            first_tokens,
            _in_document(_heads(tokens), first_tokens[first_words]),
            *(_trees_over_tokens(sentences) if has_trees else (tags, _NO_PHRASES)),
            [token.form for token in tokens],
            [token.lemma or BLANK for token in tokens],
            [token.upos or BLANK for token in tokens],
            tags,
            [conll.format_pairs(t.feats.items()) if t.feats else BLANK for t in tokens],
            [token.relation or BLANK for token in tokens],
            [BLANK] * len(tokens),
        )

    @classmethod
    def of_blocks(cls, blocks: Sequence[conll.Block]) -> Document:
        """From the lines of CoNLL-U."""
        columns: list[list[str]] = [[] for _ in range(conll.MISC)]
        for block in blocks:
            for column, cells in zip(columns, zip(*block.rows, strict=True), strict=False):
                column += cells
        starts = offsets([len(block.rows) for block in blocks])
        spellings = list(columns[conll.FORM])
        begins_word = np.ones(len(spellings) + 1, dtype=np.bool_)
        for block, start in zip(blocks, starts.tolist(), strict=False):
            for first, (end, row) in block.ranges.items():
                spellings[start + first] = row[conll.FORM]
                begins_word[start + first + 1 : start + end] = False
        first_tokens = np.flatnonzero(begins_word)
        return cls(
            [block.place for block in blocks],
            [None] * len(blocks),
            np.searchsorted(first_tokens, starts),
            [spellings[first] for first in first_tokens[:-1].tolist()],
            first_tokens,
            _checked_heads(blocks, columns[conll.HEAD], starts),
            columns[conll.XPOS],
            _NO_PHRASES,
            *columns[conll.FORM : conll.HEAD],
            *columns[conll.DEPREL :],
        )

    @classmethod
    def of_trees(cls, trees: Sequence[Tree | None], places: Sequence[Place | None]) -> Document:
        """From brackets alone: each leaf stands for a word, as its spelling there is unknown."""
        leaves, lengths, phrases = _walk(trees)
        forms, tags = [leaf.form or "" for leaf in leaves], [leaf.label for leaf in leaves]
        blanks, heads = [BLANK] * len(forms), np.full(len(forms), NO_HEAD)
        words = offsets(lengths), forms, np.arange(len(forms) + 1)
        cells = forms, blanks, blanks, tags, blanks, blanks, blanks
        return cls(places, trees, *words, heads, tags, phrases, *cells)

    def with_text_of(self, gold: Document) -> Document:
        """Give each failed sentence the words of its gold sentence, with no tokens in them."""
        failed = np.diff(self.first_words) == 0
        if len(self.places) != len(gold.places) or not failed.any():
            return self
        words: list[str] = []
        sizes, lengths = [], []
        for index, is_failed in enumerate(failed):
            source = gold if is_failed else self
            first, end = source.first_words[index : index + 2]
            words += source.words[first:end]
            sizes.append(np.diff(source.first_tokens[first : end + 1]) * (not is_failed))
            lengths.append(end - first)
        first_tokens = offsets(np.concatenate(sizes))
        return replace(self, first_words=offsets(lengths), words=words, first_tokens=first_tokens)


def _walk(trees: Sequence[Tree | None]) -> tuple[list[Tree], list[int], Phrases]:
    """The leaves that are tokens, how many each tree has, and the phrases over them."""
    leaves: list[Tree] = []
    labels: list[str] = []
    starts: list[int] = []
    ends: dict[int, int] = {}
    lengths = []
    for tree in trees:
        before = len(leaves)
        stack: list[Tree | int] = [tree] if tree else []
        while stack:
            node = stack.pop()
            if isinstance(node, int):
                ends[node] = len(leaves)
            elif node.form is None:
                stack.append(len(labels))
                stack += node.children[::-1]
                labels.append(node.label)
                starts.append(len(leaves))
            elif node.label != EMPTY_TAG:
                leaves.append(node)
        lengths.append(len(leaves) - before)
    in_order = [ends[index] for index in range(len(labels))]
    return leaves, lengths, Phrases(labels, integers(starts), integers(in_order))


def _trees_over_tokens(sentences: Sequence[Sentence]) -> tuple[list[str], Phrases]:
    """A sentence without a tree has no phrases, and its own tags."""
    leaves, lengths, phrases = _walk([s.tree or _flat_tree(s) for s in sentences])
    for sentence, length in zip(sentences, lengths, strict=True):
        if length != len(sentence.tokens):
            message = "the tree's leaves are not the sentence's tokens; give it one for each"
            raise InputError(message, sentence.place)
    return [leaf.label for leaf in leaves], phrases


def _flat_tree(sentence: Sentence) -> Tree:
    return Tree(TOP, [Tree(token.xpos or BLANK, form=token.form) for token in sentence.tokens])


def is_filled(column: Sequence[str]) -> bool:
    return column.count(BLANK) < len(column)


def _heads(tokens: Sequence[Token]) -> Integers:
    return integers([-1 if token.head is None else token.head for token in tokens])


def _in_document(heads: Integers, starts: Integers) -> Integers:
    """From CoNLL's numbers, with -1 for a missing one."""
    return np.where(
        heads > 0, heads - 1 + starts[owners(starts)], np.where(heads == 0, ROOT, NO_HEAD)
    )


def _checked_heads(blocks: Sequence[conll.Block], cells: list[str], starts: Integers) -> Integers:
    sentences, lengths = owners(starts), np.diff(starts)
    numbers = {str(number): number for number in range(lengths.max(initial=0) + 1)} | {BLANK: -1}
    heads = integers([numbers.get(cell, len(numbers)) for cell in cells])
    is_suspect = heads > lengths[sentences]
    # Doubling the steps up the tree leaves a token in it only if it leads to a cycle.
    above = np.append(np.maximum(_in_document(np.where(is_suspect, 0, heads), starts), ROOT), ROOT)
    for _ in range(len(numbers).bit_length()):
        above = above[above]
    for index in np.unique(sentences[is_suspect | (above[:-1] != ROOT)]):
        tokens = sentence_from_conllu(blocks[index]).tokens  # Raises, with the line and cause.
        heads[starts[index] : starts[index + 1]] = _heads(tokens)
    return _in_document(heads, starts)
