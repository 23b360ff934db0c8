"""PATB constituents to CATiB dependencies."""

from collections.abc import Sequence
from typing import NamedTuple

from shabaka.grammar.conversion.attachment import plan
from shabaka.grammar.conversion.catib import FLAT, RESTORED_HOSTS, respell_hosts
from shabaka.grammar.conversion.nodes import with_tokens
from shabaka.grammar.conversion.shapes import empty_element, read_leaf
from shabaka.parser_ext.chart import follow_plans
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.errors import InputError, located
from shabaka.treebank.sentence import Role, Sentence, Token
from shabaka.treebank.tags import EMPTY_TAG
from shabaka.treebank.tree import TOP, Outline, Tree


class Dependencies(NamedTuple):
    """For each token, its head (from 1, or 0 for a root) and its CATiB relation, tag and form."""

    heads: list[int]
    relations: list[str]
    tags: list[str]
    forms: list[str]
    labels: list[str]  # of the tokens' leaves


def apply_head_rules(
    outline: Outline, forms: list[str], roles: Sequence[Role], *, single_root: bool = False
) -> Dependencies:
    """The dependencies that a tree over the tokens gives. An empty element is (its form, -1).

    Each child of TOP is a root, unless `single_root` joins them as the parts of a clause.
    """
    top, roots = outline[-1]
    if top == TOP and roots > 0:
        outline = outline[:-1] + [("S", roots)] * (single_root and roots > 1)
    forms = forms.copy()
    if strip_diacritics(text := " ".join(forms)) != text:
        forms = list(map(strip_diacritics, forms))
    labels = [label for label, size in outline if not size]
    if len(labels) != len(forms):
        raise InputError(
            "the tree's leaves are not the sentence's tokens; give one leaf for each token"
        )
    leaves = list(map(read_leaf, labels, forms))
    heads, relations = [0] * len(forms), [FLAT] * len(forms)
    follow_plans(outline, [leaf.handle for leaf in leaves], plan, empty_element, heads, relations)
    tags = [leaf.shape.catib for leaf in leaves]
    respell_hosts(forms, tags, roles, RESTORED_HOSTS)
    return Dependencies(heads, relations, tags, forms, labels)


def tree_arcs(tree: Tree, tokens: Sequence[Token], *, single_root: bool = False) -> Dependencies:
    """`apply_head_rules` for objects."""
    forms, roles = [token.form for token in tokens], [token.role for token in tokens]
    outline = [
        (node.form or "", -1)
        if not node.children and (node.form is None or node.label == EMPTY_TAG)
        else (node.label, len(node.children))
        for node in tree.postorder()
    ]
    return apply_head_rules(outline, forms, roles, single_root=single_root)


def brackets_to_catib(sentence: Sentence, *, single_root: bool = False) -> Sentence:
    """A copy of the sentence whose tokens have the dependencies of its tree.

    A token with neither UPOS nor features gets both from its leaf's tag.
    """
    if sentence.tree is None:
        raise InputError("the sentence has no tree; give a file of brackets", sentence.place)
    given = sentence.tokens
    with located(sentence.place):
        arcs = tree_arcs(sentence.tree, given, single_root=single_root)
    tokens = []
    for old, head, relation, tag, form, label in zip(given, *arcs, strict=True):
        upos, feats = old.upos, old.feats
        if not upos:
            _, _, upos, features = read_leaf(label, old.form)
            feats = feats or features
        tokens.append(
            Token(
                form, old.start, old.end, old.role, old.lemma, upos, tag,
                feats.copy(), head, relation, old.misc.copy(),
            )
        )  # fmt: skip
    return with_tokens(sentence, tokens)
