"""Held-out parts of a treebank, on which a model errs as it will on new text."""

_LONGEST_RUN = 100


def deal_folds(sentences: int, folds: int = 5) -> list[list[int]]:
    """The numbers of each fold's sentences. A tiny treebank gets fewer folds.

    Folds are dealt runs of sentences, since a document repeats its own rare words. Stages that
    take the default hold out the same sentences, and so know about as much of each.

    >>> deal_folds(5, 2), deal_folds(2), deal_folds(500, 2)[1][99:101]
    ([[0, 1, 2], [3, 4]], [[0], [1]], [199, 300])
    """
    run = min(-(-sentences // folds), _LONGEST_RUN)
    dealt = ([i for i in range(sentences) if i // run % folds == fold] for fold in range(folds))
    return list(filter(None, dealt))
