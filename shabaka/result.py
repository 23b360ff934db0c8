"""What the parser returns."""

from __future__ import annotations

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal

from shabaka import pictures
from shabaka.grammar.decoding import Parse
from shabaka.interop.spacy_docs import to_spacy
from shabaka.interop.structures import to_networkx, to_nltk
from shabaka.lattice.lattice import Lattice
from shabaka.stages.stage import ParsingBatch
from shabaka.storage.section import ModelError
from shabaka.treebank.errors import InputError
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tree import Tree
from shabaka.treebank.words import sentence_from_words

if TYPE_CHECKING:
    import networkx
    import nltk
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

# Where a sentence is in its batch.
Row = tuple[ParsingBatch, int]
# Of a longer text a notebook shows this many, which is about 300 kB.
_SENTENCES_SHOWN = 10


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

    if not TYPE_CHECKING:  # Type checkers would accept any name.

        def __getattr__(self, name: str) -> object:
            if name not in ("words", "lattice", "parse", "tree"):
                raise AttributeError(f"'ParsedSentence' object has no attribute {name!r}")
            setattr(self, name, self._make(name, *self._source))
            return getattr(self, name)

    def _make(self, name: str, batch: ParsingBatch, index: int) -> object:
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
        alone = sentence_from_words(deepcopy(self.words))
        alone.tree = self.tree
        return to_spacy([alone], alone.text or "", vocab)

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
        positions = {0: 0} | {arc.target: end for end, arc in enumerate(path, 1)}
        posteriors = {
            (label, positions[source], positions[target]): value
            for (label, source, target), value in parse.span_posteriors.items()
            if source in positions and target in positions
        }
        return pictures.draw_tree(self._required_tree(), posteriors)

    def _required_tree(self) -> Tree:
        if self.tree is None:
            raise ModelError(
                "there is no tree: `segment` gives none, and a model that has no grammar needs "
                "`train all`"
            )
        return self.tree

    def _repr_html_(self) -> str:
        parse, shown = self.parse, {}
        if parse:
            name = "Lattice: the chosen path" + ", and posteriors" * bool(parse.arc_posteriors)
            shown = {name: self.draw("lattice"), "Constituency tree": self.draw("tree")}
        if any(token.head is not None for token in self.tokens):
            shown["Dependencies"] = self.draw("dependencies")
        return pictures.sentence_html(self, shown, parse.fallbacks if parse else ())

    def __repr__(self) -> str:
        return f"<ParsedSentence {self.tree or self.text}>"


class ParsedText(list[ParsedSentence]):
    """The sentences of `text`, into which their tokens' offsets point."""

    def __init__(self, sentences: Iterable[ParsedSentence], text: str) -> None:
        super().__init__(sentences)
        self.text = text

    @classmethod
    def view(cls, rows: Iterable[Row], text: str) -> ParsedText:
        return cls((ParsedSentence.view(*row) for row in rows), text)

    def to_spacy(self, vocab: Vocab | None = None) -> Doc:
        """One Doc, whose text and offsets are the input's."""
        return to_spacy(self, self.text, vocab)

    def _repr_html_(self) -> str | None:
        shown = "".join(sentence._repr_html_() for sentence in self[:_SENTENCES_SHOWN])
        if len(self) > _SENTENCES_SHOWN:
            shown += f"<p>The first {_SENTENCES_SHOWN} of {len(self)} sentences.</p>"
        return shown or None
