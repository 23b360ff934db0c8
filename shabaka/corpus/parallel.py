"""Tasks in parallel, with their results in order.

A chunk of items is the task of a thread, a worker process and a cluster alike.
"""

import atexit
import gc
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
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
    # Each worker holds a model and its caches, so a large machine is not filled unasked.
    most_default_threads: int = 8
    # For each thread: enough to keep the others busy while one has a long sentence.
    chunks_ahead: int = 8
    tasks_ahead: int = 64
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


def tune_process() -> None:
    """For a process that is ours alone, a command or a worker, before numpy is imported."""
    # Nothing gains from BLAS threads, and starting them slows numpy's import.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # Trees have no cycles, so frequent searches for some are wasted.
    gc.set_threshold(2_000_000, 100, 100)
    # Freeing the model and its caches one by one would add a tenth of a second to the exit.
    atexit.register(gc.freeze)


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, SETTINGS.most_default_threads)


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


def ordered_map(
    function: Callable[[Item], Result],
    tasks: Iterable[Item],
    threads: int,
    has_room: Callable[[int], bool] | None = None,
) -> Generator[Result, None, None]:
    """Like `map` on threads, reading only a bounded way ahead, and failing where `map` would."""
    if threads == 1:
        yield from map(function, tasks)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        ahead = threads * SETTINGS.tasks_ahead
        futures = (pool.submit(function, task) for task in tasks)
        yield from in_order(futures, has_room or (lambda count: count <= ahead))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order(
    futures: Iterator[Future[Result]], has_room: Callable[[int], bool]
) -> Iterator[Result]:
    """The results of futures, of which one more is drawn if the number pending `has_room`."""
    pending: deque[Future[Result]] = deque()
    drawn = UntilError(futures)
    for future in drawn:
        pending.append(future)
        while pending and (pending[0].done() or not has_room(len(pending))):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
    drawn.finish()
