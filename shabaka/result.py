"""What the parser returns."""

from dataclasses import dataclass
from typing import Any

from shabaka.grammar.decoding import Parse
from shabaka.lattice.lattice import Lattice
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tree import Tree

# The JSON of an empty line.
EMPTY_JSON: dict[str, Any] = {
    "id": None,
    "text": "",
    "words": [],
    "tokens": [],
    "tree": None,
    "fallbacks": [],
    "candidates": [],
}


@dataclass(slots=True, kw_only=True)
class ParsedSentence(Sentence):
    """A sentence with its tree, the lattice that was searched, and all that the search found."""

    tree: Tree
    lattice: Lattice
    parse: Parse

    def to_json(self) -> dict[str, Any]:
        """The fields of `shabaka parse --to json`."""
        parse = self.parse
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
            "tree": str(self.tree),
            "fallbacks": parse.fallbacks,
            "candidates": [{"tree": str(c.tree), "score": c.score} for c in parse.candidates],
        }
        if parse.arc_posteriors:
            record["arcs"] = [
                {"source": arc.source, "target": arc.target, "form": arc.form, "posterior": value}
                for arc, value in zip(self.lattice.arcs, parse.arc_posteriors, strict=True)
            ]
            record["spans"] = [
                {"source": source, "target": target, "label": label, "posterior": value}
                for (label, source, target), value in parse.span_posteriors.items()
            ]
        return record
