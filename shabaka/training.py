"""Training a model from treebank files."""

from __future__ import annotations

import hashlib
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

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
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath, file_name
from shabaka.treebank.reading import Treebank
from shabaka.treebank.scripts import Script
from shabaka.treebank.tree import Tree


def is_arabic(treebank: Treebank) -> bool:
    return bool(treebank.record["script"] != Script.OTHER)


def default_preparation(treebank: Treebank) -> Preparation:
    """For Arabic, reduced tags and the function tags that the CATiB converter reads."""
    if is_arabic(treebank):
        return Preparation(tag_set="bies+det", function_tags=tuple(sorted(FUNCTION_TAGS)))
    return Preparation()


def train_model(
    treebank: Treebank,
    *,
    segmenter: bool = True,
    analyses: FilePath | None = None,
    encoding: str = "utf-8",
    normalization: Mapping[str, bool] | None = None,
    dev: Treebank | None = None,
    preparation: Preparation | None = None,
    settings: TrainingSettings | None = None,
    threads: int = 1,
    checkpoint: Path | None = None,
    notes: dict[str, str] | None = None,
    report: Callable[[Cycle], None] = lambda cycle: None,
    warn: Callable[[str], None] = warnings.warn,
) -> Model:
    """Train a grammar and, unless told not to, the segmenter that lets it parse raw text.

    `analyses` is an outside analyzer's file for the treebank's text, and `normalization` turns
    steps on or off. Once the model is saved, `remove_checkpoints` clears up.
    """
    preparation = preparation or default_preparation(treebank)
    settings = settings or TrainingSettings()
    fitted = trained = None
    if segmenter:
        from shabaka import segmenter_training  # Slow to import.

        fitted = segmenter_training.learn_normalization(treebank, normalization or {}, warn)
        fitted.change_treebank(dev.sentences if dev else ())
    # Before any training, so that a bad tree is found at once.
    trees = _clean_trees(treebank, preparation)
    dev_trees = _clean_trees(dev, preparation) if dev else None
    if fitted:
        path = checkpoint and _segmenter_checkpoint(checkpoint)
        trained = segmenter_training.train_segmenter(
            treebank.sentences, fitted, analyses, encoding, path
        )
    grammar, history = train_grammar(
        trees,
        preparation,
        settings,
        dev=_dev(dev_trees, threads) if dev_trees else None,
        threads=threads,
        checkpoint_path=checkpoint,
        report=report,
    )
    record: dict[str, Any] = {
        "notes": notes or {},
        "release": version("shabaka"),
        "treebank": treebank.record,
        "analyses": Path(file_name(analyses)).name if analyses else None,
        "dev": dev.record if dev else None,
        "settings": asdict(settings),
        "history": [cycle._asdict() for cycle in history],
    }
    if fitted and trained:
        fitted = replace(fitted, lexicon=trained.lexicon)
    return Model(grammar, trained, fitted, is_arabic(treebank), record)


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


def _dev(gold: list[Tree], threads: int) -> Dev:
    lattices = [Lattice.from_tokens([leaf.form or "" for leaf in tree.leaves()]) for tree in gold]

    def bracket_f1(grammar: Grammar) -> float:
        parses = ordered_map(ChartParser(grammar).parse, lattices, threads)
        return score_brackets(gold, (parse.candidates[0].tree for parse in parses)).f1

    return Dev(bracket_f1, hashlib.sha256(repr(gold).encode()).hexdigest())
