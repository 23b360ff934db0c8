"""UD Arabic-PADT to CATiB, by rule."""

from itertools import pairwise

from shabaka.grammar.conversion.catib import (
    FLAT,
    MOD,
    NOMINALS,
    OBJ,
    PNX,
    PRT,
    RESTORED_HOSTS,
    SBJ,
    VERBS,
    has_article,
    respell_hosts,
)
from shabaka.grammar.conversion.nodes import (
    Node,
    copied,
    crossing_arcs,
    dependency_nodes,
    make_projective,
)
from shabaka.grammar.conversion.ud_names import chain_names
from shabaka.grammar.conversion.ud_relations import label_dependents
from shabaka.grammar.conversion.ud_repairs import (
    MARKERS,
    SUBJECTS,
    is_conjunction,
    is_inna,
    is_relative,
    regularize,
)
from shabaka.grammar.conversion.ud_tags import catib_tag
from shabaka.treebank.forms import word_list_key
from shabaka.treebank.sentence import Sentence

_OPENING_MARKS = {")": "(", "]": "[", "}": "{", "»": "«", "«": "»", '"': '"', "”": "“"}


def ud_to_catib(sentence: Sentence) -> Sentence:
    """Give the sentence CATiB tags, heads and relations, with one root."""
    sentence = copied(sentence)
    top, *nodes = dependency_nodes(sentence)
    if not nodes:
        return sentence
    for node in nodes:
        if node.relation != "obl:arg":
            node.relation = node.relation.partition(":")[0]
    for node in nodes:
        node.tag = catib_tag(node)
    marks = _set_punctuation_aside(top, nodes)
    is_projective = not crossing_arcs(top)
    regularize(top)
    crossing = [] if is_projective else crossing_arcs(top)
    _chain_conjuncts(top)
    openers = {
        node: _promote_function_words(node) for node in top.top_down()[::-1] if not _is_opener(node)
    }
    spared = {opener for node in crossing for opener in openers.get(node) or [node]}
    _join_like_conjuncts(openers)
    chain_names(nodes)
    for node in top.top_down():
        label_dependents(node)
    _lift_new_crossings(top, spared)
    top.children[0].relation = FLAT
    _attach_punctuation(top, marks)
    forms = [node.form for node in nodes]
    roles = [token.role for token in sentence.tokens]
    respell_hosts(forms, [node.tag for node in nodes], roles, RESTORED_HOSTS)
    for node, token, form in zip(nodes, sentence.tokens, forms, strict=True):
        token.form, token.xpos = form, node.tag
        token.head, token.relation = node.head.index, node.relation
    return sentence


def _set_punctuation_aside(top: Node, nodes: list[Node]) -> list[Node]:
    """Take the punctuation out of the tree, and leave one root."""
    marks = [node for node in nodes if node.tag == PNX]
    if len(marks) == len(nodes):
        del marks[0]
    for mark in marks:
        for child in list(mark.children):
            child.attach(mark.head)
        mark.detach()
    for extra in top.children[1:]:
        extra.attach(top.children[0], "parataxis")
    top.children[0].relation = "root"
    return marks


def _chain_conjuncts(top: Node) -> None:
    """Hang each conjunct from the one before, unless a modifier of the first comes between."""
    for node in top.top_down():
        for before, conjunct in pairwise(node.right):
            if before.relation == conjunct.relation == "conj":
                conjunct.attach(before)


def _is_opener(node: Node) -> bool:
    """Whether the node is a function word that may head the phrase that it opens."""
    if node.index > node.head.index:
        return False
    if is_inna(node) or (is_conjunction(node) and not node.children):
        return True
    if node.is_in("relative_adverbs") and node.relation == "advmod" and not node.children:
        return True
    if node.relation in MARKERS:
        return not (node.tag == PRT and node.is_in("particles")) and node.form != "ال"
    if not node.children and _is_antecedent(node):
        return True
    if node.children or not is_relative(node):
        return False
    return node.is_in("relative_pronouns") or node.head.relation in ("acl", "conj", "advcl")


def _is_antecedent(node: Node) -> bool:
    """In "..., the matter that led to..." PADT puts the noun inside its relative clause."""
    return has_article(node.token.form) and any(
        other.index == node.index + 1 and other.is_in("relative_pronouns") and not other.children
        for other in node.head.left
    )


def _promote_function_words(node: Node) -> list[Node]:
    """Put the prepositions, conjunctions and relative pronoun of a phrase above it, in a chain."""
    openers = [c for c in node.left if _is_opener(c) and (not _only_links(c) or _coordinates(c))]
    for opener in openers:
        earlier = [child for child in node.left if child.index < opener.index]
        _adopt_subject(opener, node)
        opener.promote("complement")
        for child in earlier:
            child.attach(opener)
    return openers


def _only_links(node: Node) -> bool:
    """Whether a conjunction heads what follows only when it stands between two conjuncts."""
    if node.tag != PRT or node.is_in("prepositions", "inna"):
        return False
    return node.relation == "cc" or node.is_in("conjunctions")


def _coordinates(conjunction: Node) -> bool:
    node = conjunction.head
    return (
        0 < node.head.index < conjunction.index
        and node.children[0] is conjunction
        and node.relation not in (*SUBJECTS, "obj", "ccomp")
    )


def _adopt_subject(opener: Node, node: Node) -> None:
    """inna heads the subject of its clause, and so does a preposition that is the predicate."""
    subjects = [
        child
        for child in node.dependents(*SUBJECTS)
        if child.index > opener.index and not _is_opener(child)
    ]
    if is_inna(opener) and not opener.dependents("nsubj"):
        fronted = [child for child in node.left if _could_follow_inna(opener, child)]
        if node.tag in VERBS:
            subjects = [child for child in subjects if child.index < node.index]
        for child in (subjects or fronted)[:1]:
            child.attach(opener, "nsubj")
    elif opener.relation == "case" and not _only_links(opener) and node.tag not in VERBS:
        for child in subjects:
            if child.index > node.index:
                child.attach(opener)


def _could_follow_inna(inna: Node, node: Node) -> bool:
    """A noun straight after inna is its subject, whatever part it plays in the clause."""
    return (
        node.first_index() == inna.index + 1
        and node.token.upos in ("NOUN", "PROPN", "X")
        and node.tag in NOMINALS
        and node.relation in ("obl", "obj", "obl:arg", "dep")
    )


def _join_like_conjuncts(openers: dict[Node, list[Node]]) -> None:
    """In "in Cairo and in Beirut" the conjuncts are the prepositions."""
    for own in openers.values():
        if not own or own[0].relation != "conj":
            continue
        outer = own[0]
        repeated = next((opener for opener in own if not is_conjunction(opener)), None)
        if repeated is None:
            continue
        earlier = [o for o in openers.get(outer.head, []) if not is_conjunction(o)]
        key = word_list_key(repeated.token.form)
        same = [o for o in earlier if word_list_key(o.token.form) == key]
        if _is_preposition(repeated) or is_relative(repeated):
            same += [o for o in earlier if _is_preposition(o) == _is_preposition(repeated)]
        if same:
            outer.attach(same[0])


def _is_preposition(node: Node) -> bool:
    return node.token.upos == "ADP"


def _lift_new_crossings(top: Node, spared: set[Node]) -> None:
    """Undo the crossings that the change of heads has made. The treebank's own stay."""
    for node in make_projective(top, spared):
        is_argument = node.relation in (SBJ, OBJ) and node.head.tag in VERBS
        if not is_argument or node.head.dependents(node.relation) != [node]:
            node.relation = MOD


def _attach_punctuation(top: Node, marks: list[Node]) -> None:
    """Hang quotes and brackets from the phrase inside them, and any other mark from the head
    of the lowest arc over it, or else from the root. No mark crosses an arc."""
    heads = _projective_heads(top)
    root, hosts = top.children[0], {}
    for mark in marks:
        over = [
            node
            for node, head in heads.items()
            if min(node.index, head.index) < mark.index < max(node.index, head.index)
        ]
        lowest = min(over, key=lambda node: abs(node.index - heads[node].index), default=root)
        hosts[mark] = root if lowest is root else heads[lowest]
    for opener, closer in _pairs(marks):
        inside = {node for node in heads if opener.index < node.index < closer.index}
        tops = [node for node in inside if heads[node] not in inside]
        entered = {head for node, head in heads.items() if head in inside and node not in inside}
        if len(tops) == 1 and entered <= set(tops):
            for mark in marks:
                if opener.index <= mark.index <= closer.index and hosts[mark] not in inside:
                    hosts[mark] = tops[0]
    for mark, host in hosts.items():
        mark.attach(host, MOD)


def _projective_heads(top: Node) -> dict[Node, Node]:
    """The heads that the nodes would have if crossing arcs were lifted."""
    original = {node: node.head for node in top.top_down()}
    make_projective(top)
    lifted = {node: node.head for node in original}
    for node, head in original.items():
        node.attach(head)
    return lifted


def _pairs(marks: list[Node]) -> list[tuple[Node, Node]]:
    """Matching quotes and brackets, inner pairs first."""
    pairs = []
    waiting: list[Node] = []
    for mark in marks:
        wanted = _OPENING_MARKS.get(mark.token.form)
        if depths := [depth for depth, each in enumerate(waiting) if each.token.form == wanted]:
            pairs.append((waiting[depths[-1]], mark))
            del waiting[depths[-1] :]
        elif mark.token.form in _OPENING_MARKS.values():
            waiting.append(mark)
    return pairs
