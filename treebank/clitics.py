"""How tokens make up a written word: their spelling, their offsets and their roles."""

import re
import unicodedata
from collections.abc import Sequence
from heapq import heapreplace
from itertools import accumulate, pairwise

from shabaka.treebank.arabic import normalize_alif, strip_diacritics
from shabaka.treebank.sentence import Role

PRONOUNS = frozenset(["ه", "ها", "هما", "هم", "هن", "ك", "كما", "كم", "كن", "ي", "ني", "نا"])
PREPOSITIONS = frozenset("بكل")
# The question particle, the conjunctions and the future particle: none takes a pronoun.
PARTICLES = frozenset("أاوفس")

_PROCLITICS = PREPOSITIONS | PARTICLES | {"ال", "لا", "ما", "يا", "ها"}
_ENCLITIC_PARTICLES = frozenset(["ما", "من", "لا"])
_NOT_PRONOUN_TAGS = frozenset(["NOUN", "PROPN", "VERB", "ADV", "CCONJ", "VRB", "PROP", "NN"])

# What is left of the first token where two merge.
_ASSIMILATED = {
    ("من", "ما"): "م",
    ("من", "من"): "م",
    ("عن", "ما"): "ع",
    ("عن", "من"): "ع",
    # The PATB's vocalized tokens have the assimilated letter already.
    ("مم", "ما"): "م",
    ("مم", "من"): "م",
    ("عم", "ما"): "ع",
    ("عم", "من"): "ع",
    ("أن", "لا"): "أ",
    ("إن", "لا"): "إ",
    ("ان", "لا"): "ا",
}
_BEFORE_PRONOUN = [
    (re.compile(ending), written)
    for ending, written in [
        ("ة$", "ت"),
        ("^(عل|[إا]ل|لد)ى$", r"\1ي"),
        ("ى$", "ا"),
        # The seat of hamza follows the case, and the genitive is the commonest.
        ("(?<=[او])ء$|إ$", "ئ"),
        ("(?<=..و)ا$", ""),
    ]
]
# Verbal nouns of form VIII whose root begins with lam only seem to have the article.
DEFINITE = re.compile("[اٱ]ل(?!ت(?:زام|قاء|قاط|حاق|حام|هاب|هام|فاف|فات|ماس|باس|صاق|واء|ئام)).")


def join_tokens(forms: Sequence[str]) -> str:
    """The written word. Diacritics are kept unless the spelling changes.

    >>> join_tokens(["و", "ل", "المدرسة"]), join_tokens(["مدرسة", "ها"])
    ('وللمدرسة', 'مدرستها')
    """
    if len(forms) == 1:
        return forms[0]
    bare = [strip_diacritics(form) for form in forms]
    pieces = _written_pieces(bare)
    return "".join(forms if pieces == bare else pieces)


def _written_pieces(forms: Sequence[str]) -> list[str]:
    pieces = list(forms)
    for index, (left, right) in enumerate(pairwise(forms)):
        if left == "ل" and DEFINITE.match(right):
            # Three lams are never written in a row.
            pieces[index + 1] = right[2:] if right[2] == "ل" else right[1:]
        elif (left, right) in _ASSIMILATED:
            after_li = index > 0 and forms[index - 1] == "ل" and right == "لا"
            pieces[index] = "ئ" if after_li else _ASSIMILATED[left, right]
        elif right in PRONOUNS:
            host = pieces[index]
            for ending, written in _BEFORE_PRONOUN:
                host, changes = ending.subn(written, host)
                if changes:
                    break
            doubled = right == "ي" == host[-1:] or (host in ("من", "عن") and right[0] == "ن")
            pieces[index] = host[:-1] if doubled else host
    return pieces


def tile(word: str, forms: Sequence[str]) -> list[tuple[int, int]]:
    """Offsets into the word as written, one pair a token, with no gap or overlap.

    Marks go with the letter before them, and a ligature with the first token in it.

    >>> tile("لِلبيت", ["ل", "البيت"])
    [(0, 2), (2, 6)]
    """
    if len(forms) == 1:
        return [(0, len(word))]
    if "".join(forms) == word:
        return list(pairwise(accumulate(map(len, forms), initial=0)))
    letters, starts = _letters(word)
    pieces = [_letters(form)[0] for form in forms]
    if sum(map(len, pieces)) != len(letters):
        pieces = _written_pieces(pieces)
    cuts = list(accumulate(map(len, pieces)))
    if cuts.pop() != len(letters):
        cuts = _cuts_around_longest(pieces, len(letters))
    return list(pairwise([0, *(starts[cut] for cut in cuts), len(word)]))


def _letters(text: str) -> tuple[str, Sequence[int]]:
    """The letters without marks, and the offset at which a cut before each one falls."""
    if text.isalpha() and "ـ" not in text and max(text) < "\ufb50":
        return text, range(len(text) + 1)
    letters: list[str] = []
    starts: list[int] = []
    for offset, character in enumerate(text):
        for index, letter in enumerate(unicodedata.normalize("NFKC", character)):
            if letter not in "ـ " and unicodedata.category(letter) not in ("Mn", "Cf"):
                letters.append(letter)
                starts.append(-1 if index else offset)
    starts.append(len(text))
    for index in reversed(range(len(letters))):
        if starts[index] < 0:
            starts[index] = starts[index + 1]
    return "".join(letters), starts


def _cuts_around_longest(pieces: Sequence[str], length: int) -> list[int]:
    """Clitics keep their length, and the longest token takes up the difference."""
    sizes = [len(piece) for piece in pieces]
    longest = sorted((-size, index) for index, size in enumerate(sizes))
    excess = sum(sizes) - length
    sizes[longest[0][1]] -= min(excess, 0)
    for _ in range(excess):
        index = longest[0][1]
        sizes[index] -= 1
        heapreplace(longest, (-sizes[index], index))
    return list(accumulate(sizes[:-1]))


def infer_roles(forms: Sequence[str], tags: Sequence[str | None]) -> list[Role]:
    """The roles of the tokens of one word, from their forms and UD or CATiB tags.

    A preposition is the base under a pronoun, but a proclitic before anything else.

    >>> [str(role) for role in infer_roles(["و", "ل", "ه"], ["CCONJ", "ADP", "PRON"])]
    ['proclitic', 'base', 'enclitic']
    """
    bare = [normalize_alif(strip_diacritics(form)) for form in forms]
    base = len(bare) - 1
    while base > 0 and _is_enclitic(bare[base - 1], bare[base], tags[base]):
        base -= 1
    before = [Role.PROCLITIC if form in _PROCLITICS else Role.BASE for form in bare[:base]]
    return [*before, Role.BASE] + [Role.ENCLITIC] * (len(bare) - base - 1)


def _is_enclitic(host: str, form: str, tag: str | None) -> bool:
    if host in PARTICLES:
        return False
    if form in _ENCLITIC_PARTICLES:
        return host not in _PROCLITICS
    # After a preposition, the same letters may spell "worry" or "how many".
    return form in PRONOUNS and not (host in PREPOSITIONS and tag in _NOT_PRONOUN_TAGS)
