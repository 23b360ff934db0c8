"""The stages that finish the tokens of a path that no tree goes with."""

from functools import lru_cache
from itertools import accumulate
from typing import ClassVar

from shabaka.grammar.conversion.catib import RESTORED_HOSTS, respell_hosts
from shabaka.lattice.lattice import Prediction
from shabaka.stages.stage import ParsingBatch
from shabaka.treebank.batch import Tokens
from shabaka.treebank.features import morphology
from shabaka.treebank.forms import clean, fixed_tags, word_list_key
from shabaka.treebank.sentence import Role, Token

_ARTICLE = "ال"
# The name of God and the relative pronouns, in which the article has become part of the word.
_FUSED = frozenset(
    "الله اللهم الذي التي الذين اللذان اللذين اللتان اللتين اللاتي اللائي اللواتي اللي".split()  # noqa: SIM905
)


class TagFromArcs:
    """The CATiB tags that the segmenter's own imply."""

    needs: ClassVar[str] = "tokens paths"
    gives: ClassVar[str] = "xpos"

    def __call__(self, batch: ParsingBatch) -> None:
        pairs = zip(map(fixed_tags, batch.paths.forms), batch.paths.predictions, strict=True)
        batch.tokens.xpos = [fixed.catib if fixed else _catib_tag(own) for fixed, own in pairs]


@lru_cache(4096)
def _catib_tag(own: Prediction) -> str:
    return morphology(Token("", upos=own.upos, xpos=own.xpos, feats=dict(own.feats))).catib


class RestoreHosts:
    """A preposition before a pronoun is spelled as it is alone, as the head rules spell it."""

    needs: ClassVar[str] = "tokens xpos"
    gives: ClassVar[str] = "forms"

    def __call__(self, batch: ParsingBatch) -> None:
        tokens = batch.tokens
        tokens.forms = [*tokens.forms]  # The path keeps its own.
        respell_hosts(tokens.forms, tokens.xpos, tokens.roles, RESTORED_HOSTS)


class SplitArticles:
    """The article becomes a proclitic, as in the D3 scheme (Habash and Sadat 2006)."""

    needs: ClassVar[str] = "words tokens xpos"
    gives: ClassVar[str] = "tokens"

    def __call__(self, batch: ParsingBatch) -> None:
        old = batch.tokens
        counts = [1 + _has_article(old, row) for row in range(len(old.forms))]
        firsts = [0, *accumulate(counts)]
        rows = [row for row, count in enumerate(counts) for _ in range(count)]
        new = batch.tokens = old.take(rows, [firsts[offset] for offset in old.offsets])
        for sentence, (first, last) in enumerate(old.ranges()):
            for i in (firsts[row] for row in range(first, last) if counts[row] > 1):
                word = batch.words.offsets[sentence] + new.words[i]
                _split(new, i, batch.words.forms[word], batch.words.starts[word] or 0)


def _has_article(tokens: Tokens, row: int) -> bool:
    form, lemma = tokens.forms[row], tokens.lemmas[row] or ""
    if not form.startswith(_ARTICLE) or tokens.xpos[row] not in ("NOM", "PROP"):
        return False
    stem = word_list_key(form)[len(_ARTICLE) :]
    # A noun has either the article or a pronoun.
    has_pronoun = Role.ENCLITIC in tokens.roles[row + 1 : row + 2]
    if len(stem) < 2 or has_pronoun or _ARTICLE + stem in _FUSED:
        return False
    # The letters are the word's own if its lemma has them with a hamza or a kasra (التزام).
    if lemma.startswith(("اِ", "أ", "إ", "آ")) and word_list_key(lemma)[:3] == _ARTICLE + stem[0]:
        return False
    return dict(tokens.feats[row]).get("Definite") not in ("Ind", "Cons")


def _split(tokens: Tokens, row: int, word: str, origin: int) -> None:
    """Of two copies of a token, make the article and the rest."""
    stem, start, end = tokens.forms[row][len(_ARTICLE) :], tokens.starts[row], tokens.ends[row]
    if start is not None and end is not None:
        # After li the alif is not written, nor the lam before another lam (للقلم, للغة).
        letters = [i for i in range(start, end) if clean("ب" + word[i - origin]) != "ب"]
        most = 2 if word_list_key(clean(word[start - origin :])).startswith(_ARTICLE) else 1
        size = max(min(len(letters) - len(stem), most), 0)
        tokens.ends[row] = tokens.starts[row + 1] = letters[size] if size else start
    tokens.forms[row : row + 2] = _ARTICLE, stem
    tokens.roles[row], tokens.lemmas[row] = Role.PROCLITIC, _ARTICLE
    tokens.upos[row], tokens.xpos[row] = "DET", "PRT"
    tokens.feats[row] = tokens.misc[row] = tokens.analyses[row] = ()
