"""Word vectors learned from raw text, by factoring the counts of each word's neighbours."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from typing import Literal

import numpy as np
from numpy.typing import NDArray

# Positive mutual information (Levy and Goldberg 2014), or the roots of the counts (after Schütze
# 1995), whose clusters follow the parts of speech more closely.
Weighting = Literal["information", "roots"]

_SMOOTHING = 0.75  # Levy, Goldberg and Dagan's (2015)


def number_words(runs: Iterable[Iterable[str]]) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct words, commonest first, and the whole text as their numbers."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    text = np.array(array("i", map(numbers.__getitem__, chain.from_iterable(runs))), np.int32)
    order, words = np.argsort(-np.bincount(text), kind="stable"), list(numbers)
    return [words[i] for i in order], np.argsort(order).astype(np.int32)[text]


def learn_vectors(
    text: NDArray[np.int32],
    words: int,
    contexts: NDArray[np.intp],
    size: int,
    window: int,
    weighting: Weighting,
) -> NDArray[np.float32]:
    """For the first `words` words, from the neighbours at each place in the window.

    `contexts` has what each word counts as when it is a neighbour, or -1 for nothing. The
    entries of a vector have a mean square of 1.
    """
    from scipy import sparse  # Slow to import, and only training needs it.
    from scipy.sparse.linalg import svds

    # The factoring needs more rows and columns than a vector has entries.
    shape, blocks = (max(words, size + 1), max(contexts.max(initial=0), size) + 1), []
    neighbours = contexts.astype(np.int32)[text]
    for offset in range(1, window + 1):
        earlier, later = slice(-offset), slice(offset, None)
        for own, other in ((text[later], neighbours[earlier]), (text[earlier], neighbours[later])):
            kept = (own < words) & (other >= 0)
            ones = np.ones(kept.sum(), np.float32)
            blocks.append(sparse.csr_array((ones, (own[kept], other[kept])), shape))
    counts = sparse.hstack(blocks).tocoo()
    if weighting == "roots":
        roots = np.sqrt(counts.data)
        weights = roots / (np.bincount(counts.col, roots) + 1)[counts.col] ** 0.25
    else:
        shares = counts.sum(0) ** _SMOOTHING
        expected = counts.sum(1)[counts.row] * (shares[counts.col] / shares.sum())
        weights = np.log(counts.data / expected).clip(0)
    counts.data = weights.astype(np.float32)
    counts.eliminate_zeros()
    if not counts.nnz:
        return np.zeros((words, size), np.float32)
    # Otherwise the commonest words, which have the most contexts, would decide the axes.
    counts.data /= np.sqrt(np.bincount(counts.row, counts.data**2))[counts.row]
    left, values, right = svds(counts.tocsr(), size, tol=1e-3, random_state=0)
    vectors = (counts @ right.T if weighting == "roots" else left * np.sqrt(values))[:words]
    vectors -= vectors.mean(0)
    vectors /= np.sqrt(np.square(vectors).mean(1, keepdims=True)) + 1e-9
    return np.asarray(vectors, np.float32)
