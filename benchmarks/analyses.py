"""How right a model's analyses are, from raw text, on three genres.

python benchmarks/analyses.py PADT_DEV PUD_DEV VOCALIZED_DEV [--model MODEL]
"""

import argparse
from collections import Counter
from pathlib import Path

import shabaka
from shabaka.morphology import tags
from shabaka.morphology.lexicon import Lexicon, Source, bundled_part
from shabaka.treebank.arabic import is_arabic, strip_diacritics
from shabaka.treebank.forms import clean, fold
from shabaka.treebank.reading import read_treebank

CONTENT = ("NOUN", "PROPN", "ADJ", "VERB")


class Shares:
    def __init__(self):
        self.right, self.all = Counter(), Counter()

    def add(self, name, is_right):
        self.right[name] += bool(is_right)
        self.all[name] += 1

    def __str__(self):
        return "; ".join(f"{k} {100 * self.right[k] / n:.2f} of {n}" for k, n in self.all.items())


def bases(sentence):
    """Each word's base, by where the word starts."""
    return {
        word.tokens[0].start: (word, token)
        for word in sentence.words
        for token in word.tokens
        if token.role == "base"
    }


def pairs(parse, gold):
    """Each gold word and its base, with the system's."""
    for sentence, found in zip(gold, parse([each.text for each in gold]), strict=True):
        own = bases(found)
        yield from ((*pair, *own[start]) for start, pair in bases(sentence).items() if start in own)


def padt(parse, gold):
    """On the words that PADT analyzed, and the features that it has. Its nouns include names."""
    shares = Shares()
    for word, right, found, token in pairs(parse, gold):
        if all(each.upos != "X" for each in word.tokens):
            forms = [[clean(each.form) for each in own.tokens] for own in (word, found)]
            shares.add("split", forms[0] == forms[1])
            shares.add("UPOS", right.upos == token.upos.replace("PROPN", "NOUN"))
            if right.upos in CONTENT:
                own = right.feats.keys() & token.feats.keys() - {"Definite"}
                shares.add("features", all(right.feats[k] == token.feats[k] for k in own))
                shares.add("lemma", fold(clean(right.lemma)) == fold(clean(token.lemma)))
                shares.add("vocalized lemma", right.lemma == token.lemma)
    return shares


def pud(parse, gold):
    shares = Shares()
    for _, right, _, token in pairs(parse, gold):
        feats, own = right.feats, token.feats
        if right.upos == "VERB" and feats.get("Person") in ("1", "2"):
            shares.add("first and second person", own.get("Person") == feats["Person"])
        if right.upos == "VERB" and "Voice" in feats:
            shares.add(f"voice {feats['Voice']}", own.get("Voice") == feats["Voice"])
        if right.upos == "NOUN" and "Gender" in feats:
            shares.add("noun gender", own.get("Gender") == feats["Gender"])
        if right.upos == "PROPN":
            shares.add("PROPN recall", token.upos == "PROPN")
        if token.upos == "PROPN":
            shares.add("PROPN precision", right.upos == "PROPN")
        if is_arabic(right.form):
            shares.add("X", token.upos == "X")
    return shares


def vocalized(parse, lexicon, lines):
    """Whether the vowels allow the analysis: all of it if they are shown, and if they are hidden,
    case and mood aside. Words that only a guess fits are left out."""
    shares = Shares()
    for shown, hidden in zip(parse(lines), parse(list(map(strip_diacritics, lines))), strict=True):
        found = lexicon.analyze([word.form for word in shown.words], merge_endings=True)
        for i, (word, token) in enumerate(bases(shown).values()):
            allowed = [each for each in found.of(i) if each.fits]
            if any(each.source != Source.GUESSED for each in allowed):
                shares.add("shown", any(allows(each, word, token) for each in allowed))
        if len(shown.words) != len(hidden.words):
            continue
        for i, (word, token) in enumerate(bases(hidden).values()):
            allowed = [each for each in found.of(i) if each.source == Source.LEXICON and each.fits]
            if token.upos in CONTENT and allowed:
                own = {inherent(each.tokens[each.base], len(each.tokens)) for each in allowed}
                shares.add("hidden", inherent(token, len(word.tokens)) in own)
                if token.upos == "VERB":
                    shares.add("hidden, verbs", inherent(token, len(word.tokens)) in own)
    return shares


def allows(analysis, word, token):
    own = analysis.tokens[analysis.base]
    return (len(analysis.tokens), own.lemma, own.upos) == (
        len(word.tokens),
        token.lemma,
        token.upos,
    ) and all(value in own.feats.get(name, value) for name, value in token.feats.items())


def inherent(token, size):
    feats = {k: v for k, v in token.feats.items() if "," not in v}
    return size, token.lemma, tags.from_features(None, feats) & ~tags.ENDINGS


def report(parse, lexicon, padt_dev, pud_dev, vocalized_dev):
    """`parse` gives one sentence for each text."""
    print("PADT:", padt(parse, read_treebank([padt_dev]).sentences))
    print("PUD:", pud(parse, read_treebank([pud_dev]).sentences))
    lines = list(filter(str.strip, Path(vocalized_dev).read_text("utf-8").splitlines()))
    print("Vocalized books:", vocalized(parse, lexicon, lines))


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("files", nargs=3)
    arguments.add_argument("--model")
    given = arguments.parse_args()
    parser = shabaka.load(given.model, split="line", scheme="ud")
    own = parser.model.segmenter.tags
    lexicon = own if isinstance(own, Lexicon) else Lexicon([bundled_part()])
    report(lambda texts: [s[0] for s in parser.pipe(texts, threads=1)], lexicon, *given.files)
