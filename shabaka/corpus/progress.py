"""A progress bar over the lines of the input."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, NoReturn

from shabaka.corpus.parallel import SETTINGS
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import file_name, read_lines

if TYPE_CHECKING:
    from tqdm import tqdm


class Progress:
    """Appears once a run has lasted a while. Files are then counted, to give the time left."""

    def __init__(self, files: Sequence[str], encoding: str, is_shown: bool) -> None:
        self._files, self._encoding, self._is_shown = files, encoding, is_shown
        self._start = time.monotonic()
        self._bar: tqdm[NoReturn] | None = None
        self._lines_before: dict[str, int] = {}
        self._total: int | None = None

    def reach(self, place: Place | None) -> None:
        if not self._is_shown or place is None:
            return
        if self._bar is None:
            if time.monotonic() - self._start < SETTINGS.progress_delay:
                return
            from tqdm import tqdm  # Slow to import.

            self._bar = tqdm(unit=" lines", initial=place.line or 0, leave=False, smoothing=0.05)
            Thread(target=self._count, daemon=True).start()
        done = self._lines_before.get(place.file, 0) + (place.line or 0)
        self._bar.total = self._total
        self._bar.update(max(done - self._bar.n, 0))

    def _count(self) -> None:
        """This is a thousand times as quick as parsing. A pipe cannot be read twice."""
        total = 0
        with suppress(InputError):  # The parser reports it, in its turn.
            for path in self._files:
                self._lines_before[file_name(path)] = total
                if path == "-" or not Path(path).is_file():
                    return
                total += sum(1 for _ in read_lines(path, self._encoding))
            self._total = total

    def clear(self) -> None:
        """Make room for a message."""
        if self._bar is not None:
            self._bar.clear()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
