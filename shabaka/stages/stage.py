"""What stages pass on, what a stage is, and how a list of them is run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from shabaka.grammar.conversion.from_brackets import Dependencies
from shabaka.grammar.decoding import ChartInput, Found, Request
from shabaka.lattice.lattice import Lattice, Lattices
from shabaka.lattice.tagging import Route
from shabaka.lattice.weighing import Weighed
from shabaka.lattice.word_types import Analyses, Given
from shabaka.neural.encoder import ArcStates, Encoding, WordStates
from shabaka.treebank.batch import Batch
from shabaka.treebank.errors import InputError, located

# Enough to spread the cost of a call thinly, and few enough to stay in the processor's cache.
_BATCH_WORDS = 1000
# Of no use after the last stage, and much larger than the results.
_DROPPED = "analyses routes weighed word_states chart_input arc_states encoding paths converted"


@dataclass
class ParsingBatch(Batch):
    """An attribute is unset until a stage gives it."""

    # For each sentence, the analyses or the lattice that its file has, if any.
    given_analyses: list[Given | None] = field(default_factory=list)
    given_lattices: list[Lattice] = field(default_factory=list)

    analyses: Analyses = field(init=False)
    # For given arcs: the routes through each of the analyses' words.
    routes: list[list[Route]] = field(init=False)
    weighed: Weighed = field(init=False)
    word_states: WordStates = field(init=False)
    lattices: Lattices = field(init=False)
    chart_input: ChartInput = field(init=False)
    # For each piece of a lattice, the path that the encoder read.
    read_paths: list[Sequence[int]] = field(init=False)
    arc_states: ArcStates = field(init=False)
    encoding: Encoding = field(init=False)
    parses: list[Found] = field(init=False)
    # The chosen path of each lattice, and the chance that each of its arcs is right.
    paths: Lattices = field(init=False)
    chances: list[float] = field(init=False)
    # What the head rules make of the trees. Each list runs through the whole batch.
    converted: Dependencies = field(init=False)
    # What the trees' leaves show, and what the search was asked for.
    treebank_spelling: bool = field(init=False, default=False)
    request: Request = field(init=False)


class Stage(Protocol):
    """It is called once a batch, and fills the columns that it `gives` from those that it `needs`.

    Both name attributes of the batch or of its tokens, between spaces. A stage holds nothing of
    a batch, so threads may share one.
    """

    needs: ClassVar[str]
    gives: ClassVar[str]

    def __call__(self, batch: ParsingBatch) -> None: ...


# None stands for a stage that is left out.
Stages = list[Stage | None]


class Pipeline:
    def __init__(self, given: str, *stages: Stage | None) -> None:
        """`given` names the columns of the input."""
        self.stages, columns = [stage for stage in stages if stage], set(given.split())
        for stage in self.stages:
            if missing := set(stage.needs.split()) - columns:
                raise TypeError(f"no stage gives {type(stage).__name__} its {min(missing)}")
            columns.update(stage.gives.split())

    def fill(self, batch: ParsingBatch) -> ParsingBatch:
        for stage in self.stages:
            stage(batch)
        return batch

    def run(self, batch: ParsingBatch) -> Iterator[ParsingBatch]:
        """The sentences in order, some at a time. Those before a bad one come before its error."""
        offsets, first = batch.words.offsets, 0
        for end in range(1, len(batch) + 1):
            if end == len(batch) or offsets[end] - offsets[first] >= _BATCH_WORDS:
                yield from self._run(batch, range(first, end))
                first = end

    def _run(self, batch: ParsingBatch, sentences: range) -> Iterator[ParsingBatch]:
        try:
            with located(batch.headers[sentences.start].place):
                done = self.fill(batch.select(sentences))
        except InputError:
            if len(sentences) == 1:
                raise
            for i in sentences:
                yield from self._run(batch, range(i, i + 1))
        else:
            for name in _DROPPED.split():
                vars(done).pop(name, None)
            yield done
