"""The analyzer's coverage and speed: python benchmarks/analyzer.py DATA_FOLDER [--train] [--misses]

The lexicon is the bundled one, alone and with the entries of PADT's and ArPoT's training files.
Splits are compared with one letter for those that are typed for each other; "exactly" compares
the tokens' very letters. Times are processor time.
"""

import sys
import time
from collections import Counter
from pathlib import Path

from shabaka.morphology.building import WORD
from shabaka.morphology.learning import learn_part
from shabaka.morphology.lexicon import Lexicon, Source, bundled_part
from shabaka.morphology.spelling import lemma_spelling, letters, loosely
from shabaka.morphology.tokenization import retokenize
from shabaka.treebank.arabic import to_buckwalter
from shabaka.treebank.files import read_lines
from shabaka.treebank.forms import clean
from shabaka.treebank.reading import read_treebank


def report(name, outcomes):
    """`outcomes` has a description of each word, and whether it was right."""
    misses = Counter(description for description, is_right in outcomes if not is_right)
    print(f"  {name}: {100 - 100 * misses.total() / len(outcomes):.2f}% of {len(outcomes)}")
    if "--misses" in sys.argv:
        print("   ", " ; ".join(f"{each} {count}" for each, count in misses.most_common(170)))


def score_treebank(name, sentences, lexicon):
    words = [w for s in sentences for w in s.words if WORD.fullmatch(clean(w.form))]
    found = lexicon.analyze([word.form for word in words], merge_endings=True)
    strings = found.pool.decode().split("\n")
    splits, analyzed, exact, lemmas, vocalized = [], [], [], [], []
    for index, word in enumerate(words):
        spans = [slice(*found.token_offsets[at : at + 2]) for at in found.span(index)]
        offered = {" ".join(strings[each] for each in found.forms[span]) for span in spans}
        gold = " ".join(to_buckwalter(token.form.replace("ـ", "")) for token in word.tokens)
        is_offered = loosely(gold) in map(loosely, offered)
        is_offered |= len(word.tokens) == 1 and any(" " not in each for each in offered)
        outcome = f"{to_buckwalter(word.form)}={gold}", is_offered
        splits.append(outcome)
        if any(token.upos == "X" for token in word.tokens):
            continue
        analyzed.append(outcome)
        exact.append((outcome[0], (gold if word.tokens[1:] else letters(gold)) in offered))
        own = {strings[each] for span in spans for each in found.lemmas[span]}
        for token in word.tokens:
            if token.upos in ("NOUN", "ADJ", "VERB", "PROPN"):
                lemma = lemma_spelling(to_buckwalter(token.lemma))
                description = f"{to_buckwalter(word.form)}={lemma}"
                lemmas.append((description, letters(lemma) in map(letters, own)))
                vocalized.append((description, lemma in own))
    if lemmas:
        report(f"{name} splits, all words", splits)
        report(f"{name} splits, without X", analyzed)
        report(f"{name} splits, without X, exactly", exact)
        report(f"{name} content lemmas, letters", lemmas)
        report(f"{name} content lemmas, with vowels", vocalized)
    else:
        report(f"{name} splits", splits)
    sizes = (found.offsets[1:] - found.offsets[:-1])[found.types]
    print(f"  {name} analyses a word, endings merged: {sizes.mean():.1f}")


def score_vowels(words, lexicon):
    found = lexicon.analyze(words, merge_endings=True, guess=False)
    fits = [(to_buckwalter(w), found.fits[found.span(i)].any()) for i, w in enumerate(words)]
    report("vocalized words with a lexicon analysis that the vowels allow", fits)


def time_analysis(words, lexicon):
    for merge_endings in (True, False):
        start = time.process_time()
        found = lexicon.analyze(words, merge_endings)
        speed = len(words) / (time.process_time() - start)
        sizes = (found.offsets[1:] - found.offsets[:-1])[found.types]
        guessed = (
            found.sources[found.offsets[:-1][found.types][sizes > 0]] == Source.GUESSED
        ).mean()
        print(
            f"  {len(words)} words in one batch, {merge_endings=}: {speed:,.0f} a second, "
            f"{sizes.mean():.1f} analyses a word, best a guess for {100 * guessed:.1f}%"
        )


def main(data, split):
    start = time.process_time()
    bundled = Lexicon([bundled_part()])
    print(f"Loading: {1000 * (time.process_time() - start):.0f} ms")

    def padt(name):
        return read_treebank([data / "padt" / f"{name}.conllu.xz"]).sentences

    def arpot(name):
        return [
            retokenize(each)
            for each in read_treebank([data / "arpot" / f"{name}.conllu"]).sentences
        ]

    lexicons = {"Bundled": bundled}
    if split == "dev":
        sentences = padt("train") + arpot("train")
        start = time.process_time()
        part = learn_part(sentences, bundled)
        print(f"Learning the treebanks' part: {time.process_time() - start:.1f} s")
        lexicons["With the treebanks' part"] = Lexicon([*bundled.parts, part])
    text = data / "books" / ("vocalized.dev.txt" if split == "dev" else "vocalized.txt.xz")
    vocalized = WORD.findall(" ".join(read_lines(text)))
    news = WORD.findall(" ".join(read_lines(data / "padt" / "dev.txt")))
    for name, lexicon in lexicons.items():
        print(name)
        time_analysis(news, lexicon)
        score_treebank("PADT", padt(split), lexicon)
        score_treebank("ArPoT", arpot(split), lexicon)
        score_vowels(vocalized, lexicon)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "train" if "--train" in sys.argv else "dev")
