"""The ways in which a gold sentence's text reaches the parser."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from shabaka.experiments.comparison.segmentations import Segmented
from shabaka.lattice.analysis import Analysis, Analyzer
from shabaka.lattice.analysis_files import load_analyses
from shabaka.lattice.lattice import Arc, Lattice
from shabaka.lattice.normalization import LEXICAL_STEPS
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import LatticeOptions
from shabaka.pipeline import Parser
from shabaka.treebank.files import FilePath
from shabaka.treebank.forms import clean, is_plain
from shabaka.treebank.sentence import Sentence, Token

GOLD, PIPELINE, JOINT, ORACLE = "gold tokens", "1-best", "lattice", "oracle path"
UNIGRAM_PIPELINE = f"{PIPELINE}, unigram"

# A bound has seen the gold tokens.
Kind = Literal["bound", "pipeline", "joint"]
# A sentence's words and their lattice, or its given tokens and None.
Prepared = tuple[Sentence, Lattice | None]
Analyses = Sequence[Sequence[Sequence[Analysis]]]


class Condition(NamedTuple):
    """`prepare` takes a gold sentence's index."""

    name: str
    kind: Kind
    prepare: Callable[[int], Prepared]


class Conditions:
    """They share the text's words, an outside analyzer's analyses and the model's weights."""

    def __init__(
        self,
        gold: Sequence[Sentence],
        parser: Parser,
        analyzer: Analyzer | None,
        analyses: FilePath | None,
        encoding: str,
        warn: Callable[[str], None],
    ) -> None:
        self._gold, self._parser = gold, parser
        self._own, self._normalization = _, normalization = parser.parts.require_segmenter()
        self._words = [self._split(i) for i in range(len(gold))]
        self._analyzer = normalization.fit(analyzer, self._own.builtin)
        self._given: Analyses | None = None
        self._ranked: Analyses | None = None
        if analyses is not None:
            loaded = load_analyses(analyses, self._words, encoding, warn)
            self._given = self._ranked = [
                [normalization.apply(w.form, own) for w, own in zip(s.words, row, strict=True)]
                for s, row in zip(self._words, loaded, strict=True)
            ]
        elif analyzer is not None:
            forms = {word.form for sentence in self._words for word in sentence.words}
            own = {form: normalization.apply(form, analyzer.analyze(clean(form))) for form in forms}
            self._ranked = [[own[word.form] for word in each.words] for each in self._words]

    def all(self, top_k: Sequence[int], tools: Mapping[str, list[Segmented]]) -> list[Condition]:
        """In the order of the table."""
        options = self._own.options
        unpruned = LatticeOptions(threshold=None)
        contextual = self._lattices(options, self._given)
        unigram = self._lattices(replace(options, weights="unigram"), self._given)
        lattices = {
            JOINT: contextual,
            f"{JOINT}, unigram": unigram,
            f"{JOINT}, unweighted": self._lattices(
                replace(unpruned, weights="unweighted"), self._given
            ),
            **{f"top {k}": self._lattices(replace(unpruned, top_k=k), self._given) for k in top_k},
            "all analyses": self._lattices(unpruned, self._given),
        }
        return [
            Condition(GOLD, "bound", self._gold_tokens),
            Condition(PIPELINE, "pipeline", _best_paths(contextual)),
            Condition(UNIGRAM_PIPELINE, "pipeline", _best_paths(unigram)),
            *(Condition(name, "joint", prepare) for name, prepare in lattices.items()),
            *self._analyzers_own(top_k),
            *(self._tool(name, segmented) for name, segmented in tools.items()),
            Condition(ORACLE, "bound", lambda i: _oracle(self._gold[i], *contextual(i))),
        ]

    def _split(self, index: int) -> Sentence:
        """The gold sentence's raw text, in the words that the parser finds there."""
        gold = self._gold[index]
        parts = self._parser.split(gold.text or "", 0, "treebank")
        words = [word for part in parts for word in part.unanalyzed().words]
        return Sentence(words, gold.text, gold.id, place=gold.place)

    def _gold_tokens(self, index: int) -> Prepared:
        """Without their tags and features, which the parser would keep."""
        gold = self._gold[index]
        words = [
            replace(word, tokens=[Token(t.form, t.start, t.end, t.role) for t in word.tokens])
            for word in gold.words
        ]
        return replace(gold, words=words, tree=None), None

    def _segmenter(self, options: LatticeOptions) -> Segmenter:
        return self._own.using(self._analyzer, options)

    def _lattices(
        self, options: LatticeOptions, analyses: Analyses | None
    ) -> Callable[[int], tuple[Sentence, Lattice]]:
        segmenter = self._segmenter(options)

        def prepare(index: int) -> tuple[Sentence, Lattice]:
            sentence = self._split(index)  # Again, since it is part of the time.
            return sentence, segmenter.lattice(sentence, analyses[index] if analyses else None)

        return prepare

    def _analyzers_own(self, top_k: Sequence[int]) -> Iterator[Condition]:
        """An outside analyzer's first choices, in its own order. What it lacks stays whole."""
        for k in (1, *top_k) if self._ranked else ():
            firsts = [
                [own[:k] or _whole(word.form) for word, own in zip(each.words, row, strict=True)]
                for each, row in zip(self._words, self._ranked or (), strict=True)
            ]
            prepare = self._lattices(LatticeOptions(threshold=None), firsts)
            if k == 1:
                yield Condition("analyzer's first choice", "pipeline", prepare)
            else:
                yield Condition(f"analyzer's top {k}", "joint", prepare)

    def _tool(self, name: str, segmented: list[Segmented]) -> Condition:
        """Its tokens are respelled for the treebank, but no step may choose others."""
        normalization = self._normalization.switched(off=LEXICAL_STEPS)
        segmenter = self._segmenter(LatticeOptions())

        def prepare(index: int) -> Prepared:
            sentence, analyses = segmented[index]
            pairs = zip(sentence.words, analyses, strict=True)
            fitted = [normalization.apply(word.form, [own]) or [own] for word, own in pairs]
            return sentence, segmenter.lattice(sentence, fitted)

        return Condition(name, "pipeline", prepare)


def _whole(word: str) -> list[Analysis]:
    form = clean(word)
    return [Analysis((form,))] if is_plain(form) else []


def _best_paths(lattices: Callable[[int], tuple[Sentence, Lattice]]) -> Callable[[int], Prepared]:
    def prepare(index: int) -> Prepared:
        sentence, lattice = lattices(index)
        return sentence, _alone(lattice.best_path())

    return prepare


def _alone(path: Iterable[Arc]) -> Lattice:
    """Without weights, so that equal paths make equal lattices and are parsed once."""
    return Lattice.from_path([arc._replace(weight=0.0) for arc in path])


def _oracle(gold: Sentence, sentence: Sentence, lattice: Lattice) -> Prepared:
    """The path with the most gold tokens and the fewest others; of equal ones, the likeliest."""
    wanted = {(token.start, token.end): clean(token.form) for token in gold.tokens}
    arcs = []
    for arc in lattice.arcs:
        origin = sentence.words[arc.word].tokens[0].start or 0
        form = wanted.get((origin + arc.start, origin + arc.end))
        worth = -1 if form is None else 2 if form == clean(arc.form) else 1
        arcs.append(arc._replace(weight=worth + arc.weight / 1000))
    return sentence, _alone(Lattice(arcs).best_path())
