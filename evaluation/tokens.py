"""Scores of segmentation, tags and dependencies: those of CoNLL 2018, and three more."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from functools import cache

import numpy as np

from shabaka.evaluation.alignment import Alignment
from shabaka.evaluation.counts import Flags, Integers, Items, integers
from shabaka.evaluation.document import BLANK, ROOT, Document, is_filled
from shabaka.evaluation.texts import Side
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import clean

_SEGMENTATION = ("Tokens", "Sentences", "Words")
_MORPHOLOGY = ("UPOS", "XPOS", "UFeats", "AllTags", "Lemmas")
# What `udeval` prints.
OFFICIAL = (*_SEGMENTATION, *_MORPHOLOGY, "UAS", "LAS", "CLAS", "MLAS", "BLEX", "ELAS", "EULAS")
# The classes of Zeman et al. (2018).
_CONTENT, _FUNCTION, _UNIVERSAL_FEATURES = (
    frozenset(names.split())
    for names in [
        "nsubj obj iobj csubj ccomp xcomp obl vocative expl dislocated advcl advmod discourse "
        "nmod appos nummod acl amod conj fixed flat compound list parataxis orphan goeswith "
        "reparandum root dep",
        "aux cop mark det clf case cc",
        "PronType NumType Poss Reflex Foreign Abbr Gender Animacy Number Case Definite Degree "
        "VerbForm Mood Tense Aspect Voice Evident Polarity Person Polite",
    ]
)


def segmentation_items(alignment: Alignment) -> dict[str, Items]:
    gold, texts = alignment.gold, alignment.texts

    def spans(side: Side, of_sentences: bool) -> Integers:
        """The starts and ends of the words, or of the sentences, that have tokens."""
        firsts = side.document.first_words if of_sentences else slice(None)
        limits, tokens = side.limits[firsts], side.document.first_tokens[firsts]
        return np.stack([limits[:-1], limits[1:]])[:, np.diff(tokens) > 0]

    def matching(wanted: Integers, given: Integers) -> Items:
        scale = integers([len(texts.gold.shared), 1])
        keys, theirs = scale @ wanted, np.sort(scale @ given)
        # Spans without characters may repeat, and each is found only once.
        repeats = np.arange(len(keys)) - np.searchsorted(keys, keys)
        hits = repeats < np.searchsorted(theirs, keys, "right") - np.searchsorted(theirs, keys)
        return Items(hits, alignment.gold_at(wanted[0]), alignment.gold_at(given[0]))

    return {
        "Tokens": matching(spans(texts.gold, False), spans(texts.system, False)),
        "Sentences": matching(spans(texts.gold, True), spans(texts.system, True)),
        "Words": Items(alignment.is_aligned, np.arange(len(gold.forms)), alignment.nearest_gold),
        "Segments": matching(*alignment.spans),
    }


def annotation_items(alignment: Alignment, official: bool, bare_lemmas: bool) -> dict[str, Items]:
    """The metrics for which both sides have data, and with `official` all of `udeval`'s."""
    gold, system = alignment.gold, alignment.system
    relations = [list(map(cache(main_relation), side.relations)) for side in (gold, system)]
    names = [_feature_names(side) for side in (gold, system)]
    is_content = [_among(column, _CONTENT) for column in relations]

    def same_features(kept: Container[str]) -> Flags:
        def selected(cell: str) -> str:
            return "|".join(sorted(f for f in cell.split("|") if f.partition("=")[0] in kept))

        return alignment.agree(gold.features, system.features, selected)

    def both(test: Callable[[Document], object]) -> bool:
        return bool(test(gold) and test(system))

    upos, xpos = alignment.agree(gold.upos, system.upos), alignment.agree(gold.xpos, system.xpos)
    features = same_features(_UNIVERSAL_FEATURES)
    label = alignment.agree(relations[0], relations[1])
    has_no_lemma = _among(gold.lemmas, {BLANK})[alignment.gold_tokens]
    lemma = (
        alignment.agree(gold.lemmas, system.lemmas, clean if bare_lemmas else None) | has_no_lemma
    )
    given_heads = alignment.to_gold[system.heads[alignment.system_tokens]]
    head = gold.heads[alignment.gold_tokens] == given_heads
    function_words = _same_function_words(alignment, relations, head & label & upos & features)

    has_upos, has_xpos = both(lambda d: is_filled(d.upos)), both(lambda d: is_filled(d.xpos))
    has_lemmas, has_heads = both(lambda d: is_filled(d.lemmas)), both(lambda d: d.has_heads)
    has_features = all(side & _UNIVERSAL_FEATURES for side in names)
    has_content = has_heads and all(flags.any() for flags in is_content)
    metrics = [
        ("UPOS", has_upos, upos, None),
        ("XPOS", has_xpos, xpos, None),
        ("UFeats", has_features, features, None),
        ("Features", bool(names[0] & names[1]), same_features(names[0] & names[1]), None),
        ("AllTags", has_upos and has_xpos and has_features, upos & xpos & features, None),
        ("Lemmas", has_lemmas, lemma, None),
        ("UAS", has_heads, head, None),
        ("LAS", has_heads, head & label, None),
        ("LS", has_heads, label, None),
        ("CLAS", has_content, head & label, is_content),
        ("MLAS", has_content, head & label & upos & features & function_words, is_content),
        ("BLEX", has_content and has_lemmas, head & label & lemma, is_content),
    ]
    items = {
        name: _items(alignment, is_right, counted)
        for name, has_data, is_right, counted in metrics
        if has_data or (official and name in OFFICIAL)
    }
    if "LAS" in items:
        items["LAS"] = items["LAS"]._replace(gold_labels=relations[0], system_labels=relations[1])
    if official or both(lambda d: is_filled(d.enhanced)):
        items |= _enhanced_items(alignment)
    return items


def _items(alignment: Alignment, is_right: Flags, counted: Sequence[Flags] | None = None) -> Items:
    """One item for each token, or for each that is `counted` on its side."""
    hits = alignment.found(is_right)
    if counted is None:
        return Items(hits, np.arange(len(hits)), alignment.nearest_gold, alignment.is_aligned)
    gold, system = counted
    aligned = alignment.is_aligned[gold]
    return Items(hits[gold], np.flatnonzero(gold), alignment.nearest_gold[system], aligned)


def _among(column: Sequence[str], wanted: Container[str]) -> Flags:
    return np.fromiter(map(wanted.__contains__, column), np.bool_, len(column))


def main_relation(relation: str) -> str:
    return relation.partition(":")[0]


def _feature_names(document: Document) -> set[str]:
    cells = set(document.features) - {BLANK}
    return {feature.partition("=")[0] for cell in cells for feature in cell.split("|")}


def _same_function_words(
    alignment: Alignment, relations: list[list[str]], is_right: Flags
) -> Flags:
    """For each aligned pair, whether the function words under it are right on both sides."""
    same = np.ones(len(is_right), dtype=np.bool_)
    sides = (alignment.gold, alignment.gold_tokens), (alignment.system, alignment.system_tokens)
    for (document, tokens), column in zip(sides, relations, strict=True):
        is_wrong = _among(column, _FUNCTION)
        is_wrong[tokens[is_right]] = False
        same &= ~np.isin(tokens, document.heads[is_wrong])
    return same


def _enhanced_items(alignment: Alignment) -> dict[str, Items]:
    gold, system = _enhanced_arcs(alignment.gold), _enhanced_arcs(alignment.system)
    to_gold = alignment.to_gold.tolist()
    given = defaultdict(list)
    for token, head, relation in system:
        given[to_gold[token], to_gold[head]].append(relation)
    gold_at = integers([token for token, _, _ in gold])
    system_at = alignment.nearest_gold[integers([token for token, _, _ in system])]

    def items(key: Callable[[str], str]) -> Items:
        # The official scorer counts every pair of arcs that agree, so an arc may score twice.
        hits = [
            sum(key(relation) == key(other) for other in given.get((token, head), ()))
            for token, head, relation in gold
        ]
        repeats = integers(hits)
        return Items(repeats > 0, gold_at, system_at, repeats=repeats)

    return {
        "ELAS": items(str),
        "EULAS": items(cache(lambda path: ">".join(map(main_relation, path.split(">"))))),
    }


def _enhanced_arcs(document: Document) -> list[tuple[int, int, str]]:
    """Dependent, head and relation. Arcs to and from empty nodes are not scored."""
    arcs: list[tuple[int, int, str]] = []
    if not is_filled(document.enhanced):
        return arcs
    for (start, end), place in zip(document.sentence_spans, document.places, strict=True):
        for token, cell in enumerate(document.enhanced[start:end], start):
            for arc in cell.split("|") if cell != BLANK else ():
                head, colon, relation = arc.partition(":")
                if "." in head:
                    continue
                if not (colon and head.isdecimal() and len(head) < 10 and int(head) <= end - start):
                    raise InputError(
                        f"token {token - start + 1} of this sentence has {cell!r} in DEPS; "
                        "write head:relation there, or _",
                        place,
                    )
                arcs.append((token, start + int(head) - 1 if int(head) else ROOT, relation))
    return arcs
