"""One run of training: its input files, its checkpoints, its progress and its output."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Generic, Self, TypeVar, get_args

from tqdm import tqdm

from shabaka.corpus.parallel import default_threads
from shabaka.corpus.paths import check_output, work_path
from shabaka.dependency.settings import ALGORITHMS
from shabaka.grammar.training import Cycle
from shabaka.model import ENCODER, Model, Scheme, parser_name
from shabaka.storage.checkpoint import Checkpoint, exclusive
from shabaka.training.options import GrammarOptions, TrainingOptions, listed
from shabaka.treebank.documents import treebank_files
from shabaka.treebank.errors import InputError
from shabaka.treebank.options import values
from shabaka.treebank.reading import ReadOptions, Treebank, read_treebank, read_treebanks

Options = TypeVar("Options", bound=TrainingOptions, covariant=True)

_PARSERS = [parser_name(scheme, each) for scheme in get_args(Scheme) for each in ALGORITHMS]
# The grammar's checkpoint is named after the output alone, and these lie beside it.
_OTHER_STAGES = "segmenter", "guides", "vectors", "lessons", ENCODER, *_PARSERS


class Run(Generic[Options]):
    """What can be wrong with the files' names is refused at once, not after an hour's training."""

    def __init__(self, options: Options, trees_only: bool = False) -> None:
        self.options, self.threads = options, options.threads or default_threads()
        self._files, output = listed(options.files), options.output
        self._reading = ReadOptions(**values(options, ReadOptions), trees_only=trees_only)
        first = work_path(output, ".checkpoint", "train")
        self._checkpoints = {"grammar": first} | {
            stage: first.with_suffix(f".{stage.replace(' ', '-')}.checkpoint")
            for stage in _OTHER_STAGES
        }
        if not self._files:
            raise InputError("there are no treebank files; name at least one")
        if output == "-":
            raise InputError("a model and its checkpoints are files; give -o a file name")
        listing = partial(treebank_files, encoding=options.encoding)
        for path in (output, *self._checkpoints.values()):
            check_output(path, options.input_files(), listing)

    @contextmanager
    def started(self) -> Iterator[Self]:
        """Keeps other runs from the checkpoints, and shows a bar if there are cycles to count."""
        options, cycles = self.options, 0
        if isinstance(options, GrammarOptions) and options.progress:
            cycles = options.grammars * max(options.cycles, 1)
        bar = partial(tqdm, total=cycles, unit="cycle", disable=not cycles or None, leave=False)
        with exclusive(self._checkpoints["grammar"]), bar() as self._bar:
            yield self

    def read(self) -> Treebank:
        return read_treebank(self._files, self._reading).reporting(self.options.warn)

    def read_by_kind(self) -> list[Treebank]:
        treebanks = read_treebanks(self._files, self._reading)
        return [each.reporting(self.options.warn) for each in treebanks]

    def read_dev(self) -> Treebank | None:
        dev, documents = self.options.dev, getattr(self.options, "dev_documents", None)
        if not (dev or documents):
            return None
        reading = replace(self._reading, documents=documents, raw=None)
        treebank = read_treebank([dev] if dev else self._files, reading)
        return treebank.reporting(self.options.warn)

    def checkpoint(self, stage: str, *inputs: object, part: int | None = None) -> Checkpoint:
        """Announces a stage, and gives the checkpoint of it, or of a part, for these inputs."""
        self._bar.set_description_str(f"training the {stage}")
        if part is not None:
            whole, stage = self._checkpoints[stage], f"{stage} {part}"
            self._checkpoints[stage] = whole.with_suffix(f".{part}.checkpoint")
        return Checkpoint(self._checkpoints[stage], *inputs)

    def report(self, progress: Cycle | str) -> None:
        if self._bar.total:
            self._bar.write(str(progress), file=sys.stderr)
        self._bar.update(isinstance(progress, Cycle))

    def save(self, model: Model) -> Model:
        model.record["notes"] = {**model.record["notes"], **(self.options.notes or {})}
        model.save(self.options.output)
        for path in self._checkpoints.values():
            path.unlink(missing_ok=True)
        return model
