"""All that may stand before a stem, and the pronouns that may end a word.

The attributes of categories, here and in the paradigms:

    host       nominal, perfect, imperfect, imperative, particle; governed: a particle that may
               follow a preposition; or letter: one that may follow only a conjunction
    initial    how the stem begins: lam, other, or elided (an article without its alif)
    onset      the vowel of an imperfect's prefix: a, u; a1 and u1 if the stem's hamza merges
               with that of the first person; none if the stem has the prefix in it
    person     the letter of that prefix
    enclitic   none; genitive, object or objects (two); "my" after a short vowel (y), after an
               alif (ya) or merged with a ya (yya)
    case, state, mood, paradigm
"""

from collections.abc import Iterator
from functools import cache

from shabaka.morphology.spelling import lemma_spelling, letters
from shabaka.morphology.tables import Clitic, Morpheme, Slot
from shabaka.morphology.tags import encode

POSSESSED = "none,genitive,y,ya,yya"
# PADT calls the first person masculine.
PRONOUNS = {
    "h3": "Person=3 Gender=Masc Number=Sing",
    "haA": "Person=3 Gender=Fem Number=Sing",
    "h3maA": "Person=3 Gender=Masc,Fem Number=Dual",
    "h3m2": "Person=3 Gender=Masc Number=Plur",
    "h3n~a": "Person=3 Gender=Fem Number=Plur",
    "ka": "Person=2 Gender=Masc Number=Sing",
    "ki": "Person=2 Gender=Fem Number=Sing",
    "kumaA": "Person=2 Gender=Masc,Fem Number=Dual",
    "kum2": "Person=2 Gender=Masc Number=Plur",
    "kun~a": "Person=2 Gender=Fem Number=Plur",
    "naA": "Person=1 Gender=Masc Number=Plur",
    "niy1": "Person=1 Gender=Masc Number=Sing",
}
_ME = "niy1"
_VERBS = "perfect,imperfect"
_ANYTHING = f"nominal,{_VERBS},particle,governed"

# Costs are rough negative log frequencies in prose.
# What stands next to the stem or its article: surface, UPOS, cost, and what it asks of the rest.
_PARTICLES = [
    ("", "", 0.0, f"host={_ANYTHING},imperative,letter"),
    ("bi", "ADP", 3.0, "host=nominal,governed case=Gen"),
    ("li", "ADP", 3.0, "host=nominal,governed case=Gen"),
    ("ka", "ADP", 5.5, "host=nominal,governed case=Gen"),
    ("la", "PART", 7.0, f"host={_ANYTHING} case=Nom,Acc mood=Ind"),
    ("la", "ADP", 10.0, "host=nominal case=Gen"),  # in a call for help
    ("la", "PART", 0.5, "host=imperfect mood=Emphatic"),
    ("li", "CCONJ", 3.5, "host=imperfect mood=Sub,Jus"),
    ("sa", "AUX", 3.0, "host=imperfect mood=Ind"),
    ("yaA", "PART", 9.0, "host=nominal case=Nom,Acc state=Ind,Cons"),
    ("laA", "PART", 8.0, "host=imperfect mood=Ind,Jus,Emphatic"),
    ("laA", "PART", 10.0, "host=nominal case=Acc state=Ind,Cons enclitic=none"),
    ("maA", "AUX", 9.0, f"host={_VERBS} mood=Ind"),
]
_QUESTION_COST = 8.0
_CONJUNCTIONS = {"": 0.0, "wa": 2.0, "fa": 4.0}
_PERSON_PREFIXES = [
    *[(p + v, f"person={p} onset={v}{'' if p == '>' else 'h'},{v}") for p in ">nty" for v in "au"],
    ("|", "person=> onset=a1"),
    (">uw", "person=> onset=u1"),
    ("", "onset=none"),
]


def clitic(surface: str, upos: str) -> Clitic:
    lemma = "li" if (surface, upos) == ("la", "ADP") else surface
    return Clitic(letters(surface), lemma_spelling(lemma), encode(upos))


def pronoun(surface: str, case: str) -> Clitic:
    """The token of an attached pronoun. "y" is the first person's."""
    features = PRONOUNS.get(surface, PRONOUNS[_ME])
    return Clitic(letters(surface), "huwa", encode(f"PRON PronType=Prs Case={case} {features}"))


@cache
def clitics() -> tuple[Morpheme, ...]:
    return (*_prefixes(), *_enclitics())


def _prefixes() -> Iterator[Morpheme]:
    for question in ("", "^a"):
        for conjunction, conjunction_cost in _CONJUNCTIONS.items():
            for particle, upos, cost, category in _PARTICLES:
                if question and len(particle) > 2:
                    continue
                tokens = [(question and ">a", "PART"), (conjunction, "CCONJ"), (particle, upos)]
                before = tuple(clitic(*token) for token in tokens if token[0])
                cost += conjunction_cost + _QUESTION_COST * bool(question)
                # The lam of command loses its vowel after a conjunction.
                vowel = particle[:-1] if conjunction and upos == "CCONJ" else particle
                surface = question + conjunction + vowel
                yield from _joined(
                    Morpheme(Slot.PREFIX, surface, category, 0, cost, "", before=before), particle
                )


def _joined(prefix: Morpheme, particle: str) -> Iterator[Morpheme]:
    """The proclitics alone, with the article, and with each prefix of the imperfect."""
    asks = dict(item.split("=") for item in prefix.category.split())
    hosts = asks.pop("host").split(",")
    is_lam = particle in ("li", "la")

    def variant(surface: str, restored: str, cost: float = 0.0, **more: str) -> Morpheme:
        category = " ".join(f"{name}={values}" for name, values in (asks | more).items())
        return prefix._replace(
            surface=prefix.surface + surface,
            restored=restored,
            category=category,
            cost=prefix.cost + cost,
        )

    others = [
        host
        for host in hosts
        if host != "imperfect" and (host != "imperative" or not prefix.surface.startswith("^"))
    ]
    if others:
        initial = "lam,other,elided" if is_lam else "lam,other"
        yield variant("", "", host=",".join(others), state="Ind,Cons", initial=initial)
    if "nominal" in hosts and "state" not in asks:
        article = {"host": "nominal", "state": "Def", "enclitic": "none"}
        if is_lam:
            yield variant("l#", "Al", 0.0, initial="other", **article)
            yield variant("#", "Al", 0.0, initial="lam", **article)
            yield variant("l#", "Al", 4.0, initial="lam", **article)
        yield variant("Al#", "Al", 6.0 * is_lam, initial="lam,other", **article)
    if "imperfect" in hosts:
        for surface, category in _PERSON_PREFIXES:
            more = dict(item.split("=") for item in category.split())
            yield variant(surface, letters(surface), 0.0, host="imperfect", **more)


def _enclitics() -> Iterator[Morpheme]:
    def enclitic(surface: str, kind: str, cost: float, *tokens: Clitic) -> Morpheme:
        return Morpheme(Slot.ENCLITIC, surface, f"enclitic={kind}", 0, cost, "", after=tokens)

    yield enclitic("", "none", 0.0)
    for surface, kind in (("y1", "y"), ("ya", "ya"), ("~a", "yya")):
        yield enclitic(surface, kind, 4.5 + 2 * (kind == "yya"), pronoun("y", "Gen"))
    third = [surface for surface in PRONOUNS if surface[0] == "h"]
    for surface in PRONOUNS:
        cost = 2.5 if surface in third[:2] else 4.5
        yield enclitic(surface, "object", cost + 0.5, pronoun(surface, "Acc"))
        if surface != _ME:
            yield enclitic(surface, "genitive", cost, pronoun(surface, "Gen"))
        for second in third if surface not in third else ():
            both = surface.replace("m2", "muw").replace("y1", "y") + second
            yield enclitic(both, "objects", 10.0, pronoun(surface, "Acc"), pronoun(second, "Acc"))
