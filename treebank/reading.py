"""Reading a treebank in any of the formats, told apart by content."""

import gc
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

from shabaka.treebank import conll, patb
from shabaka.treebank.alignment import align_sentences
from shabaka.treebank.arabic import is_arabic, strip_diacritics, without_direction_marks
from shabaka.treebank.brackets import placed_trees
from shabaka.treebank.conll import FORM, UPOS, XPOS, Block
from shabaka.treebank.conllu import add_ranges, sentence_from_conllu
from shabaka.treebank.conllx import is_conllx, sentence_from_conllx
from shabaka.treebank.documents import find_files
from shabaka.treebank.errors import InputError, Place, raise_or_skip
from shabaka.treebank.files import FilePath, file_name, number_lines, numbered_lines, read_lines
from shabaka.treebank.options import Checked, option
from shabaka.treebank.schemes import Kind as Kind, require_known_labels, settle_labels
from shabaka.treebank.scripts import (
    Script,
    detect_script,
    text_from_buckwalter,
    token_from_buckwalter,
    with_script,
)
from shabaka.treebank.sentence import Sentence, Word
from shabaka.treebank.settings import SETTINGS
from shabaka.treebank.tags import EMPTY_TAG, FOREIGN
from shabaka.treebank.tree import Tree
from shabaka.treebank.words import sentence_from_words

ARABIC, UNDETERMINED = "ar", "und"

_BRACKETS = re.compile(r"\(\s*(?:[-A-Z(]|$)|\(\S+\s+\(")
# What parsers write for a sentence that they fail on: nothing, "null", or Berkeley's "(())".
_NO_TREE = re.compile(r"|null|\(\s*+(?:TOP|ROOT)?\s*+(?:\(\s*+\)\s*+)?\)")
_CONLL_ROW = re.compile(r"\s*[\d.-]+(?:[\t ,;]+[^\t ,;]+){5}")
_ARABIC_NAME = re.compile(r"(?:ar[ab]?|arabic)(?:[-_].*)?")
_ARABIC_SIGN = re.compile("^[وفبك]?(?:[اٱ]ل|لل).|ة")
_FOREIGN_LETTER = re.compile("[\u0672-\u06d3\u06d5\u0750-\u077f]")


@dataclass(frozen=True, slots=True)
class ReadOptions(Checked):
    """How to read a treebank.

    The forms and tags of any `language` but "ar" are left as they are. With `trees_only`,
    sentences from bracket files have a tree but no words or text, which saves most of the time.
    With `verbatim`, which is for scoring, outer brackets stay as they are written and the
    lines on which a parser failed are listed.
    """

    encoding: str = option("utf-8", "The encoding of the input.")
    skip_malformed: bool = option(False, "Skip and count malformed trees.")
    documents: FilePath | None = option(
        None, "Read only the documents that this file lists.", metavar="LIST"
    )
    raw: FilePath | None = option(
        None, "The source text, for a treebank that does not mark its words."
    )
    script: Script | None = option(
        None, "The script of the input. Raw text is read as Buckwalter only if this says so."
    )
    trees_only: bool = False
    verbatim: bool = False
    language: str | None = option(
        None,
        "The treebank's language, such as fa, where it is in doubt; ar for any Arabic.",
        metavar="CODE",
    )


@dataclass(slots=True)
class Treebank:
    """Sentences, the errors of those that were skipped, and a JSON record of the reading."""

    sentences: list[Sentence]
    kind: Kind
    skipped: list[InputError]
    record: dict[str, Any]

    @property
    def is_arabic(self) -> bool:
        return bool(self.record["language"] == ARABIC)

    def reporting(self, warn: Callable[[str], None]) -> Self:
        """Itself, once `warn` has been told what was skipped."""
        for error in self.skipped:
            warn(f"skipped {error}")
        if self.skipped:
            warn(f"malformed sentences skipped: {len(self.skipped)}")
        return self

    def require_arabic(self, purpose: str) -> None:
        """The purpose ends the sentence "only Arabic ..."."""
        place = Place(", ".join(self.record["files"][:3])) if self.record["files"] else None
        if not self.sentences:
            raise InputError("there are no trees; give a treebank that has some", place)
        if not self.is_arabic:
            is_unsaid = self.record["language"] == UNDETERMINED
            remedy = "; if it is Buckwalter, add --script buckwalter" * is_unsaid
            raise InputError(f"this is not Arabic, and only Arabic {purpose}{remedy}", place)

    def require_convertible(self) -> None:
        self.require_arabic("can be converted among UD, CATiB and brackets")
        require_known_labels(self.sentences, self.kind)


@dataclass(slots=True)
class ParsedFile:
    """One file, parsed but not yet turned into sentences."""

    name: str
    trees: list[tuple[Tree, Place]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    has_features: bool = False
    script: Script = Script.OTHER
    unparsed: list[int] = field(default_factory=list)
    kind: Kind = "brackets"

    def sample(self) -> list[tuple[str, str]]:
        leaves = [leaf for tree, _ in self.trees[: SETTINGS.sample_size] for leaf in tree.leaves()]
        return [
            (leaf.form or "", leaf.label.partition("##")[0])
            for leaf in leaves
            if leaf.label != EMPTY_TAG
        ] + [pair for block in self.blocks[: SETTINGS.sample_size] for pair in _tagged_forms(block)]


def read_conll(
    path: FilePath, encoding: str = "utf-8", script: Script | None = None
) -> Iterator[Sentence]:
    """Lazily read CoNLL-U or CamelParser's CoNLL-X, whichever the file holds."""
    blocks = conll.read_blocks(numbered_lines(path, encoding), file_name(path))
    if script is None:
        script, blocks = with_script(blocks, _tagged_forms)
    for block in blocks:
        settle_labels([block])
        yield from _conll_sentences([block], script, None)


def _tagged_forms(block: Block) -> list[tuple[str, str]]:
    return [(row[FORM], row[UPOS]) for row in block.rows]


def read_treebank(paths: Iterable[FilePath], options: ReadOptions | None = None) -> Treebank:
    """Read files and folders of one kind. A treebank without sentences counts as brackets."""
    options = options or ReadOptions()
    skipped: list[InputError] | None = [] if options.skip_malformed else None
    with collector_paused():
        return treebank_of(parse_files(paths, options, skipped), options, skipped)


def read_treebanks(paths: Iterable[FilePath], options: ReadOptions) -> list[Treebank]:
    """A treebank for each kind of file, in order. `raw` and `documents` are of the first."""
    treebanks: list[Treebank] = []
    skipped: list[InputError] | None = [] if options.skip_malformed else None
    with collector_paused():
        kinds: dict[Kind, list[ParsedFile]] = {}
        for file in _parse_each(find_files(paths, None, options.encoding), options, skipped):
            kinds.setdefault(file.kind, []).append(file)
        for files in kinds.values() or [[]]:
            by_name = {file.name: file for file in files}
            listed = find_files(by_name, options.documents, options.encoding)
            chosen = [by_name[file_name(name)] for name in listed] if options.documents else files
            treebanks.append(treebank_of(_with_scripts(chosen, options), options, skipped))
            options = replace(options, raw=None, documents=None)
            skipped = None if skipped is None else []
    return treebanks


def parse_files(
    paths: Iterable[FilePath], options: ReadOptions, skipped: list[InputError] | None = None
) -> list[ParsedFile]:
    """The first half of `read_treebank`: the files that are not empty, with their scripts."""
    files = _parse_each(find_files(paths, options.documents, options.encoding), options, skipped)
    if other := next((file for file in files if file.kind != files[0].kind), None):
        raise InputError(
            f"this file is {other.kind}, but {files[0].name} is {files[0].kind}; "
            "give files of one kind, or convert them with `shabaka convert`",
            Place(other.name),
        )
    return _with_scripts(files, options)


def treebank_of(
    files: list[ParsedFile], options: ReadOptions, skipped: list[InputError] | None = None
) -> Treebank:
    """The second half, which makes the sentences."""
    kind = files[0].kind if files else "brackets"
    scripts = [file.script for file in files]
    sentences: list[Sentence] = []
    sources: Counter[str] = Counter()
    for file in files:
        if kind == "brackets":
            read, source = _bracket_sentences(file, options)
        else:
            read, source = list(_conll_sentences(file.blocks, file.script, skipped)), "file"
        sentences += read
        sources[source] += len(read)
    if options.raw is not None and not (options.trees_only and kind == "brackets"):
        text = _raw_text(options.raw, options.encoding, sentences, scripts)
        sentences = list(align_sentences(sentences, text, file_name(options.raw), skipped))
        sources = Counter({"raw text": len(sentences)})
    if skipped and not sentences:
        raise skipped[0]
    assumed = UNDETERMINED if set(scripts) <= {Script.OTHER} else ARABIC
    record: dict[str, Any] = {
        "files": [Path(file.name).name for file in files],
        "kind": kind,
        "sentences": len(sentences),
        "skipped": len(skipped or ()),
        "script": ", ".join(sorted({_written_script(file, options) for file in files})),
        "language": _language(options) or assumed,
    }
    if "trees only" not in sources:
        record["words"] = sum(len(sentence.words) for sentence in sentences)
        record["tokens"] = sum(len(word.tokens) for s in sentences for word in s.words)
        record["words_from"] = dict(sources)
    return Treebank(sentences, kind, skipped or [], record)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Trees have no cycles, and searching them for some takes longer than reading them."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This moves everything to the oldest generation without a search.
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def _parse_each(
    paths: list[FilePath], options: ReadOptions, skipped: list[InputError] | None
) -> list[ParsedFile]:
    parsed = (_parse_file(path, options, skipped) for path in paths)
    return [file for file in parsed if file.trees or file.blocks]


def _parse_file(
    path: FilePath, options: ReadOptions, skipped: list[InputError] | None
) -> ParsedFile:
    file = ParsedFile(file_name(path))
    lines = list(read_lines(path, options.encoding))
    content = (
        (number, bare)
        for number, line in number_lines(lines)
        if (bare := without_direction_marks(line).lstrip()) and bare[0] != "#"
        if not (options.verbatim and _is_failure(bare))
    )
    # Two lines, since the first may be the malformed one.
    opening = list(islice(content, 2))
    if any(_BRACKETS.match(line) for _, line in opening):
        if options.verbatim:
            file.unparsed = [number for number, line in number_lines(lines) if _is_failure(line)]
            for number in file.unparsed:
                lines[number - 1] = "\n"
        file.trees = list(placed_trees(lines, file.name, skipped, options.verbatim))
        file.has_features = any("##" in line for line in lines)
    elif any(_CONLL_ROW.match(line) and ("\t" in line or "_" in line) for _, line in opening):
        file.blocks = list(conll.read_blocks(number_lines(lines), file.name, skipped))
        file.kind = settle_labels(file.blocks)
    elif opening:
        raise InputError(
            "this is not a treebank; give Penn brackets, CoNLL-U or CoNLL-X "
            "(raw text goes to `shabaka parse` or to --raw)",
            Place(file.name, opening[0][0]),
        )
    return file


def _is_failure(line: str) -> bool:
    return _NO_TREE.fullmatch(line.strip()) is not None


def _with_scripts(files: list[ParsedFile], options: ReadOptions) -> list[ParsedFile]:
    """Files in Latin letters are judged together, since one may be too short to tell."""
    language = _language(options)
    script = options.script if language in (None, ARABIC) else Script.OTHER
    samples = [file.sample() for file in files]
    if language is None and script is not Script.OTHER:
        for file, sample in zip(files, samples, strict=True):
            _check_language(file, [form for form, _ in sample if is_arabic(form)])
    if script:
        return [replace(file, script=script) for file in files]
    arabic = [detect_script(sample) is Script.ARABIC for sample in samples]
    latin = detect_script(
        token for sample, skip in zip(samples, arabic, strict=True) if not skip for token in sample
    )
    if language and latin is Script.OTHER and not all(arabic):
        raise InputError(
            "this is not in Arabic script; if it is Buckwalter, add --script buckwalter",
            Place(files[arabic.index(False)].name),
        )
    pairs = zip(files, arabic, strict=True)
    return [replace(file, script=Script.ARABIC if flag else latin) for file, flag in pairs]


def _language(options: ReadOptions) -> str | None:
    name = (options.language or "").strip().lower()
    return ARABIC if _ARABIC_NAME.fullmatch(name) else name or None


def _written_script(file: ParsedFile, options: ReadOptions) -> Script:
    """Another language is read as if its script were another, whichever it is."""
    is_borrowed = options.language and detect_script(file.sample()) is Script.ARABIC
    return Script.ARABIC if is_borrowed else file.script


def _check_language(file: ParsedFile, words: list[str]) -> None:
    """Letters cannot say which language it is, only that Arabic is not to be assumed."""
    foreign = [word for word in words if _FOREIGN_LETTER.search(normalize("NFKC", word[:99]))]
    signs = sum(_ARABIC_SIGN.search(strip_diacritics(word)) is not None for word in words)
    if (
        file.kind != "catib"
        and len(foreign) > SETTINGS.most_foreign_letter_share * len(words)
        and signs < SETTINGS.least_arabic_sign_share * len(words)
    ):
        raise InputError(
            f"the script is Arabic, but the language may not be (it has {foreign[0]}); name it "
            "with --language, such as fa for Persian, ur for Urdu or ar for Arabic",
            Place(file.name),
        )


def _bracket_sentences(file: ParsedFile, options: ReadOptions) -> tuple[list[Sentence], str]:
    """The sentences of a bracket file, and where their words come from."""
    script = file.script
    is_clean = options.trees_only and script is Script.OTHER and not file.has_features
    leaves = [] if is_clean else [patb.clean_leaves(tree, script) for tree, _ in file.trees]
    if options.trees_only:
        return [Sentence([], tree=tree, place=place) for tree, place in file.trees], "trees only"
    marked = sum(leaf.joins_next or leaf.joins_previous for row in leaves for leaf in row)
    has_marks = marked > SETTINGS.least_marked_share * sum(map(len, leaves))
    sentences = []
    for (tree, place), row in zip(file.trees, leaves, strict=True):
        tokens = [patb.leaf_token(leaf) for leaf in row]
        if script is Script.OTHER:
            words = [Word(token.form, [token]) for token in tokens]
        else:
            joins = patb.joins_from_marks(row) if has_marks else patb.joins_from_tags(row)
            words = patb.rebuild_words(tokens, joins)
        sentence = sentence_from_words(words)
        sentence.tree, sentence.place = tree, place
        sentences.append(sentence)
    source = "clitic marks" if has_marks else "tags"
    return sentences, "tokens" if script is Script.OTHER else source


def _conll_sentences(
    blocks: Iterable[Block], script: Script, skipped: list[InputError] | None
) -> Iterator[Sentence]:
    for block in blocks:
        join_clitics(block, script)
        if script is Script.BUCKWALTER:
            _block_from_buckwalter(block)
        try:
            yield sentence_from_conllx(block) if is_conllx(block) else sentence_from_conllu(block)
        except InputError as error:
            raise_or_skip(error, skipped)


def _block_from_buckwalter(block: Block) -> None:
    for row in [*block.rows, *(row for _, row in block.ranges.values())]:
        tag = conll.optional(row[UPOS]) or conll.optional(row[XPOS]) or "NOUN"
        # Unlike the PATB's, CATiB's foreign words are in their own script.
        row[FORM] = token_from_buckwalter(row[FORM], "LATIN" if tag == FOREIGN else tag)
    text = block.comments.get("text")
    if text and not is_arabic(text):
        block.comments["text"] = text_from_buckwalter(text, {row[FORM] for row in block.rows})


def join_clitics(block: Block, script: Script) -> None:
    """Give range lines to an Arabic sentence that marks its clitics by SpaceAfter=No alone."""
    if script is not Script.OTHER and not is_conllx(block):
        spell = token_from_buckwalter if script is Script.BUCKWALTER else str
        add_ranges(block, lambda form: is_arabic(spell(form)))


def _raw_text(
    path: FilePath, encoding: str, sentences: list[Sentence], scripts: list[Script]
) -> str:
    text = "\n".join(line for _, line in numbered_lines(path, encoding))
    if Script.BUCKWALTER in scripts and not is_arabic(text):
        return text_from_buckwalter(text, {token.form for s in sentences for token in s.tokens})
    return text
