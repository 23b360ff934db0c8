"""Rearrangements of a PADT tree that leave it in UD's terms, with each construction in one shape."""

from itertools import pairwise, takewhile

from shabaka.grammar.conversion.catib import NOM, NOMINALS, PROP, PRT, VERBS, has_article
from shabaka.grammar.conversion.nodes import Node

MARKERS = ("cc", "mark", "case")
SUBJECTS = ("nsubj", "csubj", "dislocated")


def regularize(top: Node) -> None:
    for repair in (
        _demote_conjunction,
        _unfold_fixed,
        _reattach_stranded,
        _put_name_head_first,
        _promote_copula,
    ):
        for node in top.top_down():
            repair(node)


def is_relative(node: Node) -> bool:
    return node.tag == NOM and (
        node.is_in("relative_pronouns")
        or (node.token.upos == "DET" and node.is_in("free_relatives"))
    )


def _demote_conjunction(node: Node) -> None:
    """PADT hangs the clauses of a sentence from its initial wa."""
    clauses = [child for child in node.right if child.relation == "parataxis"]
    if node.tag != PRT or not node.right:
        return
    if not clauses:
        if node.head.index or not node.is_in("conjunctions", "adverbial_conjunctions"):
            return
        clauses = [max(node.right, key=lambda child: (child.tag in VERBS, len(child.children)))]
    first = clauses[0]
    first.promote("cc")
    for child in list(node.children):
        if child in clauses:
            child.attach(first, "conj")
        elif child.relation in MARKERS:
            child.attach(next((c for c in clauses if c.index > child.index), clauses[-1]))
        elif child.relation != "fixed":
            child.attach(next((c for c in clauses[::-1] if c.index < child.index), first))


def _unfold_fixed(node: Node) -> None:
    """Make each word of a compound preposition or conjunction a marker of its own."""
    parts = [child for child in node.right if child.relation == "fixed"]
    if not parts or not node.head.index:
        return
    if node.relation not in MARKERS and not (
        parts[-1].index < node.head.index and node.right == parts
    ):
        for part in parts:
            part.relation = "case" if part.tag == PRT else "nmod"
        return
    if node.relation not in MARKERS:
        node.relation = "case"
    for before, part in pairwise([node, *parts]):
        if before.is_in("inna") and part.is_in("personal_pronouns"):
            part.attach(before, "nsubj")
        else:
            part.attach(node.head, "case" if node.relation == "case" else "mark")


def _reattach_stranded(node: Node) -> None:
    """Give a marker or relative pronoun that follows its head to the phrase that it opens."""
    following = None
    for child in node.right[::-1]:
        is_bare = all(below.relation == "nsubj" for below in child.children)
        if following is not None and is_bare:
            if is_relative(child) and following.relation not in ("conj", "nsubj", "obj"):
                child.relation = "obl" if child.relation in ("det", "cc") else child.relation
                following.attach(child, "acl")
            elif child.relation in MARKERS:
                child.attach(following)
                continue
        following = child


def _put_name_head_first(node: Node) -> None:
    """PADT's head of "President Jacques Chirac" is the last word; CATiB's is the first."""
    if node.tag not in NOMINALS:
        return
    before = [
        child
        for child in node.left
        if child.relation in ("nmod", "nummod", "flat") and not child.dependents(*MARKERS)
    ]
    inner = takewhile(lambda c: c in before or c.relation in ("amod", "det"), node.left[::-1])
    parts = [child for child in reversed(list(inner)) if child in before]
    if not parts:
        return
    first = parts[0]
    for part, following in pairwise([*parts, node]):
        is_bare = not part.children and not has_article(part.token.form)
        if is_bare and part.token.upos in ("NOUN", "ADJ") and _is_name_part(part, following):
            part.tag = following.tag = PROP
    first.promote("nmod")
    for part in parts[1:]:
        part.attach(first)
    # A title takes over all but the rest of the name.
    for child in list(node.children):
        if child.relation != "flat" and (child.index != node.index + 1 or child.relation != "nmod"):
            child.attach(first)


def _is_name_part(part: Node, following: Node) -> bool:
    """Names such as Husni and Salih are also common words, and tagged so."""
    return (
        following.index == part.index + 1
        and part.token.feats.get("Case") != "Acc"
        and not part.token.form.endswith("ة")
        and (following.tag == PROP or not has_article(following.token.form))
    )


def _promote_copula(node: Node) -> None:
    """kAna and laysa head their clause."""
    copulas = [child for child in node.dependents("cop", "aux") if child.tag in VERBS]
    if not copulas:
        return
    copula = copulas[0]
    copula.promote("predicate")
    for child in list(node.children):
        if child.index < copula.index < node.index or _belongs_to_clause(child):
            child.attach(copula)


def _belongs_to_clause(child: Node) -> bool:
    if child.relation == "conj":
        return child.tag in VERBS or bool(child.dependents(*SUBJECTS, "cop"))
    if child.index < child.head.index and child.relation in ("obl", "advmod"):
        return True
    return child.relation in (*SUBJECTS, "advcl", "parataxis")
