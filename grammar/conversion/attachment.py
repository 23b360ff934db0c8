"""The CATiB arcs among the children of one PATB phrase.

A constituent offers three tokens to the phrase above it: its head, the end of its chain (the
"million" of "20 million", which takes the counted noun), and its subject. A slot names one
of them: `SLOTS * child + HEAD`, and so on. A plan speaks only of slots and shapes, so it is
worked out once for all phrases that look alike.
"""

import tomllib
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from shabaka.grammar.conversion.catib import (
    CACHE_SIZE,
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
)
from shabaka.grammar.conversion.shapes import (
    COUNTED_TAGS,
    FUNCTION_RELATIONS,
    Handle,
    Shape,
    Subject,
    handle,
)
from shabaka.storage.files import data_file
from shabaka.treebank.tags import split_label

HEAD, END, SUBJECT = range(3)
SLOTS = 3

_NOMINAL_PHRASES = ("NP", "ADJP", "ADVP", "QP", "WHNP")
_PARTICLE_PHRASES = ("PP", "SBAR", "NAC", "WHPP")
_NOUNS = ("NP", "QP", "NN", "NNS", "NNP", "NNPS", "VBG", "FW", "CD", "PRP", "PRP$")
_CLAUSES = ("S", "SBAR", "VP", "FRAG", "UCP")
_NEVER_COMPLEMENTS = ("PUNC", "PRT", "PRN", "CC", "RP")
# All that the rules ask of the tag of a phrase's head. Fewer shapes make fewer plans.
_PHRASE_TAGS = dict.fromkeys(COUNTED_TAGS, "NN") | {"PRP": "PRP", "PRP$": "PRP", "WRB": "WRB"}


class Plan(NamedTuple):
    """A phrase's shape, its arcs (dependent, head, relation), and the slots that it offers.

    Of two arcs from one token, the later counts.
    """

    handle: Handle
    arcs: tuple[tuple[int, int, str], ...]
    head: int
    end: int
    subject: int


@lru_cache(CACHE_SIZE)
def plan(label: str, *handles: Handle) -> Plan:
    children = tuple([child.shape for child in handles])
    category, function = _read_label(label)
    overt = [index for index, child in enumerate(children) if not child.is_empty]
    if not overt:
        return Plan(handle(Shape(category, function, subject=children[0].subject)), (), 0, 0, 0)

    parts, conjunctions = _cut(category, children, overt)
    first, *others = conjuncts = [_Conjunct(category, children, part) for part in parts]
    arcs = [arc for conjunct in conjuncts for arc in conjunct.arcs]
    for before, conjunction, after in zip(conjuncts, conjunctions, others, strict=False):
        like = [i for i in before.members if children[i].category == after.word.category]
        arcs.append((SLOTS * conjunction, SLOTS * (like[-1] if like else before.head), MOD))
        arcs.append((SLOTS * after.head, SLOTS * conjunction, OBJ))
        arcs += [(SLOTS * i, SLOTS * conjunction, MOD) for i in _marks(children, after.members)]
    if others:
        arcs += [(SLOTS * i, SLOTS * first.head, MOD) for i in _marks(children, overt[::-1])]

    word = first.word
    if word.word_class == "vocative" and category in _NOMINAL_PHRASES:
        function = function or "VOC"
    shape = Shape(
        category, function, False, _PHRASE_TAGS.get(word.tag, ""), word.catib, word.word_class,
        word.state, word.case, word.is_adverbial, first.subject, first.can_raise,
    )  # fmt: skip
    end = conjuncts[-1].end
    if category == "QP":
        last = children[end // SLOTS]
        is_teen = last.word_class == "ten" and len(overt) > 1
        word_class = "tens" if is_teen else last.word_class
        shape = shape._replace(tag="CD", catib=NOM, word_class=word_class, state=last.state)
    return Plan(handle(shape), tuple(arcs), SLOTS * first.head, end, first.subject_slot)


@lru_cache(CACHE_SIZE)
def _read_label(label: str) -> tuple[str, str]:
    """The category, and the function tag that counts."""
    category, functions = split_label(label)
    function = next((tag for tag in FUNCTION_RELATIONS if tag in functions), "")
    return _tables()["aliases"].get(category, category), function


@cache
def _tables() -> dict[str, Any]:
    tables = tomllib.loads(data_file("head_rules.toml").read_text("utf-8"))
    for steps in tables["heads"].values():
        steps[:] = (frozenset(step.split()) for step in steps)
    return tables


def _find_head(category: str, children: tuple[Shape, ...], candidates: list[int]) -> int:
    """Which of the candidates, given by their place among the children, heads the phrase."""
    names = [f"-{child.function}" if child.function else child.category for child in children]
    for step in _tables()["heads"].get(category, ()):
        for index in candidates:
            if names[index] in step:
                return index
    return min(candidates, key=lambda index: _weakness(children[index]))


def _weakness(child: Shape) -> tuple[bool, ...]:
    return child.category == "PUNC", child.category in ("CC", "PRT", "PRN"), bool(child.function)


def _marks(children: tuple[Shape, ...], members: list[int]) -> list[int]:
    """The punctuation with which the members begin."""
    count = next((n for n, index in enumerate(members) if children[index].category != "PUNC"), 0)
    return members[:count]


def _cut(
    category: str, children: tuple[Shape, ...], overt: list[int]
) -> tuple[list[list[int]], list[int]]:
    """The conjuncts of a phrase, and the conjunctions between them."""
    if "CC" not in [child.category for child in children]:
        return [overt], []
    last = max((i for i in overt if children[i].category not in ("PUNC", "CC")), default=0)
    parts: list[list[int]] = [[]]
    conjunctions: list[int] = []
    has_conjunct = False
    for index in overt:
        child = children[index]
        if child.category == "CC" and has_conjunct and index < last:
            parts.append([])
            conjunctions.append(index)
            has_conjunct = False
            continue
        parts[-1].append(index)
        if category == "S" and not conjunctions:
            # The fa after a condition or a topic joins nothing.
            has_conjunct |= child.function == "PRD" or (
                child.category in _CLAUSES and not child.function
            )
        else:
            has_conjunct |= child.category not in ("PUNC", "CC")
    return parts, conjunctions


class _Conjunct:
    """The arcs within a run of children that holds no coordination."""

    def __init__(self, category: str, children: tuple[Shape, ...], members: list[int]) -> None:
        # A vocative particle heads the one who is called, wherever the brackets put the two.
        calls = {
            noun: particle
            for particle, noun in pairwise(members)
            if _calls(children[particle], children[noun]) and category not in _PARTICLE_PHRASES
        }
        is_call = category in _NOMINAL_PHRASES and members[0] in calls.values()
        caller = calls.pop(members[1]) if is_call else None
        members = [index for index in members if index not in calls and index != caller]
        self.children, self.members = children, members
        bare_subject = self._bare_subject() if category == "S" else None
        self.head = _find_head(category, children, [i for i in members if i != bare_subject])
        self.word = children[self.head]
        self.end = SLOTS * self.head + END
        self.subject: Subject = self.word.subject
        self.subject_slot = SLOTS * self.head + SUBJECT
        self.can_raise = self.word.can_raise and self.word.category == "S"
        self.relations = {i: _tagged_relation(children[i]) for i in members if i != self.head}
        self.following = [index for index in members if index > self.head]
        self.overrides = [(SLOTS * noun, SLOTS * particle, OBJ) for noun, particle in calls.items()]
        if bare_subject is not None:
            self.relations[bare_subject] = SBJ
        for child in children:
            if child.is_empty and child.function == "SBJ":
                self.subject = child.subject
        if SBJ in self.relations.values():
            self.subject = "overt"

        if category == "S":
            self._clause()
        elif category == "VP" and self.word.is_leaf:
            self._verb_phrase()
        elif category in _NOMINAL_PHRASES and (self.word.is_leaf or self.word.category == "QP"):
            self._nominal_phrase()
        elif category in _PARTICLE_PHRASES and (
            self.word.is_leaf or self.word.category[:2] == "WH"
        ):
            self._particle_phrase()
        if caller is not None:
            self.overrides = [*self.arcs, (SLOTS * self.head, SLOTS * caller, OBJ)]
            self.head, self.word, self.relations = caller, children[caller], {}

    @property
    def arcs(self) -> list[tuple[int, int, str]]:
        head = SLOTS * self.head
        arcs = [(SLOTS * index, head, relation) for index, relation in self.relations.items()]
        return arcs + self.overrides

    def _untagged(self, indices: list[int]) -> list[int]:
        return [index for index in indices if not self.children[index].function]

    def _bare_subject(self) -> int | None:
        """In a verbless clause without function tags, the first noun phrase is the subject."""
        shapes = [self.children[index] for index in self.members]
        if any(
            s.function in ("SBJ", "PRD")
            or s.category in ("VP", "S")
            or (s.is_leaf and s.catib in VERBS)
            for s in shapes
        ):
            return None
        phrases = [
            i
            for i in self._untagged(self.members)
            if self.children[i].category not in _NEVER_COMPLEMENTS
        ]
        nouns = [index for index in phrases if self.children[index].category in _NOUNS]
        return nouns[0] if nouns and len(phrases) > 1 else None

    def _clause(self) -> None:
        """A topic is the subject of a clause that has no other."""
        if self.word.is_leaf and self.word.catib in VERBS:
            self._verb_phrase()
        before = [index for index in self.members if index < self.head]
        for index in self._untagged(before):
            if self.children[index].category in _NOUNS and self.relations[index] == MOD:
                self.relations[index] = TPC
        topics = [index for index in before if self.relations[index] == TPC]
        if topics and self.subject in ("", "trace", "guessed"):
            if self.subject == "guessed":
                relation = PRD if self.word.word_class == "kana" else OBJ
                self.overrides.append((self.subject_slot, SLOTS * self.head, relation))
            self.relations[topics[-1]] = SBJ
            self.subject = "overt"
        is_verbal = self.word.catib in VERBS and self.word.function != "PRD"
        for index in before if is_verbal else self.relations:
            if self.relations[index] in (SBJ, TPC):
                self.subject_slot, self.can_raise = SLOTS * index, True
                break

    def _verb_phrase(self) -> None:
        verb = self.word
        for index in self._untagged(self.following):
            child = self.children[index]
            wants_predicate = (
                verb.word_class in ("kana", "inna") and PRD not in self.relations.values()
            )
            complement = PRD if wants_predicate else OBJ
            if child.category == "VP" or (child.category == "ADJP" and wants_predicate):
                self.relations[index] = PRD
            elif child.category == "S" or (child.category == "SBAR" and not child.is_adverbial):
                self.relations[index] = complement
                if not self.subject:
                    self._raise_subject(self.head, index)
            elif child.category in _NOUNS:
                is_object = child.tag in ("PRP", "PRP$") or child.case == "a"
                if self.subject or (is_object and verb.word_class != "inna"):
                    self.relations[index] = complement
                else:
                    self.relations[index] = SBJ
                    self.subject, self.subject_slot = "guessed", SLOTS * index
        # A verbal noun or a participle takes its first argument as a genitive.
        if verb.catib in NOMINALS and verb.state not in ("d", "i") and self.following:
            index = self.following[0]
            child = self.children[index]
            if child.category in _NOUNS and child.case != "a" and self.relations[index] != MOD:
                self.relations[index] = IDF
                if self.subject == "guessed":
                    self.subject = ""

    def _raise_subject(self, particle: int, clause: int) -> None:
        """inna takes the subject of its clause, and the rest as its predicate."""
        if self.children[particle].word_class == "inna" and self.children[clause].can_raise:
            self.overrides.append((SLOTS * clause + SUBJECT, SLOTS * particle, SBJ))
            self.overrides.append((SLOTS * clause, SLOTS * particle, PRD))
            self.subject = "overt"

    def _nominal_phrase(self) -> None:
        """Each word of a flat phrase may complete the one before it."""
        governor: Shape | None = self.word
        for index in self.following:
            child = self.children[index]
            if (child.category, child.function) == ("NP", "ADV"):
                self.relations[index] = TMZ
            if child.function or child.category in ("PUNC", "DT"):
                continue
            if governor and (relation := _completion(governor, child)):
                self.overrides.append((SLOTS * index, self.end, relation))
            is_open = child.is_leaf and child.category not in ("JJ", "PRP$", "PRP")
            governor = child if is_open or child.category == "QP" else None
            if governor:
                self.end = SLOTS * index + END

    def _particle_phrase(self) -> None:
        if PRD in self.relations.values():
            return
        governor = self.head
        candidates = [
            index
            for index in self.following
            if self.children[index].category not in _NEVER_COMPLEMENTS
            and self.relations[index] == MOD
        ]
        # Compounds such as "after that" are flat.
        while len(candidates) > 1 and self.children[candidates[0]].category == "IN":
            self._complete(governor, candidates[0])
            governor = candidates.pop(0)
        if candidates:
            complement = min(candidates, key=lambda index: _obliqueness(self.children[index]))
            self._complete(governor, complement)
            self._raise_subject(governor, complement)

    def _complete(self, governor: int, complement: int) -> None:
        word = self.children[governor]
        if word.category in ("WHNP", "WHPP", "WP"):
            relation = MOD
        elif word.catib == NOM and word.tag != "WRB":
            relation = IDF
        else:
            relation = OBJ
        self.overrides.append((SLOTS * complement, SLOTS * governor, relation))


def _calls(particle: Shape, noun: Shape) -> bool:
    is_bare = particle.is_leaf or particle.category in ("PRT", "INTJ")
    is_called = noun.function == "VOC" or (noun.category in _NOUNS and not noun.function)
    return is_bare and particle.word_class == "vocative" and is_called


def _tagged_relation(child: Shape) -> str:
    relation = FUNCTION_RELATIONS.get(child.function, MOD)
    is_oblique = child.category in ("PP", "ADVP") and relation in (OBJ, TPC)
    return MOD if is_oblique else relation


def _obliqueness(child: Shape) -> tuple[bool, bool]:
    return bool(child.function), child.category in ("PP", "ADVP")


def _completion(governor: Shape, child: Shape) -> str | None:
    """The relation of a child that completes the word before it."""
    if child.category not in (*_NOUNS, "S", "SBAR", "UCP"):
        return None
    if governor.catib == PRT:
        return OBJ
    if governor.catib == child.catib == PROP:
        return FLAT
    if child.is_leaf and (governor.state == "d" or governor.tag in ("PRP", "DT", "WP")):
        return None
    is_counted = governor.tag == "CD" and child.tag in COUNTED_TAGS and child.state != "d"
    is_accusative = child.case == "a" if child.case else governor.word_class == "tens"
    return TMZ if is_counted and is_accusative else IDF
