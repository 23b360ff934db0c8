"""CATiB dependencies to PATB-shaped brackets, from which the head rules give them back."""

from itertools import takewhile

from shabaka.grammar.conversion.catib import (
    FLAT,
    IDF,
    MOD,
    OBJ,
    PRD,
    RESTORED_HOSTS,
    SBJ,
    TMZ,
    TPC,
    has_article,
    respell_hosts,
    takes_tamyiz,
)
from shabaka.grammar.conversion.leaf_tags import VERB_TAGS, leaf_tag
from shabaka.grammar.conversion.nodes import Node, copied, dependency_nodes, make_projective
from shabaka.grammar.conversion.shapes import COUNTED_TAGS
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tree import TOP, Tree

_PARTICLE_TAGS = ("IN", "CC", "RP", "UH")
_WRITTEN_HOSTS = {restored: written for written, restored in RESTORED_HOSTS.items()}

# The categories that may bear each function tag. Any other is wrapped in an NP, or an S in an
# SBAR, which keeps rare labels out of the grammar.
_BEARERS = {
    SBJ: ("NP", "SBAR"),
    OBJ: ("NP", "SBAR"),
    TPC: ("NP",),
    PRD: ("NP", "ADJP", "ADVP", "PP", "SBAR", "S"),
    "ADV": ("NP", "SBAR", "S"),
}


def catib_to_brackets(sentence: Sentence) -> Sentence:
    """Give the sentence a constituency tree. Crossing arcs are lifted in that tree only."""
    result = copied(sentence)
    tokens = result.tokens
    forms = [token.form for token in tokens]
    respell_hosts(forms, [token.xpos for token in tokens], [t.role for t in tokens], _WRITTEN_HOSTS)
    for token, form in zip(tokens, forms, strict=True):
        token.form = form
    top, *nodes = dependency_nodes(result)
    make_projective(top)
    for node in nodes:
        node.tag = leaf_tag(node, sentence.place)
    for node in nodes:
        _lower_subject(node)
    builder = _Builder()
    for node in top.top_down()[::-1]:
        builder.build(node)
    result.tree = Tree(TOP, [builder.phrases[root] for root in top.children])
    for phrase in result.tree.postorder():
        _flatten_words(phrase)
    return result


def _lower_subject(node: Node) -> None:
    """In the PATB the subject and predicate of anna form a clause."""
    if node.tag != "IN" or not node.is_in("inna"):
        return
    pair = [child for child in node.right if child.relation in (SBJ, PRD)]
    if sorted(child.relation for child in pair) != [PRD, SBJ] or node.dependents(OBJ):
        return
    subject, predicate = pair if pair[0].relation == SBJ else pair[::-1]
    if abs(node.right.index(subject) - node.right.index(predicate)) > 1:
        return
    is_clause = predicate.tag in VERB_TAGS or bool(predicate.dependents(SBJ, TPC))
    if subject.index < predicate.index or not (is_clause or predicate.is_in("inna")):
        subject.attach(predicate, TPC if is_clause or _heads_clause(predicate) else SBJ)
        predicate.relation = OBJ


def _heads_clause(node: Node) -> bool:
    return node.tag in _PARTICLE_TAGS and bool(node.dependents(PRD))


def _is_coordinator(node: Node) -> bool:
    """Whether the node is a conjunction with a conjunct, and nothing else but punctuation."""
    return (
        node.tag == "CC"
        and node.relation == MOD
        and 0 < node.head.index < node.index
        and bool(node.right)
        and node.children[-1].relation == OBJ
        and all(
            _is_word(child, "PUNC") and child.index > node.index for child in node.children[:-1]
        )
    )


def _leaf(node: Node) -> Tree:
    marked = node.tag in ("NN", "NNS", "NNP", "JJ") and has_article(node.token.form)
    return Tree("DT" * marked + node.tag, form=node.token.form)


def _tagged(phrase: Tree, function: str) -> Tree:
    if phrase.label not in _BEARERS[function]:
        wrapper = "SBAR" if phrase.label == "S" and function != TPC else "NP"
        phrase = Tree(wrapper, [phrase])
    return Tree(f"{phrase.label}-{function}", phrase.children)


def _split(nodes: list[Node], count: int) -> tuple[list[Node], list[Node]]:
    return nodes[:count], nodes[count:]


def _before_punctuation(nodes: list[Node]) -> int:
    """How many nodes there are before the trailing punctuation."""
    return len(nodes) - len(list(takewhile(lambda node: _is_word(node, "PUNC"), nodes[::-1])))


def _before_coordination(nodes: list[Node]) -> int:
    """How many nodes precede the first conjunction and the punctuation that leads to it."""
    before = list(takewhile(lambda node: not _is_coordinator(node), nodes))
    return len(nodes) if len(before) == len(nodes) else _before_punctuation(before)


def _flatten_words(phrase: Tree) -> None:
    """The PATB has no phrases around single words that are coordinated."""
    conjuncts = [child for child in phrase.children if child.label not in ("CC", "PUNC")]
    category = phrase.label.partition("-")[0]
    if (
        category in ("NP", "ADJP")
        and len(conjuncts) == 1 + sum(child.label == "CC" for child in phrase.children) > 1
        and all(
            c.label == category and len(c.children) == 1 and c.children[0].is_leaf
            for c in conjuncts
        )
    ):
        phrase.children = [(child.children or [child])[0] for child in phrase.children]


class _Builder:
    """Builds the phrase of each node from those of its dependents."""

    def __init__(self) -> None:
        self.phrases: dict[Node, Tree] = {}
        self.coordinations: set[Tree] = set()

    def build(self, node: Node) -> None:
        left, right = node.left, node.right
        if node.head.index:
            self.phrases[node] = self._phrase(node, left, right)
            return
        # A sentence's initial conjunction and final punctuation stand at its top.
        opening = list(takewhile(lambda c: _is_word(c, "CC", "PUNC"), left))
        right, closing = _split(right, _before_punctuation(right))
        phrase = self._phrase(node, left[len(opening) :], right)
        if opening or closing:
            inside = phrase.children if phrase.label == "S" else [phrase]
            label = "S" if phrase.label in ("S", "SBAR") else "FRAG"
            phrase = Tree(label, [*map(_leaf, opening), *inside, *map(_leaf, closing)])
        self.phrases[node] = phrase

    def _phrase(self, node: Node, left: list[Node], right: list[Node]) -> Tree:
        if node.tag in VERB_TAGS:
            return self._verbal_clause(node, left, right)
        subjects = node.dependents(TPC) if _heads_clause(node) else node.dependents(SBJ, TPC)
        if subjects:
            return self._verbless_clause(node, left, right, subjects)
        return self._projection(node, left, right)

    def _verbal_clause(self, verb: Node, left: list[Node], right: list[Node]) -> Tree:
        right, rest = _split(right, _before_coordination(right))
        right, closing = _split(right, _before_punctuation(right))
        particles = list(takewhile(lambda c: _is_word(c, "RP"), left[::-1]))[::-1]
        left = left[: len(left) - len(particles)]
        inside = [*self._place(particles, "VP"), _leaf(verb), *self._place(right, "VP")]
        fronted = self._place(left, "S")
        # The PATB calls a fronted subject a topic.
        subjects = [child for child in verb.children if child.relation in (SBJ, TPC)]
        for index, child in enumerate(left):
            if child.relation == SBJ and child is subjects[-1] and fronted[index].label == "NP-SBJ":
                fronted[index].label = "NP-TPC"
        clause = Tree("S", [*fronted, Tree("VP", inside), *self._place(closing, "S")])
        return self._extend(clause, rest)

    def _verbless_clause(
        self, node: Node, left: list[Node], right: list[Node], subjects: list[Node]
    ) -> Tree:
        def is_inside(child: Node) -> bool:
            joins_clause = _is_coordinator(child) and self.phrases[child.children[-1]].label == "S"
            return child not in subjects and not joins_clause

        determiners = [child for child in left[-1:] if child.tag == "DT" and child.relation == MOD]
        inside, right = _split(right, _before_punctuation(list(takewhile(is_inside, right))))
        last = max((index + 1 for index, child in enumerate(right) if child in subjects), default=0)
        right, rest = _split(right, last + _before_coordination(right[last:]))
        predicate = _tagged(self._projection(node, determiners, inside), PRD)
        before = self._place(left[: len(left) - len(determiners)], "S")
        return self._extend(Tree("S", [*before, predicate, *self._place(right, "S")]), rest)

    def _projection(self, node: Node, left: list[Node], right: list[Node]) -> Tree:
        if node.tag == "PUNC" and not (left or right):
            return _leaf(node)
        right, rest = _split(right, _before_coordination(right))
        complement = next((c for c in right if c.relation in (OBJ, IDF, PRD)), None)
        if node.tag in _PARTICLE_TAGS or (node.tag == "WRB" and complement):
            phrase = self._particle_phrase(node, left, right, complement)
        elif node.tag == "WP" and any(self.phrases[child].label == "S" for child in right):
            phrase = self._relative_clause(node, left, right)
        else:
            phrase = self._nominal_phrase(node, left, right)
        return self._extend(phrase, rest)

    def _particle_phrase(
        self, node: Node, left: list[Node], right: list[Node], complement: Node | None
    ) -> Tree:
        if not left and not right:
            return Tree("PRT", [_leaf(node)])
        is_clause = complement is not None and (
            complement.relation == PRD or self.phrases[complement].label == "S" or node.tag == "WRB"
        )
        category = "SBAR" if is_clause else "PP"
        head = Tree("WHADVP", [_leaf(node)]) if node.tag == "WRB" else _leaf(node)
        after = [
            self.phrases[child]
            if child is complement and child.relation != PRD
            else self._dependent(child, category)
            for child in right
        ]
        return Tree(category, [*self._place(left, category), head, *after])

    def _relative_clause(self, node: Node, left: list[Node], right: list[Node]) -> Tree:
        after = [
            self.phrases[child] if child.relation == MOD else self._dependent(child, "SBAR")
            for child in right
        ]
        return Tree("SBAR", [*self._place(left, "SBAR"), Tree("WHNP", [_leaf(node)]), *after])

    def _nominal_phrase(self, node: Node, left: list[Node], right: list[Node]) -> Tree:
        """A core of the head, its demonstrative, and its genitive or adjectives; then the rest."""
        category = _nominal_category(node)
        core = [_leaf(node)]
        if left and _is_word(left[-1], "DT") and node.tag not in ("DT", "WP", "RB", "WRB"):
            core.insert(0, _leaf(left[-1]))
            left = left[:-1]
        bound = [i for i, child in enumerate(right) if child.relation in (IDF, TMZ, FLAT)]
        if bound:
            inside, right = _split(right, bound[-1] + 1)
            for child in inside:
                core += self._bound(child, node)
        elif category == "NP" and node.tag in ("NN", "NNS", "NNP"):
            adjectives = list(takewhile(lambda child: _is_word(child, "JJ"), right))
            core += map(_leaf, adjectives)
            right = right[len(adjectives) :]
        before, after = self._place(left, "left"), self._place(right, category)
        if not before and not after:
            return Tree(category, core)
        is_flat = category != "NP" and not bound
        if is_flat and all(child.label in ("PP", "PUNC", "PRT") for child in before + after):
            return Tree(category, before + core + after)
        return Tree(category, [*before, Tree(category, core), *after])

    def _bound(self, node: Node, head: Node) -> list[Tree]:
        """What a genitive, a specifier or the rest of a name adds to the core of its head."""
        phrase = self.phrases[node]
        if node.relation == FLAT and all(part.label.endswith("NNP") for part in phrase.children):
            return phrase.children or [phrase]
        if node.relation == TMZ:
            is_predictable = takes_tamyiz(head.token.form) and _leaf(node).label in COUNTED_TAGS
            return [phrase if is_predictable and head.tag == "CD" else _tagged(phrase, "ADV")]
        if node.relation in (IDF, FLAT):
            return [phrase if phrase.label in ("NP", "SBAR", "S") else Tree("NP", [phrase])]
        return [self._dependent(node, "left")]

    def _extend(self, phrase: Tree, rest: list[Node]) -> Tree:
        """Add conjuncts, and the modifiers that follow them, a layer at a time."""
        label = phrase.label if phrase.label != "PRT" and not phrase.is_leaf else "PP"
        while rest:
            modifiers, rest = _split(rest, _before_coordination(rest))
            if modifiers:
                phrase = Tree(label, [phrase, *self._place(modifiers, label)])
                continue
            count = next(index for index, node in enumerate(rest) if _is_coordinator(node))
            marks, conjunction, rest = rest[:count], rest[count], rest[count + 1 :]
            *inner_marks, conjunct = (self.phrases[child] for child in conjunction.children)
            is_chain = conjunct in self.coordinations and conjunct.label == label
            link = [*self._place(marks, label), _leaf(conjunction), *inner_marks]
            phrase = Tree(label, [phrase, *link, *(conjunct.children if is_chain else [conjunct])])
            self.coordinations.add(phrase)
        return phrase

    def _place(self, nodes: list[Node], parent: str) -> list[Tree]:
        return [self._dependent(node, parent) for node in nodes]

    def _dependent(self, node: Node, parent: str) -> Tree:
        """The node's phrase, with a function tag if its place does not tell its relation.

        `parent` is a category, or "left" before the head of a nominal phrase.
        """
        phrase = self.phrases[node]
        if node.relation == OBJ and parent == "VP" and phrase.label in ("S", "SBAR"):
            return phrase
        if node.relation == PRD and parent == "VP" and [c.label for c in phrase.children] == ["VP"]:
            return phrase.children[0]
        if node.relation in _BEARERS:
            return _tagged(phrase, node.relation)
        if parent == "S" and _is_word(node, "CC") and node.index < node.head.index:
            return _leaf(node)
        if parent in ("NP", "ADJP", "ADVP"):
            return Tree("SBAR", [phrase]) if phrase.label == "S" else phrase
        if phrase.label == "S" and parent == "S" and node.index > node.head.index:
            return phrase
        is_ambiguous = phrase.label in _BEARERS["ADV"] or (phrase.label, parent) == ("ADJP", "left")
        return _tagged(phrase, "ADV") if is_ambiguous else phrase


def _is_word(node: Node, *tags: str) -> bool:
    """Whether the node is a modifier of one word, with one of the tags."""
    return node.tag in tags and node.relation == MOD and not node.children


def _nominal_category(node: Node) -> str:
    if node.relation in (MOD, PRD) or node.dependents(SBJ) or node.head.tag == "CC":
        return {"JJ": "ADJP", "RB": "ADVP", "WRB": "ADVP"}.get(node.tag, "NP")
    return "NP"
