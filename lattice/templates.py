"""The CRF's feature templates. `-1.key` is an attribute of the previous word."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.features import COLUMNS, TRIGRAMS, WORD_COLUMNS
from shabaka.parser_ext.crf import OWN_ROW, REACH, UNUSED

_TAGGING = """
    token, key, tags times, inflection article, stem, stem_tags times, stem_tags article suffix,
    toggled_tags article times, tags toggled_tags, tags stem_tags, article prefix suffix,
    article pattern suffix, pattern times, size times article, start1 end1 article,
    start2 article, start3, start4, end1 times, end2 article, end3, end4,
    token next_tag, token before, token after, usual tags, usual edges, edges times article
"""
_RAW_TEXT = """
    coarse times, fine, nominal times, inflected article, frequency times article, other_fine,
    gain proclitic enclitic, gain times word_seen, coarse proclitic enclitic,
    first -1.fine, last 1.fine, coarse -1.coarse, coarse 1.coarse
"""
_SPLITTING = """
    before after word_seen, seen, times proclitic enclitic, proclitic tags article,
    proclitic size times, after size times, after tags, proclitic prefix article,
    enclitic article suffix, proclitic start2, after end1, enclitic end2, enclitic pattern suffix,
    proclitic pattern, stem_tags proclitic enclitic,
    spelled, host_spelled, alone_spelled, alif hamza, alif pattern suffix, alif start3
"""
_CONTEXT = """
    first -1.key, last 1.key, first -2.key, last 2.key, before -1.key article,
    first -1.end, last 1.start, first -1.inflection, last 1.inflection,
    last 1.opening 2.opening, first -1.closing -2.closing, before -1.closing 1.opening,
    token -1.key, token 1.key, token -1.closing, token 1.opening,
    tags -1.closing article, tags 1.opening article, tags -1.tags, tags 1.tags,
    suffix article -1.end, suffix article 1.end, inflection -1.inflection article,
    suffix article -2.inflection
"""
_OUTSIDE = "score word_seen, score proclitic enclitic, best_tag times, all_tags times, best_feats"


def template_table() -> NDArray[np.int32]:
    """The templates as the kernel takes them. Trigrams count alike wherever they stand."""
    groups = (_TAGGING, _RAW_TEXT, _SPLITTING, _CONTEXT, _OUTSIDE, *TRIGRAMS)
    table = compile_templates(",".join(groups), COLUMNS, WORD_COLUMNS)
    table[-len(TRIGRAMS) :, 0] = zlib.crc32(b"trigram") >> 1
    return table


def compile_templates(text: str, own: Sequence[str], of_words: Sequence[str]) -> NDArray[np.int32]:
    """From templates between commas, and the names of a row's own columns and of a word's."""
    rows = []
    for template in map(str.strip, text.split(",")):
        slots: list[int] = []
        for offset, _, field in (name.rpartition(".") for name in template.split()):
            slots += (
                (REACH + int(offset), of_words.index(field))
                if offset
                else (OWN_ROW, own.index(field))
            )
        rows.append(
            [zlib.crc32(template.encode()) >> 1, *slots, *[UNUSED, 0] * (3 - len(slots) // 2)]
        )
    return np.array(rows, np.int32)
