"""Training the dependency parsers: beside a grammar whose trees guide them, or alone."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from shabaka.annotation import Condition, annotate, needs_analyzer
from shabaka.checkpoints import resumable, stage_path
from shabaka.dependency.attributes import Spec, default_spec
from shabaka.dependency.settings import ALGORITHMS, Algorithm, Configuration, ParserSettings
from shabaka.dependency.training import train_parser
from shabaka.evaluation.scoring import ScoringOptions, score
from shabaka.grammar.conversion.from_brackets import Dependencies, tree_arcs
from shabaka.grammar.conversion.nodes import with_tokens
from shabaka.grammar.decoding import ChartParser
from shabaka.grammar.preparation import Preparation
from shabaka.grammar.product import Grammar
from shabaka.grammar.settings import TrainingSettings
from shabaka.grammar.training import train_grammar
from shabaka.model import LEMMATIZER, Model, Scheme, parser_name
from shabaka.parallel import ordered_map
from shabaka.pipeline import Parser
from shabaka.segmenter_training import train_or_resume
from shabaka.stages.attaching import guide_tokens, parser_view
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section, pack_strings
from shabaka.training import Run, SegmenterOptions, new_record
from shabaka.training_sentences import TrainingSentences
from shabaka.treebank.folds import deal_folds
from shabaka.treebank.reading import Treebank, collector_paused
from shabaka.treebank.sentence import Sentence, Token

if TYPE_CHECKING:
    from shabaka.lattice.camel_matching import Matcher

# By scheme and source, and then by metric.
DevScores = dict[str, dict[str, dict[str, float]]]
_METRICS = ("UAS", "LAS")


def train_guided_parsers(sentences: TrainingSentences, run: Run) -> dict[str, Section]:
    """Both parsers for each scheme, which learn where to follow the converter's tree."""
    settings = ParserSettings(seed=run.settings.seed)
    small = replace(
        run.settings, cycles=min(run.settings.cycles, settings.guide_cycles), grammars=1
    )
    run.announce("parsing the training sentences with grammars that have not seen them")
    data = digest((*sentences.trees, sentences.hints(), run.preparation, small, settings))
    jackknife = partial(_jackknife, sentences, run.preparation, small, settings, run.threads)
    guides = _unpack_guides(resumable(run.checkpoint, "guides", data, jackknife), sentences)
    jobs = {}
    for scheme, predicted in sentences.predicted.items():
        own = guides[: len(predicted)]
        pairs = zip(predicted, own, strict=True)
        seen = [parser_view(each.tokens, guide, scheme) for each, guide in pairs]
        spec = default_spec(token for tokens in seen for token in tokens)
        # The converter gives one root, and so do the parsers beside it.
        train = partial(train_parser, seen, spec, settings=settings, guides=own, single_root=True)
        identity = digest((data, spec, *([(t.head, t.relation) for t in each] for each in seen)))
        for algorithm in ALGORITHMS:
            jobs[parser_name(scheme, algorithm)] = identity, partial(train, algorithm)

    def train_one(name: str) -> Section:
        identity, job = jobs[name]
        run.announce(f"training the {name}")
        return resumable(run.checkpoint, name, identity, lambda: job().to_section())

    return dict(zip(jobs, ordered_map(train_one, jobs, run.threads), strict=True))


def _jackknife(
    sentences: TrainingSentences,
    preparation: Preparation,
    grammar_settings: TrainingSettings,
    settings: ParserSettings,
    threads: int,
) -> Section:
    """The converter's tree for each sentence. Folds get runs, since a document repeats itself."""
    count, hints = len(sentences.trees), sentences.hints()
    guides: dict[int, Dependencies] = {}
    for held_out in deal_folds(count, settings.guide_folds):
        rest = sorted({*range(count)} - {*held_out}) or held_out
        grammar, _ = train_grammar(
            [sentences.trees[i] for i in rest],
            preparation,
            grammar_settings,
            hints=[hints[i] for i in rest],
            threads=threads,
        )
        guides |= zip(held_out, _parsed(grammar, sentences, held_out, threads), strict=True)
    rows = [guides[i] for i in range(count)]
    arrays = {
        "tags": pack_strings(tag for arcs in rows for tag in arcs.tags),
        "relations": pack_strings(relation for arcs in rows for relation in arcs.relations),
    }
    heads = np.array([head for arcs in rows for head in arcs.heads], np.int32)
    return Section(arrays={**arrays, "heads": heads})


def _unpack_guides(section: Section, sentences: TrainingSentences) -> list[list[Token]]:
    heads = section.array("heads", np.int32).tolist()
    tokens = iter(guide_tokens(heads, section.strings("relations"), section.strings("tags")))
    return [list(islice(tokens, len(lattice.arcs))) for lattice in sentences.lattices]


def _parsed(
    grammar: Grammar, sentences: TrainingSentences, numbers: Sequence[int], threads: int
) -> Iterator[Dependencies]:
    """The converter's trees for these sentences, from nothing that is gold but their tokens."""
    lattices = (sentences.lattices[i] for i in numbers)
    parses = ordered_map(ChartParser(grammar).parse, lattices, threads)
    for number, parse in zip(numbers, parses, strict=True):
        tokens = [Token(t.form, role=t.role) for t in sentences.predicted["catib"][number].tokens]
        yield tree_arcs(parse.candidates[0].tree, tokens, single_root=True)


def dev_scores(model: Model, dev: TrainingSentences, threads: int) -> DevScores:
    """Of every source of dependencies, on gold tokens with predicted morphology."""
    scores: DevScores = {}
    for scheme, gold in dev.gold.items():
        bare = [
            with_tokens(each, [Token(t.form, t.start, t.end, t.role) for t in each.tokens])
            for each in gold
        ]
        for source in model.sources(scheme):
            parse = Parser(model, scheme=scheme, deps=source).parse_tokens
            found = (each.tokens for each in ordered_map(parse, bare, threads))
            scores.setdefault(scheme, {})[source] = _score(gold, found)
    return scores


def _score(gold: Sequence[Sentence], found: Iterable[Sequence[Token]]) -> dict[str, float]:
    system = [with_tokens(*pair) for pair in zip(gold, found, strict=True)]
    scores = score(gold, system, ScoringOptions(exact_forms=False))
    return {metric: round(scores[metric].f1, 2) for metric in _METRICS}


@dataclass(frozen=True)
class ParserOptions:
    """By default the scheme is the treebank's, and the features are all that it supplies."""

    algorithm: Algorithm = "arc-eager"
    configuration: Configuration = "rich"
    scheme: Scheme | None = None
    spec: Spec | None = None
    condition: Condition = "gold"
    settings: ParserSettings = ParserSettings()  # noqa: RUF009 (it is frozen)


@collector_paused()
def train_parser_model(
    treebank: Treebank,
    options: ParserOptions,
    *,
    dev: Treebank | None = None,
    matcher: Matcher | None = None,
    threads: int = 1,
    checkpoint: Path | None = None,
) -> Model:
    """A model of one dependency parser, for tagged tokens. `matcher` adds an analyzer's features.

    The dev sentences have gold morphology if only gold is trained on, and else predicted.
    """
    scheme = options.scheme or ("ud" if treebank.kind == "ud" else "catib")
    if options.condition != "gold" or not treebank.sentences:
        treebank.require_arabic("has a tagger; use --condition gold")
    tagged = None
    if options.condition != "gold":
        path = checkpoint and stage_path(checkpoint, "segmenter")
        tagged = train_or_resume(treebank.sentences, None, SegmenterOptions(), threads, path)
    views, dev_views, _, lemmatizer = annotate(
        treebank, dev, scheme, predicted=bool(tagged), matcher=matcher, tagged=tagged
    )
    sentences = views.of(options.condition)
    spec = options.spec or default_spec(t for each in views.gold for t in each.tokens)
    spec.check(token for each in views.gold for token in each.tokens)
    parser = train_parser(
        [each.tokens for each in sentences],
        spec,
        options.algorithm,
        options.configuration,
        options.settings,
        single_root=scheme == "ud" or None,
    )
    scores: DevScores = {}
    if dev:
        given = [each.tokens for each in dev_views.predicted or dev_views.gold]
        found = (
            [
                replace(t, head=h, relation=r)
                for t, (h, r) in zip(own, parser.parse(own), strict=True)
            ]
            for own in given
        )
        scores = {scheme: {options.algorithm: _score(dev_views.gold, found)}}
    packed = {parser_name(scheme, options.algorithm): parser.to_section()}
    if lemmatizer:
        packed[LEMMATIZER] = lemmatizer.to_section()
    record = new_record(treebank, dev, options.settings) | {
        "condition": options.condition,
        "needs_analyzer": needs_analyzer(spec, sentences),
        "dev_scores": scores,
    }
    return Model(None, None, None, treebank.is_arabic, record, packed)
