"""CATiB relations for a UD tree whose heads are already CATiB's.

Besides UD's relations it has "complement", for the phrase that a function word opens, and
"predicate", for that of a copula.
"""

from shabaka.grammar.conversion.catib import (
    FLAT,
    IDF,
    MOD,
    NOM,
    NOMINALS,
    OBJ,
    PRD,
    PROP,
    PRT,
    SBJ,
    TMZ,
    TPC,
    VERBS,
    has_article,
    takes_tamyiz,
    word_classes,
)
from shabaka.grammar.conversion.nodes import Node
from shabaka.grammar.conversion.ud_repairs import SUBJECTS, is_inna, is_relative
from shabaka.grammar.conversion.ud_tags import PRONOUN_CLASSES
from shabaka.treebank.forms import word_list_key
from shabaka.treebank.sentence import Role

_COMPLEMENTS = ("obj", "iobj", "ccomp", "xcomp")


def label_dependents(head: Node) -> None:
    has_subject = bool(head.dependents("nsubj", "csubj"))
    if head.tag in VERBS and "kana" in _verb_classes(head):
        _mark_predicate(head)
    relations = [_relation(head, child, has_subject) for child in head.children]
    for child, relation in zip(head.children, relations, strict=True):
        child.relation = relation
    for extra in head.dependents(SBJ)[:-1]:
        if extra.index < head.index:
            extra.relation = TPC
    for extra in head.dependents(SBJ)[1:] + head.dependents(PRD)[1:]:
        extra.relation = MOD


def _verb_classes(verb: Node) -> frozenset[str]:
    return word_classes(verb.token.lemma or verb.token.form)


def _mark_predicate(verb: Node) -> None:
    """The predicate of kAna is its complement, or else its first adverbial."""
    adverbials = [c for c in verb.right if c.relation in ("obl", "obl:arg") or c.is_in("locatives")]
    complements = [child for child in verb.right if child.relation in _COMPLEMENTS]
    candidates = verb.dependents("predicate") or complements or adverbials
    if candidates:
        candidates[0].relation = "predicate"


def _relation(head: Node, node: Node, has_subject: bool) -> str:
    relation, follows = node.relation, node.index > head.index
    if relation == FLAT:
        return FLAT
    if relation == "complement":
        return _complement_relation(head, node)
    if relation == "predicate":
        return PRD
    is_oblique = bool(node.dependents("complement")) and not (is_inna(node) or is_relative(node))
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
    is_loose = relation in ("conj", "appos", "parataxis", "dep", "advmod")
    if node is head.right[0] and not is_loose and (genitive := _genitive_relation(head, node)):
        return genitive
    return OBJ if relation in ("obj", "iobj", "obl:arg", "ccomp") else MOD


def _complement_relation(opener: Node, node: Node) -> str:
    if opener.tag == PRT:
        return PRD if is_inna(opener) and opener.dependents("nsubj") else OBJ
    is_adverbial = opener.is_in("adverbial_conjunctions") and node.tag in VERBS
    if is_adverbial or opener.is_in("relative_adverbs"):
        return OBJ
    is_pronoun = is_relative(opener) or opener.is_in(*PRONOUN_CLASSES)
    if is_pronoun or (node.tag == PRT and not is_inna(node)) or has_article(opener.token.form):
        return MOD
    return FLAT if opener.tag == node.tag == PROP else IDF


def _verb_relation(verb: Node, node: Node, is_oblique: bool) -> str:
    classes, relation = _verb_classes(verb), node.relation
    if is_oblique:
        return MOD
    if relation == "xcomp":
        if node.tag in VERBS:
            return PRD if "auxiliary_verbs" in classes else MOD
        return OBJ if node.tag == PRT or "ditransitive_verbs" in classes else MOD
    return OBJ if relation in (*_COMPLEMENTS, "obl:arg") else MOD


def _genitive_relation(head: Node, node: Node) -> str | None:
    """IDF or TMZ, if the first phrase after a nominal completes it."""
    token, is_adjacent = head.token, node.first_index() == head.index + 1
    if head.tag == node.tag == PROP or head.is_in(*PRONOUN_CLASSES) or is_relative(head):
        return None
    if node.token.upos == "PRON" and node.token.role is Role.ENCLITIC and is_adjacent:
        return IDF
    if token.upos == "NUM" or head.is_in("large_numbers"):
        return _counted_relation(head, node) if is_adjacent else None
    if token.feats.get("Definite") in ("Cons", "Com"):
        is_attribute = node.relation == "amod" and (head.tag == PROP or _shares_case(head, node))
        return None if is_attribute else IDF
    if head.tag == NOM and token.upos in ("X", "ADP"):
        # An unanalysed word has no state, and may have a clitic before its article.
        is_definite = "ال" in head.form[:3] or head.form.startswith("لل")
        is_noun = node.tag in NOMINALS and node.relation in ("nmod", "nummod", "obj", "obl:arg")
        return IDF if is_noun and not is_definite else None
    is_elative = token.upos == "ADJ" and word_list_key(token.lemma or "").startswith("ا")
    return TMZ if is_elative and is_adjacent and _is_specifier(node) else None


def _counted_relation(numeral: Node, node: Node) -> str | None:
    is_definite = has_article(node.token.form)
    if node.tag not in NOMINALS or has_article(numeral.token.form):
        return None
    if node.relation == "amod" and is_definite:
        return None
    is_bare = node.tag == NOM and not is_definite and not node.is_in(*PRONOUN_CLASSES)
    is_teen = numeral.is_in("ten") and numeral.head.index == numeral.index - 1
    is_teen = is_teen and numeral.head.token.upos == "NUM"
    return TMZ if is_bare and (is_teen or takes_tamyiz(numeral.form)) else IDF


def _is_specifier(node: Node) -> bool:
    case, state = map(node.token.feats.get, ("Case", "Definite"))
    return node.token.upos == "NOUN" and case == "Acc" and state == "Ind"


def _shares_case(head: Node, node: Node) -> bool:
    return node.token.feats.get("Case") == head.token.feats.get("Case") != "Gen"
