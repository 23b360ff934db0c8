"""Running a job over the input of `parse`, `segment` or `lattice`."""

import select
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import click

from shabaka.cli import common
from shabaka.corpus.items import size
from shabaka.corpus.jobs import Job, Numbering, Output
from shabaka.corpus.parallel import default_threads
from shabaka.corpus.paths import find_inputs, text_files, work_path
from shabaka.corpus.progress import Progress
from shabaka.corpus.reading import Reader
from shabaka.corpus.records import Fields
from shabaka.corpus.workers import run_locally
from shabaka.options import Split
from shabaka.pictures import PAGE_END, reader_start
from shabaka.pipeline import Parser, load
from shabaka.treebank.files import file_name
from shabaka.treebank.options import option, same_as
from shabaka.treebank.reading import ReadOptions

# The options that cannot change a shard. The model and the files count by their content.
_UNRECORDED = ("files", "output", "model", "threads", "scheduler")


@dataclass(frozen=True)
class Stream:
    """Where the input comes from, where it is parsed, and where the output goes."""

    files: tuple[str, ...]
    model: str | None
    output: str
    threads: int | None = option(None, "By default one a core, up to 8.", (1, None))
    source: str | None = "lines"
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

    def load(self, split: Split = "line", **options: Any) -> Parser:
        return load(self.model, split="line" if self.source == "lines" else split, **options)

    def run(self, job: Job) -> None:
        files, camel_db = find_inputs(self.files), job.parser.options.camel_db
        glossary = click.get_current_context().params["glossary"]
        common.protect(self.output, [*self.files, self.model, camel_db, glossary], text_files)
        start, end = "", ""
        if job.target == "html":
            start, end = reader_start(", ".join(map(file_name, self.files))), PAGE_END
        # Results that scroll by on the terminal are progress enough.
        shows_bar = _is_terminal(sys.stderr) and not (
            self.output == "-" and _is_terminal(sys.stdout)
        )
        with closing(Progress(files, self.encoding, shows_bar)) as progress:

            def warn(message: str) -> None:
                progress.clear()
                common.warn(message)

            names = Fields(self.text_field, self.id_field)
            reader = Reader(job.parser, self.source, self.encoding, names, warn)
            items = reader.read(files, len(files) > 1 or files != list(self.files))

            def report(outputs: list[Output]) -> list[Output]:
                for output in outputs:
                    if output.warning:
                        warn(output.warning)
                progress.reach(outputs[-1].place if outputs else None)
                return outputs

            with ExitStack() as stack:
                texts: Iterator[str]
                if self.scheduler is None:
                    threads, is_ready = self._pace()
                    chunks = closing(run_locally(job, items, size, threads, is_ready=is_ready))
                    texts = map(Numbering().text, map(report, stack.enter_context(chunks)))
                else:
                    from shabaka.corpus.cluster import run_on_cluster  # It needs Dask.

                    shards = self._shards(job.parser)
                    run = run_on_cluster(job, items, self.scheduler, *shards, report, warn)
                    texts = stack.enter_context(run)
                with common.writer(self.output, ()) as write:
                    for text in chain([start], texts, [end]):
                        write(text)

    def _pace(self) -> tuple[int, Callable[[], bool]]:
        """The threads, and whether more input is at hand: a program may wait for each answer."""
        if "-" not in self.files:
            return self.threads or default_threads(), lambda: True
        try:
            _has_input()
        except (OSError, TypeError, ValueError):  # Windows cannot tell.
            return self.threads or 1, lambda: True
        return self.threads or default_threads(), _has_input

    def _shards(self, parser: Parser) -> tuple[Path, object]:
        """Their folder, and the options that shape them."""
        context = click.get_current_context()
        name = context.command.name
        options = {k: v for k, v in sorted(context.params.items()) if k not in _UNRECORDED}
        options["glossary"] = parser.parts.glossary  # By its content too.
        # Hidden, if it is in the working folder, which may be an input.
        return work_path(self.output, ".shards", f".{name}"), (name, options)


def _is_terminal(stream: Any) -> bool:
    return stream is not None and stream.isatty()


def _has_input() -> bool:
    return bool(select.select([sys.stdin], [], [], 0)[0])
