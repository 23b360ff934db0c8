"""What a corpus is read into: raw text that a worker will split, or sentences."""

from collections.abc import Iterator, Sequence
from operator import methodcaller
from typing import NamedTuple

from shabaka.lattice.analysis import Analysis
from shabaka.lattice.lattice import Lattice
from shabaka.pipeline import Parser
from shabaka.treebank.batch import RawSentence
from shabaka.treebank.errors import Place, located
from shabaka.treebank.sentence import Sentence

# Of a word, with its space, or of an arc or analysis that costs about as much.
_CHARACTERS = 6


class Document(NamedTuple):
    """A file, or a record of JSON Lines. A file that is read alone has no id and no prefix."""

    number: int
    id: str | float | None
    prefix: str  # of its sentences' ids

    def announce(self, sentence: Sentence | RawSentence) -> None:
        if self.id is not None:
            sentence.comments.setdefault("newdoc id", str(self.id))


class Input(NamedTuple):
    """A sentence, with the analyses or the lattice that its file gives it."""

    document: Document
    sentence: Sentence | RawSentence
    analyses: Sequence[Sequence[Analysis]] | None = None
    lattice: Lattice | None = None

    def inputs(self, parser: Parser) -> Iterator["Input"]:
        yield self

    def size(self) -> int:
        arcs = self.lattice.arcs if self.lattice else ()
        analyses = sum(map(len, self.analyses or ()))
        return _CHARACTERS * max(len(self.sentence.words), len(arcs), analyses)


class Passage(NamedTuple):
    """A line, a wrapped paragraph or a record's text, which starts at `offset` in its document."""

    document: Document
    text: str
    offset: int
    place: Place
    is_first: bool  # of those in the document that have words

    def inputs(self, parser: Parser) -> Iterator[Input]:
        with located(self.place):
            sentences = parser.split(self.text, self.offset)
        if self.is_first:
            # A record without words still shows its id, in the formats that can.
            sentences = sentences or [RawSentence("")]
            self.document.announce(sentences[0])
        for sentence in sentences:
            sentence.place = self.place
            yield Input(self.document, sentence)

    def size(self) -> int:
        return len(self.text)


Item = Input | Passage
# The work that an item is, in characters of raw text.
size = methodcaller("size")
