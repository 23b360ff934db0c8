"""Rearrangements, still in UD's terms, that give each construction of PADT one shape."""

from itertools import pairwise, takewhile

from shabaka.grammar.conversion.catib import NOM, NOMINALS, PROP, PRT, VERBS
from shabaka.grammar.conversion.nodes import Node, position
from shabaka.grammar.conversion.ud_names import is_name_pair
from shabaka.treebank.sentence import Role

MARKERS = ("cc", "mark", "case")
SUBJECTS = ("nsubj", "csubj", "dislocated")

_NAME_RELATIONS = ("nmod", "nummod", "amod", "flat")


def regularize(top: Node) -> None:
    nodes = sorted(top.top_down(), key=position)
    for before, node in pairwise(nodes):
        _attach_pronoun_to_host(before, node)
        _join_min_thamma(before, node)
    for repair in (
        _demote_conjunction,
        _demote_subordinator,
        _unfold_fixed,
        _reattach_stranded,
        _promote_predicate,
        _put_name_head_first,
        _promote_absolute_negation,
        _promote_copula,
        _give_genitive_to_last_conjunct,
    ):
        for node in top.top_down():
            repair(node)


def is_inna(node: Node) -> bool:
    return node.tag == PRT and node.is_in("inna")


def is_conjunction(node: Node) -> bool:
    return node.tag == PRT and node.is_in("conjunctions")


def _is_pronoun(node: Node) -> bool:
    return node.tag == NOM and node.is_in("personal_pronouns")


def _attach_pronoun_to_host(host: Node, node: Node) -> None:
    if not _is_pronoun(node) or node.token.role is not Role.ENCLITIC or node.children:
        return
    if is_inna(host):
        node.attach(host, "nsubj")
    elif host.token.upos == "NOUN" and host.relation not in (*MARKERS, "fixed"):
        node.attach(host, "nmod")


def is_relative(node: Node) -> bool:
    return node.tag == NOM and (
        node.is_in("relative_pronouns")
        or (node.token.upos == "DET" and node.is_in("free_relatives"))
    )


def _join_min_thamma(before: Node, node: Node) -> None:
    """In "hence", what is spelled like the conjunction thumma is an adverb."""
    is_idiom = (before.form, node.form) == ("من", "ثم")
    if is_idiom and not before.children and before.relation != "fixed":
        node.tag, node.relation = NOM, "obl"
        before.attach(node, "case")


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


def _demote_subordinator(node: Node) -> None:
    clauses = [child for child in node.right if child.relation == "ccomp"]
    if node.token.upos == "SCONJ" and clauses and node.relation not in (*MARKERS, "fixed"):
        clauses[0].promote("mark")


def _unfold_fixed(node: Node) -> None:
    """Make each word of a compound preposition or conjunction a marker of its own."""
    parts = [child for child in node.right if child.relation == "fixed"]
    if not parts or not node.head.index:
        return
    if node.relation not in MARKERS:
        if parts[-1].index > node.head.index or node.right != parts:
            for part in parts:
                part.relation = "case" if part.tag == PRT else "nmod"
            return
        if node.token.upos not in ("PART", "AUX"):
            node.relation = "case"
    for part in parts:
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
            elif child.relation in MARKERS or is_conjunction(child):
                child.attach(following, "cc" if is_conjunction(child) else None)
                continue
        following = child


def _promote_predicate(node: Node) -> None:
    """Where PADT has an elided copula, the subject may head the clause."""
    is_pronoun = _is_pronoun(node) and node.token.role is Role.BASE
    if is_pronoun and node.index < node.head.index and node.relation in ("nmod", "obl"):
        node.relation = "nsubj"
    opens_clause = node.relation == "nsubj" and any(map(is_inna, node.left))
    if node.tag not in NOMINALS or node.dependents(*SUBJECTS) or not (opens_clause or is_pronoun):
        return
    predicates = [child for child in node.right if child.relation in ("obl", "obl:arg", "xcomp")]
    if not predicates:
        return
    predicate = predicates[0]
    predicate.promote("nsubj")
    if predicate.relation == "nsubj":
        predicate.relation = "ccomp" if opens_clause else "advcl"
    for child in list(node.children):
        if child.index > predicate.index or child.relation in MARKERS:
            child.attach(predicate)


def _put_name_head_first(node: Node) -> None:
    """PADT's head of "President Jacques Chirac" is the last word; CATiB's is the first."""
    if node.tag not in NOMINALS:
        return
    inner = takewhile(lambda c: c.relation in (*_NAME_RELATIONS, "det"), node.left[::-1])
    parts = [child for child in reversed(list(inner)) if _is_title_or_name(child)]
    if not parts:
        return
    for part, following in pairwise([*parts, node]):
        is_adjacent = following.index == part.index + 1
        if is_adjacent and not part.children and is_name_pair(part, following):
            part.tag = following.tag = PROP
    first = parts[0]
    first.promote("nmod")
    for part in parts[1:]:
        part.attach(first, "nmod")
    # A title takes over all but the rest of the name.
    for child in list(node.children):
        if child.relation != "flat" and (child.index != node.index + 1 or child.relation != "nmod"):
            child.attach(first)


def _is_title_or_name(node: Node) -> bool:
    if node.is_in("demonstratives"):
        return False
    if node.relation == "amod":
        return node.head.tag == PROP or node.head.left[-1].tag == PROP
    return (
        node.relation in _NAME_RELATIONS and node.tag in NOMINALS and not node.dependents(*MARKERS)
    )


def _promote_absolute_negation(node: Node) -> None:
    """The lA of "no doubt" is a sister of inna, whose predicate is the phrase after the noun."""
    feats = node.token.feats
    if node.tag != NOM or feats.get("Case") != "Acc" or feats.get("Definite") in ("Def", "Ind"):
        return
    negations = [near for near in (*node.left, node.head) if near.index == node.index - 1]
    if not negations or negations[0].form != "لا":
        return
    negation = negations[0]
    if negation.head is node:
        if node.relation in ("obj", "xcomp") or node.dependents(*SUBJECTS):
            return
        negation.promote("nsubj")
        for child in node.left:
            child.attach(negation)
    node.relation = "nsubj"
    if negation.dependents("obl", "obl:arg", "xcomp", "ccomp"):
        return
    following = [*node.right, *negation.right[1:]]
    for start, child in enumerate(following):
        if child.dependents("case", "mark") and child.relation not in ("conj", "advcl"):
            for later in following[start:]:
                later.attach(negation)
            child.relation = "predicate"
            return


def _promote_copula(node: Node) -> None:
    """kAna and laysa head their clause."""
    copula = next((child for child in node.dependents("cop", "aux") if child.tag in VERBS), None)
    if not copula:
        return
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


def _give_genitive_to_last_conjunct(node: Node) -> None:
    """In "the raising or lowering of interest" the genitive completes the noun beside it."""
    for conjunct, child in pairwise(node.right):
        if (
            conjunct.relation == "conj"
            and conjunct.token.feats.get("Definite") == "Cons"
            and not conjunct.right
            and child.relation in ("nmod", "obl:arg")
            and not child.dependents(*MARKERS)
        ):
            child.attach(conjunct)
