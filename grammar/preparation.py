"""The steps between a treebank's trees and the grammar's. A model records them."""

from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, Literal, Self

from shabaka.treebank.arabic import is_arabic, normalize_alif, strip_diacritics
from shabaka.treebank.forms import model_key
from shabaka.treebank.tags import EMPTY_TAG, reduce_tag, split_label
from shabaka.treebank.tree import Tree

HINT_MARK = "\t"
_HAMZA_SEATS = str.maketrans("ؤئ", "ءء")


def hinted(key: str, hint: str) -> str:
    """A word of the lexicon: a key, with what the segmenter predicted for it in context."""
    return f"{key}{HINT_MARK}{hint}" if hint else key


@dataclass(frozen=True)
class Preparation:
    """The defaults are Petrov et al.'s (2006) for trees, and fold what Arabic writers vary."""

    keep_diacritics: bool = False
    fold_alif: bool = True
    fold_hamza: bool = False
    tag_set: Literal["full", "bies", "bies+det"] = "full"
    function_tags: tuple[str, ...] = ()
    binarization: Literal["left", "right"] = "left"
    horizontal: int = 0
    vertical: int = 0

    def key(self, form: str) -> str:
        """The spelling under which the lexicon knows a token."""
        # The common key has neither diacritics nor wasla, which a grammar may be asked to keep.
        if (self.fold_alif and not self.keep_diacritics) or not is_arabic(form):
            form = model_key(form)
        elif not self.keep_diacritics:
            form = strip_diacritics(form)
        if self.fold_alif:
            form = normalize_alif(form)
        return form.translate(_HAMZA_SEATS) if self.fold_hamza else form

    def tag(self, label: str) -> str:
        return reduce_tag(label, self.tag_set)

    def clean(self, tree: Tree) -> Tree | None:
        """The tree as the parser should give it; None if it is all empty elements.

        >>> subject = Tree("NP-SBJ-1", [Tree("-NONE-", form="*")])
        >>> print(Preparation().clean(Tree("S-TPC=2", [subject, Tree("VB", form="go")])))
        (S (VB go))
        """

        tag_set, function_tags = self.tag_set, self.function_tags

        def visit(node: Tree, children: list[Tree | None]) -> Tree | None:
            if node.form is None:
                kept = list(filter(None, children))
                return Tree(_phrase(node.label, function_tags), kept) if kept else None
            if node.label == EMPTY_TAG:
                return None
            tag = reduce_tag(node.label, tag_set)
            return node if tag == node.label else Tree(tag, [], node.form)

        return tree.fold(visit)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Self:
        return replace(cls(**record), function_tags=tuple(record["function_tags"]))


@lru_cache(maxsize=4096)
def _phrase(label: str, kept: tuple[str, ...]) -> str:
    category, functions = split_label(label)
    return "-".join([category, *(function for function in functions if function in kept)])
