"""The labels of CATiB, UD and the PATB: whose a file's are, and which are nobody's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from shabaka.treebank.conll import DEPREL, UPOS, XPOS, Block
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tags import CATIB_RELATIONS, CATIB_TAGS, FOREIGN, UD_TAGS, is_patb_tag
from shabaka.treebank.words import is_punctuation

Kind = Literal["brackets", "ud", "catib"]

# CamelParser writes a seventh tag, and other parsers give the root a label of its own.
CATIB_FILE_TAGS = CATIB_TAGS | {FOREIGN}
_CATIB_RELATIONS = CATIB_RELATIONS | {"ROOT"}
_UD_RELATIONS = frozenset(
    """acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
    dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis
    punct reparandum root vocative xcomp""".split()  # noqa: SIM905
)
_NAMES = {"brackets": "the PATB's", "ud": "those of UD version 2", "catib": "CATiB's"}
_MOST_LISTED = 30


def settle_labels(blocks: Sequence[Block]) -> Kind:
    """The nearer scheme. If most labels are its own, they are put in its letter case."""
    rows = [row for block in blocks for row in block.rows]
    relations = Counter(row[DEPREL] for row in rows if row[DEPREL] != "_")
    catib = sum(n for label, n in relations.items() if label.upper() in _CATIB_RELATIONS)
    ud = sum(n for label, n in relations.items() if _is_ud(label.lower()))
    is_own = 2 * max(catib, ud) > relations.total()
    if is_own and catib != ud:
        is_catib = catib > ud
    else:
        tagged = sum(not CATIB_TAGS.isdisjoint((r[UPOS].upper(), r[XPOS].upper())) for r in rows)
        is_catib = 2 * tagged > len(rows)
    for row in rows:
        if is_own and not (is_catib and row[DEPREL] == "root"):
            row[DEPREL] = row[DEPREL].upper() if is_catib else row[DEPREL].lower()
        for column in (UPOS, XPOS) if is_catib else (UPOS,):
            tag = row[column].upper()
            if (is_catib and tag in CATIB_FILE_TAGS) or (column == UPOS and tag in UD_TAGS):
                row[column] = tag
    return "catib" if is_catib else "ud"


def unknown_labels(sentences: Iterable[Sentence], kind: Kind) -> InputError | None:
    """The complaint about the labels that no conversion rule knows, placed at the first."""
    places: dict[str, Place | None] = {}
    for sentence in sentences:
        for label in _unknown(sentence, kind):
            places.setdefault(label, sentence.place)
    if not places:
        return None
    listed = ", ".join(sorted(places)[:_MOST_LISTED])
    if len(places) > _MOST_LISTED:
        listed += f" and {len(places) - _MOST_LISTED} more"
    return InputError(f"these labels are not {_NAMES[kind]}: {listed}", next(iter(places.values())))


def require_known_labels(sentences: Iterable[Sentence], kind: Kind) -> None:
    """Conversion would make nouns and modifiers of whatever it does not know."""
    if error := unknown_labels(sentences, kind):
        raise InputError(f"{error.message}; rename them, and they can be converted", error.place)


def _unknown(sentence: Sentence, kind: Kind) -> Iterator[str]:
    if kind == "brackets":
        for leaf in sentence.tree.leaves() if sentence.tree else ():
            if not (is_patb_tag(leaf.label) or is_punctuation(leaf.form or "")):
                yield leaf.label
        return
    for token in sentence.tokens:
        relation = token.relation
        if relation and not (
            _is_ud(relation) if kind == "ud" else relation.upper() in _CATIB_RELATIONS
        ):
            yield relation
        if token.upos and token.upos not in UD_TAGS:
            yield token.upos
        if kind == "ud" and relation and not token.upos:
            yield "_ for UPOS"
        if kind == "catib" and token.xpos and token.xpos not in CATIB_FILE_TAGS:
            yield token.xpos


def _is_ud(relation: str) -> bool:
    return relation.partition(":")[0] in _UD_RELATIONS
