"""From treebank files to a saved model: what the three `shabaka train` commands do."""

import os
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from tqdm import tqdm

from shabaka.checkpoints import checkpoint_paths
from shabaka.dependency.attributes import Spec
from shabaka.dependency.settings import ParserSettings
from shabaka.dependency_training import ParserOptions, train_parser_model
from shabaka.grammar.history import Cycle
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.settings import TrainingSettings
from shabaka.lattice.camel import CamelAnalyzer
from shabaka.lattice.camel_database import database_file
from shabaka.lattice.camel_matching import Matcher
from shabaka.model import Model
from shabaka.parallel import default_threads
from shabaka.stages.parts import open_analyzer
from shabaka.storage.checkpoint import exclusive
from shabaka.training import (
    Run,
    SegmenterOptions,
    default_preparation,
    train_grammar_model,
    train_model,
)
from shabaka.training_options import (
    DependencyOptions,
    Files,
    GrammarOptions,
    ModelOptions,
    checked,
)
from shabaka.treebank.documents import treebank_files
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.reading import ReadOptions, Treebank, read_treebank, read_treebanks
from shabaka.treebank.schemes import unknown_labels
from shabaka.treebank.scripts import Script
from shabaka.user_files import check_output, report_skipped, work_path

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_INPUTS = ("dev", "documents", "dev_documents", "raw", "analyses")


def train(files: Files, output: FilePath, **options: Unpack[ModelOptions]) -> Model:
    """Train every stage for raw Arabic, from PATB brackets, CATiB or UD, and save the model.

    The keywords are the options of `shabaka train all`. A stopped run resumes when it is repeated.
    """
    job = _Job(files, output, checked(options, ModelOptions))
    with exclusive(job.checkpoint):
        treebanks = [report_skipped(t, job.warn) for t in read_treebanks(job.files, job.reading)]
        segmenter, dev = SegmenterOptions(**job.options_of(SegmenterOptions)), job.dev()
        with job.run(treebanks[0]) as run:
            return job.save(train_model(treebanks, dev, segmenter, run))


def train_grammar(files: Files, output: FilePath, **options: Unpack[GrammarOptions]) -> Model:
    """Train and save a grammar alone, in any language, as `shabaka train grammar` does."""
    job = _Job(files, output, checked(options, GrammarOptions))
    job.reading = replace(job.reading, trees_only=True)
    with exclusive(job.checkpoint):
        treebank, dev = job.read(job.files, job.reading), job.dev()
        with job.run(treebank) as run:
            return job.save(train_grammar_model(treebank, dev, run))


def train_dependencies(
    files: Files, output: FilePath, **options: Unpack[DependencyOptions]
) -> Model:
    """Train and save one dependency parser, for tagged tokens, as `shabaka train deps` does."""
    job = _Job(files, output, checked(options, DependencyOptions))
    given = job.options
    settings = ParserSettings(**job.options_of(ParserSettings))
    choices = ParserOptions(
        algorithm=given.get("parser", ParserOptions.algorithm),
        spec=Spec.parse(given["features"]) if "features" in given else None,
        settings=replace(settings, least_tokens=0) if "epochs" in given else settings,
        **job.options_of(ParserOptions),
    )
    with exclusive(job.checkpoint):
        camel = open_analyzer(given.get("analyzer", "builtin"), given.get("camel_db"))
        treebank = job.read(job.files, job.reading)
        if treebank.kind == (choices.scheme or treebank.kind) != "brackets" and (
            unknown := unknown_labels(treebank.sentences, treebank.kind)
        ):
            job.warn(f"{unknown}; they are learned as they stand")
        model = train_parser_model(
            treebank,
            choices,
            dev=job.dev(),
            matcher=Matcher(camel) if isinstance(camel, CamelAnalyzer) else None,
            threads=job.threads,
            checkpoint=job.checkpoint,
        )
        return job.save(model)


class _Job:
    """The files and options of one training. What can be wrong with them is refused at once."""

    def __init__(self, files: Files, output: FilePath, options: Mapping[str, Any]) -> None:
        self.files, self.output, self.options = _listed(files), output, dict(options)
        self.options["unlabelled"] = _listed(options.get("unlabelled", ()))
        if "script" in options:
            self.options["script"] = Script(options["script"])
        if "function_tags" in options:
            self.options["function_tags"] = tuple(sorted(options["function_tags"]))
        self.warn = options.get("warn", warnings.warn)
        self.threads: int = options.get("threads") or default_threads()
        self.checkpoint = work_path(output, ".checkpoint", "train")
        self.reading = ReadOptions(**self.options_of(ReadOptions))

        if not self.files:
            raise InputError("there are no treebank files; name at least one")
        if output == "-":
            raise InputError("a model and its checkpoints are files; give -o a file name")
        inputs = [*self.files, *map(options.get, _INPUTS), *self.options["unlabelled"]]
        inputs.append(database_file(options.get("camel_db")))
        for path in (output, *checkpoint_paths(self.checkpoint)):
            check_output(path, inputs, partial(treebank_files, encoding=self.reading.encoding))
        if "dev_documents" in options and not options.keys() & {"dev", "documents"}:
            raise InputError("--dev-documents needs --dev, or --documents for training")

    def options_of(self, kind: "type[DataclassInstance]") -> dict[str, Any]:
        """The given options that are named as fields of the class."""
        return {f.name: self.options[f.name] for f in fields(kind) if f.name in self.options}

    def read(self, files: Sequence[FilePath], reading: ReadOptions) -> Treebank:
        return report_skipped(read_treebank(files, reading), self.warn)

    def dev(self) -> Treebank | None:
        dev, documents = self.options.get("dev"), self.options.get("dev_documents")
        if not (dev or documents):
            return None
        reading = replace(self.reading, documents=documents, raw=None)
        return self.read([dev] if dev else self.files, reading)

    @contextmanager
    def run(self, treebank: Treebank) -> Iterator[Run]:
        settings = TrainingSettings(**self.options_of(TrainingSettings))
        is_quiet = not self.options.get("progress", True)
        total = settings.grammars * max(settings.cycles, 1)
        with tqdm(total=total, unit="cycle", disable=is_quiet or None, leave=False) as bar:

            def report(progress: Cycle | str) -> None:
                if not is_quiet:
                    bar.write(str(progress), file=sys.stderr)
                bar.update(isinstance(progress, Cycle))

            yield Run(
                replace(default_preparation(treebank), **self.options_of(Preparation)),
                settings,
                self.threads,
                self.checkpoint,
                report,
                bar.set_description_str,
                self.warn,
                self.options.get("encoder"),
                self.options.get("epochs"),
            )

    def save(self, model: Model) -> Model:
        model.record["notes"] = dict(self.options.get("notes", {}))
        model.save(self.output)
        for path in checkpoint_paths(self.checkpoint):
            path.unlink(missing_ok=True)
        return model


def _listed(files: Files) -> list[FilePath]:
    return [files] if isinstance(files, str | os.PathLike) else list(files)
