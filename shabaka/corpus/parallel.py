"""Tasks in parallel, with their results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result", covariant=True)

# Each worker holds a model and its caches, so a large machine is not filled unasked.
_MOST_DEFAULT_THREADS = 8
# Enough for the other threads to stay busy while one has a long sentence.
_TASKS_AHEAD = 64


class Future(Protocol[Result]):
    def done(self) -> bool: ...

    def result(self) -> Result: ...


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_DEFAULT_THREADS)


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    threads: int,
    has_room: Callable[[int], bool] | None = None,
) -> Iterator[Result]:
    """Like `map` on threads, reading only a bounded way ahead, and failing where `map` would."""
    if threads == 1:
        yield from map(function, tasks)
        return
    from concurrent.futures import ThreadPoolExecutor  # Slow to import.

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
    failure = None
    while True:
        try:
            pending.append(next(futures))
        except StopIteration:
            break
        except Exception as error:
            failure = error  # The results before bad input still come out.
            break
        while pending and (pending[0].done() or not has_room(len(pending))):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
    if failure:
        raise failure
