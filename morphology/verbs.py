"""Conjugation. A stem's last letters, its tail, go with the suffix if they change before one."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shabaka.morphology.spelling import lemma_spelling, letters, seated, unseated
from shabaka.morphology.tables import Morpheme, Slot
from shabaka.morphology.tags import encode


class Stem(NamedTuple):
    """With unseated hamzas. `weak` is a last weak radical: aY, aA (for waw), yA, iy or uw."""

    body: str
    weak: str = ""
    before: str = "vowel,consonant"  # the suffixes that it takes; or "vowel,doubled"


class Verb(NamedTuple):
    lemma: str
    root: str
    perfect: tuple[Stem, ...]
    imperfect: tuple[Stem, ...]  # without the prefix
    onset: str  # the vowel of that prefix
    is_transitive: bool


_PERFECT = {
    "a": "3 Masc Sing", "ato": "3 Fem Sing", "aA": "3 Masc Dual", "ataA": "3 Fem Dual",
    "uwA": "3 Masc Plur", "ona": "3 Fem Plur", "ota": "2 Masc Sing", "oti": "2 Fem Sing",
    "otumaA": "2 Masc,Fem Dual", "otum2": "2 Masc Plur", "otun~a": "2 Fem Plur",
    "otu": "1 Masc Sing", "onaA": "1 Masc Plur",
}  # fmt: skip
# The indicative, subjunctive and jussive, then with the nun of emphasis; and who has them.
_IMPERFECT = {
    "u a o an~a ano": {
        "y": "3 Masc Sing", "t": "3 Fem Sing;2 Masc Sing", ">": "1 Masc Sing", "n": "1 Masc Plur",
    },
    "iyna iy iy in~a ino": {"t": "2 Fem Sing"},
    "aAni aA aA aAn~i": {"y": "3 Masc Dual", "t": "3 Fem Dual;2 Masc,Fem Dual"},
    "uwna uwA uwA un~a uno": {"y": "3 Masc Plur", "t": "2 Masc Plur"},
    "ona ona ona onaAn~i": {"y": "3 Fem Plur", "t": "2 Fem Plur"},
}  # fmt: skip
_MOODS = [("Ind", 0.0), ("Sub", 1.5), ("Jus", 2.0), ("Ind,Jus", 7.0), ("Ind,Jus", 9.0)]
_SUBJECT_COSTS = {"1": 1.5, "2": 2.5, "Dual": 3.5, "Plur": 1.5, "Fem": 0.5}
_MISSING_ALIF_COST = 6.0
_UNLISTED_OBJECT_COST = 4.0  # Many verbs that are listed as intransitive take one in older prose.
_PASSIVE_COST, _IMPERATIVE_COST, _IMPERSONAL_COST = 3.0, 1.5, 3.0
_GLIDES = {"aY": "ay", "aA": "aw", "yA": "ay", "iy": "iy", "uw": "uw"}
_TAIL = re.compile(r"(?<=.)(aA|iy|uw|[aiuo])'~?$")
_LAST_VOWEL = re.compile(r"(aA|iy|uw|[aiu])(?=[^aiuo]~?$)")
_DERIVED = [
    (r"(.)a([^A])[aiu]([^AYy])$", r"\1aA\2i\3", "ADJ"),
    (r"(.)a([^A])[ai]([^AYy])$", r"ma\1o\2uw\3", "ADJ"),
    (r"(.)a([^A])(a[AY]|iy)$", r"\1aA\2iy", "ADJ"),
    (r"(.)aA(.)$", r"\1aA'i\2", "ADJ"),
    (r"(.)a(.)~$", r"ma\1o\2uw\2", "ADJ"),
    (r"(.)a(.)~a([^AY])$", r"ta\1o\2iy\3", "NOUN"),
    (r"(.aA.a[^AY])$", r"mu\1ap", "NOUN"),
    (r"'a([^w]o.)a([^AY])$", r"'i\1aA\2", "NOUN"),
    (r"(ta.a(?:.~|A.|.o.))a([^AY])$", r"\1u\2", "NOUN"),
    (r"(Ai(?:.o.|.~))a(.|.o.)a([^AY])$", r"\1i\2aA\3", "NOUN"),
]
_AUXILIARIES = ("kaAn", "lays")


def verb_stems(verb: Verb, cost: float) -> Iterator[Morpheme]:
    lemma = lemma_spelling(verb.lemma)
    passive = _PASSIVE_COST + _IMPERSONAL_COST * (not verb.is_transitive)
    forms = [("perfect", "", "Act", 0.0, stem) for stem in verb.perfect]
    for stem in verb.imperfect:
        forms.append(("imperfect", verb.onset, "Act", 0.0, stem))
        forms.append(("imperfect", "u", "Pass", passive, _imperfect_passive(verb, stem)))
        forms += [("imperative", "", "Act", _IMPERATIVE_COST, s) for s in _imperatives(verb, stem)]
    for stem in verb.perfect if verb.imperfect else ():
        forms.append(("perfect", "", "Pass", passive, _perfect_passive(verb, stem)))
    for host, onset, voice, extra, stem in forms:
        match = _TAIL.search(stem.body) or re.search(
            "(?<=..)[nt]$" if not stem.weak else "$", stem.body
        )
        cut = match.start() if match else len(stem.body)
        tail = stem.body[cut:]
        if tail == "t" and host != "perfect":
            cut, tail = cut + 1, ""
        # Seated as within a word, between the prefix's vowel and what the tail begins with.
        context = (stem.body[cut:] + stem.weak + "a")[0].replace("y", "a")
        body = seated(f"{'y' * bool(onset)}{onset}{stem.body[:cut]}{context}b")[
            2 * bool(onset) : -2
        ]
        variants = [(body, onset)]
        if onset and stem.body.startswith("'o"):
            variants = [(body, f"{onset}h"), (body[2:], f"{onset}1")]
        for surface, own_onset in variants:
            category = (
                f"host={host} paradigm={host}:{tail}:{stem.weak} before={stem.before} "
                f"{f'onset={own_onset} ' * bool(onset)}enclitic="
            )
            objects = {"none,object,objects" if verb.is_transitive else "none": 0.0}
            if voice == "Act" and not verb.is_transitive:
                objects["object"] = _UNLISTED_OBJECT_COST
            for upos in ("VERB", "AUX")[: 1 + (lemma in _AUXILIARIES and voice == "Act")]:
                tag = encode(f"{upos} Voice={voice}")
                for kinds, more in objects.items():
                    yield Morpheme(
                        Slot.STEM, surface, category + kinds, tag, cost + extra + more,
                        lemma=lemma, root=verb.root,
                    )  # fmt: skip


def _perfect_passive(verb: Verb, stem: Stem) -> Stem:
    if stem.weak:
        return Stem(_rounded(stem.body), "iy")
    match = _LAST_VOWEL.search(stem.body)
    if not match:
        return stem
    start, vowel, end = stem.body[: match.start()], match[0], stem.body[match.end() :]
    if not end.endswith("~"):
        vowel = "iy" if vowel == "aA" else "i"
    elif vowel == "aA":
        vowel = "uw"
    else:  # Forms IV and X keep the kasra of a doubled verb.
        vowel = "i" if re.fullmatch(r"'a.|\{isota.", start) else "u"
    return stem._replace(body=_rounded(start) + vowel + end)


def _rounded(text: str) -> str:
    return re.sub("[ai]", "u", text.replace("aA", "uw").replace("{iy", "{uw")).replace("uyo", "uw")


def _imperfect_passive(verb: Verb, stem: Stem) -> Stem:
    body = stem.body
    if verb.onset == "a" and verb.lemma[0] == "w" != body[0]:
        body = f"w{body}"
    if stem.weak:
        return Stem(body, "yA" if body.rstrip("~")[-1] == "y" else "aY")
    return stem._replace(body=_LAST_VOWEL.sub(lambda match: "aA"[: len(match[0])], body))


def _imperatives(verb: Verb, stem: Stem) -> Iterator[Stem]:
    body = stem.body
    if verb.onset == "u" and verb.lemma[0] in ">|" and not body.startswith("'a"):
        body = f"'a{body}".replace("'a'o", "'aA")
    elif body[1:2] == "o" or re.match("[wy][^aiu~]", body):
        vowel = "u" if stem.weak == "uw" or re.fullmatch(".o.u.", body) else "i"
        if verb.root in (">.x.*", ">.k.l", ">.m.r", "s.>.l") and len(letters(verb.lemma)) == 3:
            yield stem._replace(body=body.replace("'o", "").replace("o'", ""))
        body = f"{{{vowel}{body}".replace("{iwo", "{iy")
    yield stem._replace(body=body)


def with_other_vowels(verb: Verb) -> Iterator[Verb]:
    """One tense of a sound verb of form I, with each vowel that its second radical may have."""
    for vowel in "aiu":
        for stem in verb.perfect:
            if match := re.fullmatch("(.a.)[aiu]([^AY~])", stem.body):
                lemma = re.sub("[aiu](?=.$)", vowel, verb.lemma)
                perfect = (stem._replace(body=vowel.join(match.groups())),)
                yield verb._replace(lemma=lemma, perfect=perfect, imperfect=())
        for stem in verb.imperfect if verb.onset == "a" else ():
            if match := re.fullmatch("(.o.)[aiu]([^AY~])", stem.body):
                imperfect = (stem._replace(body=vowel.join(match.groups())),)
                yield verb._replace(perfect=(), imperfect=imperfect)


def derived_nominals(verb: Verb) -> Iterator[tuple[str, str]]:
    """The participles and the verbal noun that follow from a verb by rule, with their UPOS."""
    if not verb.imperfect:
        return
    lemma, stem = unseated(verb.lemma).replace("{", "A"), verb.imperfect[-1]
    stem = next((each for each in verb.imperfect if "vowel" in each.before), stem)
    forms = [(re.sub(*rule[:2], lemma), rule[2]) for rule in _DERIVED if re.match(rule[0], lemma)]
    if not re.fullmatch(".a(A.|.[aiu].|.~|.a[AY])", lemma):
        passive = _imperfect_passive(verb, stem)
        active = stem.body if stem.weak else re.sub("a(?=.$)", "i", stem.body)
        forms.append((f"mu{active}{'iy' * bool(stem.weak)}", "ADJ"))
        if verb.is_transitive:
            forms.append((f"mu{passive.body}{'aY' * bool(stem.weak)}", "ADJ"))
    yield from ((seated(re.sub("^A", "{", form), True), upos) for form, upos in forms)


def verb_suffixes(paradigm: str) -> Iterator[Morpheme]:
    host, tail, weak = paradigm.split(":")
    for ending, subject, features, cost, asks in _endings(host):
        person, gender, number = subject.split()
        cost += sum(_SUBJECT_COSTS.get(value, 0.0) for value in (person, gender, number))
        tag = encode(f"Person={person} Gender={gender} Number={number} {features}")
        is_closed = ending[0] == "o"
        forms = [(_join(host, weak, ending), "consonant" if is_closed else "vowel")]
        if ending == "o" and not tail and not weak:
            forms += [("a", "doubled"), ("i", "doubled")]
        elif ending == "o" and tail == "n":
            forms += [("a", "doubled")]
        for joined, before in forms:
            free = _spelled(tail + joined, True)
            bound = re.sub("(?<=[wo])A$", "", joined).replace("m2", "muw").replace("aY", "aA")
            category = f"paradigm={paradigm} before={before} {asks}"
            suffix = Morpheme(Slot.SUFFIX, free, f"{category} enclitic=none", tag, cost)
            yield suffix
            if joined.endswith(("uwA", "awoA")):
                cut = free[:-1]
                yield suffix._replace(
                    surface=cut, restored=letters(free), cost=cost + _MISSING_ALIF_COST
                )
            yield suffix._replace(
                surface=_spelled(tail + bound, False),
                category=f"{category} enclitic=object,objects",
                restored=letters(free),
            )


def _endings(host: str) -> Iterator[tuple[str, str, str, float, str]]:
    """Each ending with its subject, its other features, its cost and what it asks of a prefix."""
    if host == "perfect":
        yield from ((ending, who, "Aspect=Perf", 0.0, "") for ending, who in _PERFECT.items())
        return
    for endings, subjects in _IMPERFECT.items():
        for ending, (mood, cost) in zip(endings.split(), _MOODS, strict=False):
            features = "VerbForm=Fin" + " Emphatic=Yes" * ("," in mood)
            for prefix, subject in ((p, s) for p in subjects for s in subjects[p].split(";")):
                if host == "imperfect":
                    asks = f"person={prefix} mood={'Emphatic' if ',' in mood else mood}"
                    yield ending, subject, f"{features} Aspect=Imp Mood={mood}", cost, asks
                elif subject[0] == "2" and "Jus" in mood:
                    yield ending, subject, f"{features} Mood=Imp", cost - 2, ""


def _join(host: str, weak: str, ending: str) -> str:
    """A weak radical and an ending."""
    if not weak:
        return ending
    glide = _GLIDES[weak]
    is_open = glide[0] == "a"
    if ending in ("a", "u") and (is_open or ending == "u"):
        return weak.replace("yA", "aA")
    if ending == "o":
        return glide[0]
    if ending[:2] in ("uw", "iy"):
        return f"a{ending[1]}o{ending[2:]}" if is_open else ending
    if ending[:2] in ("un", "in"):
        return f"a{'w' if ending[0] == 'u' else 'y'}{ending}" if is_open else ending
    if is_open and host == "perfect" and ending[:2] == "at":
        return ending
    return glide + ending


def _spelled(text: str, is_final: bool) -> str:
    return seated("b" + re.sub(r"^([nt])o\1", r"\1~", text), is_final)[1:]
