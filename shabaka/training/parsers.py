"""Training the dependency parsers: beside a grammar whose trees guide them, or alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from shabaka.corpus.parallel import ordered_map
from shabaka.dependency.attributes import Spec, default_spec
from shabaka.dependency.parser import DependencyParser
from shabaka.dependency.settings import ALGORITHMS, ParserSettings
from shabaka.dependency.training import train_parser
from shabaka.lattice.camel import CamelAnalyzer
from shabaka.lattice.lemmas import Lemmatizer
from shabaka.lattice.matching import Matcher
from shabaka.model import LEMMATIZER, Model, Scheme, parser_name
from shabaka.pipeline import Parser
from shabaka.stages.attaching import parser_view
from shabaka.stages.parts import open_analyzer
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section
from shabaka.training import segmenter
from shabaka.training.annotation import annotate, fill_lemmas, needs_analyzer, with_tags
from shabaka.training.grammar import find_guides
from shabaka.training.options import DependencyOptions, ModelOptions
from shabaka.training.record import attachment_scores, new_record, parsed_tokens
from shabaka.training.run import Run
from shabaka.training.sentences import TrainingSentences
from shabaka.treebank.reading import collector_paused
from shabaka.treebank.schemes import unknown_labels
from shabaka.treebank.sentence import Sentence, Token

# A scheme, its sentences with predicted morphology, and their guides.
Views = tuple[Scheme, list[list[Token]], list[list[Token]]]


@collector_paused()
def train_guided(
    run: Run[ModelOptions],
    sentences: TrainingSentences,
    lemmatizer: Lemmatizer | None,
    model: Model,
    held_out: Mapping[Scheme, Sequence[Sentence]] | None,
) -> dict[str, Section]:
    """Both parsers for each scheme, which learn where to follow the head rules' tree.

    With a teacher's `held_out` trees, the guides are the `model`'s own, as they will be in use.
    """
    settings, jobs = ParserSettings(seed=run.options.seed), {}
    if held_out:
        settings = settings.for_strong_guides()
        views = _as_the_model_sees(model, sentences.gold, held_out)
    else:
        views = _jackknifed(sentences, lemmatizer, find_guides(run, sentences, settings))
    for scheme, predicted, own in views:
        pairs = zip(predicted, own, strict=True)
        seen = [parser_view(*pair, scheme, has_rationality=bool(sentences.right)) for pair in pairs]
        spec = default_spec((token for tokens in seen for token in tokens), bool(sentences.right))
        # The head rules give one root, and so do the parsers beside them.
        train = partial(train_parser, seen, spec, settings=settings, guides=own, single_root=True)
        identity = digest((*seen, *own, settings))
        for algorithm in ALGORITHMS:
            jobs[parser_name(scheme, algorithm)] = identity, partial(train, algorithm)

    def train_one(name: str) -> Section:
        identity, job = jobs[name]
        return run.checkpoint(name, identity).load_or_make(lambda: job().to_section())

    return dict(zip(jobs, ordered_map(train_one, jobs, run.threads), strict=True))


def _jackknifed(
    sentences: TrainingSentences, lemmatizer: Lemmatizer | None, guides: list[list[Token]]
) -> Iterator[Views]:
    known = sum(bool(each.words) for each in sentences.treebanks[0].sentences)
    for scheme, gold in sentences.gold.items():
        predicted = with_tags(gold, sentences.lattices.predictions)
        fill_lemmas(predicted, lemmatizer, gold[:known])
        tokens = (token for each in predicted for token in each.tokens)
        for token, reading in zip(tokens, sentences.lattices.readings, strict=False):
            if reading:
                token.lemma, token.analysis = reading.lemma, dict(reading.feats)
        yield scheme, [each.tokens for each in predicted], guides[: len(gold)]


def _as_the_model_sees(
    model: Model,
    gold: Mapping[Scheme, Sequence[Sentence]],
    held_out: Mapping[Scheme, Sequence[Sentence]],
) -> Iterator[Views]:
    """The treebank has the newswire, and the held-out sentences the guide's usual errors."""
    parser = Parser(model, scheme="catib", deps="converter")
    own, other = (parsed_tokens(parser, each["catib"]) for each in (gold, held_out))
    for scheme, sentences in gold.items():
        taught = held_out.get(scheme, ())
        guides = own[: len(sentences)] + other[: len(taught)]
        predicted = [
            [
                replace(t, head=right.head, relation=right.relation)
                for t, right in zip(guide, each.tokens, strict=True)
            ]
            for guide, each in zip(guides, [*sentences, *taught], strict=True)
        ]
        yield scheme, predicted, guides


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
