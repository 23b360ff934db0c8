"""The features from which the lexicon guesses the tag and substate of a rare or unknown word.

Saved models hold their names.
"""

from shabaka.parser_ext.chart.emissions cimport MOST_FEATURES, Terminal
from shabaka.parser_ext.checks cimport check

from itertools import groupby

cdef str ARTICLE = "ال"
cdef int LONG = 9


def word_features(str key, str hint, str arabic, affixes, dict usual_tags):
    cdef str lower = key.lower()
    cdef Py_ssize_t size, length = len(key)
    cdef bint has_article = key.startswith(ARTICLE)
    features = ["bias", f"length={min(length, LONG)}"]
    if hint:
        features += f"word={key}", f"hint={hint}", f"hint+start={hint}:{has_article}"
    features += [f"end={lower[len(lower) - size:]}" for size in range(1, min(5, length))]
    features += [f"start={lower[:size]}" for size in range(1, min(4, length))]
    if arabic:
        features += affix_features(arabic, affixes)
        if has_article:
            features.append(f"bare={usual_tags.get(key[2:])}")
        else:
            features.append(f"definite={usual_tags.get(ARTICLE + key)}")
    else:
        shape = "".join([kind for kind, _ in groupby(map(kind_of, key))][:5])
        features += f"shape={shape}", f"shape+end={shape[:2]}:{lower[len(lower) - 1:]}"
        if (other := lower if lower != key else key.capitalize()) != key:
            features.append(f"recased={key[:1].isupper()}:{usual_tags.get(other)}")
        size = max(lower.rfind("-"), lower.rfind("/")) + 1
        if 0 < size < len(lower):
            features.append(f"part={usual_tags.get(lower[size:])}")
    if length > 3:
        features += (
            f"less start={key[:1]}:{usual_tags.get(key[1:])}",
            f"less end={key[length - 1:]}:{usual_tags.get(key[:length - 1])}",
            f"less two={key[length - 2:]}:{usual_tags.get(key[:length - 2])}",
        )
    return features


cdef tuple affix_features(str form, affixes):
    cdef Py_ssize_t article, prefix, ending
    article, prefix, ending = affixes.shape(form.encode("utf-8", "replace"))
    cdef str stem = form[2 * article : len(form) - ending], suffix = form[len(form) - ending :]
    cdef str pattern = affixes.template(stem.encode("utf-8", "replace")).decode()
    cdef str state = "definite" if article else "bare"
    return (
        f"article={state}",
        f"prefix={state}:{stem[:prefix]}",
        f"suffix={state}:{suffix}",
        f"affixes={state}:{stem[:min(prefix, 1)]}:{suffix}",
        f"template={pattern}",
        f"pattern={state}:{pattern}:{suffix}",
    )


def kind_of(str character):
    if character.isalpha():
        return "X" if character.isupper() else "x"
    return "9" if character.isdigit() else character


def pack_terminal(int word, list names, dict features):
    cdef Terminal terminal
    cdef int count = 0
    check(len(names) <= MOST_FEATURES, "too many features")
    terminal.word = word
    for name in names:
        terminal.features[count] = features.get(name, -1)
        count += terminal.features[count] >= 0
    for count in range(count, MOST_FEATURES):
        terminal.features[count] = -1
    return (<char*>&terminal)[:sizeof(Terminal)]
