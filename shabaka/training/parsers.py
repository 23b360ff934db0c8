"""Training the dependency parsers: beside a grammar whose trees guide them, or alone."""

from dataclasses import replace
from functools import partial

from shabaka.corpus.parallel import ordered_map
from shabaka.dependency.attributes import Spec, default_spec
from shabaka.dependency.parser import DependencyParser
from shabaka.dependency.settings import ALGORITHMS, ParserSettings
from shabaka.dependency.training import train_parser
from shabaka.lattice.camel import CamelAnalyzer
from shabaka.lattice.camel_matching import Matcher
from shabaka.lattice.lemmas import Lemmatizer
from shabaka.model import LEMMATIZER, Model, parser_name
from shabaka.stages.attaching import parser_view
from shabaka.stages.parts import open_analyzer
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section
from shabaka.training import segmenter
from shabaka.training.annotation import annotate, fill_lemmas, needs_analyzer, with_tags
from shabaka.training.grammar import find_guides
from shabaka.training.options import DependencyOptions, ModelOptions
from shabaka.training.record import attachment_scores, new_record
from shabaka.training.run import Run
from shabaka.training.sentences import TrainingSentences
from shabaka.treebank.reading import collector_paused
from shabaka.treebank.schemes import unknown_labels
from shabaka.treebank.sentence import Token


@collector_paused()
def train_guided(
    run: Run[ModelOptions], sentences: TrainingSentences, lemmatizer: Lemmatizer | None
) -> dict[str, Section]:
    """Both parsers for each scheme, which learn where to follow the head rules' tree."""
    settings = ParserSettings(seed=run.options.seed)
    guides = find_guides(run, sentences, settings)
    known = sum(bool(each.words) for each in sentences.treebanks[0].sentences)
    jobs = {}
    for scheme, gold in sentences.gold.items():
        predicted = with_tags(gold, sentences.lattices.predictions)
        fill_lemmas(predicted, lemmatizer, gold[:known])
        tokens = (token for each in predicted for token in each.tokens)
        for token, reading in zip(tokens, sentences.lattices.readings, strict=False):
            token.lemma = reading.lemma if reading else token.lemma
        own = guides[: len(gold)]
        seen = [
            parser_view(s.tokens, guide, scheme) for s, guide in zip(predicted, own, strict=True)
        ]
        spec = default_spec(token for tokens in seen for token in tokens)
        # The head rules give one root, and so do the parsers beside them.
        train = partial(train_parser, seen, spec, settings=settings, guides=own, single_root=True)
        identity = digest((*seen, *own, settings))
        for algorithm in ALGORITHMS:
            jobs[parser_name(scheme, algorithm)] = identity, partial(train, algorithm)

    def train_one(name: str) -> Section:
        identity, job = jobs[name]
        return run.checkpoint(name, identity).load_or_make(lambda: job().to_section())

    return dict(zip(jobs, ordered_map(train_one, jobs, run.threads), strict=True))


@collector_paused()
def train_alone(run: Run[DependencyOptions]) -> Model:
    """The dev sentences have gold morphology if only gold is trained on, and else predicted."""
    options = run.options
    spec = Spec.parse(options.features) if options.features is not None else None
    camel = open_analyzer(options.analyzer, options.camel_db)
    treebank, dev = run.read(), run.read_dev()
    scheme = options.scheme or ("ud" if treebank.kind == "ud" else "catib")
    if scheme == treebank.kind and (unknown := unknown_labels(treebank.sentences, treebank.kind)):
        options.warn(f"{unknown}; they are learned as they stand")
    is_tagged = options.condition != "gold"
    if is_tagged or not treebank.sentences:
        treebank.require_arabic("has a tagger; use --condition gold")
    views, dev_views, lemmatizer = annotate(
        treebank,
        dev,
        scheme,
        predicted=is_tagged,
        matcher=Matcher(camel) if isinstance(camel, CamelAnalyzer) else None,
        trained=segmenter.train(run, treebank.sentences) if is_tagged else None,
    )
    sentences = views.of(options.condition)
    spec = spec or default_spec(token for each in views.gold for token in each.tokens)
    spec.check(token for each in views.gold for token in each.tokens)
    parser = train_parser(
        [each.tokens for each in sentences],
        spec,
        options.parser,
        options.configuration,
        options.settings,
        single_root=scheme == "ud" or None,
    )
    packed = {parser_name(scheme, options.parser): parser.to_section()}
    if lemmatizer:
        packed[LEMMATIZER] = lemmatizer.to_section()
    scores = {}
    if dev:
        found = (_attached(parser, each.tokens) for each in dev_views.predicted or dev_views.gold)
        scores[scheme] = {options.parser: attachment_scores(dev_views.gold, found)}
    record = new_record(treebank, dev, options.settings) | {
        "condition": options.condition,
        "needs_analyzer": needs_analyzer(spec, sentences),
        "dev_scores": scores,
    }
    return Model(None, None, None, treebank.is_arabic, record, packed)


def _attached(parser: DependencyParser, tokens: list[Token]) -> list[Token]:
    arcs = zip(tokens, parser.parse(tokens), strict=True)
    return [replace(token, head=head, relation=relation) for token, (head, relation) in arcs]
