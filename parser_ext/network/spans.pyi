from shabaka.parser_ext.arrays import Floats

def span_gaps(scores: Floats, gaps: Floats) -> None:
    """How far the best binary tree with each span is behind the best of all, both ways round.

    A tree scores the sum of `scores[start, end]` over its spans of two tokens or more.
    """

def best_heads(scores: Floats) -> list[int]:
    """The best projective tree with one root (Eisner 1996), by `scores[token, head]`."""
