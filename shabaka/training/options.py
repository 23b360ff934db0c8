"""The arguments of the training functions, which are the options of `shabaka train`."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

from shabaka.dependency.settings import Algorithm, Configuration, ParserSettings
from shabaka.grammar.conversion import FUNCTION_TAGS
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.settings import TrainingSettings
from shabaka.model import Scheme
from shabaka.morphology.camel import database_file
from shabaka.neural.settings import EncoderSettings, TeachingSettings
from shabaka.options import AnalyzerName, AnalyzerOptions, ScriptName, WordOptions
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath
from shabaka.treebank.options import Checked, option, same_as, values
from shabaka.treebank.reading import ReadOptions, Treebank
from shabaka.treebank.scripts import Script

Files = FilePath | Sequence[FilePath]
Condition = Literal["gold", "predicted", "g+p"]


def listed(files: Files) -> list[FilePath]:
    return [files] if isinstance(files, str | os.PathLike) else list(files)


@dataclass(frozen=True)
class TrainingOptions(Checked):
    """`warn` is told of what is skipped."""

    files: Files
    output: FilePath
    _: KW_ONLY
    dev: FilePath | None = option(
        None, "Report scores on it. A grammar keeps its best cycle.", metavar="TREEBANK"
    )
    seed: int = option(TrainingSettings.seed, "The same seed gives the same model.", (0, None))
    threads: int | None = option(None, "By default one a core, up to 8.", (1, None))
    documents: FilePath | None = same_as(ReadOptions, "documents")
    skip_malformed: bool = same_as(ReadOptions, "skip_malformed")
    encoding: str = same_as(ReadOptions, "encoding")
    script: ScriptName | Script | None = same_as(ReadOptions, "script")
    language: str | None = same_as(ReadOptions, "language")
    notes: Mapping[str, str] | None = option(
        None,
        "Recorded in the model: its source or licence, say.",
        flags="--note",
        metavar="NAME TEXT",
        type=(str, str),
        multiple=True,
        convert=dict,
    )
    warn: Callable[[str], None] = warnings.warn

    def input_files(self) -> list[FilePath | None]:
        named = "dev documents dev_documents raw analyses unlabelled files teacher model".split()  # noqa: SIM905
        given = vars(self)
        files = [path for name in named for path in listed(given.get(name) or ())]
        return [*files, database_file(given.get("camel_db"))]


@dataclass(frozen=True, kw_only=True)
class GrammarOptions(TrainingOptions):
    """`progress` shows a bar on a terminal, and a line a cycle, on standard error."""

    cycles: int = option(TrainingSettings.cycles, "Split-merge cycles.", (0, 8))
    grammars: int = option(TrainingSettings.grammars, "Grammars in the product.", (1, None))
    dev_documents: FilePath | None = option(
        None, "The documents of --dev, or else of TREEBANK, to use as dev.", metavar="LIST"
    )
    raw: FilePath | None = same_as(ReadOptions, "raw")
    keep_diacritics: bool | None = option(
        None, "In the lexicon; for Arabic, stripped.", flags="--keep-diacritics/--strip-diacritics"
    )
    fold_alif: bool | None = option(
        None, "Treat أ, إ, آ and ٱ as ا, as by default for Arabic.", flags="--fold-alif/--keep-alif"
    )
    fold_hamza: bool = option(False, "Treat ؤ and ئ as ء.", flags="--fold-hamza/--keep-hamza")
    tag_set: Literal["full", "bies", "bies+det"] | None = option(
        None, "By default bies+det for Arabic, and else full."
    )
    function_tags: Sequence[str] | None = option(
        None,
        "Those that stay. By default, for Arabic, those that CATiB needs.",
        metavar="TAG,...|none",
        convert=lambda text: () if text.lower() == "none" else text.replace(",", " ").split(),
    )
    binarization: Literal["left", "right"] = option(
        Preparation.binarization, "The side on which the added brackets nest."
    )
    horizontal: int = option(Preparation.horizontal, "Markovization: sisters remembered.", (0, 2))
    vertical: int = option(Preparation.vertical, "Markovization: ancestors remembered.", (0, 2))
    progress: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.dev_documents and not (self.dev or self.documents):
            raise InputError("--dev-documents needs --dev, or --documents for training")

    @property
    def settings(self) -> TrainingSettings:
        return TrainingSettings(**values(self, TrainingSettings))

    def preparation(self, treebank: Treebank) -> Preparation:
        """Arabic has by default reduced tags, and the function tags that the head rules read."""
        usual: dict[str, Any] = {}
        if treebank.is_arabic:
            usual = {"tag_set": "bies+det", "function_tags": FUNCTION_TAGS}
        elif treebank.record["script"] == Script.ARABIC:  # Arabic's variants are not its own.
            usual = {"keep_diacritics": True, "fold_alif": False}
        given = {name: own for name, own in values(self, Preparation).items() if own is not None}
        chosen = Preparation(**usual | given)
        return replace(chosen, function_tags=tuple(sorted(chosen.function_tags)))


@dataclass(frozen=True, kw_only=True)
class ModelOptions(GrammarOptions):
    analyses: FilePath | None = option(
        None, "MADAMIRA's output, or lattices, for the treebank's text (see convert --to lines)."
    )
    unlabelled: Files = option(
        (),
        "Any raw Arabic, from which word clusters, affixes and vectors are learned. The "
        "segmenter also learns from its sentences that have their vowels.",
        multiple=True,
    )
    lexicon: bool = option(
        True,
        "Give tokens the built-in lexicon's analyses. Off, and with --analyses, words are split "
        "by rule and tagged as the treebank tags them.",
    )
    normalization: Mapping[str, bool] | None = same_as(AnalyzerOptions, "normalization")
    encoder: bool | None = option(
        None,
        "Train the neural encoder, which needs torch. By default one is trained from "
        f"{EncoderSettings.least_tokens:,} tokens or more.",
    )
    epochs: int | None = option(
        None, f"The encoder's: {EncoderSettings.epochs}, and fewer with the next two.", (1, None)
    )
    transformer: str | None = option(
        None,
        "Build the encoder on this pretrained one, named as on a model hub or by its folder.",
        metavar="NAME",
    )
    teacher: FilePath | None = option(
        None,
        "A model, such as large, whose parses of the unlabelled text the encoder learns too.",
        metavar="MODEL",
    )
    taught_words: int = option(
        TeachingSettings.words, "How much of it the teacher parses.", (1, None)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.transformer or self.teacher) and self.encoder is False:
            raise InputError("--transformer and --teacher train an encoder; leave out --no-encoder")
        if self.teacher and not self.unlabelled:
            raise InputError("the teacher needs text to parse; give some with --unlabelled")


@dataclass(frozen=True, kw_only=True)
class AdaptingOptions(GrammarOptions):
    """The grammar's options count only if there are brackets enough for a new one."""

    model: FilePath | None = option(
        None,
        "The model to go on from: a file, or large. By default the bundled one.",
        metavar="MODEL",
    )
    transformer: FilePath | None = same_as(WordOptions, "transformer")
    epochs: int | None = option(None, "The encoder's.", (1, None))


@dataclass(frozen=True, kw_only=True)
class DependencyOptions(TrainingOptions):
    parser: Algorithm = option("arc-eager", "The transition system.")
    features: str | None = option(
        None,
        "A tag set and features, as in CORE12+DET2+LMM+PERSON+FN*NGR. By default those that the "
        "treebank has without an analyzer.",
        metavar="SPEC",
    )
    condition: Condition = option(
        "gold", "Train on the treebank's morphology, on a tagger's, or on both."
    )
    configuration: Configuration = option(
        "rich", "The feature templates: ours, or those of Marton, Habash and Rambow (2013)."
    )
    scheme: Scheme | None = option(None, "By default UD for UD, and else CATiB.")
    analyzer: AnalyzerName = option(
        "builtin", "With camel, the features that the treebank lacks come from CAMeL's analyses."
    )
    camel_db: FilePath | None = same_as(AnalyzerOptions, "camel_db")
    epochs: int | None = option(
        None, f"By default {ParserSettings.epochs}, and more for a small treebank.", (1, None)
    )

    @property
    def settings(self) -> ParserSettings:
        settings = ParserSettings(seed=self.seed)
        return replace(settings, epochs=self.epochs, least_tokens=0) if self.epochs else settings
