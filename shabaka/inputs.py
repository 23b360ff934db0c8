"""The parser's input files, as sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice

from shabaka.model import Model
from shabaka.pipeline import Parser
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, file_name, number_lines, read_lines
from shabaka.treebank.scripts import Script, detect_script, text_from_buckwalter
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.words import sentence_from_marked

RAW_SOURCES = ("text", "lines")
SOURCES = (*RAW_SOURCES, "tokens", "conllu")

# Lines that tell a file's script, and the fewest words that can.
_SAMPLE_LINES = 50
_LEAST_WORDS = 5


def read_inputs(
    parser: Parser,
    paths: Sequence[FilePath],
    source: str,
    encoding: str,
    script: Script | None,
    warn: Callable[[str], None],
) -> Iterator[Sentence]:
    """Lazily read one of `SOURCES`. With one sentence a line, an empty line has no words.

    Of several files each is a document, and its number comes before its sentences' ids.
    """
    for document, path in enumerate(paths, 1):
        is_new = is_one_of_many = len(paths) > 1
        for sentence in _read(parser, path, source, encoding, script, warn):
            if is_one_of_many and source != "conllu":
                sentence.id = f"{document}-{sentence.id}"
                if is_new and sentence.words:
                    sentence.comments["newdoc id"], is_new = file_name(path), False
            yield sentence


def _read(
    parser: Parser,
    path: FilePath,
    source: str,
    encoding: str,
    script: Script | None,
    warn: Callable[[str], None],
) -> Iterator[Sentence]:
    name = file_name(path)
    if source == "conllu":
        from shabaka.treebank.reading import read_conll  # Slow to import.

        for number, sentence in enumerate(read_conll(path, encoding), 1):
            sentence.id = sentence.id or str(number)
            yield sentence
        return
    lines = _in_script(parser.model, read_lines(path, encoding), script, name, warn)
    if source == "tokens":
        for number, line in number_lines(lines):
            place = Place(name, number)
            sentence = (
                _tagged(line, place)
                if parser.request.given_tags
                else sentence_from_marked(line.split())
            )
            sentence.id, sentence.place = str(number), place
            yield sentence
        return
    for number, sentences in enumerate(parser.split_lines(lines), 1):
        for sentence in sentences or [Sentence([], "", str(number))] * (source == "lines"):
            sentence.place = Place(name, number)
            yield sentence


def _tagged(line: str, place: Place) -> Sentence:
    pairs = [token.rpartition("/") for token in line.split()]
    for form, _, tag in pairs:
        if not form:
            raise InputError(
                f"{tag!r} has no tag; write form/TAG, or form/ to leave it open", place
            )
    sentence = sentence_from_marked(form for form, _, _ in pairs)
    for token, (_, _, tag) in zip(sentence.tokens, pairs, strict=True):
        token.xpos = tag or None
    return sentence


def _in_script(
    model: Model,
    lines: Iterator[str],
    script: Script | None,
    name: str,
    warn: Callable[[str], None],
) -> Iterable[str]:
    """Buckwalter becomes Arabic script, letter for letter, so offsets hold."""
    sample = []
    if script is None:
        letters = model.grammar.lexicon.vocabulary.common_letters()
        for line in islice(lines, _SAMPLE_LINES):
            sample.append(line)
            if not letters.isdisjoint(line):
                return chain(sample, lines)
        words = [word for line in sample for word in line.split() if any(map(str.isalpha, word))]
        if model.is_arabic and len(words) >= _LEAST_WORDS:
            script = detect_script((word, "") for word in words)
        if words and script is not Script.BUCKWALTER:
            remedy = "; if it is Buckwalter, add --script buckwalter" if model.is_arabic else ""
            warn(f"{name}: the text does not begin in the model's script{remedy}")
    whole = chain(sample, lines)
    if script is Script.BUCKWALTER:
        return (text_from_buckwalter(line, ()) for line in whole)
    return whole
