"""Parsing every condition, and timing each as if it ran alone."""

from collections.abc import Callable, Sequence
from time import thread_time
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from shabaka.corpus.parallel import ordered_map
from shabaka.experiments.comparison.conditions import Condition
from shabaka.lattice.lattice import Arc, Lattices
from shabaka.pipeline import Parser
from shabaka.result import ParsedSentence
from shabaka.stages.stage import ParsingBatch


class Outcome(NamedTuple):
    """`seconds` are of processor time."""

    sentence: ParsedSentence
    seconds: float


def run_conditions(
    parser: Parser,
    conditions: Sequence[Condition],
    sentences: int,
    threads: int,
    progress: Callable[[], object],
) -> list[tuple[Outcome, ...]]:
    """Each condition's outcomes. They take turns at a sentence, so a busy machine slows all alike.

    Conditions that give a sentence the same lattice share one search, and each is charged for it.
    """

    def run(index: int) -> list[Outcome]:
        searched: dict[tuple[Arc, ...], Outcome] = {}
        outcomes = []
        for condition in conditions:
            # Untimed, or the first to meet a word would pay for filling the others' caches.
            sentence, lattice = condition.prepare(index)
            if lattice is None:
                parser.parse_tokens(sentence)
            start = thread_time()
            sentence, lattice = condition.prepare(index)
            prepared = thread_time()
            if lattice is None:
                outcomes.append(Outcome(parser.parse_tokens(sentence), thread_time() - start))
                continue
            key = tuple(lattice.arcs)
            if key not in searched:
                batch = ParsingBatch.of_words([sentence])
                batch.lattices = Lattices.of([lattice])
                [parsed] = parser.results(parser.from_tagged_lattices, batch)
                searched[key] = Outcome(parsed, thread_time() - prepared)
            parsed, seconds = searched[key]
            outcomes.append(Outcome(parsed, seconds + prepared - start))
        return outcomes

    by_sentence = []
    # BLAS threads would do work that `thread_time` does not count.
    with threadpool_limits(1):
        for outcomes in ordered_map(run, range(sentences), threads):
            by_sentence.append(outcomes)
            progress()
    return list(zip(*by_sentence, strict=True))
