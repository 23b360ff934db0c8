"""CamelParser's CoNLL-X: CATiB trees with clitic marks and no range lines."""

from collections.abc import Sequence
from itertools import pairwise

from shabaka.treebank import conll
from shabaka.treebank.alignment import Aligner
from shabaka.treebank.arabic import is_arabic
from shabaka.treebank.clitics import PARTICLES, PREPOSITIONS, PRONOUNS
from shabaka.treebank.conll import FORM, UPOS, XPOS, Block
from shabaka.treebank.features import camel_features
from shabaka.treebank.schemes import CATIB_FILE_TAGS
from shabaka.treebank.sentence import Role, Sentence, Token
from shabaka.treebank.tags import UD_TAGS
from shabaka.treebank.words import (
    group_by_role,
    marked_form,
    sentence_from_words,
    spell,
    tokens_from_marked,
)

# The others are also words: "they", "how many", "as", "be".
_BOUND_PRONOUNS = PRONOUNS - {"هما", "هم", "هن", "كم", "كما", "كن"}


def is_conllx(block: Block) -> bool:
    """Whether the sentence has CamelParser's comment, CATiB's tags or clitic marks."""
    if block.ranges:
        return False
    tags = [row[UPOS] for row in block.rows if row[UPOS] != "_"]
    if "treeTokens" in block.comments or 2 * sum(t in CATIB_FILE_TAGS for t in tags) > len(tags):
        return True
    tokens = tokens_from_marked([row[FORM] for row in block.rows])
    return any(token.role is not Role.BASE for token in tokens)


def sentence_from_conllx(block: Block) -> Sentence:
    """Words are those of `# text` if the tokens spell it, and else rebuilt from the marks."""
    tokens = tokens_from_marked([row[FORM] for row in block.rows])
    conll.fill_tokens(block, tokens)
    for token, row in zip(tokens, block.rows, strict=True):
        if row[UPOS] in UD_TAGS:
            token.upos, token.xpos = row[UPOS], conll.optional(row[XPOS])
        else:
            token.xpos = conll.optional(row[UPOS]) or conll.optional(row[XPOS])
    comments = dict(block.comments)
    comments.pop("treeTokens", None)
    text = comments.pop("text", None)
    aligner = Aligner(text or "")
    sentence = aligner.align(tokens) if text else None
    if sentence is None or aligner.next_chunk:
        _mark_bare_clitics(tokens)
        sentence = sentence_from_words(group_by_role(tokens))
        if text and text != sentence.text:
            comments["source_text"] = text
    sentence.id = comments.pop("sent_id", None)
    sentence.comments, sentence.place = comments, block.place
    return sentence


def _mark_bare_clitics(tokens: Sequence[Token]) -> None:
    """Some treebanks leave marks off tokens that cannot stand alone."""
    pairs = [(a, b) for a, b in pairwise(tokens) if is_arabic(a.form) and is_arabic(b.form)]
    for _, token in pairs:
        if token.role is Role.BASE and token.xpos == "NOM" and token.form in _BOUND_PRONOUNS:
            token.role = Role.ENCLITIC
    for token, following in pairs:
        is_bound = token.xpos == "PRT" and token.form in PARTICLES | PREPOSITIONS
        if is_bound and token.role is Role.BASE and following.role is not Role.ENCLITIC:
            token.role = Role.PROCLITIC


def format_conllx(sentence: Sentence) -> str:
    """The sentence with its blank line, or nothing if it has no words."""
    tokens = sentence.tokens
    if not tokens:
        return ""
    comments: dict[str, str | None] = {
        "text": sentence.text or spell(sentence.words),
        "treeTokens": " ".join(map(marked_form, tokens)),
    }
    if sentence.id is not None:
        comments["sent_id"] = sentence.id
    rows = []
    for number, token in enumerate(tokens, 1):
        word = marked_form(token), token.lemma, token.xpos, None
        feats = conll.format_pairs(camel_features(token).items())
        rows.append(conll.format_row(number, *word, feats, token.head, token.relation, None, None))
    return conll.format_comments(comments | sentence.comments) + "".join(rows) + "\n"
