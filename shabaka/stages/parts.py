"""What the stages work with: a model, unpacked as a parser's options need it."""

from __future__ import annotations

from functools import partial

from shabaka.dependency.parser import DependencyParser
from shabaka.grammar.decoding import ChartParser, Request
from shabaka.lattice.analysis import Analyzer
from shabaka.lattice.camel import CamelAnalyzer
from shabaka.lattice.glossary import Glossary
from shabaka.lattice.lemmas import Lemmatizer
from shabaka.lattice.matching import Matcher
from shabaka.lattice.normalization import Normalization
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import LatticeOptions
from shabaka.model import ENCODER, LEMMATIZER, Model, Scheme, parser_name
from shabaka.neural.encoder import PathEncoder, WordEncoder, decoding_settings, open_encoder
from shabaka.neural.heads import Heads
from shabaka.neural.settings import DecodingSettings
from shabaka.options import Options
from shabaka.storage.section import ModelError, Section, require
from shabaka.treebank.errors import InputError
from shabaka.treebank.files import FilePath


def open_analyzer(analyzer: str | Analyzer, camel_db: FilePath | None) -> Analyzer | None:
    """The analyzer of this name, or the user's own. The built-in one is None."""
    if analyzer == "camel":
        return CamelAnalyzer(camel_db)
    if camel_db is not None:
        raise InputError("a CAMeL database needs the CAMeL analyzer; add --analyzer camel")
    if analyzer == "builtin":
        return None
    if isinstance(analyzer, str) or not hasattr(analyzer, "analyze"):
        raise InputError(f"{analyzer!r} is not builtin, camel or an object with an analyze method")
    return analyzer


class Parts:
    """A part that the model lacks, or that the options do without, is None."""

    segmenter: Segmenter | None = None
    normalization: Normalization | None = None
    outside_analyzer: Analyzer | None = None  # fitted to the treebank
    chart: ChartParser | None = None
    encoder: PathEncoder | WordEncoder | None = None
    heads: Heads | None = None
    lemmatizer: Lemmatizer | None = None
    deps: str | None = None  # the source of the dependencies
    dependency_parser: DependencyParser | None = None
    matcher: Matcher | None = None
    decoding = DecodingSettings()

    def __init__(self, model: Model, options: Options) -> None:
        self._model, schemes = model, model.schemes
        self.scheme: Scheme = options.scheme or next(iter(schemes), "catib")
        self.request = options.request or Request()
        self.treebank_spelling = self.scheme == "ud" or options.spelling == "treebank"
        if model.has_grammar or not options.dependencies or self.request.trees > 1:
            self.chart = ChartParser(model.grammar, options.settings, model.leaf_tags)
        if options.encoder and ENCODER in model.packed:
            try:
                model.unpack(ENCODER, partial(self._open_encoder, options))
            except ModelError as error:
                # A missing extra or transformer is no damage to the model.
                if isinstance(error.__cause__, InputError):
                    raise error.__cause__ from None
                raise
        if LEMMATIZER in model.packed:
            self.lemmatizer = model.unpack(LEMMATIZER, Lemmatizer.from_section)
        if options.dependencies and (schemes or options.scheme or options.deps != "best"):
            self._open_dependencies(options)
        # Such a model's analyzer is meant for its dependency parser.
        own = ("builtin", None) if model.record.get("needs_analyzer") else None
        analyzer, camel_db = own or (options.analyzer, options.camel_db)
        lattices = LatticeOptions(options.weights, options.top_k, options.threshold)
        given = options.glossary
        self.glossary = given if isinstance(given, Glossary | None) else Glossary.read(given)
        if model.segmenter or analyzer != "builtin" or camel_db or options.normalization or given:
            if not (model.segmenter and model.normalization):
                raise model.lacking("segmenter")
            self.normalization = _switched(model.normalization, options)
            builtin, outside = model.segmenter.builtin, open_analyzer(analyzer, camel_db)
            fitted = self.normalization.fit(outside, builtin)
            self.segmenter = model.segmenter.using(fitted, lattices, self.glossary)
            self.outside_analyzer = outside and fitted

    def require_segmenter(self) -> tuple[Segmenter, Normalization]:
        if not (self.segmenter and self.normalization):
            raise self._model.lacking("segmenter")
        return self.segmenter, self.normalization

    def require_chart(self) -> ChartParser:
        if not self.chart:
            raise self._model.lacking("grammar")
        return self.chart

    def _open_encoder(self, options: Options, section: Section) -> None:
        self.decoding = decoding_settings(section)
        self.encoder = open_encoder(section, self.decoding, options.transformer)
        self.heads = Heads(section, self.decoding)
        self.heads.check_sizes(self.encoder.sample())
        symbols = self._model.grammar.backbone.names
        require(self.heads.classes.symbols == symbols, "it is for another grammar")

    def _open_dependencies(self, options: Options) -> None:
        model = self._model
        self.deps = model.choose_source(self.scheme, options.deps, options.encoder)
        if (name := parser_name(self.scheme, self.deps)) in model.packed:
            self.dependency_parser = model.unpack(name, DependencyParser.from_section)
        if model.record.get("needs_analyzer"):
            self.matcher = Matcher(CamelAnalyzer(options.camel_db))


def _switched(normalization: Normalization, options: Options) -> Normalization:
    switched = normalization.with_switches(options.normalization or {})
    if changed := {*switched.treebank_steps} ^ {*normalization.treebank_steps}:
        raise ModelError(
            f"the step {min(changed)} changes the treebank too, so it is fixed in training; "
            "switch it in `shabaka train all`"
        )
    return switched
