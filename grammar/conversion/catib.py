"""CATiB's tags and relations (Habash and Roth 2009), and the word classes that its rules name."""

import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache

from shabaka.storage.files import data_file
from shabaka.treebank.forms import word_list_key
from shabaka.treebank.sentence import Role
from shabaka.treebank.tags import FOREIGN

NOM, PROP, VRB, VRB_PASS, PRT, PNX = "NOM", "PROP", "VRB", "VRB-PASS", "PRT", "PNX"
SBJ, OBJ, PRD, TPC, IDF, TMZ, MOD, FLAT = "SBJ", "OBJ", "PRD", "TPC", "IDF", "TMZ", "MOD", "---"

NOMINALS = frozenset({NOM, PROP, FOREIGN})
VERBS = frozenset({VRB, VRB_PASS})

# Small enough to fill within a million tokens.
CACHE_SIZE = 1 << 13

# Before a pronoun, the PATB and PADT write these prepositions with ya. CATiB restores them.
RESTORED_HOSTS = {"علي": "على", "إلي": "إلى", "الي": "الى", "لدي": "لدى"}


@cache
def classes_by_key(file: str) -> dict[str, frozenset[str]]:
    """For each spelling key in a file of word lists, the names of the lists that hold it."""
    classes: dict[str, frozenset[str]] = {}
    for name, words in tomllib.loads(data_file(file).read_text("utf-8")).items():
        for key in map(word_list_key, words.split()):
            classes[key] = classes.get(key, frozenset()) | {name}
    return classes


@lru_cache(CACHE_SIZE)
def word_classes(form: str) -> frozenset[str]:
    """The names of the lists in word_classes.toml that hold the form."""
    return classes_by_key("word_classes.toml").get(word_list_key(form), frozenset())


def has_article(form: str) -> bool:
    # "Thousand" and "God" only seem to have it.
    key = word_list_key(form)
    is_exception = key == "الله" or "large_numbers" in word_classes(form)
    return len(key) > 3 and key.startswith("ال") and form[0] in "اٱ" and not is_exception


def respell_hosts(
    forms: list[str], tags: Sequence[str | None], roles: Sequence[Role], spellings: dict[str, str]
) -> None:
    """Change the forms of the prepositions that bear a pronoun."""
    if spellings.keys().isdisjoint(forms):
        return
    for index, following in enumerate(roles[1:]):
        if following is Role.ENCLITIC and tags[index] in (PRT, NOM):
            forms[index] = spellings.get(forms[index], forms[index])


def takes_tamyiz(numeral: str) -> bool:
    """Whether a numeral ends in 11 to 99, so that its noun is TMZ and not IDF."""
    return int(numeral[-2:]) > 10 if numeral.isdecimal() else "tens" in word_classes(numeral)
