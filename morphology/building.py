"""Builds the bundled lexicon. Nothing of any treebank goes into it.

    python -m shabaka.morphology.building CAMEL_MORPH_FOLDER CAMEL_DATABASE OUTPUT TEXT...

The database only annotates the texts, with one analysis for each running word. The lexicon
learns from those words as it does from a treebank's, and gets its affixes from our paradigms.
"""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shabaka.morphology import tags
from shabaka.morphology.camel import compile_database
from shabaka.morphology.guesses import patterns
from shabaka.morphology.learning import (
    NOMINALS,
    Observation,
    generalized,
    learn_nominals,
    whole_form,
)
from shabaka.morphology.lexicon import Lexicon, Source
from shabaka.morphology.nominals import INFLECTIONS, Nominal, nominal_stems, without_ta_marbuta
from shabaka.morphology.paradigms import compile_stems, with_affixes
from shabaka.morphology.sources import function_words, sheet_nominals, sheet_particles, sheet_verbs
from shabaka.morphology.spelling import (
    lemma_spelling,
    letters,
    loosely,
    unseated,
    with_long_vowels,
    with_sukun,
)
from shabaka.morphology.tables import Morpheme, Slot, compile_part
from shabaka.morphology.verbs import Verb, derived_nominals, verb_stems, with_other_vowels
from shabaka.storage.model_file import write_model
from shabaka.storage.section import Section
from shabaka.treebank.arabic import from_buckwalter, strip_diacritics, to_buckwalter
from shabaka.treebank.files import FilePath, read_lines

WORD = re.compile("[\u0621-\u063a\u0641-\u064a][\u0621-\u063a\u0640-\u0652\u0670]*")
_DECLINED = NOMINALS | tags.encode("ADV")
_BATCH = 50_000
# The database's frequencies are those of newswire, so they count for less than they say.
_TRUST = 0.7
_UNSEEN_COUNT = 0.3
# The part of a lemma's count that goes to a reading of it that the annotator never gives.
_SHARE = 0.05
# For participles and verbal nouns made by rule: one that was common would have been seen.
_MOST_DERIVED, _DERIVED_COST = 10.0, 1.0
_LEAST_PLURALS, _LEAST_SEEN = 20, 2
# The annotator takes لي and أبي for names about as often as not.
_HOMONYM_COST = 5.0
# Plurals whose letters alone show their pattern.
_PLAIN_PLURAL = re.compile("Al(>..A.|m.A.y?.|.wA.y?.|..A}.)")
_CREDIT = (
    "Learned from Camel Morph MSA (Khairallah, Khalifa, Marzouk, Nassar and Habash 2024; "
    "CC BY 4.0) and from raw text annotated with CALIMA"
)


def build_lexicon(sheets: FilePath, database: FilePath, texts: Iterable[FilePath]) -> Section:
    counts = count_words(texts)
    return build_part(Path(sheets), annotate(database, counts), counts)


def count_words(texts: Iterable[FilePath]) -> Counter[str]:
    return Counter(
        word for text in texts for line in read_lines(text) for word in WORD.findall(line)
    )


def annotate(database: FilePath, counts: Counter[str]) -> Counter[Observation]:
    """Give each running word one of its analyses, drawn by their likelihood."""
    annotator, random = Lexicon([compile_database(database)]), np.random.default_rng(0)
    words, observed = list(counts), Counter[Observation]()
    for start in range(0, len(words), _BATCH):
        batch = words[start : start + _BATCH]
        found = annotator.analyze(batch, merge_endings=True)
        # Each word's analyses share out a stretch of the line, and each occurrence falls on it.
        edges = np.append(
            0,
            np.cumsum(
                np.exp(-_TRUST * (found.costs - _least(found.costs, found.offsets)), dtype=float)
            ),
        )
        sizes = np.array([counts[word] for word in batch]) * (np.diff(found.offsets) > 0)
        draws = random.uniform(
            *(edges[ends].repeat(sizes) for ends in (found.offsets[:-1], found.offsets[1:]))
        )
        chosen, times = np.unique(np.searchsorted(edges, draws, "right") - 1, return_counts=True)
        strings, bases = found.pool.decode().split("\n"), found.token_offsets[:-1] + found.bases
        columns = (
            found.spellings,
            found.lemmas[bases],
            found.tags[bases],
            found.vocalized,
            found.roots,
            found.fits,
        )
        rows = zip(*(column[chosen].tolist() for column in columns), times.tolist(), strict=True)
        for form, lemma, tag, vocalized, root, fits, count in rows:
            if fits:
                vowels = strings[vocalized] if tag & _DECLINED else ""
                observed[
                    Observation(strings[form], strings[lemma], tag, vowels, strings[root])
                ] += count
    return observed


def _least(costs: NDArray[np.float32], offsets: NDArray[np.int32]) -> NDArray[np.float32]:
    sizes = np.diff(offsets)
    return costs[offsets[:-1][sizes > 0]].repeat(sizes[sizes > 0])


def build_part(sheets: Path, observed: Counter[Observation], counts: Counter[str]) -> Section:
    stems = list(_stems(sheets, observed))
    stems = [*function_words(), *sheet_particles(sheets), *stems, *patterns(stems)]
    lexicon = Lexicon([compile_stems(stems)])
    words = [w for w in counts if _is_vocalized(w) or _PLAIN_PLURAL.fullmatch(to_buckwalter(w))]
    found = lexicon.analyze(words, merge_endings=True, guess=False)
    unknown = Counter(
        {w: counts[w] for index, w in enumerate(words) if not found.fits[found.span(index)].any()}
    )
    for nominal, count in learn_nominals(_unlisted_nouns(unknown, lexicon, stems)).items():
        if count >= _LEAST_SEEN:
            stems += generalized(nominal, math.log(observed.total() / count))
    for stem, count in _unlisted_verbs(unknown, sheet_verbs(sheets)):
        stems.append(stem._replace(cost=stem.cost + math.log(observed.total() / count)))
    part = compile_stems(stems)
    part.meta["credit"] = _CREDIT
    return part


def _stems(sheets: Path, observed: Counter[Observation]) -> Iterator[Morpheme]:
    total = observed.total()

    def cost(count: float) -> float:
        return math.log(total / (count + _UNSEEN_COUNT))

    verbs, listed = list(sheet_verbs(sheets)), list(sheet_nominals(sheets))
    roots = _Roots([verb.root for verb in verbs] + [each.root for each in listed])
    kinds: dict[str | None, Counter[Observation]] = defaultdict(Counter)
    for seen, count in observed.items():
        seen = _repaired(seen)._replace(root=roots.completed(seen.root, seen.lemma))
        kinds[tags.decode(seen.tag)[0]][seen] += count
    verb_counts, others = _count_verbs(verbs, kinds["VERB"])
    for verb in verbs:
        yield from verb_stems(verb, cost(verb_counts[lemma_spelling(verb.lemma)] / 2))

    learned = _with_singulars(learn_nominals(kinds["NOUN"] + kinds["ADJ"] + kinds["PROPN"]))
    counts: dict[tuple[str, str, str], float] = defaultdict(float)
    for each, weight in learned.items():
        counts[_key(each)] += weight
        counts[each.lemma, "", ""] += weight * _SHARE * (each.upos != "PROPN")
    homonyms = _homonyms([*listed, *learned])
    for each in listed:
        share = counts[lemma_spelling(each.lemma), "", ""] * (each.upos != "PROPN")
        yield from nominal_stems(each, cost(counts[_key(each)] + share) + homonyms.get(each, 0))
    known = set(map(_key, listed))
    for each, weight in learned.items():
        if _key(each) not in known:
            yield from generalized(each, cost(weight) + homonyms.get(each, 0))
    lemmas = {lemma_spelling(each.lemma) for each in (*listed, *learned) if each.upos != "PROPN"}
    for verb in verbs:
        for form, upos in derived_nominals(verb):
            if lemma_spelling(form) not in lemmas:
                inflections = (
                    INFLECTIONS if upos == "ADJ" else ("FS",) if form[-1] == "p" else ("MS",)
                )
                fixed = "Rationality=Irrational" * (upos == "NOUN")
                each = Nominal(form, upos, without_ta_marbuta(form), inflections, fixed, verb.root)
                weight = min(verb_counts[lemma_spelling(verb.lemma)] * _SHARE, _MOST_DERIVED)
                yield from generalized(each, cost(weight) + _DERIVED_COST)

    closed = {loosely(stem.surface) for stem in (*function_words(), *sheet_particles(sheets))}
    for seen, count in (kinds["ADV"] + kinds["INTJ"]).items():
        if loosely(seen.form) not in closed:
            others[seen._replace(tag=seen.tag & tags.MASKS["UPOS"], vocalized="")] += count
    for seen, count in others.items():
        yield from whole_form(seen, cost(count))


def _is_vocalized(word: str) -> bool:
    return len(word) > 1.6 * len(strip_diacritics(word))


def _homonyms(nominals: list[Nominal]) -> dict[Nominal, float]:
    """The added cost of each name that is also a function word, vowels and all."""
    names = [each for each in nominals if each.upos == "PROPN" and each.inflections == ("MS",)]
    lexicon = Lexicon([compile_stems(function_words())])
    found = lexicon.analyze([from_buckwalter(each.stem) for each in names], merge_endings=True)
    is_exact = found.fits & (found.sources == Source.LEXICON) & (found.bases == 0)
    return {each: _HOMONYM_COST for i, each in enumerate(names) if is_exact[found.span(i)].any()}


def _unlisted_verbs(unknown: Counter[str], verbs: Iterable[Verb]) -> Iterator[tuple[Morpheme, int]]:
    """The stems that listed verbs have with another vowel, as يَحْسَب beside يَحْسِب."""
    variants = (other for verb in verbs for other in with_other_vowels(verb))
    morphemes = with_affixes(stem for verb in variants for stem in verb_stems(verb, 0.0))
    found = Lexicon([compile_part(morphemes)]).analyze(unknown, merge_endings=True)
    is_exact = found.fits & (found.sources == Source.LEXICON)
    seen: Counter[int] = Counter()
    for index, count in enumerate(unknown.values()):
        for stem in sorted({int(found.stems[at]) for at in found.span(index) if is_exact[at]}):
            seen[stem] += count
    return ((morphemes[stem], count) for stem, count in seen.items() if count >= _LEAST_SEEN)


def _unlisted_nouns(
    unknown: Counter[str], lexicon: Lexicon, stems: list[Morpheme]
) -> Counter[Observation]:
    """The nouns among the words that the stems do not give, as their letters are analyzed.

    The article, tanween or the letters of a known name or feminine show that a word is a noun,
    and its vowels give its stem. One without vowels must be the plural of a known noun.
    """
    found = lexicon.analyze(map(strip_diacritics, unknown), merge_endings=True)
    nouns = {
        letters(stem.lemma): stem
        for stem in sorted(stems, key=lambda stem: -stem.cost)
        if stem.tag & tags.encode("NOUN") and stem.slot is Slot.STEM
    }
    observed: Counter[Observation] = Counter()
    for index, word in enumerate(unknown):
        vocalized = with_long_vowels(to_buckwalter(word).replace("AF", "FA"))
        options = []
        for at, analysis in zip(found.span(index), found.of(index), strict=True):
            base, is_guess = analysis.tokens[analysis.base], analysis.source is Source.GUESSED
            has_article = base.feats.get("Definite") == "Def"
            is_marked = has_article or bool(re.search("[NK]$|FA?$", vocalized))
            if at == found.span(index)[0] and not is_guess:
                is_marked = is_marked or base.upos == "PROPN" or base.form.endswith("ة")
            kinds = ("NOUN", "ADJ") if is_guess else ("NOUN", "ADJ", "PROPN")
            if base.upos not in kinds or not is_marked or analysis.source is Source.RESPELLED:
                continue
            lemma, root = to_buckwalter(base.lemma or ""), to_buckwalter(base.misc.get("Root", ""))
            is_broken = base.feats.get("Number") == "Plur" and not re.search(
                "(At|[wy]n)$", letters(vocalized)
            )
            if (is_guess and lemma not in nouns) if is_broken else not _is_vocalized(word):
                continue
            lemma = (nouns[lemma].lemma if is_guess else lemma) if is_broken else ""
            tag = int(found.tags[found.token_offsets[at] + analysis.base])
            seen = Observation(to_buckwalter(base.form), lemma, tag, vocalized, root)
            options.append((is_guess, not has_article, is_guess and not is_broken, at, seen))
        if options:
            observed[min(options)[-1]] += unknown[word]
    return observed


def _key(nominal: Nominal) -> tuple[str, str, str]:
    return lemma_spelling(nominal.lemma), nominal.upos, lemma_spelling(nominal.stem)


def _repaired(seen: Observation) -> Observation:
    """The annotator's conventions brought to PADT's."""
    upos, features = tags.decode(seen.tag)
    if features.get("Abbr"):
        return seen._replace(tag=0)  # The sheets list these.
    if "ll~`h" in seen.lemma:
        return seen._replace(tag=0)  # It is among the function words.
    if upos in ("PROPN", "ADV") and features.get("Definite") == "Cons":  # before a pronoun
        upos, seen = "NOUN", seen._replace(tag=seen.tag & ~tags.MASKS["UPOS"] | tags.encode("NOUN"))
    is_thing = features.get("Number") == "Plur" and features.get("Rationality") != "Rational"
    if upos == "NOUN" and is_thing and seen.form.endswith("At"):
        # Such a plural has the gender of its singular, which the suffix does not show.
        gender = "Fem" if seen.lemma.endswith(("p", "At", "aA'")) else "Masc"
        return seen._replace(tag=seen.tag & ~tags.MASKS["Gender"] | tags.encode(f"Gender={gender}"))
    if upos == "NOUN" and features.get("Gender") == "Fem" and not is_thing:
        # A feminine noun is a lemma of its own.
        feminine = lemma_spelling(re.sub("aY$", "aA", seen.lemma)) + "p"
        feminine = lemma_spelling(feminine if "Ap" in feminine else f"{with_sukun(seen.lemma)}ap")
        ending = {"Sing": "p", "Dual": "t(An|yn|A|y)", "Plur": "At"}[
            features.get("Number", "Sing")[:4]
        ]
        if re.fullmatch(f"(Al)?{re.escape(letters(feminine)[:-1])}{ending}", seen.form):
            return seen._replace(lemma=feminine)
    return seen


def _count_verbs(
    verbs: list[Verb], observed: Counter[Observation]
) -> tuple[dict[str, float], Counter[Observation]]:
    """How often each listed verb occurs, and the forms that are of none.

    Where the annotator's lemma is not among a form's own, those share its count.
    """
    lexicon = Lexicon([compile_stems(stem for verb in verbs for stem in verb_stems(verb, 0.0))])
    found = lexicon.analyze([from_buckwalter(seen.form) for seen in observed], merge_endings=True)
    strings = found.pool.decode().split("\n")
    is_whole = (np.diff(found.token_offsets) == 1) & (found.sources == Source.LEXICON)
    lemmas = (found.lemmas[found.token_offsets[:-1]] * is_whole).tolist()
    counts: dict[str, float] = defaultdict(float)
    unlisted: Counter[Observation] = Counter()
    for index, (seen, count) in enumerate(observed.items()):
        own = {strings[lemmas[at]] for at in found.span(index)} - {""}
        for lemma in sorted({seen.lemma} & own or own):
            counts[lemma] += count if seen.lemma in own else count / len(own)
        if not found.span(index) and seen.tag & tags.MASKS["Person"]:
            unlisted[seen] += count
    return counts, unlisted


def _with_singulars(learned: dict[Nominal, float]) -> dict[Nominal, float]:
    """Give a broken plural whose lemma is a plural the singular that its pattern usually has."""

    def pattern(text: str, root: str) -> str:
        return "".join("C" if letter in root else letter for letter in lemma_spelling(text))

    nouns = [each for each in learned if each.upos == "NOUN" and each.root]
    plurals = [each for each in nouns if "Number=Plur" in each.fixed]
    lemmas = {each.lemma for each in plurals if lemma_spelling(each.stem) == each.lemma}
    lemmas -= {each.lemma for each in nouns if "Number" not in each.fixed}
    orphans = {e for e in plurals if e.lemma in lemmas or lemma_spelling(e.stem) == e.lemma}
    pairs = Counter(
        (pattern(e.stem, e.root), pattern(e.lemma, e.root)) for e in plurals if e not in orphans
    )
    singulars = defaultdict(list)
    for each in nouns:
        if "Number" not in each.fixed:
            singulars[each.root].append(each)
    result = dict(learned)
    for plural in filter(orphans.__contains__, plurals):
        own = pattern(plural.stem, plural.root)
        weights = {e: pairs[own, pattern(e.lemma, e.root)] for e in singulars[plural.root]}
        usual = [each for each in weights if weights[each] >= _LEAST_PLURALS]
        if best := max(usual, key=lambda each: weights[each] * learned[each], default=None):
            result[plural._replace(lemma=best.lemma)] = learned[plural]
            result[plural] *= _SHARE
    return result


class _Roots:
    """The annotator writes # for any weak radical, and the sheets say which it is."""

    def __init__(self, roots: Iterable[str]) -> None:
        self._roots: dict[str, Counter[str]] = defaultdict(Counter)
        for root in roots:
            self._roots[re.sub("[>wy]", "#", root)][root] += 1

    def completed(self, root: str, lemma: str) -> str:
        if "#" not in root:
            return root
        shown = unseated(letters(lemma)).replace("'", ">")

        def likelihood(candidate: str) -> tuple[bool, int]:
            is_shown = re.search(".*".join(map(re.escape, candidate.split("."))), shown)
            return bool(is_shown), self._roots[root][candidate]

        return max(self._roots[root], key=likelihood, default="")


if __name__ == "__main__":
    folder, database, output, *texts = sys.argv[1:]
    write_model(output, build_lexicon(folder, database, texts))
