"""The experiments of Marton, Habash and Rambow (2013), as tables of cells."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shabaka.dependency.attributes import INFLECTIONAL, Spec, expand
from shabaka.dependency.settings import ALGORITHMS
from shabaka.dependency.tag_sets import TAG_SETS
from shabaka.evaluation.counts import Shares
from shabaka.experiments.ablation.study import INPUTS, Cell, Input, Score, Scorer
from shabaka.training.options import Condition

_BEST_FORM_BASED = "DET+LMM+PNG"
_FUNCTIONAL = ("LMM+PERSON+FN*NG", "LMM+PERSON+FN*NGR")


class Entry(NamedTuple):
    """A row yet to be scored. McNemar's test compares it with `baseline`."""

    label: str
    cell: Cell
    baseline: Cell
    setup: str = ""


class Row(NamedTuple):
    """An entry, scored. `baseline` has that cell's features, parser and training."""

    setup: str
    label: str
    features: str
    parser: str
    training: str
    baseline: dict[str, str]
    gold: Score
    predicted: Score
    analysis: Shares | None


class Experiment(NamedTuple):
    """`left_out` names the rows or features that the treebank has no source for."""

    title: str
    rows: list[Row]
    left_out: list[str]


@dataclass(frozen=True)
class Plans:
    """`base` has the tag set, parser and training condition of every row that does not vary one."""

    scorer: Scorer
    base: Cell

    def tag_sets(self) -> Experiment:
        return self._table("Tag sets", map(self._entry, TAG_SETS))

    def inflectional(self) -> Experiment:
        return self.search(INFLECTIONAL, "Inflectional features")

    def lexical(self) -> Experiment:
        return self.search(("LMM", "ROOT", "LEMMA", "PATTERN"), "Lexical features")

    def combinations(self) -> Experiment:
        added = ["", "DET", "DET2", "DET+PNG", _BEST_FORM_BASED, "DET2+LMM+PNG"]
        added += [f"{_BEST_FORM_BASED}+{name}" for name in ("ROOT", "PATTERN")]
        added += [f"DET+LMM+PG+{name}" for name in ("NUMDGT", "NUMDGTBIN")]
        entries = map(self._entry, [*added, "CORE12EX+DET+PNG"])
        return self._table("Combined and re-engineered features", entries)

    def functional(self) -> Experiment:
        added = ["", "RAT", "GENDER", "FN*GENDER", "NUMBER", "FN*NUMBER", "DET2+LMM+PNG"]
        added += [f"{tags}DET2+{rest}" for tags in ("", "CATIBEX+") for rest in _FUNCTIONAL]
        return self._table("Functional features", map(self._entry, added))

    def easy_first(self) -> Experiment:
        eager, easy = (self.base._replace(algorithm=name) for name in ALGORITHMS)
        added = ["NUMBER", "FN*NUMBER", "GENDER", "FN*GENDER", "RAT", "DET", "LMM"]
        added += [_BEST_FORM_BASED, *(f"DET+{rest}" for rest in _FUNCTIONAL), "CATIBEX"]
        added += [f"CATIBEX+DET+{rest}" for rest in _FUNCTIONAL]
        entries = [self._entry("", eager), self._entry("", easy)._replace(baseline=eager)]
        entries += [self._entry(text, easy) for text in added]
        entries = [entry._replace(setup=entry.cell.algorithm) for entry in entries]
        return self._table("The easy-first parser", entries)

    def training(self) -> Experiment:
        three: tuple[Condition, ...] = ("gold", "predicted", "g+p")
        eager = [(text, each) for text in ("", _BEST_FORM_BASED) for each in three]
        eager += [(f"DET2+{rest}", each) for rest in _FUNCTIONAL for each in three[::2]]
        easy = [("", each) for each in three[::2]] + [(_BEST_FORM_BASED, "g+p")]
        easy += [(f"DET+{rest}", "g+p") for rest in _FUNCTIONAL]
        entries = [
            _trained(self._entry(text, Cell(self.base.spec, algorithm, "gold")), condition)
            for algorithm, plan in zip(ALGORITHMS, (eager, easy), strict=True)
            for text, condition in plan
        ]
        return self._table("Training on gold and predicted features", entries)

    def errors(self) -> Experiment:
        eager, easy = (Cell(self.base.spec, name, "gold") for name in ALGORITHMS)
        best = [_BEST_FORM_BASED, f"DET2+{_FUNCTIONAL[1]}"]
        entries = [_trained(self._entry(text, eager), "gold") for text in ("", "LMM", *best)]
        entries += [_trained(self._entry(text, eager), "g+p") for text in ("", *best)]
        best[1] = f"DET+{_FUNCTIONAL[1]}"
        entries += [_trained(self._entry(text, easy), "g+p") for text in ("", *best)]
        return self._table("Attachment types and agreement", entries, is_analyzed=True)

    def compare(self, texts: Sequence[str]) -> Experiment:
        entries = map(self._entry, ["", *texts])
        return self._table("The given models", entries, is_analyzed=True)

    def search(self, features: Sequence[str], title: str) -> Experiment:
        """All of the features at once, each of them separately, and the greedy choice."""
        known = [each for each in features if each in self.scorer.study.supplied]
        separate = {each: self._added([each], "Sep") for each in known}
        entries = [self._entry("")._replace(setup="Baseline")]
        entries += [self._added(known, "All")._replace(label="+ all")] if known else []
        self.scorer.study.run(entry.cell for entry in (*entries, *separate.values()))
        ranks = {
            given: sorted(known, key=lambda each: -self._las(separate[each], given))
            for given in INPUTS
        }
        entries += [separate[each] for each in ranks["predicted"]]
        for given in INPUTS if known else ():
            entries += self._greedy(ranks[given], given)
        table = self._table(title, entries)
        return table._replace(left_out=[each for each in features if each not in known])

    def _greedy(self, ranked: Sequence[str], given: Input) -> list[Entry]:
        """From the best feature on, keep each next one if it raises LAS on this input."""
        kept, entries = [ranked[0]], []
        for name in ranked[1:]:
            entry = self._added([*kept, name], f"Greedy, {given}")
            if self._las(entry, given) > self._las(self._added(kept), given):
                kept.append(name)
            entries.append(entry)
        return [*entries, self._added(kept, f"Chosen, {given}")]

    def _las(self, entry: Entry, given: Input) -> float:
        return self.scorer.score(entry.cell, given).LAS

    def _added(self, names: Sequence[str], setup: str = "") -> Entry:
        text = "+".join(names)
        spec = Spec.parse(f"{self.base.spec}+{text}")
        return Entry(f"+{text}", self.base._replace(spec=spec), self.base, setup)

    def _entry(self, text: str, base: Cell | None = None) -> Entry:
        """Features without a tag set are added to the base's."""
        base = base or self.base
        if TAG_SETS.keys().isdisjoint(expand(text)):
            text = f"{base.spec}+{text}".rstrip("+")
        return Entry(text, base._replace(spec=Spec.parse(text)), base)

    def _table(self, title: str, entries: Iterable[Entry], is_analyzed: bool = False) -> Experiment:
        scorer, possible, left_out = self.scorer, [], []
        for entry in entries:
            if set(entry.cell.spec.names) <= set(scorer.study.supplied):
                possible.append(entry)
            elif entry.label not in left_out:
                left_out.append(entry.label)
        scorer.study.run(cell for entry in possible for cell in (entry.baseline, entry.cell))
        return Experiment(title, [self._row(entry, is_analyzed) for entry in possible], left_out)

    def _row(self, entry: Entry, is_analyzed: bool) -> Row:
        label, cell, baseline, setup = entry
        gold, predicted = (self.scorer.score(cell, given, baseline) for given in INPUTS)
        own, other = ((str(each.spec), each.algorithm, each.condition) for each in (cell, baseline))
        against = dict(zip(("features", "parser", "training"), other, strict=True))
        analysis = self.scorer.analysis(cell) if is_analyzed else None
        return Row(setup, label, *own, against, gold, predicted, analysis)


def _trained(entry: Entry, condition: Condition) -> Entry:
    cell = entry.cell._replace(condition=condition)
    return entry._replace(cell=cell, setup=f"{cell.algorithm}, {condition}")


EXPERIMENTS: dict[str, Callable[[Plans], Experiment]] = {
    "tag-sets": Plans.tag_sets,
    "inflectional": Plans.inflectional,
    "lexical": Plans.lexical,
    "combinations": Plans.combinations,
    "functional": Plans.functional,
    "easy-first": Plans.easy_first,
    "training": Plans.training,
    "errors": Plans.errors,
}
