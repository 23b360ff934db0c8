"""Training a model from treebank files."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shabaka.conversion import with_brackets
from shabaka.evaluation.brackets import score_brackets
from shabaka.grammar.conversion import FUNCTION_TAGS
from shabaka.grammar.decoding import ChartParser
from shabaka.grammar.history import Cycle
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.product import Grammar
from shabaka.grammar.settings import TrainingSettings
from shabaka.grammar.training import Dev, train_grammar
from shabaka.lattice.lattice import Lattice
from shabaka.model import Model
from shabaka.parallel import ordered_map
from shabaka.storage.checkpoint import digest
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath, file_name
from shabaka.treebank.reading import Treebank
from shabaka.treebank.scripts import Script
from shabaka.treebank.tree import Tree

if TYPE_CHECKING:
    from shabaka.lattice.segmenter import Segmenter


def is_arabic(treebank: Treebank) -> bool:
    return bool(treebank.record["script"] != Script.OTHER)


def default_preparation(treebank: Treebank) -> Preparation:
    """For Arabic, reduced tags and the function tags that the CATiB converter reads."""
    if is_arabic(treebank):
        return Preparation(tag_set="bies+det", function_tags=tuple(sorted(FUNCTION_TAGS)))
    return Preparation()


@dataclass(frozen=True)
class SegmenterOptions:
    """`analyses` is an outside analyzer's file for the treebank's text, `unlabelled` are files of
    any raw Arabic, and `normalization` turns steps on or off."""

    analyses: FilePath | None = None
    unlabelled: Sequence[FilePath] = ()
    normalization: Mapping[str, bool] = field(default_factory=dict)
    encoding: str = "utf-8"

    def record(self) -> dict[str, list[str]]:
        files = {
            "analyses": [self.analyses] if self.analyses else [],
            "unlabelled": self.unlabelled,
        }
        return {key: [Path(file_name(path)).name for path in files[key]] for key in files}


def train_model(
    treebank: Treebank,
    segmenter: SegmenterOptions | None,
    *,
    dev: Treebank | None = None,
    preparation: Preparation | None = None,
    settings: TrainingSettings | None = None,
    threads: int = 1,
    checkpoint: Path | None = None,
    notes: dict[str, str] | None = None,
    report: Callable[[Cycle], None] = lambda cycle: None,
    warn: Callable[[str], None] = warnings.warn,
) -> Model:
    """Train a grammar and, given its options, the segmenter that lets it parse raw text.

    Once the model is saved, `remove_checkpoints` clears up.
    """
    preparation = preparation or default_preparation(treebank)
    settings = settings or TrainingSettings()
    normalization = trained = hints = None
    if segmenter:
        from shabaka.segmenter_training import learn_normalization, train_or_resume  # Slow.

        normalization = learn_normalization(treebank, segmenter.normalization, warn)
        normalization.change_treebank(dev.sentences if dev else ())
    # Before any training, so that a bad tree is found at once.
    trees = _clean_trees(treebank, preparation)
    dev_trees = _clean_trees(dev, preparation) if dev else []
    dev_lattices = [Lattice.from_tokens(_forms(tree)) for tree in dev_trees]
    if segmenter and normalization:
        path = checkpoint and _segmenter_checkpoint(checkpoint)
        trained, in_a_row = train_or_resume(
            treebank.sentences, normalization, segmenter, threads, path
        )
        normalization = replace(normalization, lexicon=trained.lexicon)
        remaining = iter(in_a_row)
        hints = [list(islice(remaining, len(tree.leaves()))) for tree in trees]
        if dev:
            dev_lattices = _tagged(trained, dev, dev_trees)
    grammar, history = train_grammar(
        trees,
        preparation,
        settings,
        hints=hints,
        dev=_dev(dev_trees, dev_lattices, threads) if dev else None,
        threads=threads,
        checkpoint_path=checkpoint,
        report=report,
    )
    record: dict[str, Any] = {
        "notes": notes or {},
        "release": version("shabaka"),
        "treebank": treebank.record,
        "segmenter": segmenter and segmenter.record(),
        "dev": dev.record if dev else None,
        "settings": asdict(settings),
        "history": [cycle._asdict() for cycle in history],
    }
    return Model(grammar, trained, normalization, is_arabic(treebank), record)


def remove_checkpoints(checkpoint: Path) -> None:
    for path in (checkpoint, _segmenter_checkpoint(checkpoint)):
        path.unlink(missing_ok=True)


def _segmenter_checkpoint(checkpoint: Path) -> Path:
    return checkpoint.with_name(f"{checkpoint.stem}.segmenter{checkpoint.suffix}")


def _clean_trees(treebank: Treebank, preparation: Preparation) -> list[Tree]:
    trees = (with_brackets(sentence, treebank.kind).tree for sentence in treebank.sentences)
    cleaned = [clean for tree in trees if tree and (clean := preparation.clean(tree))]
    if not cleaned:
        files = ", ".join(treebank.record["files"])
        raise InputError(f"{files}: there are no trees; give a treebank that has some")
    return cleaned


def _forms(tree: Tree) -> list[str]:
    return [leaf.form or "" for leaf in tree.leaves()]


def _tagged(segmenter: Segmenter, dev: Treebank, trees: list[Tree]) -> list[Lattice]:
    """The dev tokens with their hints, spelled as the leaves that they are scored against."""
    tagged = (segmenter.tag(Lattice.from_sentence(each)) for each in dev.sentences if each.words)
    return [
        Lattice([arc._replace(form=f) for arc, f in zip(lattice.arcs, _forms(tree), strict=True)])
        for lattice, tree in zip(tagged, trees, strict=True)
    ]


def _dev(gold: list[Tree], lattices: list[Lattice], threads: int) -> Dev:
    def bracket_f1(grammar: Grammar) -> float:
        parses = ordered_map(ChartParser(grammar).parse, lattices, threads)
        return score_brackets(gold, (parse.candidates[0].tree for parse in parses)).f1

    return Dev(bracket_f1, digest(gold))
