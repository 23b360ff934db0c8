"""Training a model from treebank files."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shabaka.checkpoints import stage_path
from shabaka.dependency.settings import ParserSettings
from shabaka.evaluation.brackets import score_brackets
from shabaka.fingerprints import fingerprints
from shabaka.grammar.conversion import FUNCTION_TAGS
from shabaka.grammar.decoding import ChartParser
from shabaka.grammar.history import Cycle
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.product import Grammar
from shabaka.grammar.settings import TrainingSettings
from shabaka.grammar.training import Dev, train_grammar
from shabaka.lattice.lattice import Lattice
from shabaka.lattice.lemmas import Lemmatizer
from shabaka.model import ENCODER, LEMMATIZER, Model
from shabaka.parallel import ordered_map
from shabaka.storage.checkpoint import digest
from shabaka.training_sentences import TrainingSentences, clean_trees
from shabaka.treebank.files import FilePath, file_name
from shabaka.treebank.reading import Treebank
from shabaka.treebank.schemes import unknown_labels
from shabaka.treebank.scripts import Script
from shabaka.treebank.tree import Tree

if TYPE_CHECKING:
    from shabaka.lattice.segmenter import Segmenter


def default_preparation(treebank: Treebank) -> Preparation:
    """For Arabic, reduced tags and the function tags that the CATiB converter reads."""
    if treebank.is_arabic:
        return Preparation(tag_set="bies+det", function_tags=tuple(sorted(FUNCTION_TAGS)))
    if treebank.record["script"] == Script.ARABIC:  # Arabic's spelling variants are not its own.
        return Preparation(keep_diacritics=True, fold_alif=False)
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


@dataclass(frozen=True)
class Run:
    """What every stage of a training run shares."""

    preparation: Preparation
    settings: TrainingSettings = field(default_factory=TrainingSettings)
    threads: int = 1
    checkpoint: Path | None = None
    report: Callable[[Cycle | str], None] = lambda progress: None
    announce: Callable[[str], None] = lambda stage: None
    warn: Callable[[str], None] = warnings.warn
    # Whether to train an encoder, or None to go by the treebanks' size; and its epochs.
    encoder: bool | None = None
    epochs: int | None = None


def train_grammar_model(treebank: Treebank, dev: Treebank | None, run: Run) -> Model:
    """A grammar alone, for text that is already segmented."""
    trees = clean_trees(treebank, run.preparation)
    if treebank.is_arabic and (unknown := unknown_labels(treebank.sentences, treebank.kind)):
        run.warn(f"{unknown}; the model's dependencies will take them for nouns")
    dev_trees = clean_trees(dev, run.preparation) if dev else []
    forms = ([leaf.form or "" for leaf in tree.leaves()] for tree in dev_trees)
    scorer = _dev(dev_trees, list(map(Lattice.from_tokens, forms)), run.threads) if dev else None
    grammar, history = _train_grammar(trees, None, scorer, run)
    record = new_record(treebank, dev, run.settings) | history
    return Model(grammar, None, None, treebank.is_arabic, record)


def train_model(
    treebanks: Sequence[Treebank], dev: Treebank | None, options: SegmenterOptions, run: Run
) -> Model:
    """Every stage, for raw Arabic.

    The first treebank trains the segmenter, the lemmatizer and, if it is UD, the UD parsers. All
    of them, as CATiB, train the grammar and the CATiB parsers. The encoder learns both schemes.
    """
    # These are slow to import, and the first imports this module.
    from shabaka.dependency_training import dev_scores, train_guided_parsers
    from shabaka.encoder_training import train_encoder, wants_encoder
    from shabaka.segmenter_training import learn_normalization, train_or_resume

    first, *others = treebanks
    has_encoder = wants_encoder(treebanks, run)
    normalization = learn_normalization(first, options.normalization, run.warn)
    for other in [*others, dev] if dev else others:
        other.require_arabic("can be added to Arabic")
        normalization.change_treebank(other.sentences)
    # Before any training, so that a bad tree is found at once.
    sentences = TrainingSentences.of(treebanks, run.preparation)
    dev_sentences = TrainingSentences.of([dev], run.preparation) if dev else None

    run.announce("training the segmenter")
    path = run.checkpoint and stage_path(run.checkpoint, "segmenter")
    segmenter, tagged = train_or_resume(
        first.sentences, normalization, options, run.threads, path, run.warn
    )
    normalization = replace(normalization, lexicon=segmenter.lexicon)
    lemmatizer = Lemmatizer.learn(each.tokens for each in first.sentences)
    tagged = [lattice for lattice in tagged if lattice.arcs]
    sentences.predict(tagged + _tagged(segmenter, others), lemmatizer, held_out=len(tagged))
    scorer = None
    if dev and dev_sentences:
        dev_sentences.predict(_tagged(segmenter, [dev]), lemmatizer)
        scorer = _dev(dev_sentences.trees, dev_sentences.lattices, run.threads)

    grammar, history = _train_grammar(sentences.trees, sentences.hints(), scorer, run)
    packed = {}
    if has_encoder:
        packed[ENCODER] = train_encoder(treebanks, sentences, segmenter, options, run)
    packed |= train_guided_parsers(sentences, run)
    if lemmatizer:
        packed[LEMMATIZER] = lemmatizer.to_section()
    record = new_record(first, dev, run.settings) | history
    record["other_treebanks"] = [each.record for each in others]
    record["segmenter"] = options.record()
    if has_encoder:
        record[ENCODER] = {"schemes": list(sentences.gold), **packed[ENCODER].meta["settings"]}
    record["fingerprints"] = fingerprints(s for each in treebanks for s in each.sentences)
    model = Model(grammar, segmenter, normalization, True, record, packed)
    if dev_sentences:
        record["dev_scores"] = dev_scores(model, dev_sentences, run.threads)
    return model


def new_record(
    treebank: Treebank, dev: Treebank | None, settings: TrainingSettings | ParserSettings
) -> dict[str, Any]:
    return {
        "notes": {},
        "release": version("shabaka"),
        "language": treebank.record["language"],
        "treebank": treebank.record,
        "dev": dev.record if dev else None,
        "settings": asdict(settings),
    }


def _train_grammar(
    trees: list[Tree], hints: list[list[str]] | None, dev: Dev | None, run: Run
) -> tuple[Grammar, dict[str, Any]]:
    """The grammar, and its part of the model's record."""
    run.announce("training the grammar")
    grammar, history = train_grammar(
        trees,
        run.preparation,
        run.settings,
        hints=hints,
        dev=dev,
        threads=run.threads,
        checkpoint_path=run.checkpoint,
        report=run.report,
    )
    return grammar, {"history": [cycle._asdict() for cycle in history]}


def _tagged(segmenter: Segmenter, treebanks: Sequence[Treebank]) -> list[Lattice]:
    sentences = (sentence for each in treebanks for sentence in each.sentences if sentence.words)
    return [segmenter.tag(Lattice.from_sentence(sentence)) for sentence in sentences]


def _dev(gold: list[Tree], lattices: list[Lattice], threads: int) -> Dev:
    def bracket_f1(grammar: Grammar) -> float:
        parses = ordered_map(ChartParser(grammar).parse, lattices, threads)
        return score_brackets(gold, (parse.candidates[0].tree for parse in parses)).f1

    return Dev(bracket_f1, digest(gold))
