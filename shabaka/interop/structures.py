"""Dependencies for networkx, and trees for NLTK."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from shabaka.treebank.conll import format_pairs
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tree import Tree

if TYPE_CHECKING:
    import networkx
    import nltk


def optional(library: str) -> ModuleType:
    """Import a library that the extra of the same name installs."""
    try:
        return import_module(library)
    except ModuleNotFoundError as error:
        if error.name != library:
            raise
        message = f"this needs {library}, which is optional; run `pip install {library}`"
        raise ModuleNotFoundError(message, name=library) from None


def to_networkx(sentence: Sentence) -> networkx.DiGraph[int]:
    """Node 0 is the root and the tokens count from 1. Edges run from heads, with a `relation`.

    Attributes are strings and numbers, and absent where unknown, as GraphML needs them.
    """
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph()
    graph.add_nodes_from(range(len(sentence.tokens) + 1))
    tokens = ((word, token) for word, each in enumerate(sentence.words) for token in each.tokens)
    for node, (word, token) in enumerate(tokens, 1):
        fields = {
            name: getattr(token, name) for name in ("form", "start", "end", "lemma", "upos", "xpos")
        }
        feats = format_pairs(token.feats.items()) or None
        graph.add_node(node, word=word, role=token.role.value, **_known(**fields, feats=feats))
        if token.head is not None:
            graph.add_edge(token.head, node, **_known(relation=token.relation))
    return graph


def _known(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def to_nltk(tree: Tree) -> nltk.Tree:
    """Leaves are escaped as in NLTK's treebanks, since it prints them as they are."""
    make = optional("nltk").Tree

    def convert(node: Tree, children: list[nltk.Tree]) -> nltk.Tree:
        if node.is_leaf:
            tag, _, form = str(node)[1:-1].partition(" ")
            return make(tag, [form])
        return make(node.label, children)

    return tree.fold(convert)
