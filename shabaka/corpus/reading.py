"""The parser's input files, as raw text or as sentences."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from io import StringIO
from itertools import count, islice, tee

from shabaka.corpus.items import Document, Input, Item, Passage
from shabaka.corpus.parallel import SETTINGS as CORPUS
from shabaka.corpus.records import Fields, read_records, tell_source
from shabaka.lattice.madamira import read_madamira
from shabaka.lattice.passages import read_passages
from shabaka.lattice.reading import read_lattices
from shabaka.pipeline import Parser
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.batch import unanalyzed, written
from shabaka.treebank.errors import InputError, Place, located
from shabaka.treebank.files import file_name, number_lines, numbered_lines, read_lines
from shabaka.treebank.reading import read_conll
from shabaka.treebank.scripts import Script, speller
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.settings import SETTINGS
from shabaka.treebank.words import sentence_from_marked, split_tokens

# Those that give words for the segmenter to analyze, and then those that give tokens.
WORD_SOURCES = ("text", "lines", "jsonl", "madamira")
TOKEN_SOURCES = ("tokens", "conllu", "lattice")
SOURCES = (*WORD_SOURCES, *TOKEN_SOURCES)
_TAG = re.compile(r"/[^\s/]*+(?!\S)")


@dataclass(frozen=True)
class Reader:
    """Reads one of `SOURCES`; with None, each file as text or as JSON Lines, whichever it is."""

    parser: Parser
    source: str | None
    encoding: str
    fields: Fields
    warn: Callable[[str], None]
    _numbers: Iterator[int] = field(default_factory=count)

    def read(self, paths: Sequence[str], are_documents: bool) -> Iterator[Item]:
        """Lazily read files. With one sentence a line, an empty line has no words.

        Where the files `are_documents`, a file's number comes before the ids that we give.
        """
        read = {
            "madamira": self._madamira,
            "tokens": self._tokens,
            "conllu": self._conll,
            "lattice": self._lattices,
        }.get(self.source or "")
        for number, path in enumerate(paths, 1):
            name, prefix = (file_name(path), f"{number}-") if are_documents else (None, "")
            document = Document(next(self._numbers), name, prefix)
            with located(Place(file_name(path))):
                if read:
                    yield from self._with_ids(read(path, document))
                    continue
                for passage in self._passages(path, document):
                    # The sentences of a long one are shared among the workers.
                    is_long = passage.size() > CORPUS.chunk_size
                    yield from passage.inputs(self.parser) if is_long else [passage]

    def _with_ids(self, items: Iterator[Input]) -> Iterator[Input]:
        is_new = True
        for number, item in enumerate(items, 1):
            sentence = item.sentence
            if not (self.source == "conllu" and sentence.id):
                sentence.id = f"{item.document.prefix}{sentence.id or number}"
                if is_new and sentence.words:
                    item.document.announce(sentence)
                    is_new = False
            yield item

    def _passages(self, path: str, document: Document) -> Iterator[Passage]:
        self.parser.parts.require_segmenter()  # Without one, no remedy for the file would help.
        lines, source, name = read_lines(path, self.encoding), self.source, file_name(path)
        if source is None:
            source, lines = tell_source(lines, name)
        return (self._records if source == "jsonl" else self._text)(lines, name, document)

    def _text(self, lines: Iterator[str], name: str, document: Document) -> Iterator[Passage]:
        is_new, lines = document.id is not None, self._watched(lines, name)
        passages = read_passages(lines, self.parser.options.split, self.parser.script)
        for text, offset, line in passages:
            passage = Passage(document, text, offset, Place(name, line), is_first=False)
            if is_new and self._has_words(passage):
                passage, is_new = passage._replace(is_first=True), False
            yield passage

    def _has_words(self, passage: Passage) -> bool:
        # Splitting is the workers' job, and one Arabic letter settles the question.
        return any("ا" <= letter <= "غ" for letter in passage.text) or any(
            item.sentence.words for item in passage.inputs(self.parser)
        )

    def _records(self, lines: Iterator[str], name: str, file: Document) -> Iterator[Passage]:
        records, copies = tee(read_records(number_lines(lines), name, self.fields))
        given_texts = self._watched((record.text for record in copies), name)
        spell, texts = speller(given_texts, self.parser.script)
        for text, (given, _, place) in zip(texts, records, strict=True):
            label = f"{file.prefix}{place.line}" if given is None else given
            # CoNLL-U allows no space in a sentence's id.
            document = Document(next(self._numbers), label, "_".join(f"{label}-".split()))
            joined = "".join(each.text for each in read_passages(StringIO(text, newline="")))
            yield Passage(document, spell(joined), 0, place, is_first=True)

    def _tokens(self, path: str, document: Document) -> Iterator[Input]:
        lines, copies = tee(read_lines(path, self.encoding))
        has_tags = self.parser.parts.request.given_tags
        forms = map(partial(_TAG.sub, ""), copies) if has_tags else copies
        spell, checked = speller(self._watched(forms, file_name(path)), self.parser.script, False)
        for _, (number, line) in zip(checked, number_lines(lines), strict=True):
            place = Place(file_name(path), number)
            if has_tags:
                sentence = _tagged(line, spell, place)
            else:
                sentence = sentence_from_marked(split_tokens(spell(line)))
            sentence.place = place
            yield Input(document, sentence)

    def _conll(self, path: str, document: Document) -> Iterator[Input]:
        return map(partial(Input, document), read_conll(path, self.encoding, self.parser.script))

    def _lattices(self, path: str, document: Document) -> Iterator[Input]:
        lines = numbered_lines(path, self.encoding)
        found = read_lattices(lines, file_name(path), self.parser.script, self.warn)
        return (Input(document, sentence, lattice=lattice) for sentence, lattice in found)

    def _madamira(self, path: str, document: Document) -> Iterator[Input]:
        _, normalization = self.parser.parts.require_segmenter()
        lines = numbered_lines(path, self.encoding)
        for sentence, analyses in read_madamira(lines, file_name(path)):
            by_word = dict(zip(written(sentence.words), analyses, strict=True))
            words = normalization.join_numbers(list(by_word))
            sentence.words = unanalyzed(words)
            yield Input(document, sentence, [by_word.get(word, []) for word in words])

    def _watched(self, lines: Iterator[str], name: str) -> Iterator[str]:
        """The same lines, with a warning if the first ones have none of the model's letters."""
        letters, has_letters = self.parser.model.grammar.lexicon.vocabulary.common_letters(), False
        for line in islice(lines, SETTINGS.sample_size):
            yield line
            if not letters.isdisjoint(strip_diacritics(line)):
                break
            has_letters = has_letters or any(map(str.isalpha, line))
        else:
            if has_letters and self.parser.script is not Script.BUCKWALTER:
                self.warn(f"{name}: the text does not begin in the model's script")
        yield from lines


def _tagged(line: str, spell: Callable[[str], str], place: Place) -> Sentence:
    pairs = [token.rpartition("/") for token in split_tokens(line)]
    for form, _, tag in pairs:
        if not form:
            raise InputError(
                f"{tag!r} has no tag; write form/TAG, or form/ to leave it open", place
            )
    sentence = sentence_from_marked(spell(form) for form, _, _ in pairs)
    for token, (_, _, tag) in zip(sentence.tokens, pairs, strict=True):
        token.xpos = tag or None
    return sentence
