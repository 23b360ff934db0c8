"""Running a job over the input of `parse` or `lattice`."""

import select
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import click

from shabaka.cli import common
from shabaka.corpus.items import Item, size
from shabaka.corpus.jobs import Job, Numbering, Output
from shabaka.corpus.local import run_locally
from shabaka.corpus.parallel import default_threads
from shabaka.corpus.paths import find_inputs, text_files, work_path
from shabaka.corpus.progress import Progress
from shabaka.corpus.reading import Reader
from shabaka.corpus.records import Fields
from shabaka.treebank.files import file_name
from shabaka.treebank.options import option, same_as
from shabaka.treebank.reading import ReadOptions

# The options that cannot change a shard. The model and the files count by their content.
_UNRECORDED = ("files", "output", "model", "threads", "scheduler")


@dataclass(frozen=True)
class Stream:
    """Where the input comes from, where it is parsed, and where the output goes."""

    files: tuple[str, ...]
    output: str
    source: str | None
    threads: int | None
    text_field: str = option(Fields().text, "In JSON Lines, that of the text.")
    id_field: str = option(Fields().id, "In JSON Lines, that of the id.")
    encoding: str = same_as(ReadOptions, "encoding")
    scheduler: str | None = option(
        None,
        "Run on this Dask cluster, a shard at a time. Repeat the command to resume.",
        metavar="ADDRESS",
    )

    def __post_init__(self) -> None:
        if self.scheduler == "":
            raise click.UsageError("--scheduler is empty; give the scheduler's address")
        if self.scheduler is not None and self.output == "-":
            raise click.UsageError("--scheduler needs -o, beside which it keeps its shards")
        if self.scheduler is not None and self.threads:
            raise click.UsageError("--threads does nothing with --scheduler; leave it out")
        if self.source not in (None, "jsonl") and (self.text_field, self.id_field) != Fields():
            raise click.UsageError("--text-field and --id-field need --from jsonl")

    def run(self, job: Job, also_read: Sequence[str | None]) -> None:
        files = find_inputs(self.files)
        common.protect(self.output, [*self.files, *also_read], text_files)
        start, end = job.frame(", ".join(map(file_name, self.files)))
        # Results that scroll by on the terminal are progress enough.
        shows_bar = _is_terminal(sys.stderr) and not (
            self.output == "-" and _is_terminal(sys.stdout)
        )
        with closing(Progress(files, self.encoding, shows_bar)) as progress:
            warn = progress.above(common.warn)
            names = Fields(self.text_field, self.id_field)
            reader = Reader(job.parser, self.source, self.encoding, names, warn)
            items = reader.read(files, len(files) > 1 or files != list(self.files))

            def report(outputs: list[Output]) -> None:
                for output in outputs:
                    if output.warning:
                        warn(output.warning)
                progress.reach(outputs[-1].place if outputs else None)

            if self.scheduler is not None:
                self._on_cluster(job, items, self.scheduler, (start, end), report, warn)
                return
            threads, is_ready = self._pace()
            numbering = Numbering()
            with (
                common.writer(self.output, ()) as write,
                closing(run_locally(job, items, size, threads, is_ready=is_ready)) as batches,
            ):
                write(start)
                for outputs in batches:
                    write(numbering.text(outputs))
                    report(outputs)
                write(end)

    def _pace(self) -> tuple[int, Callable[[], bool]]:
        """The threads, and whether more input is at hand: a program may wait for each answer."""
        if "-" not in self.files:
            return self.threads or default_threads(), lambda: True
        try:
            _has_input()
        except (OSError, TypeError, ValueError):  # Windows cannot tell.
            return self.threads or 1, lambda: True
        return self.threads or default_threads(), _has_input

    def _on_cluster(
        self,
        job: Job,
        items: Iterator[Item],
        address: str,
        frame: tuple[str, str],
        report: Callable[[list[Output]], None],
        warn: Callable[[str], None],
    ) -> None:
        from shabaka.corpus.cluster import RELEASE, run_on_cluster  # Slow to import.
        from shabaka.corpus.shards import Shards
        from shabaka.storage.checkpoint import exclusive

        context, origin = click.get_current_context(), job.parser.model.origin
        options = {k: v for k, v in sorted(context.params.items()) if k not in _UNRECORDED}
        # Hidden, if it is in the working folder, which may be an input.
        folder = work_path(self.output, ".shards", f".{context.command.name}")
        with exclusive(folder):
            identity = RELEASE, context.command.name, origin and origin.digest, options
            shards = Shards(folder, identity)
            with closing(run_on_cluster(job, items, address, shards, warn)) as batches:
                for outputs in batches:
                    report(outputs)
            with common.writer(self.output, ()) as write:
                write(frame[0])
                for text in shards.texts():
                    write(text)
                write(frame[1])
            shards.remove()


def _is_terminal(stream: Any) -> bool:
    return stream is not None and stream.isatty()


def _has_input() -> bool:
    return bool(select.select([sys.stdin], [], [], 0)[0])
