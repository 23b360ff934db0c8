"""Tasks in parallel, with their results in order."""

import atexit
import gc
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

from shabaka.treebank.errors import UntilError

Task = TypeVar("Task")
Result = TypeVar("Result", covariant=True)

# Each worker holds a model and its caches, so a large machine is not filled unasked.
_MOST_DEFAULT_THREADS = 8
# Enough for the other threads to stay busy while one has a long sentence.
_TASKS_AHEAD = 64


class Future(Protocol[Result]):
    def done(self) -> bool: ...

    def result(self) -> Result: ...


def tune_process() -> None:
    """For a process that is ours alone, a command or a worker, before numpy is imported."""
    # Nothing gains from BLAS threads, and starting them slows numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Trees have no cycles, so frequent searches for some are wasted.
    gc.set_threshold(2_000_000, 100, 100)
    # Freeing the model and its caches one by one would add a tenth of a second to the exit.
    atexit.register(gc.freeze)


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_DEFAULT_THREADS)


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    threads: int,
    has_room: Callable[[int], bool] | None = None,
) -> Generator[Result, None, None]:
    """Like `map` on threads, reading only a bounded way ahead, and failing where `map` would."""
    if threads == 1:
        yield from map(function, tasks)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        futures = (pool.submit(function, task) for task in tasks)
        yield from in_order(futures, has_room or (lambda count: count <= threads * _TASKS_AHEAD))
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
