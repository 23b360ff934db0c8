"""Reading lattice files, in SPMRL or CoNLL-UL form."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import unquote

from shabaka.lattice.analysis import Reading
from shabaka.lattice.full_analyses import token_reading
from shabaka.lattice.lattice import Arc, Lattice
from shabaka.morphology import tags
from shabaka.treebank.arabic import is_arabic, trim
from shabaka.treebank.clitics import infer_roles, join_tokens, tile
from shabaka.treebank.conll import add_comment, optional, parse_pairs
from shabaka.treebank.conllu import TOKEN_RANGE, commented, has_space
from shabaka.treebank.errors import InputError, Place
from shabaka.treebank.files import NumberedLines
from shabaka.treebank.scripts import Script, token_from_buckwalter, with_script
from shabaka.treebank.sentence import Role, Sentence, Token, Word
from shabaka.treebank.settings import SETTINGS
from shabaka.treebank.tags import UD_TAGS
from shabaka.treebank.tree import unescape
from shabaka.treebank.words import split_tokens, token_from_marked

_SPAN = re.compile(r"(\d{1,18})-(\d{1,18})")
_NODE = re.compile(r"-?\d{1,18}")
# What `shabaka lattice` adds to the FEATS of an SPMRL arc.
_EXTRA_KEYS = ("Hint", "Role", "Spelling", "Weight")
_WEIGHT_REMEDY = "give a natural logarithm such as -0.5, and leave out an impossible arc"
_ROLES = {role.value: role for role in Role}


class _Row(NamedTuple):
    """An arc as its line gives it: its word is a label, and its offsets are into the text."""

    arc: Arc
    label: str | None
    role: Role | None
    offsets: tuple[int, int] | None
    place: Place


class _Span(NamedTuple):
    source: int
    target: int
    form: str
    space_after: bool
    place: Place


@dataclass
class _Block:
    comments: dict[str, str | None] = field(default_factory=dict)
    rows: list[_Row] = field(default_factory=list)
    spans: list[_Span] = field(default_factory=list)

    def tokens(self) -> list[tuple[str, str]]:
        return [(row.arc.form, row.arc.tag or "") for row in self.rows]


def read_lattices(
    lines: NumberedLines,
    file: str,
    script: Script | None = None,
    warn: Callable[[str], None] = warnings.warn,
) -> Iterator[tuple[Sentence, Lattice]]:
    """Lazily read each sentence's words, with all its arcs, over nodes numbered from 0.

    Buckwalter becomes Arabic script. With no `script`, the first lattices tell it. Arcs with no
    form or on no path are dropped, and `warn` is told how many when the file ends.
    """
    blocks = _blocks(lines, file)
    if script is None:
        script, blocks = with_script(blocks, _Block.tokens)
    dropped = sentences = first = 0
    for block in blocks:
        sentence, lattice = _build(
            _from_buckwalter(block) if script is Script.BUCKWALTER else block
        )
        if lost := len(block.rows) - len(lattice.arcs):
            dropped, sentences = dropped + lost, sentences + 1
            first = first or block.rows[0].place.line or 0
        yield sentence, lattice
    if dropped:
        warn(
            f"{file}: dropped {dropped:,} arc{'s' * (dropped > 1)} with no form or on no path, "
            f"in {sentences:,} sentence{'s' * (sentences > 1)}; the first is at line {first}"
        )


def _blocks(lines: NumberedLines, file: str) -> Iterator[_Block]:
    block = _Block()
    for number, line in chain(lines, [(0, "")]):
        line, place = trim(line), Place(file, number)
        if line.startswith("#"):
            add_comment(block.comments, line[1:].strip())
        elif line:
            cells = _cells(line)
            if (span := _SPAN.fullmatch(cells[0])) and len(cells) > 1 and cells[1]:
                source, target = map(int, span.groups())
                block.spans.append(_Span(source, target, cells[1], has_space(cells), place))
            else:
                block.rows.append(_row(cells, place))
            if max(len(block.rows), len(block.spans)) > SETTINGS.most_lattice_arcs:
                raise InputError(
                    f"the lattice has more than {SETTINGS.most_lattice_arcs:,} arcs; prune it, "
                    "and put a blank line between sentences",
                    place,
                )
        elif block.rows:
            yield block
            block = _Block()
        elif block.spans:
            raise InputError("this word has no arcs; add them after it", block.spans[0].place)


def _cells(line: str) -> list[str]:
    if "\t" not in line:
        return split_tokens(line) or [line]
    cells = line.split("\t")
    trimmed = list(map(trim, cells))
    if _SPAN.fullmatch(trimmed[0]):
        trimmed[1] = cells[1].strip()  # A word keeps its direction marks, as its text does.
    return trimmed


def _row(cells: list[str], place: Place) -> _Row:
    if len(cells) not in (8, 9) or not all(map(_NODE.fullmatch, cells[:2])):
        raise InputError(
            "this is not an arc; write FROM TO FORM LEMMA CPOS FPOS FEATS WORD (SPMRL) or "
            "FROM TO FORM LEMMA UPOS XPOS FEATS MISC ANCHORS (CoNLL-UL), with numbers as nodes, "
            "tabs between the columns and _ in an empty one",
            place,
        )
    source, target, form = cells[:3]
    lemma, coarse, fine, feats, last = (cell or "_" for cell in cells[3:8])
    label = last if last.isdecimal() else None
    items = parse_pairs(feats) | ({} if label else parse_pairs(last))
    weight = read_weight(items.get("Weight", "0"), "weight", _WEIGHT_REMEDY, place)
    token = token_from_marked(unescape(form))
    role = _ROLES.get(items.get("Role", ""), None if token.role is Role.BASE else token.role)
    span = TOKEN_RANGE.fullmatch(items.get("TokenRange", ""))
    arc = Arc(
        int(source),
        int(target),
        token.form,
        weight,
        tag=optional(fine) or optional(coarse),
        upos=coarse if coarse in UD_TAGS else None,
        feats=tuple(pair for pair in parse_pairs(feats).items() if pair[0] not in _EXTRA_KEYS),
        reading=Reading((), lemma) if lemma != "_" else None,
    )
    if "Hint" in items:  # Only our own lattices have one, and their tags are predictions.
        arc = arc._replace(
            tag=optional(fine),
            upos=optional(coarse),
            hint=unquote(items["Hint"]),
            spelling=unquote(items.get("Spelling", "")) or None,
            feats=tuple(pair for pair in arc.feats if pair[0] not in ("Allowed", "Root")),
        )
        arc = arc._replace(reading=_own_reading(arc, lemma, items) if arc.reading else None)
    return _Row(arc, label, role, (int(span[1]), int(span[2])) if span else None, place)


def _own_reading(arc: Arc, lemma: str, items: Mapping[str, str]) -> Reading:
    """As the lexicon gave it, with the endings that its word allowed."""
    code = tags.from_features(arc.upos, dict(arc.feats))
    for name, _, values in (item.partition(":") for item in items.get("Allowed", "").split("+")):
        code |= sum(tags.from_features(None, {name: value}) for value in {*values.split(",")})
    return token_reading(code, lemma, (("Root", items["Root"]),) if "Root" in items else ())


def read_weight(text: str, name: str, remedy: str, place: Place) -> float:
    with suppress(ValueError):
        if abs(weight := float(text)) <= SETTINGS.largest_weight:
            return weight
    limit = f"a finite number within ±{SETTINGS.largest_weight:g}"
    raise InputError(f"the {name} {text[:30]!r} is not {limit}; {remedy}", place)


def _from_buckwalter(block: _Block) -> _Block:
    def convert(arc: Arc) -> Arc:
        return arc._replace(form=token_from_buckwalter(arc.form, arc.tag or "NOUN"))

    return _Block(
        {key: value for key, value in block.comments.items() if key != "text"},
        [row._replace(arc=convert(row.arc)) for row in block.rows],
        [span._replace(form=token_from_buckwalter(span.form)) for span in block.spans],
    )


def _build(block: _Block) -> tuple[Sentence, Lattice]:
    numbers = [int((row.label or "0")[:18]) for row in block.rows]
    nodes = _order_nodes(
        [row.arc for row in block.rows], numbers, [row.place for row in block.rows]
    )
    rows = [
        row._replace(arc=arc._replace(source=nodes[arc.source], target=nodes[arc.target]))
        for row in block.rows
        if (arc := row.arc).form and arc.source in nodes and arc.target in nodes
    ]
    labels = {None, *(row.label for row in rows)}
    if lost := next((row for row in block.rows if row.label not in labels), None):
        message = f"no path goes through word {lost.label}; add its missing arc, or its form"
        raise InputError(message, lost.place)
    rows.sort(key=lambda row: row.arc.source)
    spans = {}
    for span in block.spans:
        if not nodes.get(span.source, len(nodes)) < nodes.get(span.target, -1):
            message = f"no arcs lead from node {span.source} to node {span.target}; correct them"
            raise InputError(message, span.place)
        spans[nodes[span.source], nodes[span.target]] = span

    words: list[Word] = []
    arcs: list[Arc] = []
    for members in _by_word(rows, list(spans)):
        given = spans.get((members[0].arc.source, max(row.arc.target for row in members)))
        word, own = _word(members, given, len(words))
        words.append(word)
        arcs += own
    return commented(words, block.comments, block.rows[0].place), Lattice(arcs)


def _order_nodes(
    arcs: Sequence[Arc], words: Sequence[int], places: Sequence[Place]
) -> dict[int, int]:
    """Number from 0, so that every arc rises, the nodes on paths of arcs that have forms.

    `words` has the number of each arc's word, if the file gives one. Those and then the nodes'
    own numbers tell the lattice's start and end from those of a stray arc.
    """
    edges = [(arc.source, arc.target) for arc in arcs]
    sources, targets = {source for source, _ in edges}, {target for _, target in edges}
    # Most files need no graph library, whose import takes longer than reading them.
    is_rising = all(source < target for source, target in edges)
    nodes = sorted(sources | targets) if is_rising else _sort_nodes(edges, places)
    rows = list(zip(words, arcs, strict=True))
    starts = sorted({(word, arc.source) for word, arc in rows if arc.source not in targets})
    ends = sorted({(word, arc.target) for word, arc in rows if arc.target not in sources})[::-1]
    for verb, ((word, node), *others) in ("start", starts), ("end", ends):
        if not is_rising and others and others[0][0] == word:
            raise InputError(
                f"the lattice may {verb} at node {node} or at node {others[0][1]}; "
                "number the nodes in order, or remove the stray arc",
                places[0],
            )
    start, end = starts[0][1], ends[0][1]
    ranks = {node: rank for rank, node in enumerate(nodes)}
    spelled = sorted((arc for arc in arcs if arc.form), key=lambda arc: ranks[arc.source])
    reached, reaching = {start}, {end}
    for arc in spelled:
        if arc.source in reached:
            reached.add(arc.target)
    if end not in reached:
        last = max(reached, key=ranks.__getitem__)
        raise InputError(
            f"no path leads from node {start} to node {end}, since no arc with a form leaves "
            f"node {last}; add the missing arc",
            next(place for edge, place in zip(edges, places, strict=True) if last in edge),
        )
    for arc in reversed(spelled):
        if arc.target in reaching:
            reaching.add(arc.source)
    on_paths = (node for node in nodes if node in reached and node in reaching)
    return {node: number for number, node in enumerate(on_paths)}


def _sort_nodes(edges: Sequence[tuple[int, int]], places: Sequence[Place]) -> list[int]:
    import networkx

    graph: networkx.DiGraph[int] = networkx.DiGraph(edges)
    try:
        return list(networkx.topological_sort(graph))
    except networkx.NetworkXUnfeasible:
        parts = networkx.strongly_connected_components(graph)
        part = {node: number for number, nodes in enumerate(parts) for node in nodes}
    # Of the arcs on cycles, one that does not rise is the likeliest slip.
    index = next(i for i, (a, b) in enumerate(edges) if a >= b and part[a] == part[b])
    source, target = edges[index]
    raise InputError(
        f"the arc from node {source} to node {target} closes a cycle; correct its nodes, "
        "and put a blank line between sentences",
        places[index],
    )


def _by_word(rows: list[_Row], spans: list[tuple[int, int]]) -> list[list[_Row]]:
    """A word ends at a node that every path passes, unless the file says that it goes on."""
    span_ends = dict(sorted(spans))
    words: list[list[_Row]] = []
    reach, labels = 0, set[str | None]()
    for source, group in groupby(rows, attrgetter("arc.source")):
        leaving = list(group)
        if source >= reach and labels.isdisjoint(row.label for row in leaving if row.label):
            words.append([])
            labels = set()
        words[-1] += leaving
        labels.update(row.label for row in leaving)
        reach = max(reach, span_ends.get(source, 0), *(row.arc.target for row in leaving))
    return words


def _word(rows: list[_Row], span: _Span | None, number: int) -> tuple[Word, list[Arc]]:
    """The word and its arcs. What the file does not say of an arc comes from a path through it."""
    if len(rows) > SETTINGS.most_word_arcs:
        message = f"this word has more than {SETTINGS.most_word_arcs:,} arcs; prune or split it"
        raise InputError(message, rows[0].place)
    into, out_of = _steps(rows, "source", "target"), _steps(rows, "target", "source")
    first = rows[0].arc.source
    shortest = [rows[index].arc.form for index in _follow(rows, out_of, first, "target")]
    form = span.form if span else join_tokens(shortest)
    is_placed = all(row.offsets for row in rows)
    origin = min(row.offsets[0] for row in rows if row.offsets) if is_placed else None
    described: dict[int, tuple[int, int, Role]] = {}
    arcs = []
    for index, (arc, _, role, offsets, _) in enumerate(rows):
        if index not in described:
            before = _follow(rows, into, arc.source, "source")[::-1]
            path = [*before, index, *_follow(rows, out_of, arc.target, "target")]
            forms = [rows[step].arc.form for step in path]
            is_split = len(path) > 1 and is_arabic(form)
            roles = infer_roles(forms, [None] * len(path)) if is_split else [Role.BASE] * len(path)
            for step, tiled, usual in zip(path, tile(form, forms), roles, strict=True):
                described.setdefault(step, (*tiled, usual))
        start, end, usual = described[index]
        if origin is not None and offsets:
            start, end = offsets[0] - origin, offsets[1] - origin
        arcs.append(arc._replace(word=number, start=start, end=end, role=role or usual))
    token = Token(form, origin, None if origin is None else origin + len(form))
    return Word(form, [token], span.space_after if span else True), arcs


def _steps(rows: list[_Row], near: str, far: str) -> dict[int, int]:
    """For each node, the row of the arc that starts its shortest way to the word's `near` end."""
    best: dict[int, tuple[int, int]] = {}
    for index in range(len(rows))[:: 1 if near == "source" else -1]:
        inner, outer = attrgetter(near, far)(rows[index].arc)
        way = best.get(inner, (0, 0))[0] + 1, index
        best[outer] = min(best.get(outer, way), way)
    return {node: index for node, (_, index) in best.items()}


def _follow(rows: list[_Row], steps: dict[int, int], node: int, side: str) -> list[int]:
    path = []
    while node in steps:
        path.append(steps[node])
        node = getattr(rows[path[-1]].arc, side)
    return path
