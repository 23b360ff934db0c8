"""The transition kernels, against enumeration and a slow twin."""

import itertools
import random
from functools import cache

import numpy as np
import pytest

from shabaka.dependency.configurations import compile_templates
from shabaka.parser_ext import transitions
from shabaka.parser_ext.transitions import LANES, Move, TransitionParser, Weights

NO_AGREEMENT = np.zeros((1, 1, 2), np.uint8)
WORD = 0xFFFFFFFF


def ancestors(heads, node):
    found = []
    while node and node not in found:
        found.append(node)
        node = heads[node - 1]
    return None if node else found


def is_projective(heads):
    return all(
        head == 0 or head in ancestors(heads, between)
        for node, head in enumerate(heads, 1)
        for between in range(min(node, head) + 1, max(node, head))
    )


@cache
def forests(size):
    every = itertools.product(range(size + 1), repeat=size)
    return [each for each in every if all(ancestors(each, n) for n in range(1, size + 1))]


class ArcEager:
    """The system as the textbook has it, with the root last."""

    costs = staticmethod(transitions.arc_eager_costs)

    def __init__(self, size, moves=()):
        self.stack, self.front, self.heads = [], 1, [0] * size
        for move in moves:
            self.apply(move)

    def moves(self):
        if self.front > len(self.heads):
            return []
        if not self.stack:
            return [Move.SHIFT]
        pop = Move.REDUCE if self.heads[self.stack[-1] - 1] else Move.LEFT_ARC
        return sorted([Move.RIGHT_ARC, Move.SHIFT, pop])

    def apply(self, move):
        if move == Move.LEFT_ARC:
            self.heads[self.stack.pop() - 1] = self.front
        elif move == Move.REDUCE:
            self.stack.pop()
        else:
            self.heads[self.front - 1] = self.stack[-1] if move == Move.RIGHT_ARC else 0
            self.stack.append(self.front)
            self.front += 1

    def foci(self, _move):
        return [0, 0, *self.stack, self.front, self.front + 1][-4:]


class EasyFirst:
    costs = staticmethod(transitions.easy_first_costs)

    def __init__(self, size, moves=()):
        self.pending, self.heads = list(range(1, size + 2)), [0] * size
        for move in moves:
            self.apply(move)

    def moves(self):
        sides = Move.LEFT_ARC, Move.RIGHT_ARC
        return list(itertools.product(self.pending[:-1], sides))[:-1]

    def apply(self, move):
        left, side = move
        right = self.pending[self.pending.index(left) + 1]
        head, dependent = (right, left) if side == Move.LEFT_ARC else (left, right)
        self.heads[dependent - 1] = head % (len(self.heads) + 1)
        self.pending.remove(dependent)

    def foci(self, move):
        at = self.pending.index(move[0])
        return [0, *self.pending, 0][at : at + 4]


@pytest.mark.parametrize("system", [ArcEager, EasyFirst])
def test_a_move_costs_the_gold_arcs_that_it_puts_out_of_reach(system):
    size = 4

    def most_right(gold, moves):
        state = system(size, moves)
        after = {move: most_right(gold, (*moves, move)) for move in state.moves()}
        best = max(after.values(), default=sum(np.equal(state.heads, gold)))
        expected = {move: best - right for move, right in after.items()}
        assert system.costs(np.array(gold, np.int32), moves) == expected
        return best

    for gold in filter(is_projective, forests(size)):
        assert most_right(gold, ()) == size


def test_lifting_gives_a_projective_tree_and_moves_arcs_only_upward():
    for heads in forests(5):
        lifted = tuple(transitions.projective_heads(np.array(heads, np.int32)).tolist())
        assert is_projective(lifted)
        assert (lifted == heads) == is_projective(heads)
        assert all(head in (0, *ancestors(heads, n)[1:]) for n, head in enumerate(lifted, 1))
        assert heads.count(0) > 1 or lifted.count(0) == 1


@pytest.mark.parametrize("heads", [[2, 1], [0, 2], [0, 3], [-1]])
def test_heads_that_are_no_tree_are_refused(heads):
    with pytest.raises(ValueError, match="head"):
        transitions.projective_heads(np.array(heads, np.int32))


TEMPLATES = ["s1.tag s0.tag", "s0.tag b0.tag", "b0.tag b1.tag", "s0.right.tag b0.left.tag"]
ATOMS = list(dict.fromkeys(" ".join(TEMPLATES).split()))
TAGS = 3


def mix(value):
    value = (value ^ value >> 16) * 0x7FEB352D & WORD
    value = (value ^ value >> 15) * 0x846CA68B & WORD
    return value ^ value >> 16


def key(template, values):
    numbers = [ATOMS.index(atom) + 1 for atom in template.split()]
    mixed = (mix(v + n * 0x9E3779B9 & WORD) for v, n in zip(values, numbers, strict=True))
    return len(TEMPLATES) + sum(mixed) & WORD


def slow_parse(system, tags, weights):
    """Score every move afresh at every step."""
    state = system(len(tags))

    def score(move):
        s1, s0, b0, b1 = state.foci(move)
        dependents = [
            (n, head or len(tags) + 1)
            for n, head in enumerate(state.heads, 1)
            if head or (system is EasyFirst and n not in state.pending)
        ]
        right = max((n for n, head in dependents if head == s0 and n > s0), default=0)
        left = min((n for n, head in dependents if head == b0 and n < b0), default=0)
        values = [WORD, *tags, WORD - 1, WORD]
        pairs = (s1, s0), (s0, b0), (b0, b1), (right, left)
        lane = move[1] if system is EasyFirst else move
        return sum(
            weights[key(template, (values[a], values[b]))][lane]
            for template, (a, b) in zip(TEMPLATES, pairs, strict=True)
        )

    while moves := state.moves():
        state.apply(max(moves, key=score))
    return state.heads


def random_parser(system, single_root):
    generator = np.random.default_rng(0)
    values = [*range(TAGS), WORD - 1, WORD]
    weights = {
        key(template, pair): generator.integers(-1000, 1000, LANES).astype(np.float32)
        for template in TEMPLATES
        for pair in itertools.product(values, repeat=2)
    }
    moves, none = (compile_templates(each, ["tag"], NO_AGREEMENT) for each in (TEMPLATES, []))
    kernel = TransitionParser(
        moves,
        none,
        none,
        Weights(np.array(list(weights), np.uint32), np.array(list(weights.values()))),
        Weights(np.zeros(0, np.uint32), np.zeros((0, LANES), np.float32)),
        np.ones((2, LANES), np.uint8),
        system is EasyFirst,
        single_root,
    )
    return kernel, weights


def random_sentences():
    generator = random.Random(0)
    return [generator.choices(range(TAGS), k=size) for size in [*range(1, 16)] * 4]


def parse(kernel, tags):
    rows = np.array(tags, np.uint32).reshape(-1, 1)
    return kernel.parse(rows, np.zeros(len(tags), np.int32))[0].tolist()


@pytest.mark.parametrize("system", [ArcEager, EasyFirst])
def test_the_kernel_parses_as_its_slow_twin_does(system):
    kernel, weights = random_parser(system, single_root=False)
    found = [parse(kernel, tags) for tags in random_sentences()]
    assert found == [slow_parse(system, tags, weights) for tags in random_sentences()]
    assert any(heads.count(0) > 1 for heads in found)


@pytest.mark.parametrize("system", [ArcEager, EasyFirst])
def test_any_weights_give_one_projective_tree_if_one_root_is_asked_for(system):
    kernel, _ = random_parser(system, single_root=True)
    for tags in [*random_sentences(), [1] * 60]:
        heads = parse(kernel, tags)
        assert heads.count(0) == 1 and is_projective(heads)
    assert parse(kernel, []) == []


def test_arrays_that_do_not_fit_are_refused():
    kernel, _ = random_parser(ArcEager, single_root=True)
    with pytest.raises(ValueError, match="do not fit"):
        kernel.parse(np.zeros((2, 3), np.uint32), np.zeros(2, np.int32))
    with pytest.raises(ValueError, match="out of range"):
        kernel.parse(np.zeros((2, 1), np.uint32), np.array([0, 3], np.int32))
    with pytest.raises(ValueError, match="do not fit"):
        Weights(np.zeros(2, np.uint32), np.zeros((3, LANES), np.float32))
    steps, templates = np.zeros((0, 2), np.int32), np.zeros((1, 6), np.int32)
    with pytest.raises(ValueError, match="out of range"):
        transitions.StateTemplates(
            steps, np.array([[0, 0, 99, 0, 0]], np.int32), templates, NO_AGREEMENT, 1
        )
