"""Bringing a gold standard and a system's output, in any two formats, to one scheme."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from shabaka.evaluation.counts import offsets
from shabaka.evaluation.document import BLANK, Document
from shabaka.experiments.options import Scorable
from shabaka.grammar.conversion import with_brackets, with_catib
from shabaka.treebank.brackets import rooted
from shabaka.treebank.conll import format_pairs
from shabaka.treebank.conllx import is_conllx
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.features import camel_features
from shabaka.treebank.files import file_name
from shabaka.treebank.forms import spelling_key
from shabaka.treebank.reading import (
    Kind,
    ParsedFile,
    ReadOptions,
    join_clitics,
    parse_files,
    treebank_of,
)
from shabaka.treebank.schemes import require_known_labels
from shabaka.treebank.scripts import Script, detect_script
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.tags import CATIB_RELATIONS, reduce_tag

# CamelParser's values for a feature that does not apply.
_NO_VALUE = ("na", "0")


@dataclass
class Source:
    """Files, of which only as much is built as the scores need, or else sentences."""

    name: str
    files: list[ParsedFile] = field(default_factory=list)
    options: ReadOptions = field(default_factory=ReadOptions)
    given: list[Sentence] = field(default_factory=list)
    skipped: list[InputError] = field(default_factory=list)
    keeps_script: bool = False

    @classmethod
    def of(cls, source: Scorable, role: str, options: ReadOptions) -> Self:
        if isinstance(source, str | os.PathLike):
            found = cls(file_name(source), options=replace(options, verbatim=True))
            found.files = parse_files([source], found.options, found._skipping)
        else:
            found = cls(role, given=list(source))
            if not all(isinstance(sentence, Sentence) for sentence in found.given):
                raise TypeError(f"the {role} must be one path, or sentences such as a parser's")
        if not (found.files or any(sentence.words for sentence in found.given)):
            raise InputError("there are no sentences; give brackets or CoNLL", Place(found.name))
        return found

    @property
    def _skipping(self) -> list[InputError] | None:
        return self.skipped if self.options.skip_malformed else None

    @cached_property
    def kind(self) -> Kind:
        if self.files:
            return self.files[0].kind
        relations = {token.relation for sentence in self.given for token in sentence.tokens}
        if relations == {None} and any(sentence.tree for sentence in self.given):
            return "brackets"
        return "ud" if relations.isdisjoint(CATIB_RELATIONS) else "catib"

    @cached_property
    def script(self) -> Script:
        if self.files:
            return self.files[0].script
        return detect_script((token.form, "") for s in self.given for token in s.tokens)

    @property
    def has_trees(self) -> bool:
        return self.kind == "brackets" or any(sentence.tree for sentence in self.given)

    @property
    def has_heads(self) -> bool:
        return self.kind != "brackets" and self.as_written.has_heads

    @cached_property
    def is_conllx(self) -> bool:
        return any(is_conllx(block) for file in self.files for block in file.blocks)

    @property
    def is_conllu(self) -> bool:
        """Whether its words are known to be those of the text."""
        return self.kind != "brackets" and not self.is_conllx

    @cached_property
    def sentences(self) -> list[Sentence]:
        if not self.files:
            return self.given
        sentences = treebank_of(self.files, self.options, self._skipping).sentences
        return [replace(s, tree=rooted(s.tree)) if s.tree else s for s in sentences]

    @property
    def is_plain_conllu(self) -> bool:
        """Whether its lines can be scored as they stand."""
        needs_reading = self.given or self.options.raw or self.options.skip_malformed
        return self.is_conllu and not needs_reading

    @cached_property
    def as_written(self) -> Document:
        """In its own scheme, and straight from the lines where that can be."""
        if self.kind == "brackets":
            files = [
                replace(f, script=Script.OTHER) if self.keeps_script else f for f in self.files
            ]
            options = replace(self.options, trees_only=True)
            return of_trees(self.given or treebank_of(files, options).sentences)
        if self.is_plain_conllu and (self.keeps_script or self.script is not Script.BUCKWALTER):
            blocks = [block for file in self.files for block in file.blocks]
            for block in blocks:
                join_clitics(block, self.script)
            return Document.of_blocks(blocks)
        return Document.of_sentences(self.sentences)


def agree_on_script(sources: Sequence[Source]) -> None:
    """A few words of Buckwalter pass for another language, but not beside their Arabic.

    Buckwalter that can be compared as it is stays so, since tags bear on how it is read.
    """
    if all(source.script is Script.OTHER for source in sources):
        return
    for file in (file for source in sources for file in source.files):
        file.script = Script.BUCKWALTER if file.script is Script.OTHER else file.script
    if all(source.script is Script.BUCKWALTER for source in sources):
        gold, *systems = (
            {leaf.form for file in source.files for tree, _ in file.trees for leaf in tree.leaves()}
            for source in sources
        )
        has_gold_leaves = bool(gold) and all(forms and forms <= gold for forms in systems)
        for source in sources:
            source.keeps_script = has_gold_leaves or all(s.is_plain_conllu for s in sources)


def of_trees(sentences: Sequence[Sentence]) -> Document:
    return Document.of_trees([s.tree for s in sentences], [s.place for s in sentences])


def in_one_scheme(gold: Source, system: Source, notes: list[str]) -> tuple[Document, Document]:
    """The gold standard goes to the system's scheme. Nothing converts to UD, so UD gives way."""
    if system.kind == "brackets":
        is_like = gold.kind == "brackets"
        wanted = gold.as_written if is_like else of_trees(converted(gold, True, notes))
        return _with_like_tags(wanted, system.as_written, notes)
    lacks_trees = gold.kind == "catib" and gold.has_heads and system.has_trees
    converts = gold.kind == "brackets" or differ_in_scheme(gold, system)
    ours = converted(gold, system.has_trees, notes) if converts or lacks_trees else gold.sentences
    build = _with_camel_features if gold.is_conllx or system.is_conllx else Document.of_sentences
    if converts and system.kind == "ud" and system.has_heads:
        theirs = build(converted(system, False, notes))
    elif build is _with_camel_features or system.keeps_script:
        theirs = build(system.sentences)
    else:
        theirs = system.as_written
    return _with_like_tags(build(ours), theirs, notes)


def differ_in_scheme(gold: Source, system: Source) -> bool:
    """Whether one has UD dependencies and the other CATiB."""
    return gold.kind != system.kind and gold.has_heads and system.has_heads


def converted(source: Source, needs_trees: bool, notes: list[str]) -> list[Sentence]:
    """With CATiB dependencies, and with brackets too if they are needed."""
    needs_trees = needs_trees and not source.has_trees
    if source.kind == "catib" and not needs_trees:
        return source.sentences
    if source.script is Script.OTHER:
        raise InputError(
            "the gold standard and the system are in different schemes, and only Arabic can be "
            "converted; score brackets against brackets, and CoNLL against CoNLL",
            Place(source.name),
        )
    require_known_labels(source.sentences, source.kind)
    scheme = {"ud": "UD", "catib": "CATiB", "brackets": "brackets"}[source.kind]
    targets = ["CATiB"] * (source.kind != "catib") + ["brackets"] * needs_trees
    notes.append(
        f"{source.name} was converted by rule from {scheme} to {' and '.join(targets)}"
        "; scores on converted trees are not comparable with published ones"
    )
    sentences = [with_catib(s, source.kind) if s.words else s for s in source.sentences]
    return [with_brackets(s, "catib") if needs_trees and s.words else s for s in sentences]


def _with_camel_features(sentences: Sequence[Sentence]) -> Document:
    features = [
        format_pairs(pair for pair in camel_features(token).items() if pair[1] not in _NO_VALUE)
        for sentence in sentences
        for token in sentence.tokens
    ]
    return replace(Document.of_sentences(sentences), features=[f or BLANK for f in features])


def _with_like_tags(
    gold: Document, system: Document, notes: list[str]
) -> tuple[Document, Document]:
    """Reduce the PATB's tags on one side if the other has only reduced ones."""
    if not (gold.has_trees and system.has_trees):
        return gold, system
    sides = [gold, system]
    tags = [set(side.leaf_tags) for side in sides]
    for tag_set in ("bies", "bies+det"):
        reduced = [{tag: reduce_tag(tag, tag_set) for tag in side} for side in tags]
        is_reduced = [all(old == new for old, new in side.items()) for side in reduced]
        # A tag with no morphemes is in every set, so it takes a compound one to tell.
        finer = is_reduced.index(False) if sum(is_reduced) == 1 else None
        if finer is not None and any("+" in t or t[:2] == "DT" != t for t in tags[finer]):
            side = sides[finer]
            column = [reduced[finer][tag] for tag in side.leaf_tags]
            sides[finer] = replace(
                side, leaf_tags=column, xpos=side.xpos if side.has_heads else column
            )
            notes.append(f"the {('gold', 'system')[finer]} tags were reduced to the set {tag_set}")
            break
    return sides[0], sides[1]


def with_failures(system: Document, source: Source, gold: Document, blanks: Source) -> Document:
    """Give each line on which the parser failed an empty sentence, if the count then is right."""
    lacking = len(gold.places) - len(system.places)
    if len(source.files) != 1 or lacking <= 0:
        return system
    failures = source.files[0].unparsed
    if len(failures) > lacking:  # Empty lines in both files stand for no sentence.
        failures = sorted(set(failures) - {n for file in blanks.files for n in file.unparsed})
    places = [*system.places, *(Place(source.name, line) for line in failures)]
    trees = [*system.trees, *[None] * len(failures)]
    order = sorted(range(len(places)), key=lambda index: places[index] or Place(""))
    order, extra = order[: len(gold.places)], order[len(gold.places) :]
    if len(failures) < lacking or any(trees[index] for index in extra):
        return system
    # An empty line at the end of a file with other sentence ends stands for nothing.
    spans = (span for span, i in zip(gold.sentence_spans, order, strict=True) if not trees[i])
    failed = sum(_letters(gold.forms[start:end]) for start, end in spans)
    if 2 * (_letters(gold.forms) - _letters(system.forms)) < failed:
        return system
    lengths = np.append(np.diff(system.first_words), [0] * len(failures))[order]
    places, trees = [places[index] for index in order], [trees[index] for index in order]
    return replace(system, places=places, trees=trees, first_words=offsets(lengths))


def _letters(forms: Sequence[str]) -> int:
    return len(spelling_key("".join(forms)))
