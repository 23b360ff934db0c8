"""A slow twin of `parser_ext.lexicon`, whose values are strings under their columns' names."""

import zlib

from shabaka.lattice.features import PRIORS, TRIGRAMS
from shabaka.lattice.lexicon import decode
from shabaka.treebank.forms import fold, is_plain

SUFFIXES = "يتين يتان يات يون يين تين تان ية يا ات ون ين ان وا نا تا تي تم اء ة ي ى ا ت و ن"
PREFIXES = "است يست تست نست مست يت تت نت مت ان ين ا ي ت ن م"


def hashed(value):
    key = 0
    for byte in str(value).encode():
        product = (key << 32 | byte) * 0x9E3779B97F4A7C15 % 2**64
        key = (product ^ product >> 29) * 0xBF58476D1CE4E5B9 % 2**64 >> 32 | 1
    return key


def shape(form):
    article = form.startswith("ال") and len(form) > 3
    bare = form[2:] if article else form
    ends = [end for end in SUFFIXES.split() if bare.endswith(end)]
    suffix = max((e for e in ends if len(bare) - len(e) >= 3 or e == "ة"), key=len, default="")
    stem = bare.removesuffix(suffix)
    starts = [start for start in PREFIXES.split() if stem.startswith(start) and start != stem]
    return article, max(starts, key=len, default="") if len(stem) >= 3 else "", stem, suffix


def stem_key(form):
    article, _, stem, _ = shape(form)
    stem = shape(stem)[2]
    return stem[1:] if not article and len(stem) > 3 and stem[0] in "يتن" else stem


def template(stem):
    if len(stem) > 7:
        return "long"
    augments = ["تمن", "تسن", "ت"][: len(stem) - 2] if len(stem) > 3 else []
    kept = [*("اويىءئؤ" + each for each in augments), *["اويىءئؤ"] * 7]
    return "".join(letter if letter in kept[i] else "_" for i, letter in enumerate(stem))


def key_of(form):
    if is_plain(form):
        return fold(form)
    if form.isdigit():
        return "9" * min(len(form), 5)
    return "9." if form[0].isdigit() else "a" if form[0].isalpha() else form[0]


def usage_of(usage, word):
    """The record of a word, or None."""
    keys, key = usage.keys.tolist(), zlib.crc32(word.encode())
    return usage.records[keys.index(key)].tolist() if key in keys else None


def bits(count):
    return min(count.bit_length(), 6)


def rivalry(own, others):
    return f"{min(own, 3)} {min(others, 3)}"


def summary(counts):
    if len(counts) < 2:
        return next(iter(counts), "?")
    (best, most), (second, fewer), *_ = counts.items()
    return f"{best} {second}{'!' * (fewer * 4 > most)}"


def commonest(table, key, default=""):
    return next(iter(table[key]), default)


def describe_host(lexicon, usage, key):
    """The host's columns, and its usual tag."""
    if not is_plain(key):
        return {"key": key, "tags": key[0], "article": "-"}, key[0]
    article, prefix, stem, suffix = shape(key)
    bare = key[2:] if article else key
    toggled = bare if article else "ال" + key
    tags, stem_tags = lexicon.tags[key], lexicon.stems[stem_key(key)]
    times = bits(sum(tags.values()))
    host = {
        "key": key if tags else "",
        "times": times,
        "tags": summary(tags),
        "inflection": commonest(lexicon.inflections, key, "?"),
        "stem": stem_key(key) if stem_tags else "",
        "stem_tags": summary(stem_tags),
        "toggled_tags": commonest(lexicon.tags, toggled, "?"),
        "article": "+" if article else "-",
        "prefix": prefix or "-",
        "suffix": suffix or "-",
        "pattern": template(stem) or "-",
        "size": min(len(bare), 9),
    }
    if len(usage.keys):
        names, unseen = ("frequency", "coarse", "fine", "nominal", "inflected"), (0, *"????")
        host |= dict(zip(names, usage_of(usage, key) or unseen, strict=True))
        host["other_fine"] = (usage_of(usage, toggled) or unseen)[2] if times < 6 else ""
    for size in range(1, 5) if times < 6 else ():
        host |= {f"start{size}": bare[:size], f"end{size}": bare[-size:]}
    if times < 2:
        host |= dict(zip(TRIGRAMS, (bare[i : i + 3] for i in range(len(bare) - 2)), strict=False))
    return host, next(iter(tags), None) or next(iter(stem_tags), "?").lower()


def describe_word(lexicon, usage, word):
    key = base = key_of(word)
    usual, proclitic, has_enclitic = commonest(lexicon.analyses, key), "", False
    if usual:
        forms, index, _ = decode(usual)
        base, proclitic = fold(forms[index]), forms[0] if index else ""
        has_enclitic = index + 1 < len(forms)
    elif key.startswith(("وال", "بال")) or (key[0] in "وبل" and key[1:] in lexicon.tags):
        base, proclitic = key[1:], key[0]
    whole, (host, tag) = describe_host(lexicon, usage, key)[0], describe_host(lexicon, usage, base)
    return {
        "key": key if usual else whole["key"] or "?",
        "opening": f"{proclitic} {tag} {host['article']}",
        "closing": f"{tag} {host['article']} {has_enclitic}",
        "tags": host["tags"],
        "inflection": f"{host['inflection']} {host['article']}" if is_plain(base) else tag,
        "start": key[:2],
        "end": key[-2:],
        "coarse": whole.get("coarse", ""),
        "fine": whole.get("fine", ""),
    }


def describe_spelling(lexicon, word, form, host, is_split):
    """The columns, and whether the host is as the word has it."""
    spellings = lexicon.spellings[key_of(form)]
    bare = form[2:] if host["article"] == "+" else form
    alone, bound = spellings.get(form, 0), spellings.get(form + "+", 0)
    start, end = bare[0] if bare[0] in "اأإآ" else "-", form[-1] if form[-1] in "ىيةهأا" else "-"
    row = {"edges": start + end}
    if spellings:
        row["usual"] = rivalry(alone + bound, sum(spellings.values()) - alone - bound)
    is_as_written = (bare if end in "ىي" else bare[:-1]) in word
    if is_split:
        rivals = sum(count for each, count in spellings.items() if each.endswith("+")) - bound
        row["host_spelled"] = f"{is_as_written} {rivalry(bound, rivals)}"
        row["alone_spelled"] = f"{is_as_written} {bits(alone)}" if spellings else is_as_written
        if start != "-":
            bare_key = fold(bare)
            usual = commonest(lexicon.hamzas, shape(fold(form))[2]) if bare_key[0] == "ا" else ""
            row |= {"alif": start, "hamza": f"{is_as_written} {usual and usual == start}"}
    return row, is_as_written


def describe_analysis(lexicon, usage, word, analysis):
    """A row for each token, and the prior score."""
    forms, base, _ = analysis
    keys, last = [key_of(form) for form in forms], len(forms) - 1
    host, tag = describe_host(lexicon, usage, keys[base])
    seen = [(decode(text).forms, n) for text, n in lexicon.analyses[key_of(word)].items()]
    total = sum(n for _, n in seen)
    count = sum(n for each, n in seen if list(map(fold, each)) == keys)
    exact = dict(seen).get(forms, 0)
    spelling, is_as_written = describe_spelling(lexicon, word, forms[base], host, last > 0)
    row = host | spelling
    row |= {
        "token": (forms[base] if "usual" in row else host["key"]) or "?",
        "first": "b" * (base == 0),
        "last": "b" * (base == last),
        "before": "+".join(keys[:base]) or "-",
        "after": "+".join(keys[base + 1 :]) or "-",
        "proclitic": keys[base - 1] if base else "-",
        "enclitic": min(len(keys[last]), 2) if base < last else "-",
        "seen": f"{last > 0} {bits(count)} {bits(total - count)}",
        "word_seen": total > 0,
    }
    reasons = ["seen"] * (count > 0) + ["known_host"] * bool(host["key"])
    if last or word in lexicon.restored:
        row["spelled"] = rivalry(exact, count - exact)
        reasons += ["seen_spelling"] * (0 < exact == count)
    if last:
        reasons += ["split"] + ["respelled"] * (not is_as_written)
        reasons += ["respelled"] * (forms[base].startswith("الل") and not host["key"])
        if host["article"] == "+":
            reasons.append("article_before_clitic" if base < last else "article_after_clitic")
        if len(usage.keys):
            whole = describe_host(lexicon, usage, key_of(word))[0]
            row["gain"] = min(max(host.get("frequency", 0) - whole.get("frequency", 0), -4), 6)
    proclitics = [
        {"token": f"{key}+", "first": "p" * (i == 0), "next_tag": f"{tag} {host['article']}"}
        for i, key in enumerate(keys[:base])
    ]
    is_closed = tag in ("ADP", "SCONJ", "CCONJ", "PART", "IN", "PRT")
    enclitics = [
        {"token": f"+{key}", "last": "e" * (i == last), "before": host["key"] if is_closed else tag}
        for i, key in enumerate(keys[base + 1 :], base + 1)
    ]
    return [*proclitics, row, *enclitics], sum(PRIORS[reason] for reason in reasons)
