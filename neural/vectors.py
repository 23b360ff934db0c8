"""Token vectors learned from raw text (Levy and Goldberg 2014, with positions)."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from shabaka.neural.settings import VectorSettings
from shabaka.treebank.forms import token_key

_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+|\S")


class Vectors(NamedTuple):
    """A row for each key. Its entries have a mean square of 1."""

    keys: list[str]
    values: NDArray[np.float32]


def learn_vectors(
    lines: Iterable[str], segment: Callable[[str], Sequence[str]], settings: VectorSettings
) -> Vectors:
    """Factor the positive mutual information of tokens and their neighbours.

    `segment` gives the tokens of a word out of context.
    """
    from scipy import sparse
    from scipy.sparse.linalg import svds

    keys, text = _tokens(lines, segment, settings)
    size = min(settings.tokens, int((np.bincount(text) >= settings.least_count).sum()))
    width = min(settings.contexts, size)
    if min(size, width) <= settings.size:
        return Vectors([], np.zeros((0, settings.size), np.float32))
    blocks = []
    for offset in range(1, settings.window + 1):
        for own, other in ((text[offset:], text[:-offset]), (text[:-offset], text[offset:])):
            kept = (own < size) & (other < width)
            ones = np.ones(kept.sum(), np.float32)
            blocks.append(sparse.csr_array((ones, (own[kept], other[kept])), (size, width)))
    counts = sparse.hstack(blocks).tocoo()
    contexts = counts.sum(0) ** settings.smoothing
    expected = counts.sum(1)[counts.row] * (contexts / contexts.sum())[counts.col]
    counts.data = np.log(counts.data / expected).clip(0).astype(np.float32)
    counts.eliminate_zeros()
    # Otherwise the commonest tokens, which have the most contexts, would decide the axes.
    counts.data /= np.sqrt(np.bincount(counts.row, counts.data**2))[counts.row]
    left, values, _ = svds(counts.tocsr(), settings.size, tol=1e-3, random_state=0)
    vectors = (left - left.mean(0)) * np.sqrt(values)
    vectors /= np.sqrt(np.square(vectors).mean(1, keepdims=True)) + 1e-9
    return Vectors(keys[:size], vectors.astype(np.float32))


def _tokens(
    lines: Iterable[str], segment: Callable[[str], Sequence[str]], settings: VectorSettings
) -> tuple[list[str], NDArray[np.int32]]:
    """The keys, commonest first, and the text as their numbers."""
    words: dict[str, int] = defaultdict(count().__next__)
    running = array("i")
    for line in lines:
        if found := _WORD.findall(line):
            running.extend(map(words.__getitem__, [*found, "\n"]))
    numbers: dict[str, int] = defaultdict(count().__next__)
    flat, sizes = array("i"), array("i")
    for word, seen in zip(words, np.bincount(running).tolist(), strict=True):
        forms = segment(word) if seen >= settings.least_segmented and word[0].isalpha() else [word]
        flat.extend([numbers[token_key(form)] for form in forms])
        sizes.append(len(forms))
    lengths = np.array(sizes, np.int64)[running]
    shifts = np.cumsum(sizes, dtype=np.int64)[running] - np.cumsum(lengths)
    text = np.array(flat, np.int32)[np.repeat(shifts, lengths) + np.arange(lengths.sum())]
    order, keys = np.argsort(-np.bincount(text), kind="stable"), list(numbers)
    return [keys[i] for i in order], np.argsort(order).astype(np.int32)[text]
