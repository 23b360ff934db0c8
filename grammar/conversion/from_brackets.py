"""PATB constituents to CATiB dependencies."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shabaka.grammar.conversion.attachment import SLOTS, plan
from shabaka.grammar.conversion.catib import FLAT, RESTORED_HOSTS, respell_hosts
from shabaka.grammar.conversion.nodes import with_tokens
from shabaka.grammar.conversion.shapes import Handle, empty_shape, handle, read_leaf
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.errors import InputError, located
from shabaka.treebank.sentence import Role, Sentence, Token
from shabaka.treebank.tags import EMPTY_TAG
from shabaka.treebank.tree import TOP, Outline, Tree

_MISMATCH = "the tree's leaves are not the sentence's tokens; give one leaf for each token"


class Dependencies(NamedTuple):
    """For each token, its head (from 1, or 0 for a root) and its CATiB relation, tag and form."""

    heads: list[int]
    relations: list[str]
    tags: list[str]
    forms: list[str]
    labels: list[str]  # of the tokens' leaves


def apply_head_rules(
    outline: Outline,
    forms: list[str],
    roles: Sequence[Role],
    *,
    single_root: bool = False,
    leaves: Iterable[str | None] = (),
) -> Dependencies:
    """The dependencies that a tree over the tokens gives. One with empty elements needs `leaves`.

    Each child of TOP is a root, unless `single_root` joins them as the parts of a clause.
    """
    top, roots = outline[-1]
    if top == TOP and roots:
        outline = outline[:-1] + [("S", roots)] * (single_root and roots > 1)
    leaves = iter(leaves)
    forms = forms.copy()
    if strip_diacritics(text := " ".join(forms)) != text:
        forms = list(map(strip_diacritics, forms))
    heads, relations = [0] * len(forms), [FLAT] * len(forms)
    tags: list[str] = []
    labels: list[str] = []
    # The finished constituents, and the tokens that each offers.
    handles: list[Handle] = []
    slots: list[int] = []
    for label, size in outline:
        if size:
            first = len(handles) - size
            phrase, arcs, head, end, subject = plan(label, *handles[first:])
            handles[first:] = (phrase,)
            base = SLOTS * first
            for dependent, governor, relation in arcs:
                token = slots[base + dependent]
                heads[token], relations[token] = slots[base + governor] + 1, relation
            slots[base:] = slots[base + head], slots[base + end], slots[base + subject]
            continue
        token = len(tags)
        slots += (token, token, token)
        if (written := next(leaves, "")) is None or label == EMPTY_TAG:
            handles.append(handle(empty_shape(written)))
        elif token < len(forms):
            leaf = read_leaf(label, forms[token])
            handles.append(leaf.handle)
            tags.append(leaf.shape.catib)
            labels.append(label)
        else:
            raise InputError(_MISMATCH)
    if len(tags) < len(forms):
        raise InputError(_MISMATCH)
    respell_hosts(forms, tags, roles, RESTORED_HOSTS)
    return Dependencies(heads, relations, tags, forms, labels)


def tree_arcs(tree: Tree, tokens: Sequence[Token], *, single_root: bool = False) -> Dependencies:
    """`apply_head_rules` for objects."""
    forms, roles = [token.form for token in tokens], [token.role for token in tokens]
    outline, leaves = tree.outline()
    return apply_head_rules(outline, forms, roles, single_root=single_root, leaves=leaves)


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
