"""A chunk of items is the unit of work of a thread, a worker process and a cluster alike."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from shabaka.treebank.errors import UntilError

Item = TypeVar("Item")
Result = TypeVar("Result")
# A generator, so that the results before an error are kept.
Work = Callable[[list[Item]], Iterable[Result]]
# The results of a chunk, and the error that stopped it.
Outcome = tuple[list[Result], Exception | None]


class CorpusSettings(NamedTuple):
    """Sizes are in characters, of which a core parses about 50,000 a second."""

    # A quarter of a second: handing it over costs 2% of that, and the last one is soon done.
    chunk_size: int = 10_000
    # A source that takes longer than this over a chunk is the slower side, so it goes as it is.
    chunk_seconds: float = 0.1
    # What an item costs besides its text, so that empty lines fill a chunk too.
    item_size: int = 20
    # For each thread: enough to keep the others busy while one has a long sentence.
    chunks_ahead: int = 8
    # A worker takes half a second to start, and threads alone lose that much on this.
    size_for_workers: int = 100_000
    # Up to this many threads, the parent is one of the workers. With more, its parsing would
    # hold the GIL while the others wait to be fed.
    most_threads_with_parent: int = 3
    # Five seconds: long beside Dask's cost for a task, and little to lose in a failure.
    shard_size: int = 200_000
    # For each thread of a cluster: one at work, one waiting, and one behind a slow shard.
    shards_ahead: int = 3
    # Shorter runs need no progress bar, and are spared its import.
    progress_delay: float = 1.0


SETTINGS = CorpusSettings()


def chunked(
    items: Iterable[Item], size: Callable[[Item], int], is_full: Callable[[int], bool]
) -> Iterator[tuple[list[Item], int]]:
    """Chunks with their sizes. The items before bad input come before its error."""
    readable, chunk, filled = UntilError(items), [], 0
    for item in readable:
        chunk.append(item)
        if is_full(filled := filled + size(item) + SETTINGS.item_size):
            yield chunk, filled
            chunk, filled = [], 0
    if chunk:
        yield chunk, filled
    readable.finish()


def run_chunk(function: Work[Item, Result], items: list[Item]) -> Outcome[Result]:
    results = UntilError(function(items))
    return list(results), results.error
