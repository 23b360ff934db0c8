"""What counts as a bracket: the settings of EVALB's parameter files."""

from dataclasses import dataclass

from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import FilePath, file_name, numbered_lines
from shabaka.treebank.tags import split_label
from shabaka.treebank.tree import TOP

Pairs = frozenset[tuple[str, str]]

OUTER_LABELS = frozenset(["", TOP, "ROOT", "S1", "VROOT"])
_VALUES = {"DEBUG": 1, "MAX_ERROR": 1, "CUTOFF_LEN": 1, "LABELED": 1, "DELETE_LABEL": 1}
_VALUES |= {"DELETE_LABEL_FOR_LENGTH": 1, "QUOTE_LABEL": 1, "EQ_LABEL": 2, "EQ_WORD": 2}
_NUMBERS = ("DEBUG", "MAX_ERROR", "CUTOFF_LEN", "LABELED")


@dataclass(frozen=True, slots=True)
class BracketParameters:
    """By default every token and every bracket counts, but for the outermost one."""

    labeled: bool = True
    function_labels: bool = False
    cutoff: int = 40
    deleted: frozenset[str] = OUTER_LABELS
    deleted_for_length: frozenset[str] = frozenset()
    quotes: frozenset[str] = frozenset()
    equal_labels: Pairs = frozenset()
    equal_words: Pairs = frozenset()

    def same_label(self, first: str, second: str) -> bool:
        return first == second or (first, second) in self.equal_labels

    def scored_label(self, label: str) -> str | None:
        """The label of a phrase as it is compared, or None if the bracket is deleted."""
        category = label.partition("-")[0].partition("=")[0]
        if any(self.same_label(category, deleted) for deleted in self.deleted):
            return None
        return "-".join([category, *split_label(label)[1]]) if self.function_labels else category


def read_parameters(path: FilePath) -> BracketParameters:
    """An EVALB parameter file. DEBUG and MAX_ERROR have no effect, as nothing is given up on."""
    found: dict[str, list[list[str]]] = {name: [] for name in _VALUES}
    for number, line in numbered_lines(path):
        name, *values = line.split() or ["#"]
        if name.startswith("#"):
            continue
        place = Place(file_name(path), number)
        if name not in _VALUES:
            message = f"{name[:30]!r} is no EVALB parameter; use one of {', '.join(_VALUES)}"
            raise InputError(message, place)
        if name in _NUMBERS:
            if not (values and values[0].isdecimal() and len(values[0]) < 10):
                raise InputError(f"{name} lacks its value; give it a whole number", place)
        elif len(values) != _VALUES[name]:
            wanted = "two values" if _VALUES[name] == 2 else "one value, on a line for each"
            raise InputError(f"{name} has {len(values)} values; give it {wanted}", place)
        found[name].append(values)

    def labels(name: str) -> frozenset[str]:
        return frozenset(values[0] for values in found[name])

    def pairs(name: str) -> Pairs:
        return frozenset(pair for a, b in found[name] for pair in ((a, b), (b, a)))

    def number_of(name: str, default: int) -> int:
        return int(found[name][-1][0]) if found[name] else default

    return BracketParameters(
        labeled=number_of("LABELED", 1) != 0,
        cutoff=number_of("CUTOFF_LEN", BracketParameters().cutoff),
        deleted=labels("DELETE_LABEL"),
        deleted_for_length=labels("DELETE_LABEL_FOR_LENGTH"),
        quotes=labels("QUOTE_LABEL"),
        equal_labels=pairs("EQ_LABEL"),
        equal_words=pairs("EQ_WORD"),
    )
