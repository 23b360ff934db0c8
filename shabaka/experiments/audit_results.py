"""What an audit counts, as Abo Mokh and Kübler (2018) do, and its tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from shabaka.experiments.tables import Table
from shabaka.treebank.arabic import to_buckwalter
from shabaka.treebank.sentence import Sentence

Tokens = tuple[str, ...]
# The tokens of each word of each sentence.
Tokenization = Sequence[Sequence[Tokens]]

HAMZAS = {
    "ء": "lone hamza",
    "ؤ": "hamza on waw",
    "ئ": "hamza on ya",
    "أ": "hamza above alif",
    "إ": "hamza below alif",
    "ٱ": "alif wasla",
    "آ": "madda above alif",
    "ى": "alif maqsura",
}
_CONTEXT_WORDS = 2
_ERRORS = ("Length errors", "Token errors", "No error", "Words differing")


class Errors(NamedTuple):
    """Sentences by what EVALB says of them, and the words that cause it."""

    length_errors: int
    token_errors: int
    no_error: int
    words_differing: int


class Mismatch(NamedTuple):
    """A word that is tokenized in two ways, and where it first is."""

    times: int
    word: str
    analyzer: Tokens
    treebank: Tokens
    example: str
    place: str


class Coverage(NamedTuple):
    """The percentage of words whose gold tokens are on offer, whatever their alifs."""

    oracle: float
    analyses_per_word: float
    arcs_per_token: float | None = None


class Audit(NamedTuple):
    """`steps` are cumulative. `best_path` is the model's choice, and the rest the analyzer's."""

    sentences: int
    words: int
    unknown_words: int
    notes: list[str]
    steps: dict[str, Errors]
    best_path: Errors
    hamza_counts: dict[str, dict[str, int]]
    hamza_trials: dict[str, Errors]
    mismatches: list[Mismatch]
    coverage: dict[str, Coverage]

    def markdown(self, buckwalter: bool = False) -> str:
        """The first three tables are those of the paper."""
        script: Callable[[str], str] = to_buckwalter if buckwalter else str
        summary = (
            f"Sentences: {self.sentences}. Words: {self.words}. "
            f"Arabic words unknown to the analyzer: {self.unknown_words}."
        )
        steps = {name if name == "none" else f"+ {name}": row for name, row in self.steps.items()}
        steps["the model's best path"] = self.best_path
        hamzas = {
            f"{name} {script(letter)}": [side[letter] for side in self.hamza_counts.values()]
            for letter, name in HAMZAS.items()
        }
        mismatches = [
            (times, *map(script, (word, " ".join(given), " ".join(gold), example)), place)
            for times, word, given, gold, example, place in self.mismatches
        ]
        sides = ("Letter", "Treebank", "Analyzer", "Analyzer, normalized")
        words = ("Times", "Word", "Analyzer", "Treebank", "Example", "Place")
        sizes = ("Source", "Oracle %", "Analyses per word", "Arcs per gold token")
        by_step, changes, trials = ("Step", *_ERRORS), ("Change", *_ERRORS), self.hamza_trials
        tables = [
            _table("Sentences in the analyzer's first choice, after each step", by_step, steps),
            _table("Hamza counts", sides, hamzas),
            _table("Ways to treat hamza, each after the steps up to numbers", changes, trials),
            Table("Commonest remaining mismatches", words, mismatches, range(1, len(words))),
            _table(
                "Words whose gold tokens are on offer, whatever their alifs", sizes, self.coverage
            ),
        ]
        return "\n\n".join(["\n".join([summary, *self.notes]), *map(Table.markdown, tables)]) + "\n"


def _table(caption: str, header: Sequence[str], rows: Mapping[str, Iterable[object]]) -> Table:
    return Table(caption, header, [(name, *row) for name, row in rows.items()])


def count_errors(gold: Tokenization, system: Tokenization) -> Errors:
    """Tokens are compared only in a sentence of the right length."""
    length = token = words = 0
    for wanted, given in zip(gold, system, strict=True):
        left, right = list(chain(*wanted)), list(chain(*given))
        length += len(left) != len(right)
        token += len(left) == len(right) and left != right
        words += sum(a != b for a, b in zip(wanted, given, strict=True))
    return Errors(length, token, len(gold) - length - token, words)


def count_hamzas(tokenization: Tokenization) -> dict[str, int]:
    text = "".join(token for sentence in tokenization for word in sentence for token in word)
    return {letter: text.count(letter) for letter in HAMZAS}


def commonest_mismatches(
    sentences: Iterable[Sentence], gold: Tokenization, system: Tokenization, most: int
) -> list[Mismatch]:
    counts: Counter[tuple[str, Tokens, Tokens]] = Counter()
    examples: dict[tuple[str, Tokens, Tokens], tuple[str, str]] = {}
    for sentence, wanted, given in zip(sentences, gold, system, strict=True):
        forms = [word.form for word in sentence.words]
        for i, key in enumerate(zip(forms, given, wanted, strict=True)):
            if key[1] != key[2]:
                counts[key] += 1
                context = forms[max(i - _CONTEXT_WORDS, 0) : i + _CONTEXT_WORDS + 1]
                examples.setdefault(key, (" ".join(context), str(sentence.place or "")))
    return [Mismatch(count, *key, *examples[key]) for key, count in counts.most_common(most)]
