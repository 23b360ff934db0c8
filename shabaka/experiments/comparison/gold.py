"""A treebank as the gold standard of a comparison, and what a reader must know of it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from shabaka.grammar.conversion import with_brackets, with_catib
from shabaka.grammar.conversion.nodes import copied
from shabaka.lattice.lexicon import Lexicon, clitic_key, decode
from shabaka.lattice.normalization import Normalization
from shabaka.lattice.normalization_steps import Conventions, count_words
from shabaka.model import Model, Scheme
from shabaka.training.record import count_recorded
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.forms import fold
from shabaka.treebank.reading import Kind, Treebank
from shabaka.treebank.sentence import Sentence
from shabaka.treebank.words import sentence_from_words

# Of the words that a model knows, PADT dev splits 0.2% in a way that train never does.
_MOST_OTHER_SPLITS = 0.02


def gold_sentences(treebank: Treebank, scheme: Scheme) -> list[Sentence]:
    """Copies with a tree and the scheme's dependencies, and offsets into their own text."""
    treebank.require_convertible()
    if scheme == "ud" and treebank.kind != "ud":
        message = "this treebank is not UD, so it has no UD scores; use --scheme catib"
        raise InputError(message, Place(", ".join(treebank.record["files"])))
    return [_annotated(each, treebank.kind, scheme) for each in treebank.sentences if each.words]


def _annotated(sentence: Sentence, kind: Kind, scheme: Scheme) -> Sentence:
    catib = with_catib(sentence, kind)
    tree = sentence.tree if kind == "brackets" else with_brackets(catib, "catib").tree
    words = copied(sentence if scheme == "ud" else catib).words
    return replace(sentence_from_words(words), id=sentence.id, tree=tree, place=sentence.place)


def cautions(
    treebank: Treebank, model: Model, normalization: Normalization | None = None
) -> Iterator[str]:
    """The reasons for which the scores may mislead. Only raw text has a `normalization`."""
    sentences, record = treebank.sentences, treebank.record
    if seen := count_recorded(sentences, model.record.get("fingerprints", "")):
        yield (
            f"The model was trained on {seen} of the {len(sentences)} gold sentences, "
            "so its scores on them are too high."
        )
    dev = model.record.get("dev") or {}
    if all(dev.get(size) == record[size] for size in ("sentences", "words", "tokens")):
        yield "The gold standard is the model's dev set, so its scores may be a little high."
    if normalization is None:
        return
    yield from _other_tokenization(sentences, normalization)
    if record["words_from"].keys() - {"file", "raw text"}:
        yield (
            "The text was rebuilt from the treebank's tokens, and may be tidier than its source; "
            "give that with --raw."
        )


def _other_tokenization(sentences: Sequence[Sentence], model: Normalization) -> Iterator[str]:
    own = Conventions.learn(sentences, model.conventions)
    pairs = zip(Conventions._fields, own, model.conventions, strict=True)
    # How often hamza is restored depends on how a text was typed.
    differing = (name for name, a, b in pairs if a != b and not name.startswith("hamza_in_"))
    signs = [name.replace("_", " ") for name in differing]
    known, others = _other_splits(sentences, model.lexicon)
    if others.total() > _MOST_OTHER_SPLITS * known:
        [(example, _)] = others.most_common(1)
        signs.append(f"the splits of {others.total() / known:.0%} of known words ({example})")
    if signs:
        yield (
            f"The gold standard follows another tokenization than the model's, in: "
            f"{', '.join(signs)}. That lowers the scores from raw text; `shabaka audit` lists the "
            "differences."
        )


def _other_splits(sentences: Sequence[Sentence], lexicon: Lexicon) -> tuple[int, Counter[str]]:
    """How many words the lexicon knows, and those that have clitics which it never gave them."""
    known, others = 0, Counter[str]()
    for seen, count in count_words(sentences).items():
        if splits := lexicon.analyses[fold(seen.word)]:
            known += count
            if clitic_key(seen.analysis) not in map(clitic_key, map(decode, splits)):
                others[" ".join(seen.analysis.forms)] += count
    return known, others


def conversion_note(kind: Kind, scheme: Scheme) -> str:
    """Which of the gold annotations are our rules' work."""
    if kind == "brackets":
        return "The gold dependencies were converted from the brackets by rule."
    converted = "brackets and dependencies" if (kind, scheme) == ("ud", "catib") else "brackets"
    return (
        f"The gold {converted} were converted from {'UD' if kind == 'ud' else 'CATiB'} by rule; "
        "scores on them are not comparable with published PATB scores."
    )
