"""The stages that give the chosen tokens their heads and relations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from shabaka.dependency.parser import DependencyParser
from shabaka.grammar.conversion.from_brackets import Dependencies, apply_head_rules
from shabaka.lattice.boundaries import marker_length
from shabaka.lattice.matching import Matcher
from shabaka.model import Scheme
from shabaka.neural.heads import Heads
from shabaka.stages.stage import ParsingBatch
from shabaka.stages.tagging import ATTACHMENT
from shabaka.treebank.batch import transposed
from shabaka.treebank.sentence import Token
from shabaka.treebank.tags import CATIB_TAGS
from shabaka.treebank.words import is_punctuation


@dataclass(frozen=True)
class ApplyHeadRules:
    """Converts the trees to CATiB. A token that has a CATiB tag keeps it."""

    needs: ClassVar[str] = "tokens parses"
    gives: ClassVar[str] = "converted xpos"
    scheme: Scheme

    def __call__(self, batch: ParsingBatch) -> None:
        tokens, whole = batch.tokens, Dependencies([], [], [], [], [])
        for parse, (a, b) in zip(batch.parses, tokens.ranges(), strict=True):
            for tree in parse.derivations[:1]:
                own = apply_head_rules(
                    tree.outline, tokens.forms[a:b], tokens.roles[a:b], single_root=True
                )
                for column, values in zip(whole, own, strict=True):
                    column.extend(values)  # type: ignore[attr-defined]
        pairs = zip(tokens.xpos, whole.tags, strict=True)
        tags = [given if given and given in CATIB_TAGS else tag for given, tag in pairs]
        batch.converted = whole._replace(tags=tags)
        if self.scheme == "catib":
            tokens.xpos = [*tags]


class AttachByRules:
    needs: ClassVar[str] = "converted"
    gives: ClassVar[str] = "heads relations"

    def __call__(self, batch: ParsingBatch) -> None:
        batch.tokens.heads = [*batch.converted.heads]
        batch.tokens.relations = [*batch.converted.relations]


@dataclass(frozen=True)
class AttachByEncoder:
    needs: ClassVar[str] = "converted encoding"
    gives: ClassVar[str] = "heads relations misc"
    heads: Heads
    scheme: Scheme

    def __call__(self, batch: ParsingBatch) -> None:
        found = self.heads.attach(batch.encoding, self.scheme, batch.converted.heads)
        batch.tokens.heads, batch.tokens.relations = [*found.heads], [*found.relations]
        batch.tokens.note(ATTACHMENT, found.confidences)


@dataclass(frozen=True)
class AttachByTransitions:
    """A guided parser sees the head rules' tree. `matcher` adds an analyzer's features."""

    needs: ClassVar[str] = "tokens"
    gives: ClassVar[str] = "heads relations"
    parser: DependencyParser
    scheme: Scheme
    matcher: Matcher | None

    def __call__(self, batch: ParsingBatch) -> None:
        tokens, found, description = batch.tokens, [], self.parser.description
        has_rationality = description.is_guided and "RAT" in description.features.split("+")
        for sentence in tokens.sizes.nonzero()[0].tolist():
            own = tokens.objects(sentence)
            seen, guide = parser_view(own, own, self.scheme, has_rationality), None
            if description.is_guided:
                rows, (heads, relations, tags, *_) = tokens.rows(sentence), batch.converted
                guide = guide_tokens(heads[rows], relations[rows], tags[rows])
            found += self.parser.parse(self.matcher.filled(seen) if self.matcher else seen, guide)
        tokens.heads, tokens.relations = transposed(found, 2)


@dataclass(frozen=True)
class DemoteMarkers:
    """A list marker that became the root gives its place to its largest dependent."""

    needs: ClassVar[str] = "heads relations"
    gives: ClassVar[str] = "heads relations"
    scheme: Scheme

    def __call__(self, batch: ParsingBatch) -> None:
        forms, heads, relations = batch.tokens.forms, batch.tokens.heads, batch.tokens.relations
        for start, end in batch.tokens.ranges():
            size = marker_length(forms[start:end])
            if 0 not in heads[start : start + size]:
                continue
            words: Counter[int] = Counter()  # below each of the marker's dependents
            for i in range(start + size, end):
                top = i
                while (head := heads[top] or 0) > size:
                    top = start + head - 1
                words[top] += not is_punctuation(forms[i])
            if words.total():
                marker, main = heads.index(0, start), words.most_common(1)[0][0]
                for i in marker, *words:
                    heads[i] = main - start + 1
                heads[main], relations[main] = 0, relations[marker]
                relations[marker] = "dep" if self.scheme == "ud" else "MOD"


class RestoreForms:
    """As CATiB spells them."""

    needs: ClassVar[str] = "converted"
    gives: ClassVar[str] = "forms"

    def __call__(self, batch: ParsingBatch) -> None:
        batch.tokens.forms = batch.converted.forms


def guide_tokens(
    heads: Iterable[int], relations: Iterable[str], tags: Iterable[str]
) -> list[Token]:
    """The converter's tree as a dependency parser takes it."""
    rows = zip(heads, relations, tags, strict=True)
    return [Token("", xpos=tag, head=head, relation=relation) for head, relation, tag in rows]


def parser_view(
    tokens: Iterable[Token], guide: Iterable[Token], scheme: Scheme, has_rationality: bool
) -> list[Token]:
    """The tokens as a parser knows them: with at most the rationality of their analysis, and for
    CATiB with the guide's tags."""
    is_catib = scheme == "catib"
    return [
        Token(
            t.form, None, None, t.role, t.lemma, t.upos, other.xpos if is_catib else None,
            t.feats, t.head, t.relation,
            analysis={k: v for k, v in t.analysis.items() if has_rationality and k == "rat"},
        )
        for t, other in zip(tokens, guide, strict=True)
    ]  # fmt: skip
