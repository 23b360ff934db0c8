"""The evidence for an analysis: from the word itself, and from its neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.lexicon import Lexicon, decode, first_letter, stem_key
from shabaka.lattice.morphology import shape, template
from shabaka.lattice.normalization import fold, is_plain

# What to believe before training, which is most of what a very small treebank can know.
PRIOR = {
    "seen": 4.0,
    "known host": 2.0,
    "proclitic article": 3.0,
    "enclitic article": -4.0,
    "split": -0.5,
    "respelled": -1.0,
    "spelled 1 0": 1.5,
    "spelled 2 0": 2.0,
    "spelled 3 0": 2.0,
}


class Cue(NamedTuple):
    """The sides of an analysis that bear on its neighbours."""

    left: str
    right: str
    whole: str


class Neighbour(NamedTuple):
    """A word as the next and the previous word see it."""

    key: str
    kind: str
    ending: str


EDGE = Neighbour("", "", "")


def _bucket(count: int) -> int:
    return min(count.bit_length(), 6)


def _commonest(counts: dict[str, int]) -> str:
    return next(iter(counts), "")


def word_features(
    word: str, analyses: Sequence[Analysis], lexicon: Lexicon
) -> list[tuple[list[str], Cue]]:
    """The features and the cue of each analysis of a clean word."""
    seen: dict[tuple[str, ...], int] = {}
    spelled = {decode(text).forms: n for text, n in lexicon.analyses[fold(word)].items()}
    for forms, count in spelled.items():
        keys = tuple(map(fold, forms))
        seen[keys] = seen.get(keys, 0) + count
    total = sum(seen.values())
    described = []
    for analysis in analyses:
        keys = tuple(map(fold, analysis.forms))
        features, cue = _host_features(keys, analysis.base, lexicon, total > 0)
        if count := seen.get(keys, 0):
            is_split = len(keys) > 1
            features += ("seen", f"seen {is_split} {_bucket(count)} {_bucket(total - count)}")
        host = analysis.forms[analysis.base]
        if len(keys) > 1 or word in lexicon.restored:
            exact = spelled.get(analysis.forms, 0)
            features.append(f"spelled {min(exact, 3)} {min(count - exact, 3)}")
        if len(keys) > 1:
            features += _spelling_features(word, host, lexicon)
            cue = cue._replace(whole=f"{cue.whole} {host}" if total else cue.whole)
        described.append((features, cue))
    return described


def _host_features(
    keys: tuple[str, ...], base: int, lexicon: Lexicon, is_seen: bool
) -> tuple[list[str], Cue]:
    host = keys[base]
    before, after = "+".join(keys[:base]), "+".join(keys[base + 1 :])
    last = keys[base - 1] if base else ""
    article, prefix, stem, suffix = shape(host)
    pattern = template(stem)
    tags, stem_tags = lexicon.tags[host], lexicon.stems[stem_key(host)]
    count, stem_count = _bucket(sum(tags.values())), _bucket(sum(stem_tags.values()))
    tag = _commonest(tags) or _commonest(stem_tags).lower()
    toggled = (host[2:] if article else "ال" + host) in lexicon.tags
    size, enclitic = min(len(host) - 2 * article, 8), min(len(after), 2)
    start = "article" if article else prefix
    features = [
        f"a {before} {after} {is_seen}",
        f"b {base > 0} {enclitic} {count} {is_seen}",
        f"c {count > 0} {stem_count} {min(len(stem), 5)}",
        f"d {count > 0} {toggled} {stem_count > 0} {article} {enclitic > 0}",
        f"e {last} {tag} {start}",
        f"f {after} {tag}",
        f"g {last} {size} {count > 0}",
        f"h {after} {size} {count > 0}",
        f"i {last} {start} {suffix}",
        f"j {enclitic} {article} {suffix} {tag}",
        f"k {pattern} {count > 0}",
        f"l {article} {pattern} {suffix}",
        f"m {last} {host[:2]}",
        f"n {base > 0} {host[:3]}",
        f"o {after} {host[-1]}",
        f"p {enclitic > 0} {host[-2:]}",
        f"q {enclitic > 0} {host[-3:]}",
        f"r {enclitic > 0} {pattern} {suffix}",
        f"s {last} {pattern}",
    ]
    if tags:
        features += ("known host", f"t {before} {host} {after}")
    if len(keys) > 1:
        features.append("split")
    if article and base:
        features.append("proclitic article")
    if article and after:
        features.append("enclitic article")
    kind = "article" if article else tag
    cue = Cue(f"{before or kind} {is_seen}", f"{enclitic} {kind}", f"{last} {enclitic}")
    return features, cue


def _spelling_features(word: str, host: str, lexicon: Lexicon) -> list[str]:
    key, first = fold(host), first_letter(host)
    spellings = lexicon.spellings[key]
    beside_clitic, alone = spellings.get(host + "+", 0), spellings.get(host, 0)
    rivals = sum(n for form, n in spellings.items() if form[-1] == "+") - beside_clitic
    # The ends of a host change by rule, so only its middle and first letter are compared.
    as_written = host[first:-1] in word and (host[-1] not in "ىي" or host[first:] in word)
    features = [
        f"u {as_written} {min(beside_clitic, 3)} {min(rivals, 3)}",
        f"v {as_written} {_bucket(alone)} {bool(spellings)}",
    ]
    if not as_written:
        features.append("respelled")
    if key[first] == "ا":
        alif = host[first]
        article, _, stem, suffix = shape(key)
        hamzas = lexicon.hamzas[stem]
        agrees = alif == _commonest(hamzas) if hamzas else None
        features += (
            f"w {alif} {as_written} {agrees}",
            f"x {alif} {template(stem)} {article or bool(suffix)}",
            f"y {alif} {stem[:3]}",
        )
    return features


def neighbour(word: str, lexicon: Lexicon) -> Neighbour:
    if not is_plain(word):
        kind = "9" if word[:1].isdigit() else "a" if word[:1].isalpha() else word[:1]
        return Neighbour(kind, kind, kind)
    key = fold(word)
    if not (seen := lexicon.analyses[key]):
        return Neighbour("?", "?" + key[:2] if key.startswith(("ال", "وا")) else "?", key[-1])
    forms, base, _ = decode(_commonest(seen))
    host = fold(forms[base])
    kind = f"{_commonest(lexicon.tags[host])} {first_letter(host)}"
    return Neighbour(key, f"{forms[0] if base else ''} {kind}", f"{kind} {base + 1 < len(forms)}")


def context_features(cue: Cue, previous: Neighbour, following: Neighbour) -> list[str]:
    return [
        f"A {cue.left} {previous.ending}",
        f"B {cue.left} {previous.key}",
        f"C {cue.left} {following.kind}",
        f"D {cue.right} {following.kind}",
        f"E {cue.whole} {previous.key}",
        f"F {cue.whole} {following.key}",
        f"G {cue.whole} {previous.ending}",
    ]
