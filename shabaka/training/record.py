"""What a model records of its training: its sources, its scores, and checksums of its sentences."""

import base64
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from shabaka.dependency.settings import ParserSettings
from shabaka.evaluation.scoring import ScoringOptions, score
from shabaka.grammar.conversion.nodes import bare, with_tokens
from shabaka.grammar.settings import TrainingSettings
from shabaka.model import Model, Scheme
from shabaka.pipeline import Parser
from shabaka.stages.stage import ParsingBatch
from shabaka.storage.section import Section
from shabaka.training.options import ModelOptions, listed
from shabaka.treebank.files import FilePath, file_name
from shabaka.treebank.forms import spelling_key
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Sentence, Token

# Shorter sentences, such as datelines, recur by chance.
_LEAST_LETTERS = 40
_BYTES = 4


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


def source_names(options: ModelOptions) -> dict[str, list[str]]:
    files = {"analyses": options.analyses or (), "unlabelled": options.unlabelled}
    return {key: [Path(file_name(path)).name for path in listed(files[key])] for key in files}


def encoder_record(encoder: Section, teacher: FilePath | None = None) -> dict[str, Any]:
    record = {"schemes": list(encoder.parts["arcs"].parts), **encoder.meta["settings"]}
    return record | ({"teacher": Path(teacher).name} if teacher else {})


def dev_scores(
    model: Model, dev: Mapping[Scheme, Sequence[Sentence]], transformer: FilePath | None = None
) -> dict[str, Any]:
    """By scheme, source of dependencies and metric, on gold tokens with predicted morphology."""
    scores: dict[str, Any] = {}
    for scheme, gold in dev.items():
        for source in model.sources(scheme):
            found = parsed_tokens(
                Parser(model, scheme=scheme, deps=source, transformer=transformer), gold
            )
            scores.setdefault(scheme, {})[source] = attachment_scores(gold, found)
    return scores


def parsed_tokens(parser: Parser, gold: Sequence[Sentence]) -> list[list[Token]]:
    """What it makes of their bare tokens."""
    batch = ParsingBatch.of(list(map(bare, gold)))
    return [each.tokens for each in parser.results(parser.from_tokens, batch)]


def attachment_scores(gold: Sequence[Sentence], found: Iterable[list[Token]]) -> dict[str, float]:
    system = [with_tokens(*pair) for pair in zip(gold, found, strict=True)]
    scores = score(gold, system, ScoringOptions(exact_forms=False))
    return {metric: round(scores[metric].f1, 2) for metric in ("UAS", "LAS")}


def fingerprints(sentences: Iterable[Sentence], recorded: str = "") -> str:
    """Checksums by which a model recognizes its training sentences, without holding their text."""
    checksums = {*map(_checksum, sentences)} | _unpacked(recorded)
    return base64.b64encode(b"".join(sorted(checksums))).decode()


def count_recorded(sentences: Iterable[Sentence], recorded: str) -> int:
    """How many of the sentences are among those that `fingerprints` was given."""
    known = _unpacked(recorded)
    return sum(_checksum(sentence) in known for sentence in sentences)


def _unpacked(recorded: str) -> set[bytes]:
    packed = base64.b64decode(recorded)
    return {packed[start : start + _BYTES] for start in range(0, len(packed), _BYTES)}


def _checksum(sentence: Sentence) -> bytes:
    """Of the letters alone, so that neither format nor tokenization changes it."""
    key = spelling_key("".join([word.form for word in sentence.words]))
    letters = "".join(filter(str.isalpha, key))
    return zlib.crc32(letters.encode()).to_bytes(_BYTES) if len(letters) >= _LEAST_LETTERS else b""
