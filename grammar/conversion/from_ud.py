"""UD Arabic-PADT to CATiB, by rule."""

from dataclasses import replace
from itertools import pairwise

from shabaka.grammar.conversion.catib import (
    FLAT,
    IDF,
    MOD,
    NOM,
    NOMINALS,
    OBJ,
    PNX,
    PRD,
    PROP,
    PRT,
    RELATIONS,
    SBJ,
    TMZ,
    TPC,
    VERBS,
    has_article,
    spelling_key,
    takes_tamyiz,
    word_classes,
)
from shabaka.grammar.conversion.nodes import (
    Node,
    crossing_arcs,
    dependency_nodes,
    make_projective,
    with_tokens,
)
from shabaka.grammar.conversion.punctuation import attach_punctuation
from shabaka.grammar.conversion.ud_repairs import MARKERS, SUBJECTS, is_relative, regularize
from shabaka.grammar.conversion.ud_tags import PRONOUN_CLASSES, catib_tag
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.sentence import Sentence

_COMPLEMENTS = ("obj", "iobj", "ccomp", "xcomp", "predicate")


def ud_to_catib(sentence: Sentence) -> Sentence:
    """Give the sentence CATiB tags, heads and relations, with one root."""
    top, *nodes = dependency_nodes(sentence)
    if not nodes:
        return with_tokens(sentence, [])
    for node in nodes:
        if node.relation != "obl:arg":
            node.relation = node.relation.partition(":")[0]
    for node in nodes:
        node.tag = catib_tag(node)
    marks = _set_punctuation_aside(top, nodes)
    regularize(top)
    crossing = crossing_arcs(top)
    _chain_conjuncts(top)
    openers = {
        node: _promote_function_words(node) for node in top.top_down()[::-1] if not _is_opener(node)
    }
    spared = {opener for node in crossing for opener in openers.get(node) or [node]}
    _join_like_conjuncts(openers)
    _chain_names(nodes)
    for node in top.top_down():
        _label_dependents(node)
    _lift_new_crossings(top, spared)
    top.children[0].relation = FLAT
    attach_punctuation(top, marks)
    tokens = [
        replace(
            node.token,
            form=strip_diacritics(node.token.form),
            xpos=node.tag,
            head=node.head.index,
            relation=node.relation,
            feats=dict(node.token.feats),
            misc=dict(node.token.misc),
        )
        for node in nodes
    ]
    return with_tokens(sentence, tokens)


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
    for node in top.top_down():
        for before, conjunct in pairwise(c for c in node.right if c.relation == "conj"):
            if node.right[node.right.index(conjunct) - 1].index <= before.index:
                conjunct.attach(before)


def _is_opener(node: Node) -> bool:
    """Whether the node is a function word that may head the phrase that it opens."""
    if node.index > node.head.index:
        return False
    if node.tag == PRT and node.is_in("inna"):
        return True
    if node.relation in MARKERS:
        return not (node.tag == PRT and node.is_in("particles")) and node.token.form != "ال"
    if node.children or not is_relative(node):
        return False
    return node.is_in("relative_pronouns") or node.head.relation in ("acl", "conj", "advcl")


def _promote_function_words(node: Node) -> list[Node]:
    """Put the prepositions, conjunctions and relative pronoun of a phrase above it, in a chain."""
    openers: list[Node] = []
    for child in node.left:
        if _is_opener(child) and (not _only_links(child) or _coordinates(child)):
            openers.append(child)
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
    subjects = [child for child in node.dependents(*SUBJECTS) if not _is_opener(child)]
    if opener.tag == PRT and opener.is_in("inna"):
        if node.tag in VERBS:
            subjects = [child for child in subjects if child.index < node.index]
        subjects = [child for child in subjects if child.index > opener.index]
        if subjects and not opener.dependents("nsubj"):
            subjects[0].attach(opener, "nsubj")
    elif opener.relation == "case" and not _only_links(opener) and node.tag not in VERBS:
        for child in node.right:
            if child in subjects or (
                subjects and subjects[0].index < child.index > node.index < subjects[0].index
            ):
                child.attach(opener)


def _join_like_conjuncts(openers: dict[Node, list[Node]]) -> None:
    """In "in Cairo and in Beirut" the conjuncts are the prepositions."""
    for own in openers.values():
        if not own or own[0].relation != "conj":
            continue
        outer = own[0]
        repeated = next((opener for opener in own if not _is_conjunction(opener)), None)
        if repeated is None:
            continue
        earlier = [o for o in openers.get(outer.head, []) if not _is_conjunction(o)]
        same = [
            o for o in earlier if spelling_key(o.token.form) == spelling_key(repeated.token.form)
        ]
        if _is_preposition(repeated) or is_relative(repeated):
            same += [o for o in earlier if _is_preposition(o) == _is_preposition(repeated)]
        if same:
            outer.attach(same[0])


def _is_conjunction(node: Node) -> bool:
    return node.tag == PRT and node.is_in("conjunctions")


def _is_preposition(node: Node) -> bool:
    return node.token.upos == "ADP"


def _chain_names(nodes: list[Node]) -> None:
    """Neighbouring parts of a name form a chain, whose first part takes all the modifiers."""
    first = nodes[0]
    for before, node in pairwise(nodes):
        is_linked = node.relation in ("nmod", "flat") and (
            node.head in (before, first) or (node.head is first.head and first.relation == "nmod")
        )
        if is_linked and before.is_in("name_prefixes") and {before.tag, node.tag} <= NOMINALS:
            before.tag = node.tag = PROP
        if is_linked and before.tag == node.tag == PROP:
            node.attach(before, FLAT)
            for child in list(node.children):
                if child.index != node.index + 1 or child.relation not in ("nmod", "flat"):
                    child.attach(first)
        else:
            first = node


def _label_dependents(head: Node) -> None:
    has_subject = bool(head.dependents("nsubj", "csubj"))
    relations = [_relation(head, child, has_subject) for child in head.children]
    for child, relation in zip(head.children, relations, strict=True):
        child.relation = relation
    subjects = head.dependents(SBJ)
    for extra in subjects[:-1]:
        if extra.index < head.index:
            extra.relation = TPC
    for extra in head.dependents(SBJ)[1:] + head.dependents(PRD)[1:]:
        extra.relation = MOD


def _relation(head: Node, node: Node, has_subject: bool) -> str:
    relation, follows = node.relation, node.index > head.index
    if relation in RELATIONS:
        return relation
    if relation == "complement":
        return _complement_relation(head, node)
    if relation == "predicate":
        return PRD
    is_oblique = bool(node.dependents("complement")) and not (
        node.is_in("inna") or is_relative(node)
    )
    if relation == "dislocated" and (is_oblique or follows):
        return MOD
    if relation in SUBJECTS:
        return TPC if relation == "dislocated" and has_subject else SBJ
    if not follows:
        return MOD
    if head.tag in VERBS:
        return _verb_relation(head, node, is_oblique)
    if head.tag == PRT:
        if head.dependents("complement") or relation == "conj":
            return MOD
        others = [child for child in head.right if child.relation not in SUBJECTS]
        return MOD if node is not others[0] else PRD if has_subject else OBJ
    if is_oblique:
        return MOD
    if node is head.right[0] and relation not in ("conj", "appos", "parataxis", "dep", "advmod"):
        if genitive := _genitive_relation(head, node):
            return genitive
    return OBJ if relation in ("obj", "iobj", "obl:arg", "ccomp") else MOD


def _complement_relation(opener: Node, node: Node) -> str:
    if opener.tag == PRT:
        return PRD if opener.is_in("inna") and opener.dependents("nsubj") else OBJ
    if opener.is_in("relative_adverbs"):
        return OBJ
    is_pronoun = is_relative(opener) or opener.is_in(*PRONOUN_CLASSES)
    if is_pronoun or (node.tag == PRT and not node.is_in("inna")) or has_article(opener.token.form):
        return MOD
    return FLAT if opener.tag == node.tag == PROP else IDF


def _verb_relation(verb: Node, node: Node, is_oblique: bool) -> str:
    classes = word_classes(verb.token.lemma or verb.token.form)
    relation = node.relation
    if relation in _COMPLEMENTS and "kana" in classes and not verb.dependents("predicate"):
        return PRD
    if is_oblique:
        return MOD
    if relation == "xcomp":
        if node.tag in VERBS:
            return PRD if "auxiliary_verbs" in classes else MOD
        return OBJ if node.tag == PRT or "ditransitive_verbs" in classes else MOD
    return OBJ if relation in (*_COMPLEMENTS, "obl:arg") else MOD


def _genitive_relation(head: Node, node: Node) -> str | None:
    """IDF or TMZ, if the first phrase after a nominal completes it."""
    token = head.token
    if head.tag == node.tag == PROP or head.is_in(*PRONOUN_CLASSES) or is_relative(head):
        return None
    if node.token.upos == "PRON" and node.index == head.index + 1 and not node.children:
        return IDF if node.relation != "obj" or token.upos != "ADJ" else None
    state = token.feats.get("Definite")
    if token.upos == "NUM" or head.is_in("large_numbers"):
        is_counted = node.tag in NOMINALS and node.first_index() == head.index + 1
        if (
            not is_counted
            or has_article(token.form)
            or (node.relation == "amod" and has_article(node.token.form))
        ):
            return None
        is_bare = node.tag == NOM and not has_article(node.token.form)
        if takes_tamyiz(token.form):
            return TMZ if is_bare else IDF
        return TMZ if is_bare and state == "Ind" and node.token.feats.get("Case") == "Acc" else IDF
    if state in ("Cons", "Com"):
        is_attribute = node.relation == "amod" and token.upos == "NOUN" and _shares_case(head, node)
        return None if is_attribute else IDF
    is_unanalysed = state is None and head.tag == NOM and token.upos in ("X", "ADP")
    if (
        is_unanalysed
        and node.tag in NOMINALS
        and node.relation in ("nmod", "nummod", "obj", "obl:arg")
    ):
        return None if "ال" in token.form[:3] or token.form.startswith("لل") else IDF
    is_specifier = (
        node.token.feats.get("Case") == "Acc" and node.token.feats.get("Definite") == "Ind"
    )
    if (
        token.upos == "ADJ"
        and node.token.upos == "NOUN"
        and is_specifier
        and node.index == head.index + 1
    ):
        return TMZ if spelling_key(token.lemma or "").startswith("ا") else None
    return None


def _shares_case(head: Node, node: Node) -> bool:
    return node.token.feats.get("Case") == head.token.feats.get("Case") != "Gen"


def _lift_new_crossings(top: Node, spared: set[Node]) -> None:
    """Undo the crossings that the change of heads has made. The treebank's own stay."""
    for node in make_projective(top, spared):
        if (
            node.relation in (IDF, TMZ, FLAT, PRD)
            or node.head.tag not in VERBS
            or node.head.dependents(node.relation) != [node]
        ):
            node.relation = MOD
