"""A sentence of any kind of treebank, as CATiB dependencies or as brackets."""

from shabaka.grammar.conversion import brackets_to_catib, catib_to_brackets, ud_to_catib
from shabaka.treebank.reading import Kind
from shabaka.treebank.sentence import Sentence


def with_catib(sentence: Sentence, kind: Kind) -> Sentence:
    if kind == "catib":
        return sentence
    return ud_to_catib(sentence) if kind == "ud" else brackets_to_catib(sentence)


def with_brackets(sentence: Sentence, kind: Kind) -> Sentence:
    return sentence if kind == "brackets" else catib_to_brackets(with_catib(sentence, kind))
