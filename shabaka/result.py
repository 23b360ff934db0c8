"""What the parser returns, and what is read back from its files."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from shabaka import pictures
from shabaka.grammar.decoding import Parse
from shabaka.interop.spacy_docs import laid_out, to_spacy
from shabaka.interop.structures import to_networkx, to_nltk
from shabaka.lattice.lattice import Lattice
from shabaka.options import ScriptName
from shabaka.stages.stage import ParsingBatch
from shabaka.storage.files import writing
from shabaka.storage.section import ModelError
from shabaka.treebank import spans
from shabaka.treebank.batch import Batch
from shabaka.treebank.conllu import conllu_blocks, format_conllu
from shabaka.treebank.conllx import format_conllx
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath
from shabaka.treebank.reading import ReadOptions, read_treebank
from shabaka.treebank.scripts import Script
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tags import CATIB_RELATIONS
from shabaka.treebank.tree import Tree

if TYPE_CHECKING:
    import networkx
    import nltk
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

# Where a sentence is in its batch.
Row = tuple[ParsingBatch, int]
# Of a longer text a notebook shows this many, which is about 300 kB.
_SENTENCES_SHOWN = 10

Format = Literal["conllu", "conllx", "brackets", "html"]
_SUFFIXES = {f".{name}": name for name in get_args(Format)} | dict.fromkeys(
    (".ptb", ".mrg", ".tree", ".trees"), "brackets"
)


@dataclass(slots=True, kw_only=True, repr=False)
class ParsedSentence(Sentence):
    """A sentence with its tree, the lattice that was searched, and all that the search found.

    A model with no grammar gives no `tree` and no `parse`. Objects are made from the batch's
    columns when they are first asked for.
    """

    lattice: Lattice
    parse: Parse | None
    _source: Row | None = field(default=None, compare=False)

    @classmethod
    def view(cls, batch: ParsingBatch, index: int) -> ParsedSentence:
        view, header = object.__new__(cls), batch.headers[index]
        view.text, view.id, view.comments = header.text, header.id, header.comments
        view.place, view._source = header.place, (batch, index)
        return view

    @classmethod
    def of(cls, sentence: Sentence) -> ParsedSentence:
        """One that no search found: it has no `parse`, and its tokens are its lattice."""
        made = object.__new__(cls)
        for own in fields(Sentence):
            setattr(made, own.name, getattr(sentence, own.name))
        made.parse = made._source = None
        return made

    if not TYPE_CHECKING:  # Type checkers would accept any name.

        def __getattr__(self, name: str) -> object:
            if name not in ("words", "lattice", "parse", "tree"):
                raise AttributeError(f"'ParsedSentence' object has no attribute {name!r}")
            setattr(self, name, self._make(name))
            return getattr(self, name)

    def _make(self, name: str) -> object:
        if self._source is None:
            return Lattice.from_sentence(self)
        batch, index = self._source
        if name == "words":
            return batch.word_objects(index)
        if name == "tree":
            return self.parse.candidates[0].tree if self.parse and self.parse.candidates else None
        if not hasattr(batch, "parses"):
            return Lattice.from_sentence(self) if name == "lattice" else None
        if name == "lattice":
            return batch.lattices.lattice(index)
        return batch.parses[index].parse(self.lattice, batch.request, batch.treebank_spelling)

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        """Without the rest of its batch."""
        return None, {own.name: getattr(self, own.name) for own in fields(self)} | {"_source": None}

    @property
    def names(self) -> list[spans.Span]:
        """Proper names, of one word or several."""
        return spans.as_spans(self, spans.names(self.tokens))

    @property
    def noun_phrases(self) -> list[spans.Span]:
        """Nouns with their genitives, adjectives, demonstratives and numbers; and pronouns."""
        return spans.as_spans(self, spans.noun_phrases(self.tokens))

    def to_conllu(self) -> str:
        return format_conllu(self)

    def to_conllx(self) -> str:
        """CamelParser's form, which is CATiB only."""
        relations = {token.relation for token in self.tokens if token.relation}
        if relations and relations.isdisjoint(CATIB_RELATIONS):
            raise InputError("CamelParser's CoNLL-X is CATiB; write UD as CoNLL-U")
        return format_conllx(self)

    def to_brackets(self) -> str:
        """The best tree on one line, which is empty if there are no words."""
        return f"{self._required_tree()}\n" if self.words else "\n"

    def to_json(self) -> dict[str, Any]:
        """The fields of `shabaka parse --to json`."""
        parse = self.parse or Parse([])
        tokens = [
            {
                "form": token.form,
                "start": token.start,
                "end": token.end,
                "word": number,
                "role": token.role,
                "lemma": token.lemma,
                "upos": token.upos,
                "xpos": token.xpos,
                "feats": token.feats,
                "analysis": token.analysis,
                "misc": token.misc,
                "head": token.head,
                "relation": token.relation,
            }
            for number, word in enumerate(self.words)
            for token in word.tokens
        ]
        record: dict[str, Any] = {
            "id": self.id,
            "text": self.text,
            "words": [word.form for word in self.words],
            "tokens": tokens,
            "tree": self.tree and str(self.tree),
            "fallbacks": parse.fallbacks,
            "candidates": [{"tree": str(c.tree), "score": c.score} for c in parse.candidates],
        }
        if parse.request.posteriors and self.words:
            record["arcs"] = [
                {"source": arc.source, "target": arc.target, "form": arc.form, "posterior": value}
                for arc, value in zip(self.lattice.arcs, parse.arc_posteriors, strict=True)
            ]
            record["spans"] = [
                {"source": source, "target": target, "label": label, "posterior": value}
                for (label, source, target), value in parse.span_posteriors.items()
            ]
        return record

    def to_networkx(self) -> networkx.DiGraph[int]:
        """The dependencies. Node 0 is the root, and the tokens count from 1."""
        return to_networkx(self)

    def to_nltk(self) -> nltk.Tree:
        """The constituency tree."""
        return to_nltk(self._required_tree())

    def to_spacy(self, vocab: Vocab | None = None) -> Doc:
        """A Doc of this sentence alone, whose offsets count from its start."""
        return to_spacy(*laid_out([self]), vocab)

    def draw(
        self, kind: Literal["dependencies", "tree", "lattice"] = "dependencies"
    ) -> pictures.Picture:
        """One of the three pictures that a notebook shows of the sentence."""
        parse = self.parse or Parse([])
        path = parse.candidates[0].path if parse.candidates else []
        if kind == "dependencies":
            return pictures.draw_dependencies(self)
        if kind == "lattice":
            return pictures.draw_lattice(self.lattice, path, parse.arc_posteriors, self.words)
        if kind != "tree":
            raise InputError(f"{kind!r} is not one of dependencies, tree, lattice")
        posteriors = pictures.phrase_posteriors(path, parse.span_posteriors)
        return pictures.draw_tree(self._required_tree(), posteriors)

    def _required_tree(self) -> Tree:
        if self.tree is None:
            raise ModelError(
                "there is no tree: `segment` and CoNLL files give none, and a model that has no "
                "grammar needs `train all`"
            )
        return self.tree

    def _repr_html_(self) -> str:
        parse, shown = self.parse, {}
        if parse:
            name = "Lattice: the chosen path" + ", and posteriors" * bool(parse.arc_posteriors)
            shown[name] = self.draw("lattice")
        if self.tree:
            shown["Constituency tree"] = self.draw("tree")
        if any(token.head is not None for token in self.tokens):
            shown["Dependencies"] = self.draw("dependencies")
        return pictures.sentence_html(self, shown, parse.fallbacks if parse else ())

    def __repr__(self) -> str:
        return f"<ParsedSentence {self.tree or self.text}>"


class ParsedText(list[ParsedSentence]):
    """The sentences of `text`, into which their tokens' offsets point.

    A file does not hold its input, so what is read from one has an empty `text`.
    """

    def __init__(self, sentences: Iterable[ParsedSentence], text: str) -> None:
        super().__init__(sentences)
        self.text = text

    @classmethod
    def view(cls, rows: Iterable[Row], text: str) -> ParsedText:
        return cls((ParsedSentence.view(*row) for row in rows), text)

    def to_conllu(self) -> str:
        return "".join(conllu_blocks(Batch.of(self)))

    def to_conllx(self) -> str:
        return "".join(sentence.to_conllx() for sentence in self)

    def to_brackets(self) -> str:
        return "".join(sentence.to_brackets() for sentence in self)

    def to_html(self, title: str = "Shabaka") -> str:
        """The page of `shabaka parse --to html`."""
        sections = (pictures.reader_section(each, each.lattice, each.parse) for each in self)
        return f"{pictures.reader_start(title)}{''.join(sections)}{pictures.PAGE_END}"

    def write(self, path: FilePath, to: Format | None = None) -> None:
        """In the format that the suffix names, unless `to` does. A further .gz compresses."""
        from xopen import xopen  # Slow to import.

        named = [_SUFFIXES[s] for s in map(str.lower, Path(path).suffixes[-2:]) if s in _SUFFIXES]
        target = to or (named[-1] if named else None)
        if target not in get_args(Format):
            problem = f"{to!r} is no format" if to else "the suffix names no format"
            formats = ", ".join(get_args(Format))
            raise InputError(f"{problem}; give `to` one of {formats}", Place(str(path)))
        text = getattr(self, f"to_{target}")()
        with writing(path) as raw, xopen(raw, "wb", threads=0) as file:
            file.write(text.encode(errors="backslashreplace"))

    def to_spacy(self, vocab: Vocab | None = None) -> Doc:
        """One Doc, whose text and offsets are the input's if that is known."""
        sentences, text = (self, self.text) if self.text else laid_out(self)
        return to_spacy(sentences, text, vocab)

    def _repr_html_(self) -> str | None:
        shown = "".join(sentence._repr_html_() for sentence in self[:_SENTENCES_SHOWN])
        if len(self) > _SENTENCES_SHOWN:
            shown += f"<p>The first {_SENTENCES_SHOWN} of {len(self)} sentences.</p>"
        return shown or None


def read(
    path: FilePath,
    *,
    encoding: str = "utf-8",
    script: ScriptName | None = None,
    language: str | None = None,
) -> ParsedText:
    """The sentences of a file or folder of CoNLL-U, CoNLL-X or brackets, told by content."""
    options = ReadOptions(encoding, script=Script(script) if script else None, language=language)
    return ParsedText(map(ParsedSentence.of, read_treebank([path], options).sentences), "")
