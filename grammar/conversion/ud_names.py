"""Names in UD Arabic-PADT, which has no tag for them: which words they are, and their chains."""

from itertools import pairwise

from shabaka.grammar.conversion.catib import FLAT, NOMINALS, PROP, classes_by_key, has_article
from shabaka.grammar.conversion.nodes import Node
from shabaka.treebank.forms import word_list_key


def is_listed(node: Node, *lists: str) -> bool:
    """Whether one of these lists of padt_names.toml holds the word."""
    classes, key = classes_by_key("padt_names.toml"), word_list_key(node.token.form)
    nouns = "unanalysed_nouns"  # These count with the article too.
    if nouns in lists and nouns in classes.get(key.removeprefix("ال"), ()):
        return True
    return any(name in lists for name in classes.get(key, ()))


def is_name_pair(first: Node, second: Node) -> bool:
    """Whether a word and the next, which PADT makes its head, are parts of one name.

    Names such as Husni and Salih are also common words, and tagged so.
    """
    if is_listed(first, "places") or is_listed(second, "places"):
        return False
    if first.tag == PROP:
        return second.tag == PROP or _could_be_name(second, is_definite=True)
    if second.tag == PROP:
        return _could_be_name(first)
    is_given = is_listed(first, "given_names") or is_listed(second, "given_names")
    return is_given and _could_be_name(first) and _could_be_name(second, is_definite=True)


def _could_be_name(node: Node, is_definite: bool = False) -> bool:
    """`is_definite` allows the article, which only a family name has."""
    token = node.token
    if is_listed(node, "given_names", "name_prefixes"):
        return True
    if token.upos not in ("NOUN", "ADJ", "X") or node.is_in("ten", "tens", "large_numbers"):
        return False
    if has_article(node.form):
        return is_definite
    return (
        token.feats.get("Number") == "Sing"
        and token.feats.get("Definite") != "Cons"
        and not node.form.endswith(("ة", "ا"))
    )


def chain_names(nodes: list[Node]) -> None:
    """Neighbouring parts of a name form a chain, whose first part takes all the modifiers."""
    first = nodes[0]
    for before, node in pairwise(nodes):
        is_linked = node.relation in ("nmod", "flat") and (
            node.head in (before, first) or (node.head is first.head and first.relation == "nmod")
        )
        if not is_linked or not _continues_name(before, node):
            first = node
            continue
        before.tag = node.tag = PROP
        node.attach(before, FLAT)
        for child in list(node.children):
            child.attach(first)


def _continues_name(before: Node, node: Node) -> bool:
    if not {before.tag, node.tag} <= NOMINALS or node.token.upos == "PRON":
        return False
    if is_listed(before, "name_prefixes"):
        return True
    if is_listed(node, "name_suffixes"):
        return before.tag == PROP or is_listed(before, "given_names")
    if before.tag == PROP:
        if is_listed(before, "places"):
            return node.tag == PROP and before.token.upos == "X"
        return node.tag == PROP or (_could_be_name(node) and not node.children)
    if node.tag != PROP:
        return False
    if is_listed(before, "kinship_prefixes"):
        return True
    is_indefinite = before.token.feats.get("Definite") == "Ind"
    return not is_listed(node, "places") and (
        is_listed(before, "given_names") and (is_indefinite or before.token.upos == "X")
    )
