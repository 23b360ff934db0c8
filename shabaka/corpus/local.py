"""A stream of items on this machine's cores.

Threads cannot share the parser's time in Python. So a short stream is parsed on threads, and in a
long one each thread hands its chunks to a worker process once that has started.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing

from shabaka.corpus.chunks import SETTINGS, Item, Result, Work, chunked
from shabaka.corpus.parallel import ordered_map
from shabaka.corpus.workers import Workers


def run_locally(
    function: Work[Item, Result],
    items: Iterable[Item],
    size: Callable[[Item], int],
    threads: int,
    *,
    may_send: bool = True,
    is_ready: Callable[[], bool] = lambda: True,
) -> Generator[list[Result], None, None]:
    """Lazily give the results of `function`, in order and a chunk at a time.

    `may_send` says that it works the same after pickling. While the next item is not
    `is_ready`, nothing is held back for it.
    """
    workers, total, start = Workers(function), 0, time.monotonic()

    def is_full(filled: int) -> bool:
        # The first chunks are small, so that a short input is shared among the threads too.
        is_large = filled >= min(total // (2 * threads), SETTINGS.chunk_size)
        return is_large or time.monotonic() - start > SETTINGS.chunk_seconds or not is_ready()

    def chunks() -> Iterator[list[Item]]:
        nonlocal total, start
        may_hire = may_send and threads > 1
        for chunk, filled in chunked(items, size, is_full):
            # The chunks before this one are the evidence that there is more to share.
            if may_hire and total >= SETTINGS.size_for_workers and is_ready():
                workers.start(threads - (threads <= SETTINGS.most_threads_with_parent))
                may_hire = False
            yield chunk
            total, start = total + filled, time.monotonic()

    def has_room(pending: int) -> bool:
        return pending <= threads * SETTINGS.chunks_ahead and is_ready()

    outcomes = ordered_map(workers.run, chunks(), threads, has_room)
    with closing(workers), closing(outcomes):
        for results, error in outcomes:
            yield results
            if error:
                raise error
