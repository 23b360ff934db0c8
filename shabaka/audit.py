"""How an analyzer's tokens differ from a treebank's, after Abo Mokh and Kübler (2018)."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain, groupby, starmap
from operator import attrgetter
from typing import TypeVar

from shabaka.experiments import audit_results as counts
from shabaka.experiments.audit_results import Audit, Coverage, Tokenization, Tokens, count_errors
from shabaka.lattice.analysis import Analysis, Analyzer
from shabaka.lattice.lattice import Arc, Lattice
from shabaka.lattice.normalization import BOTH, FIRST_STEPS, LEXICAL_STEPS, Normalization
from shabaka.lattice.normalization_steps import Conventions
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.splitting import split_words
from shabaka.stages.segmenting import Analyze, Prune, Weigh
from shabaka.stages.stage import ParsingBatch, Pipeline
from shabaka.treebank.arabic import is_arabic, normalize_alif, strip_diacritics
from shabaka.treebank.forms import clean
from shabaka.treebank.sentence import Role, Sentence

# The ranked analyses of each word of each sentence.
Analyses = Sequence[Sequence[Sequence[Analysis]]]
_Result = TypeVar("_Result")

_SIDES = ("treebank", "analyzer", "normalized")
_ALIFS = ("wasla", "hamza-above", "hamza-below", "madda", "lone-hamza")
# Table 3 of the paper.
_HAMZA_TRIALS = {
    "none": (),
    "wasla to hamza below": ("wasla-to-below",),
    "wasla to hamza above": ("wasla-to-above",),
    "wasla to alif": ("wasla",),
    "that, and hamza above to alif": ("wasla", "hamza-above"),
    "that, and hamza above to below": ("wasla", "above-to-below"),
    "all to alif, in the analyzer": _ALIFS,
    "all to alif, in the treebank too": tuple(name + BOTH for name in _ALIFS),
}


def audit(
    sentences: Sequence[Sentence],
    segmenter: Segmenter,
    normalization: Normalization,
    analyzer: Analyzer | None = None,
    analyses: Analyses | None = None,
    most_mismatches: int = 20,
) -> Audit:
    """Audit `analyses`, or else `analyzer`, or else the built-in analyzer. Nothing is changed.

    Neither is normalized yet. The rules follow the conventions of the audited treebank, but known
    words and names, and the lattice, are the model's.
    """
    fitted = segmenter.using(normalization.fit(analyzer, segmenter.builtin))
    batch = ParsingBatch.of_words(sentences)
    batch.given_analyses = list(analyses or ())

    def lattices(options: LatticeOptions) -> list[Lattice]:
        stages = Analyze(fitted.word_types, normalization), Weigh(fitted.weigher)
        batches = Pipeline("words", *stages, Prune(options, fitted.lexicon)).run(batch)
        return [done.lattices.lattice(i) for done in batches for i in range(len(done))]

    pruned = lattices(segmenter.options)
    unpruned = lattices(replace(segmenter.options, top_k=None, threshold=None))
    best = [[_analysis(arcs) for arcs in _by_word(each.best_path())] for each in pruned]
    # The built-in analyzer does not rank, so the model does that for it.
    raw = analyses or _analyze(sentences, analyzer or segmenter.builtin, None if analyzer else best)
    conventions = Conventions.learn(sentences, normalization.conventions)
    own = replace(normalization, conventions=conventions)

    @cache
    def compared(steps: tuple[str, ...]) -> tuple[Tokenization, Tokenization]:
        trial = own.switched(on=steps, off=set(own.steps) - set(steps))
        return _gold(trial, sentences), _each_word(partial(_first_choice, trial), sentences, raw)

    first = tuple(name for name in own.steps if name in FIRST_STEPS)
    gold, system = compared(own.steps)
    offered = _gold(own.switched(on=["diacritics"]), sentences)
    steps, sides = enumerate(("none", *own.steps)), (*compared(first), system)
    normalized = _each_word(own.apply, sentences, raw)
    unknown = _each_word(lambda form, found: not found and is_arabic(form), sentences, raw)
    return Audit(
        len(sentences),
        sum(map(len, gold)),
        sum(map(sum, unknown)),
        list(_notes(sentences, own, normalization.conventions)),
        {name: count_errors(*compared(own.steps[:count])) for count, name in steps},
        count_errors(offered, [[each.forms for each in row] for row in best]),
        dict(zip(_SIDES, map(counts.count_hamzas, sides), strict=True)),
        {name: count_errors(*compared(first + steps)) for name, steps in _HAMZA_TRIALS.items()},
        counts.commonest_mismatches(sentences, gold, system, most_mismatches),
        {
            "analyzer": _analyzer_coverage(offered, sentences, raw),
            "normalized": _analyzer_coverage(offered, sentences, normalized),
            "unpruned lattice": _lattice_coverage(offered, unpruned),
            "lattice": _lattice_coverage(offered, pruned),
        },
    )


def _analyze(
    sentences: Sequence[Sentence], analyzer: Analyzer, best: Sequence[Sequence[Analysis]] | None
) -> Analyses:
    """Each word's `best` goes first. Like occurrences share a list, as `_each_word` needs."""

    @cache
    def analyze(form: str, first: Analysis | None = None) -> Sequence[Analysis]:
        if first:
            return [first, *(each for each in analyze(form) if each.forms != first.forms)]
        # Raw text would reach the analyzer in these parts: "2-1" in three.
        parts = [clean(part) for part, _, _ in split_words(form, 0)]
        if len(parts) < 2:
            return analyzer.analyze(clean(form))
        firsts = (next(iter(analyzer.analyze(part)), Analysis((part,))) for part in parts)
        return [Analysis(tuple(chain.from_iterable(each.forms for each in firsts)))]

    forms = [[word.form for word in sentence.words] for sentence in sentences]
    firsts: Sequence[Sequence[Analysis | None]] = best or [[None] * len(own) for own in forms]
    return [
        list(starmap(analyze, zip(a, b, strict=True))) for a, b in zip(forms, firsts, strict=True)
    ]


def _each_word(
    function: Callable[[str, Sequence[Analysis]], _Result],
    sentences: Sequence[Sentence],
    analyses: Analyses,
) -> list[list[_Result]]:
    """Call a function on each word and its analyses, once for occurrences that share them."""
    done: dict[tuple[str, int], _Result] = {}

    def call(form: str, found: Sequence[Analysis]) -> _Result:
        if (key := (form, id(found))) not in done:
            done[key] = function(form, found)
        return done[key]

    return [
        [call(word.form, found) for word, found in zip(sentence.words, row, strict=True)]
        for sentence, row in zip(sentences, analyses, strict=True)
    ]


def _first_choice(normalization: Normalization, form: str, found: Sequence[Analysis]) -> Tokens:
    """An unknown word stays whole."""
    # The other steps neither drop nor reorder, so the first analysis is all that they need.
    sees_all = any(name in normalization.steps for name in ("spelling", *LEXICAL_STEPS))
    fitted = normalization.apply(form, found if sees_all else found[:1])
    return (fitted or normalization.apply(form, [Analysis((form,))]))[0].forms


def _gold(normalization: Normalization, sentences: Sequence[Sentence]) -> Tokenization:
    @cache
    def spell(form: str) -> str:
        bare = strip_diacritics(form) if "diacritics" in normalization.steps else form
        return normalization.treebank_form(bare)

    return [
        [tuple(spell(token.form) for token in word.tokens) for word in sentence.words]
        for sentence in sentences
    ]


def _notes(sentences: Sequence[Sentence], own: Normalization, model: Conventions) -> Iterator[str]:
    forms = [token.form for sentence in sentences for token in sentence.tokens]
    marked = sum(form != strip_diacritics(form) for form in forms)
    if marked and "diacritics" in own.steps:
        yield f"Treebank tokens compared without their diacritics, from that step on: {marked}."
    if changed := sum(form != own.treebank_form(form) for form in forms):
        steps = ", ".join(own.treebank_steps)
        yield f"Treebank tokens changed by {steps}, in memory only: {changed}."
    pairs = zip(Conventions._fields, own.conventions, model, strict=True)
    if others := [name.replace("_", " ") for name, ours, theirs in pairs if ours != theirs]:
        yield (
            f"This treebank and the model's differ on: {', '.join(others)}. "
            "The steps follow this one, and the lattice follows the model's."
        )


def _by_word(arcs: Iterable[Arc]) -> Iterator[list[Arc]]:
    return (list(own) for _, own in groupby(arcs, attrgetter("word")))


def _analysis(path: Sequence[Arc]) -> Analysis:
    base = next((i for i, arc in enumerate(path) if arc.role is Role.BASE), 0)
    return Analysis(tuple(arc.form for arc in path), base)


def _key(tokens: Iterable[str]) -> str:
    """What the grammar sees of tokens."""
    return normalize_alif(" ".join(tokens))


def _coverage(gold: Tokenization, offers: Iterable[set[str]]) -> Coverage:
    pairs = list(zip(chain.from_iterable(gold), offers, strict=True))
    covered = sum(_key(tokens) in keys for tokens, keys in pairs)
    return Coverage(100 * covered / len(pairs), sum(len(keys) for _, keys in pairs) / len(pairs))


def _analyzer_coverage(gold: Tokenization, text: Sequence[Sentence], raw: Analyses) -> Coverage:
    def keys(form: str, found: Sequence[Analysis]) -> set[str]:
        return {_key(each.forms) for each in found} or {_key([clean(form)])}

    return _coverage(gold, chain.from_iterable(_each_word(keys, text, raw)))


def _lattice_coverage(gold: Tokenization, lattices: Sequence[Lattice]) -> Coverage:
    words = (arcs for lattice in lattices for arcs in _by_word(lattice.arcs))
    tokens = sum(map(len, chain.from_iterable(gold)))
    size = sum(len(lattice.arcs) for lattice in lattices) / tokens
    return _coverage(gold, map(_paths, words))._replace(arcs_per_token=size)


def _paths(arcs: Sequence[Arc]) -> set[str]:
    """The keys of all paths through one word's arcs."""
    reached: dict[int, set[Tokens]] = defaultdict(set, {arcs[0].source: {()}})
    for arc in arcs:
        reached[arc.target] |= {(*path, arc.form) for path in reached[arc.source]}
    return set(map(_key, reached[max(reached)]))
