"""A stream of items on this machine's cores.

Half of the parser's time is Python, which threads cannot share. So a short stream is parsed on
threads, and in a long one each thread hands its batches to a worker process once that has started.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain

from shabaka.corpus.batches import Batch, Item, Outcome, Result, Work, batched, run_batch
from shabaka.corpus.parallel import ordered_map
from shabaka.corpus.settings import SETTINGS


def run_locally(
    function: Work[Item, Result],
    items: Iterable[Item],
    size: Callable[[Item], int],
    threads: int,
    *,
    may_send: bool = True,
    is_ready: Callable[[], bool] = lambda: True,
) -> Generator[list[Result], None, None]:
    """Lazily give the results of `function`, in order and a batch at a time.

    `may_send` says that it works the same after pickling. While the next item is not
    `is_ready`, nothing is held back for it.
    """
    batches = _growing(items, size, threads, is_ready)
    if threads == 1:
        outcomes = (run_batch(function, batch) for batch in batches)
    else:
        outcomes = _in_parallel(function, batches, threads, may_send, is_ready)
    with closing(outcomes):
        for outcome in outcomes:
            yield outcome.results
            if outcome.error:
                raise outcome.error


def _growing(
    items: Iterable[Item], size: Callable[[Item], int], threads: int, is_ready: Callable[[], bool]
) -> Iterator[Batch[Item]]:
    """The first batches are small, so that a short input is shared among the threads too."""
    total, start = 0, time.monotonic()

    def is_full(filled: int) -> bool:
        is_late = time.monotonic() - start > SETTINGS.batch_seconds
        return (
            filled >= min(total // (2 * threads), SETTINGS.batch_size) or is_late or not is_ready()
        )

    for batch in batched(items, size, is_full):
        yield batch
        total, start = total + batch.size, time.monotonic()


def _in_parallel(
    function: Work[Item, Result],
    batches: Iterator[Batch[Item]],
    threads: int,
    may_send: bool,
    is_ready: Callable[[], bool],
) -> Generator[Outcome[Result], None, None]:
    total = 0
    for first in batches:
        total += first.size
        if total > SETTINGS.unthreaded_size and is_ready():
            break
        yield run_batch(function, first)
    else:
        return
    workers = None

    def hiring(stack: ExitStack) -> Iterator[Batch[Item]]:
        nonlocal workers
        total = 0
        for batch in chain([first], batches):
            # The batches before this one are the evidence that there is more to share.
            if may_send and not workers and total >= SETTINGS.size_for_workers and is_ready():
                from shabaka.corpus.workers import Workers  # Slow to import.

                workers = stack.enter_context(closing(Workers(function)))
                workers.start(threads - (threads <= SETTINGS.most_threads_with_parent))
            total += batch.size
            yield batch

    def run(batch: Batch[Item]) -> Callable[[], Outcome[Result]]:
        if workers and (sent := workers.run(batch)):
            return sent
        outcome = run_batch(function, batch)
        return lambda: outcome

    def has_room(pending: int) -> bool:
        return pending <= threads * SETTINGS.batches_ahead and is_ready()

    with ExitStack() as stack:
        for finished in ordered_map(run, hiring(stack), threads, has_room):
            yield finished()
