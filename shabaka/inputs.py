"""The parser's input files, as sentences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.lattice import Lattice
from shabaka.pipeline import Parser
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, file_name, number_lines, numbered_lines, read_lines
from shabaka.treebank.scripts import Script, detect_script, text_from_buckwalter
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.settings import SETTINGS
from shabaka.treebank.words import sentence_from_marked

# Those that give words for the segmenter to analyze, and then those that give tokens.
WORD_SOURCES = ("text", "lines", "madamira")
SOURCES = (*WORD_SOURCES, "tokens", "conllu", "lattice")


class Input(NamedTuple):
    """A sentence, with the analyses or the lattice that its file gives it."""

    sentence: Sentence
    analyses: Sequence[Sequence[Analysis]] | None = None
    lattice: Lattice | None = None


@dataclass(frozen=True)
class Reader:
    """Reads one of `SOURCES`. Each format's reader is imported only when it is used."""

    parser: Parser
    source: str
    encoding: str
    script: Script | None
    warn: Callable[[str], None]

    def read(self, paths: Sequence[FilePath]) -> Iterator[Input]:
        """Lazily read files. With one sentence a line, an empty line has no words.

        Of several files each is a document, and its number comes before the ids that we give.
        """
        read = {
            "madamira": self._madamira,
            "tokens": self._tokens,
            "conllu": self._conll,
            "lattice": self._lattices,
        }.get(self.source, self._text)
        for document, path in enumerate(paths, 1):
            is_new = is_one_of_many = len(paths) > 1
            for number, item in enumerate(read(path), 1):
                sentence = item.sentence
                keeps_id = self.source == "conllu" and sentence.id
                sentence.id = sentence.id or str(number)
                if is_one_of_many and not keeps_id:
                    sentence.id = f"{document}-{sentence.id}"
                    if is_new and sentence.words:
                        sentence.comments.setdefault("newdoc id", file_name(path))
                        is_new = False
                yield item

    @property
    def _file_script(self) -> Script | None:
        """None leaves it to detection, which only a model of Arabic needs."""
        return self.script or (None if self.parser.model.is_arabic else Script.OTHER)

    def _text(self, path: FilePath) -> Iterator[Input]:
        spell, lines = self._lines(path)
        for number, sentences in enumerate(self.parser.split_lines(map(spell, lines)), 1):
            for sentence in sentences:
                sentence.place = Place(file_name(path), number)
                yield Input(sentence)

    def _tokens(self, path: FilePath) -> Iterator[Input]:
        spell, lines = self._lines(path)
        for number, line in number_lines(lines):
            place = Place(file_name(path), number)
            if self.parser.request.given_tags:
                sentence = _tagged(line, spell, place)
            else:
                sentence = sentence_from_marked(spell(line).split())
            sentence.place = place
            yield Input(sentence)

    def _conll(self, path: FilePath) -> Iterator[Input]:
        from shabaka.treebank.reading import read_conll

        return map(Input, read_conll(path, self.encoding, self._file_script))

    def _lattices(self, path: FilePath) -> Iterator[Input]:
        from shabaka.lattice.reading import read_lattices

        lines = numbered_lines(path, self.encoding)
        for sentence, lattice in read_lattices(lines, file_name(path), self._file_script):
            yield Input(sentence, lattice=lattice)

    def _madamira(self, path: FilePath) -> Iterator[Input]:
        from shabaka.lattice.madamira import read_madamira

        normalization = self.parser.frontend.normalization
        lines = numbered_lines(path, self.encoding)
        for sentence, analyses in read_madamira(lines, file_name(path)):
            by_word = dict(zip(map(id, sentence.words), analyses, strict=True))
            sentence.words = normalization.join_numbers(sentence.words)
            yield Input(sentence, [by_word.get(id(word), []) for word in sentence.words])

    def _lines(self, path: FilePath) -> tuple[Callable[[str], str], Iterator[str]]:
        """What turns the file's text into the model's script, letter for letter, and its lines."""
        script, lines = self.script, read_lines(path, self.encoding)
        if script is None:
            script, sample = self._detect(lines, file_name(path))
            lines = chain(sample, lines)
        return (_from_buckwalter if script is Script.BUCKWALTER else str), lines

    def _detect(self, lines: Iterator[str], name: str) -> tuple[Script | None, list[str]]:
        """The script, if it is not the model's, and the lines that were read to tell."""
        model, sample = self.parser.model, []
        letters = model.grammar.lexicon.vocabulary.common_letters()
        for line in islice(lines, SETTINGS.sample_size):
            sample.append(line)
            if not letters.isdisjoint(line):
                return None, sample
        words = [word for line in sample for word in line.split() if any(map(str.isalpha, word))]
        if self.parser.request.given_tags:
            words = [word.rpartition("/")[0] for word in words]
        script = None
        if model.is_arabic and len(words) >= SETTINGS.least_words:
            script = detect_script((word, "") for word in words)
        if words and script is not Script.BUCKWALTER:
            remedy = "; if it is Buckwalter, add --script buckwalter" if model.is_arabic else ""
            self.warn(f"{name}: the text does not begin in the model's script{remedy}")
        return script, sample


def _from_buckwalter(text: str) -> str:
    return text_from_buckwalter(text, ())


def _tagged(line: str, spell: Callable[[str], str], place: Place) -> Sentence:
    pairs = [token.rpartition("/") for token in line.split()]
    for form, _, tag in pairs:
        if not form:
            raise InputError(
                f"{tag!r} has no tag; write form/TAG, or form/ to leave it open", place
            )
    sentence = sentence_from_marked(spell(form) for form, _, _ in pairs)
    for token, (_, _, tag) in zip(sentence.tokens, pairs, strict=True):
        token.xpos = tag or None
    return sentence
