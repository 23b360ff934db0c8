"""The record of training."""

from typing import NamedTuple


class Cycle(NamedTuple):
    """The outcome of one cycle of one grammar, both counted from 1."""

    grammar: int
    cycle: int
    substates: int
    likelihood: float  # of the training trees, as a natural logarithm
    dev_f1: float | None

    def __str__(self) -> str:
        dev = "" if self.dev_f1 is None else f", dev F1 {self.dev_f1:.2f}"
        return (
            f"grammar {self.grammar}, cycle {self.cycle}: {self.substates} substates, "
            f"log likelihood {self.likelihood:.0f}{dev}"
        )
