"""Going on from a trained model, with none of its data: what `shabaka train adapt` does."""

from copy import deepcopy
from dataclasses import replace

from shabaka.model import ENCODER, Model, Scheme
from shabaka.neural.encoder import VERSION
from shabaka.neural.layers import blended
from shabaka.neural.settings import EncoderSettings
from shabaka.pipeline import Parser
from shabaka.storage.section import ModelError
from shabaka.training import analyses, encoder, grammar
from shabaka.training.options import AdaptingOptions
from shabaka.training.record import (
    attachment_scores,
    dev_scores,
    encoder_record,
    fingerprints,
    new_record,
    parsed_tokens,
)
from shabaka.training.run import Run
from shabaka.training.sentences import TrainingSentences
from shabaka.treebank.options import takes

# A treebank like the model's own teaches little, and makes the encoder forget. So of one that has
# sentences enough, the last seventh decides whether the whole change is worth a point of LAS more
# than this share of it.
_LEAST_CHECKED, _MOST_HELD_OUT, _LEAST_GAIN, _CAREFUL_SHARE = 70, 300, 1.0, 0.25


@takes(AdaptingOptions)
def adapt(options: AdaptingOptions) -> Model:
    """Teach a model a treebank's words, labels and conventions, and save it as another.

    The lexicon gains entries, and the CRF and the encoder go on from their weights. The grammar
    stays, unless there are brackets enough for a new one. The transition parsers are left out.
    """
    with Run(options).started() as run:
        old = Model.load(options.model)
        section, normalization = old.packed.get(ENCODER), old.normalization
        has_lexicon = old.segmenter and old.segmenter.gives_full_analyses
        if not (has_lexicon and normalization and section and section.meta["version"] == VERSION):
            raise ModelError(
                "this model has no lexicon, or no encoder that reads words, so it cannot be "
                "adapted; leave out --model, or use `shabaka train all`"
            )
        encoder.require_torch("transformer" in section.parts)
        treebanks, dev = run.read_by_kind(), run.read_dev()
        for each in filter(None, (*treebanks, dev)):
            each.require_arabic("can adapt a model of Arabic")
            normalization.change_treebank(each.sentences)
        first, *others = treebanks
        tokens = sum(len(each.tokens) for each in first.sentences)
        has_grammar = first.kind == "brackets" and tokens >= EncoderSettings.least_tokens
        preparation = options.preparation(first) if has_grammar else old.grammar.preparation
        dev_sentences = TrainingSentences([dev], preparation) if dev else None

        analyzed = analyses.train(run, treebanks, [], old.segmenter)
        sentences = TrainingSentences(analyzed.treebanks, preparation, analyzed.right)
        sentences.take_tags(analyzed.predicted)
        product, record = old.grammar, deepcopy(old.record)
        record |= new_record(first, dev, options.settings) | {
            "other_treebanks": [
                *(each.record for each in others),
                old.record["treebank"],
                *old.record.get("other_treebanks", ()),
            ],
            "notes": old.record["notes"],
            "fingerprints": fingerprints(
                (s for each in treebanks for s in each.sentences), old.record["fingerprints"]
            ),
            "dev_scores": {},
            "scores_before": {},
        }
        if has_grammar:
            product, record["history"] = grammar.train(run, sentences, None)
            record["leaf_tags"] = sentences.leaf_tags()
        normalization = replace(normalization, lexicon=analyzed.segmenter.lexicon)
        model = Model(product, analyzed.segmenter, normalization, True, record)
        count = len(analyzed.treebanks[0].sentences)
        is_checked = count >= _LEAST_CHECKED and not has_grammar
        held_out = slice(count - min(count // 7, _MOST_HELD_OUT) * is_checked, count)
        adapted = encoder.adapt(run, sentences, model, analyzed, section, held_out)
        record[ENCODER] |= encoder_record(adapted)
        model = replace(model, packed={ENCODER: adapted})
        if is_checked:
            careful = replace(model, packed={ENCODER: blended(section, adapted, _CAREFUL_SHARE)})
            scheme: Scheme = "ud" if first.kind == "ud" else "catib"
            gold = sentences.gold[scheme][held_out]
            parsers = (
                Parser(m, scheme=scheme, deps="encoder", transformer=options.transformer)
                for m in (model, careful)
            )
            whole, part = (
                attachment_scores(gold, parsed_tokens(each, gold))["LAS"] for each in parsers
            )
            model = model if whole > part + _LEAST_GAIN else careful
        if dev_sentences:
            earlier = replace(old, packed={ENCODER: old.packed[ENCODER]})
            for name, own in ("scores_before", earlier), ("dev_scores", model):
                record[name] = dev_scores(own, dev_sentences.gold, options.transformer)
        return run.save(model)
