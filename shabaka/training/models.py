"""The steps that make each kind of model: what the three `shabaka train` commands do."""

from dataclasses import replace
from itertools import chain

from shabaka.lattice.lemmas import Lemmatizer
from shabaka.model import ENCODER, LEMMATIZER, Model
from shabaka.training import analyses, encoder, grammar, parsers, segmenter
from shabaka.training.options import DependencyOptions, GrammarOptions, ModelOptions
from shabaka.training.record import (
    dev_scores,
    encoder_record,
    fingerprints,
    new_record,
    source_names,
)
from shabaka.training.run import Run
from shabaka.training.sentences import Brackets, TrainingSentences, clean_trees
from shabaka.training.teaching import open_teacher
from shabaka.treebank.options import takes
from shabaka.treebank.schemes import unknown_labels


@takes(ModelOptions)
def train(options: ModelOptions) -> Model:
    """Train every stage for raw Arabic, from PATB brackets, CATiB or UD, and save the model.

    All treebanks train the segmenter and, as CATiB, the grammar and the CATiB parsers. The first
    kind, if it is UD, trains the UD parsers. The encoder learns both schemes. Without the lexicon,
    only the first kind trains the segmenter, and a lemmatizer.

    The keywords are the options of `shabaka train all`. A stopped run resumes when it is repeated.
    """
    with Run(options).started() as run:
        treebanks, dev = run.read_by_kind(), run.read_dev()
        first, *others = treebanks
        has_encoder = encoder.is_wanted(treebanks, options)
        teacher = open_teacher(options)
        normalization = segmenter.normalize([*treebanks, dev] if dev else treebanks, options)
        # Before any training, so that a bad tree is found at once.
        preparation = options.preparation(first)
        sentences = TrainingSentences(treebanks, preparation)
        dev_sentences = TrainingSentences([dev], preparation) if dev else None

        texts, lemmatizer, analyzed = segmenter.read_unlabelled(options), None, None
        text = list(chain(*texts))
        if options.lexicon and not options.analyses:
            analyzed = analyses.train(run, treebanks, text)
            trained = analyzed.segmenter
            sentences = TrainingSentences(analyzed.treebanks, preparation, analyzed.right)
            sentences.take_tags(analyzed.predicted)
        else:
            given = segmenter.read_analyses(first.sentences, normalization, options)
            trained, held_out_tags = segmenter.train(run, first.sentences, given, text)
            lemmatizer = Lemmatizer.learn(each.tokens for each in first.sentences)
            sentences.tag(trained, held_out_tags)
        normalization = replace(normalization, lexicon=trained.lexicon)
        if dev_sentences:
            dev_sentences.tag(trained)

        product, history = grammar.train(run, sentences, dev_sentences)
        packed = {LEMMATIZER: lemmatizer.to_section()} if lemmatizer else {}
        record = new_record(first, dev, options.settings) | {
            "history": history,
            "other_treebanks": [each.record for each in others],
            "segmenter": source_names(options),
            "fingerprints": fingerprints(s for each in treebanks for s in each.sentences),
        }
        if sentences.right:
            record["leaf_tags"] = sentences.leaf_tags()
        model, held_out = Model(product, trained, normalization, True, record, packed), None
        if has_encoder:
            packed[ENCODER], held_out = encoder.train(
                run, sentences, model, analyzed, texts, teacher
            )
            record[ENCODER] = encoder_record(packed[ENCODER], options.teacher)
        # Beside a transformer they would be of no use, and take a sixth of the file.
        if not options.transformer:
            packed |= parsers.train_guided(run, sentences, lemmatizer, model, held_out)
        if dev_sentences:
            record["dev_scores"] = dev_scores(model, dev_sentences.gold)
        return run.save(model)


@takes(GrammarOptions)
def train_grammar(options: GrammarOptions) -> Model:
    """Train and save a grammar alone, in any language, as `shabaka train grammar` does."""
    with Run(options, trees_only=True).started() as run:
        treebank, dev = run.read(), run.read_dev()
        preparation = options.preparation(treebank)
        trees = Brackets(clean_trees(treebank, preparation), preparation)
        if treebank.is_arabic and (unknown := unknown_labels(treebank.sentences, treebank.kind)):
            options.warn(f"{unknown}; the model's dependencies will take them for nouns")
        dev_trees = Brackets(clean_trees(dev, preparation), preparation) if dev else None
        product, history = grammar.train(run, trees, dev_trees)
        record = new_record(treebank, dev, options.settings) | {"history": history}
        return run.save(Model(product, None, None, treebank.is_arabic, record))


@takes(DependencyOptions)
def train_dependencies(options: DependencyOptions) -> Model:
    """Train and save one dependency parser, for tagged tokens, as `shabaka train deps` does."""
    with Run(options).started() as run:
        return run.save(parsers.train_alone(run))
