"""The choices and tuned constants of the dependency parsers.

The constants were chosen by LAS and training time on PADT dev, in UD and in CATiB.
"""

from dataclasses import dataclass, replace
from typing import Literal, get_args

Algorithm = Literal["arc-eager", "easy-first"]
Configuration = Literal["rich", "paper"]
ALGORITHMS: tuple[Algorithm, ...] = get_args(Algorithm)
CONFIGURATIONS: tuple[Configuration, ...] = get_args(Configuration)


@dataclass(frozen=True)
class ParserSettings:
    epochs: int = 4
    seed: int = 0

    # AdaGrad's rate falls evenly to zero, which does the work of averaging.
    rate: float = 0.4
    damping: float = 1.0
    margin: float = 8.0
    dropout: float = 0.1
    least_gradient: float = 0.15
    # An unknown feature's chance of being kept, for each unit of its gradient.
    admission: float = 0.3
    # After the first epoch, the chance of following a wrong move (Goldberg and Nivre 2012).
    exploration: float = 0.9
    # A small treebank gets more epochs, up to this many tokens in all.
    least_tokens: int = 400_000
    most_epochs: int = 30

    # After this share of the epochs only the most useful features stay, and no more are added.
    pruning_time: float = 0.6
    most_move_features: int = 200_000
    most_label_features: int = 50_000

    # The commonest forms are classes of their own, as in CATIBEX.
    function_words: int = 100

    # In training, guides come from small grammars that each leave out a fold.
    guide_folds: int = 2
    guide_cycles: int = 4

    def for_strong_guides(self) -> "ParserSettings":
        """A parser that mostly follows its guide needs few features."""
        return replace(self, most_move_features=100_000, most_label_features=30_000, epochs=3)
