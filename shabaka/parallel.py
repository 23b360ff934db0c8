"""Threads over sentences."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

# Python's share of the work leaves little to gain from more.
_MOST_DEFAULT_THREADS = 8
# Enough for the other threads to stay busy while one has a long sentence.
_TASKS_AHEAD = 64


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_DEFAULT_THREADS)


def ordered_map(
    function: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Iterator[Result]:
    """Like `map`, reading only a bounded way ahead, and failing where `map` would."""
    if threads == 1:
        yield from map(function, tasks)
        return
    from concurrent.futures import Future, ThreadPoolExecutor  # Slow to import.

    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)

    def futures() -> Iterator[Future[Result]]:
        try:
            for task in tasks:
                yield pool.submit(function, task)
        except Exception as error:
            # The results before bad input still come out, and then the error.
            failed: Future[Result] = Future()
            failed.set_exception(error)
            yield failed

    try:
        for future in futures():
            pending.append(future)
            while pending and (pending[0].done() or len(pending) > threads * _TASKS_AHEAD):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
