"""A stream of items on this machine's cores.

Threads cannot share the parser's time in Python. So a short stream is parsed on threads, and in a
long one each thread hands its chunks to a worker: a fresh interpreter with pipes of its own.

The pools of `concurrent.futures` and loky outlive a parent that is killed, and wait for ever if a
worker dies while it answers, since all share one pipe. The former needs a main guard too.
"""

import os
import pickle
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Generic

from shabaka.corpus.parallel import (
    SETTINGS,
    Item,
    Outcome,
    Result,
    Work,
    chunked,
    ordered_map,
    run_chunk,
    tune_process,
)

_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; import shabaka.corpus.workers as w; w.serve()"
_Process = subprocess.Popen[bytes]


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


class Workers(Generic[Item, Result]):
    """Processes that run one function. Threads may share them."""

    def __init__(self, function: Work[Item, Result]) -> None:
        self._function, self._is_closed = function, False
        self._processes: list[_Process] = []
        self._idle: SimpleQueue[_Process] = SimpleQueue()

    def start(self, count: int) -> None:
        """Returns at once. A worker that cannot start leaves its share to the threads."""
        if getattr(sys, "frozen", False) or not sys.executable:
            return  # The executable is the application itself.
        try:
            function = pickle.dumps(self._function)
            for _ in range(count):
                process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    # Ctrl-C is for the parent alone, which then ends its workers.
                    process_group=0,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
                self._processes.append(process)
                Thread(target=self._enlist, args=[process, function], daemon=True).start()
        except (OSError, TypeError, AttributeError, pickle.PicklingError) as error:
            self._warn(error)

    def _enlist(self, process: _Process, function: bytes) -> None:
        try:
            _, error = _ask(process, function)
        except (ChildProcessError, ValueError) as ending:  # It has ended, or we have closed it.
            error = ending
        if error:
            self._warn(error)
        else:
            self._idle.put(process)

    def _warn(self, cause: Exception) -> None:
        if not self._is_closed:
            message = f"a worker process did not start ({cause}), so parsing will be slower"
            warnings.warn(message, RuntimeWarning, stacklevel=1)

    def run(self, items: list[Item]) -> Outcome[Result]:
        """In a worker if one is idle, and else in this thread."""
        try:
            process = self._idle.get_nowait()
        except Empty:
            return run_chunk(self._function, items)
        outcome = _ask(process, items)
        self._idle.put(process)
        return outcome

    def close(self) -> None:
        self._is_closed = True
        for process in self._processes:
            process.kill()
        for process in self._processes:
            with suppress(OSError), process:  # Leaving closes its pipes and waits for it.
                pass


def _ask(process: _Process, message: object) -> Outcome[Any]:
    assert process.stdin and process.stdout
    try:
        process.stdin.write(pickle.dumps(message))
        process.stdin.flush()
        outcome: Outcome[Any] = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        process.kill()  # in case it is only its answer that is broken
        raise ChildProcessError(
            f"a worker process ended with status {process.wait()}; "
            "if memory ran out, use fewer threads"
        ) from None
    return outcome


def serve() -> None:
    """A worker's life: a function, and then chunks, until its parent ends."""
    tune_process()
    answers = os.fdopen(os.dup(1), "wb")
    sys.stdout = sys.stderr  # What a library prints must not mix with the answers.
    messages: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=[messages], daemon=True).start()
    functions, error = run_chunk(lambda recipes: map(pickle.loads, recipes), [messages.get()])
    outcome: Outcome[Any] = [], error
    with suppress(OSError):
        while True:
            answers.write(pickle.dumps(outcome))
            answers.flush()
            items = messages.get()  # None come to a worker that failed to load.
            outcome = run_chunk(functions[0], items)
    os._exit(1)


def _listen(messages: SimpleQueue[Any]) -> None:
    """On a thread of its own, to see the parent's end even in the middle of a chunk."""
    # Not through sys.stdin, whose lock the interpreter needs if it has to exit.
    with suppress(Exception), os.fdopen(os.dup(0), "rb") as source:
        while True:
            messages.put(pickle.load(source))
    os._exit(0)
