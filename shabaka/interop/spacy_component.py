"""The pipeline component "shabaka". spaCy imports this at every start, so it must stay light."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

import shabaka
from shabaka.interop.spacy_chunks import add_noun_chunks

_MODEL_FILE = "model.shabaka"


class Component:
    """Segments and parses a Doc's text, and gives a new Doc with the parser's tokens."""

    def __init__(self, model: str | None, options: dict[str, Any]) -> None:
        self.model, self.options = model, options

    @cached_property
    def parser(self) -> shabaka.Parser:
        """Loaded late: a saved pipeline is made from its config before it reads its own copy."""
        return shabaka.load(self.model, **self.options)

    def __call__(self, doc: Doc) -> Doc:
        parsed = self.parser(doc.text).to_spacy(doc.vocab)
        # Extensions are kept by character offset, so they outlast the old tokens.
        parsed.user_data, parsed.cats = doc.user_data, doc.cats
        parsed._context = doc._context
        if doc.ents:
            parsed.set_ents(filter_spans(_moved(doc.ents, parsed)))
        for name, group in doc.spans.items():
            if name not in parsed.spans:
                parsed.spans[name] = _moved(group, parsed)
                parsed.spans[name].attrs = group.attrs
        return parsed

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """A model of the user's goes with the pipeline. The bundled one comes with Shabaka."""
        if self.model is not None:
            Path(path).mkdir(exist_ok=True)
            self.parser.model.save(Path(path) / _MODEL_FILE)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Component:
        if self.model is not None:
            self.model = str(Path(path).resolve() / _MODEL_FILE)
            vars(self).pop("parser", None)
        return self


def _moved(spans: Iterable[Span], doc: Doc) -> list[Span]:
    """The same characters in the new Doc, widened to whole tokens."""
    moved = (
        doc.char_span(
            span.start_char,
            span.end_char,
            span.label,
            span.kb_id,
            alignment_mode="expand",
            span_id=span.id,
        )
        for span in spans
    )
    return [span for span in moved if span is not None]


@Language.factory(
    "shabaka",
    default_config={"model": None, "options": {}},
    assigns=[
        *(f"token.{name}" for name in ("norm", "tag", "pos", "morph", "lemma", "head", "dep")),
        "doc.sents",
        "doc.spans",
    ],
    retokenizes=True,
)
def make_component(
    nlp: Language, name: str, model: str | None, options: dict[str, Any]
) -> Component:
    """`options` are the keywords of `shabaka.load`."""
    # Now, since a Doc that another process parsed is made anew from this vocabulary.
    add_noun_chunks(nlp.vocab)
    return Component(model, options)
