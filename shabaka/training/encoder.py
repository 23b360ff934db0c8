"""Training the encoder beside a grammar. Only this needs torch."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec

import numpy as np
import regex

from shabaka.grammar.corpus import Corpus
from shabaka.lattice.full_analyses import ENDINGS
from shabaka.lattice.pruning import prune
from shabaka.lattice.segmenter import Segmenter
from shabaka.lattice.settings import LatticeOptions
from shabaka.lattice.vectors import learn_vectors, number_words
from shabaka.model import ENCODER
from shabaka.neural.examples import Attachments, Example, Tag, Vectors
from shabaka.neural.settings import EncoderSettings, VectorSettings
from shabaka.storage.checkpoint import digest
from shabaka.storage.section import Section, pack_strings
from shabaka.training.options import ModelOptions
from shabaka.training.run import Run
from shabaka.training.sentences import TrainingSentences
from shabaka.treebank.batch import Words
from shabaka.treebank.errors import InputError
from shabaka.treebank.forms import token_key
from shabaka.treebank.reading import Treebank
from shabaka.treebank.sentence import Token, Word

_INSTALL = "install Shabaka with its extra `train`"
_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+|\S")
_BATCH_WORDS = 1000


def is_wanted(treebanks: Sequence[Treebank], options: ModelOptions) -> bool:
    """Unless the user has said, one is trained if the treebanks are large enough for it."""
    tokens = sum(len(sentence.tokens) for each in treebanks for sentence in each.sentences)
    if not (tokens >= EncoderSettings.least_tokens if options.encoder is None else options.encoder):
        return False
    if find_spec("torch"):
        return True
    if options.encoder:
        raise InputError(f"training the encoder needs torch; {_INSTALL}")
    options.warn(
        f"without torch the model gets no encoder, so is slower and less accurate; {_INSTALL}"
    )
    return False


def train(
    run: Run[ModelOptions], sentences: TrainingSentences, segmenter: Segmenter, text: list[str]
) -> Section:
    """Its vectors come from the unlabelled `text` and the treebanks' own."""
    from shabaka.neural.training import Trainer  # It imports torch.

    own = (s.words for each in sentences.treebanks for s in each.sentences)
    lines, sizes = text + [" ".join(word.form for word in words) for words in own], VectorSettings()
    saved = run.checkpoint("vectors", digest(lines), sizes).load_or_make(
        lambda: token_vectors(lines, segmenter, sizes)
    )
    vectors = Vectors(saved.strings("keys"), saved.array("values", np.float32, (None, None)))
    corpus = Corpus.from_trees(sentences.trees, sentences.preparation)
    examples, symbols = _examples(sentences, corpus), corpus.backbone.names
    epochs = run.options.epochs
    settings = EncoderSettings(epochs=epochs, seed=run.options.seed)
    return Trainer(examples, vectors, symbols, settings).train(
        run.checkpoint(ENCODER, digest(examples), digest(vectors.keys), symbols, settings),
        run.threads,
        lambda epoch, loss: run.report(f"encoder, epoch {epoch} of {epochs}: loss {loss:.3f}"),
    )


def _examples(sentences: TrainingSentences, corpus: Corpus) -> list[Example]:
    kinds = [each.kind for each in sentences.treebanks for s in each.sentences if s.words]
    examples = [
        Example(sentences.lattices.lattice(i).arcs, spans=spans)
        for i, spans in enumerate(corpus.spans())
    ]
    for scheme, gold in sentences.gold.items():
        for example, sentence, kind in zip(examples, gold, kinds, strict=False):
            tokens = sentence.tokens
            heads, relations = [t.head or 0 for t in tokens], [t.relation or "" for t in tokens]
            is_converted = scheme == "catib" and kind == "ud"
            example.attachments[scheme] = Attachments(heads, relations, is_converted)
            if scheme == "ud" and all(token.upos for token in tokens):
                example.tags = [_tag(token, bool(sentences.right)) for token in tokens]
    return examples


def _tag(token: Token, has_analysis: bool) -> Tag:
    """Of a lexicon's analysis, the encoder learns only the word class and the endings."""
    kept = (*ENDINGS, "Aspect", "Voice")
    feats = (pair for pair in token.feats.items() if pair[0] in kept or not has_analysis)
    return token.upos or "", tuple(sorted(feats))


def token_vectors(lines: Iterable[str], segmenter: Segmenter, settings: VectorSettings) -> Section:
    """The keys and values of `Vectors`, which a tiny text has none of."""
    words, text = number_words([*found, "\n"] for found in map(_WORD.findall, lines) if found)
    common = words[: (np.bincount(text) >= settings.least_segmented).sum()]
    common = [word for word in common if word[0].isalpha()]
    split = dict(zip(common, _segment(segmenter, common), strict=True))
    tokens = [list(map(token_key, split.get(word, [word]))) for word in words]
    keys, text = number_words(map(tokens.__getitem__, text))
    count = min(settings.tokens, int((np.bincount(text) >= settings.least_count).sum()))
    count *= count > settings.size
    contexts = np.arange(len(keys))
    contexts[min(settings.contexts, count) :] = -1
    values = learn_vectors(text, count, contexts, settings.size, settings.window, "information")
    return Section(arrays={"keys": pack_strings(keys[:count]), "values": values})


def _segment(segmenter: Segmenter, words: Sequence[str]) -> Iterator[list[str]]:
    """Each word's likeliest tokens, out of context."""
    for first in range(0, len(words), _BATCH_WORDS):
        alone = [[Word(word, [Token(word)])] for word in words[first : first + _BATCH_WORDS]]
        found, best = segmenter.word_types.analyze(Words.of(alone)), LatticeOptions(top_k=1)
        paths = prune(found, segmenter.weigher.weigh(found), best, segmenter.lexicon)
        yield from (paths.forms[a:b] for a, b in paths.ranges())
