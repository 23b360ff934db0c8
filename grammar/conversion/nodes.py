"""A dependency tree that can be rearranged."""

from __future__ import annotations

from bisect import insort
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from operator import attrgetter

from shabaka.grammar.conversion.catib import word_classes
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.errors import InputError
from shabaka.treebank.sentence import Sentence, Token, Word

position = attrgetter("index")


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """A token with its dependents in order. Node 0 stands above the roots, and heads itself."""

    index: int
    token: Token
    relation: str = ""
    tag: str = ""
    children: list[Node] = field(default_factory=list)
    head: Node = field(init=False)

    def __post_init__(self) -> None:
        self.head = self

    @property
    def left(self) -> list[Node]:
        return [child for child in self.children if child.index < self.index]

    @property
    def right(self) -> list[Node]:
        return [child for child in self.children if child.index > self.index]

    def is_in(self, *classes: str) -> bool:
        return not word_classes(self.token.form).isdisjoint(classes)

    @property
    def form(self) -> str:
        return strip_diacritics(self.token.form)

    def dependents(self, *relations: str) -> list[Node]:
        return [child for child in self.children if child.relation in relations]

    def detach(self) -> None:
        if self.head is not self:
            self.head.children.remove(self)
            self.head = self

    def attach(self, head: Node, relation: str | None = None) -> None:
        self.detach()
        self.head = head
        self.relation = relation or self.relation
        insort(head.children, self, key=position)

    def promote(self, relation: str) -> None:
        """Take the place of the head, which becomes a dependent with the given relation."""
        head = self.head
        self.attach(head.head, head.relation)
        head.attach(self, relation)

    def top_down(self) -> list[Node]:
        """The descendants, each after its head."""
        nodes = list(self.children)
        for node in nodes:
            nodes += node.children
        return nodes

    def first_index(self) -> int:
        """Where the phrase begins."""
        node = self
        while node.children and node.children[0].index < node.index:
            node = node.children[0]
        return node.index


def dependency_nodes(sentence: Sentence) -> list[Node]:
    """Node 0 and a node for each token, checked to be a tree."""
    nodes = [Node(index, token) for index, token in enumerate([Token(""), *sentence.tokens])]
    for node in nodes[1:]:
        head = node.token.head
        if head is None or not 0 <= head < len(nodes):
            raise InputError(
                f"token {node.index} ({node.token.form}) has no head in its sentence; "
                "conversion needs a HEAD for every token",
                sentence.place,
            )
        node.attach(nodes[head], node.token.relation)
    if len(nodes[0].top_down()) < len(nodes) - 1:
        raise InputError("the heads form a cycle; correct the HEAD column", sentence.place)
    return nodes


def crossing_arcs(top: Node) -> list[Node]:
    """The dependents of non-projective arcs: those over a token that the head does not dominate."""
    order = top.top_down()
    dominated = {node: 1 << node.index for node in [top, *order]}
    for node in reversed(order):
        dominated[node.head] |= dominated[node]
    present = dominated[top]
    return [
        node
        for node in order
        if abs((1 << node.index) - (1 << node.head.index)) & present & ~dominated[node.head]
    ]


def make_projective(top: Node, spared: Container[Node] = ()) -> list[Node]:
    """Lift crossing arcs, shortest first (Nivre and Nilsson 2005), and list what moved."""
    moved = []
    while crossing := [node for node in crossing_arcs(top) if node not in spared]:
        # Arcs from a root go last, since lifting one makes another root.
        node = min(crossing, key=lambda n: (not n.head.head.index, abs(n.index - n.head.index)))
        node.attach(node.head.head)
        moved.append(node)
    return moved


def with_tokens(sentence: Sentence, tokens: Sequence[Token]) -> Sentence:
    """A copy of the sentence with other tokens in its words."""
    rest = iter(tokens)
    words = [Word(w.form, [*islice(rest, len(w.tokens))], w.space_after) for w in sentence.words]
    return Sentence(
        words, sentence.text, sentence.id, sentence.tree, dict(sentence.comments), sentence.place
    )


def bare(sentence: Sentence) -> Sentence:
    """A copy without tags, features or dependencies, which a parser would keep."""
    return with_tokens(sentence, [Token(t.form, t.start, t.end, t.role) for t in sentence.tokens])


def copied(sentence: Sentence) -> Sentence:
    """A copy whose tokens may be changed."""
    tokens = [replace(t, feats=dict(t.feats), misc=dict(t.misc)) for t in sentence.tokens]
    return with_tokens(sentence, tokens)
