"""Greedy labelled dependency parsing: arc-eager (Nivre 2003) and easy-first (Goldberg and
Elhadad 2010), and their training.

A sentence is a matrix of hashed attributes, a row for each token. One classifier chooses moves.
Another labels each arc as it is made, or all of them once the tree is whole, or both.
"""

cimport cython
from libc.math cimport expf
from libc.stdint cimport int64_t, uint32_t, uint64_t, uint8_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from shabaka.parser_ext.checks cimport check
from shabaka.parser_ext.transitions.oracles cimport (
    IMPOSSIBLE, LEFT_ARC, RIGHT_ARC, SHIFT, ArcEager, EasyFirst, check_heads, read_gold,
)
from shabaka.parser_ext.transitions.state cimport (
    B0, B3, DEPENDENT, FIRST, FOCI, GOVERNOR, HEAD, LABEL, MOST, MOST_LABELS, S0, S2, State,
    StateTemplates,
)
from shabaka.parser_ext.transitions.weights cimport LANES, Lesson, WeightTable, Weights, uniform

import numpy as np


cdef struct Features:
    int count
    uint32_t keys[MOST]
    int rows[MOST]
    float scores[MOST_LABELS]


cdef cppclass Work:
    State state
    ArcEager eager
    EasyFirst easy
    Features features
    vector[float] scores  # in easy-first, of both moves at each pending token
    vector[int] gold
    const int *labels
    const Lesson *lesson  # NULL unless it is training
    uint64_t random
    uint32_t salt  # decides which features this sentence goes without


cdef inline int best_of(const float *scores, const int *costs, int count, int most) noexcept nogil:
    cdef int k, best = IMPOSSIBLE
    for k in range(count):
        if 0 <= costs[k] <= most and (best == IMPOSSIBLE or scores[k] > scores[best]):
            best = k
    return best


cdef void score(StateTemplates templates, WeightTable *table, Work *work) noexcept nogil:
    cdef Features *features = &work.features
    cdef int i, count = templates.extract(&work.state, features.keys)
    cdef uint32_t least
    features.count = count
    if work.lesson != NULL:
        features.count, least = 0, <uint32_t>(work.lesson.dropout * 4294967295.0)
        for i in range(count):
            features.keys[features.count] = features.keys[i]
            features.count += (features.keys[i] ^ work.salt) * 0x9E3779B9U >= least
    table.score(features.keys, features.count, features.rows, features.scores)


cdef int update(WeightTable *table, Work *work, const float *gradient) except -1 nogil:
    cdef Features *features = &work.features
    return table.update(
        features.keys, features.count, features.rows, gradient, work.lesson, &work.random
    )


cdef int learn_choice(WeightTable *table, Work *work, const int *costs) except -1 nogil:
    # Raise the probability of the classes that cost nothing, taken together.
    cdef const float *scores = work.features.scores
    cdef float gradient[MOST_LABELS]
    cdef float right = 0, total = 0, weight
    cdef int k, best = best_of(scores, costs, table.width, 0)
    if best == IMPOSSIBLE:
        return 0
    for k in range(table.width):
        weight = scores[k] - scores[best] + work.lesson.margin * (costs[k] > 0)
        gradient[k] = 0 if costs[k] == IMPOSSIBLE or weight < -8 else expf(min(weight, 30))
        total += gradient[k]
        right += gradient[k] * (costs[k] == 0)
    for k in range(table.width):
        gradient[k] *= (costs[k] == 0) / right - 1 / total
    return update(table, work, gradient)


@cython.final
cdef class TransitionParser:
    cdef StateTemplates moves, early, final
    cdef readonly Weights move_weights, label_weights
    cdef vector[int] label_costs
    cdef bint easy_first, single_root
    cdef int left_reach, right_reach

    def __init__(
        self,
        StateTemplates moves not None,
        StateTemplates early not None,
        StateTemplates final not None,
        Weights move_weights not None,
        Weights label_weights not None,
        const uint8_t[:, ::1] allowed,
        bint easy_first,
        bint single_root,
    ):
        if not (
            moves.columns == early.columns == final.columns
            and move_weights.table.width == LANES
            and allowed.shape[0] == 2
            and allowed.shape[1] == label_weights.table.width <= MOST_LABELS
            and np.any(allowed, 1).all()
        ):
            raise ValueError("the parts of the parser do not fit together")
        self.moves, self.early, self.final = moves, early, final
        self.move_weights, self.label_weights = move_weights, label_weights
        self.label_costs = np.where(allowed, 1, IMPOSSIBLE).ravel().tolist()
        self.easy_first, self.single_root = easy_first, single_root
        self.left_reach, self.right_reach = moves.reach(S0, S2), moves.reach(B0, B3)

    def parse(self, const uint32_t[:, ::1] tokens, const int[::1] guide):
        cdef int node, count = tokens.shape[0]
        cdef Work work
        if tokens.shape[1] != self.moves.columns or guide.shape[0] != count:
            raise ValueError("the tokens do not fit the parser")
        check_heads(guide)
        found = np.empty((2, count), np.int32)
        cdef int[:, ::1] arcs = found
        if count:
            work.lesson = NULL
            with nogil:
                self.run(&work, &tokens[0, 0], &guide[0], NULL, count)
                for node in range(1, count + 1):
                    arcs[0, node - 1] = work.state.link(node)[<int>HEAD] % work.state.root
                    arcs[1, node - 1] = work.state.cell(node)[<int>LABEL] - 1
        return found

    def learn(
        self,
        const uint32_t[:, ::1] tokens,
        const int[:, ::1] answers,
        const int64_t[:, ::1] spans,
        Lesson lesson,
        float last_rate,
        uint64_t seed,
    ):
        cdef Py_ssize_t i, start, end
        cdef float fall = (lesson.rate - last_rate) / max(spans.shape[0], 1)
        cdef Work work
        labels = np.asarray(answers)[2]
        if (
            tokens.shape[1] != self.moves.columns
            or answers.shape[1] != tokens.shape[0]
            or ((labels < 0) | (labels >= self.label_weights.table.width)).any()
        ):
            raise ValueError("the tokens do not fit the parser")
        for i in range(spans.shape[0]):
            start, end = spans[i, 0], spans[i, 1]
            check(0 <= start < end <= tokens.shape[0], "a sentence is out of range")
            check_heads(answers[0, start:end])
            check_heads(answers[1, start:end])
        self.move_weights.table.squares.resize(self.move_weights.table.values.size())
        self.label_weights.table.squares.resize(self.label_weights.table.values.size())
        work.lesson, work.random = &lesson, seed
        with nogil:
            for i in range(spans.shape[0]):
                start, end = spans[i, 0], spans[i, 1]
                uniform(&work.random)
                work.salt, work.labels = work.random >> 32, &answers[2, start]
                self.run(
                    &work, &tokens[start, 0], &answers[0, start], &answers[1, start], end - start
                )
                lesson.rate -= fall

    cdef int run(
        self, Work *work, const uint32_t *tokens, const int *guide, const int *heads,
        int count,
    ) except -1 nogil:
        cdef int node, label
        work.state.start(tokens, guide, count, self.moves.columns)
        read_gold(work.gold, heads, count)
        if self.easy_first:
            self.run_easy_first(work, count)
        else:
            self.run_arc_eager(work, count)
        if self.final.templates.shape[0]:
            for node in range(FOCI):
                work.state.focus[node] = 0
            for node in range(1, count + 1):
                label = self.label(work, self.final, work.state.link(node)[<int>HEAD], node)
                work.state.cell(node)[<int>LABEL] = label + 1
        return 0

    cdef int label(
        self, Work *work, StateTemplates templates, int head, int dependent
    ) except -1 nogil:
        cdef WeightTable *table = &self.label_weights.table
        cdef const int *allowed = &self.label_costs[(head == work.state.root) * table.width]
        cdef int costs[MOST_LABELS]
        work.state.focus[<int>GOVERNOR], work.state.focus[<int>DEPENDENT] = head, dependent
        score(templates, table, work)
        # The label of a wrong arc is wrong whatever it is.
        if work.lesson != NULL and work.gold[dependent] == head:
            memcpy(costs, allowed, table.width * sizeof(int))
            costs[work.labels[dependent - 1]] = 0
            learn_choice(table, work, costs)
        return best_of(work.features.scores, allowed, table.width, 1)

    cdef int attach(self, Work *work, int head, int dependent) except -1 nogil:
        cdef int label = 0
        if self.early.templates.shape[0]:
            label = self.label(work, self.early, head, dependent)
        work.state.attach(head, dependent, label)
        return 0

    cdef int run_arc_eager(self, Work *work, int count) except -1 nogil:
        cdef ArcEager *system = &work.eager
        cdef WeightTable *table = &self.move_weights.table
        cdef int costs[LANES]
        cdef int move, right
        system.start(count, work.gold.data())
        while system.front < system.root:
            move = SHIFT
            if system.stack.back() != 0:
                system.look(&work.state)
                system.costs(costs)
                score(self.moves, table, work)
                move = best_of(work.features.scores, costs, LANES, count)
                if work.lesson != NULL:
                    learn_choice(table, work, costs)
                    right = best_of(work.features.scores, costs, LANES, 0)
                    if right != IMPOSSIBLE and uniform(&work.random) >= work.lesson.exploration:
                        move = right
            if move == LEFT_ARC:
                self.attach(work, system.front, system.stack.back())
            elif move == RIGHT_ARC:
                self.attach(work, system.stack.back(), system.front)
            system.apply(move)
        return self.attach_roots(work)

    cdef int attach_roots(self, Work *work) except -1 nogil:
        # Tokens left without a head are roots, or else hang from the one that covers most.
        cdef State *state = &work.state
        cdef int node, size, main = state.root, largest = 0, end = state.root
        work.eager.look(state)
        for node in range(state.root - 1, 0, -1):
            if self.single_root and state.link(node)[<int>HEAD] == 0:
                size, end = end - state.link(node)[<int>FIRST], state.link(node)[<int>FIRST]
                if size >= largest:
                    main, largest = node, size
        for node in range(main - 1, 0, -1):
            if state.link(node)[<int>HEAD] == 0:
                self.attach(work, main, node)
        for node in range(main + 1, state.root):
            if state.link(node)[<int>HEAD] == 0:
                self.attach(work, main, node)
        if main != state.root:
            self.attach(work, state.root, main)
        return 0

    cdef int run_easy_first(self, Work *work, int count) except -1 nogil:
        # A choice is twice its pending token, plus its move.
        cdef EasyFirst *system = &work.easy
        cdef int left, choice, cost, right, wrong, head, k
        cdef bint is_tie
        cdef const float *scores
        system.start(count, work.gold.data(), self.single_root)
        work.scores.assign(2 * (count + 1), 0)
        scores = work.scores.data()
        for left in range(1, system.root):
            self.score_pair(work, left)
        while system.after[0] != system.root:
            left, right, wrong = system.after[0], 0, 0
            while left != system.root:
                for choice in range(2 * left, 2 * left + 2):
                    cost = system.cost(left, choice % 2)
                    if cost == 0 and (right == 0 or scores[choice] > scores[right]):
                        right = choice
                    elif cost > 0 and (wrong == 0 or scores[choice] > scores[wrong]):
                        wrong = choice
                left = system.after[left]
            choice = right
            if right == 0 or (wrong != 0 and scores[wrong] >= scores[right]):
                is_tie = right != 0 and scores[wrong] == scores[right]
                choice = min(right, wrong) if is_tie else wrong
            if work.lesson != NULL and right != 0 and wrong != 0:
                self.learn_order(work, right, wrong)
                if uniform(&work.random) >= work.lesson.exploration:
                    choice = right
            left, head = choice // 2, system.head(choice // 2, choice % 2)
            system.look(&work.state, left)
            self.attach(work, head, system.dependent(left, choice % 2))
            system.apply(left, choice % 2)
            left = head
            for k in range(self.left_reach):
                if left != system.root:
                    self.score_pair(work, left)
                    left = system.after[left]
            left = system.before[head]
            for k in range(self.right_reach):
                if left != 0:
                    self.score_pair(work, left)
                    left = system.before[left]
        return 0

    cdef void score_pair(self, Work *work, int left) noexcept nogil:
        work.easy.look(&work.state, left)
        score(self.moves, &self.move_weights.table, work)
        work.scores[2 * left] = work.features.scores[0]
        work.scores[2 * left + 1] = work.features.scores[1]

    cdef int learn_order(self, Work *work, int right, int wrong) except -1 nogil:
        # Only these two are scored again: the others change little before they next are.
        cdef float lead = work.scores[right] - work.scores[wrong] - work.lesson.margin
        cdef float step = 1 / (1 + expf(min(lead, 30)))
        cdef float gradient[LANES]
        cdef int is_wrong, choice, k
        if step < work.lesson.least_gradient:
            return 0
        for is_wrong in range(2):
            choice = wrong if is_wrong else right
            for k in range(LANES):
                gradient[k] = (k == choice % 2) * (-step if is_wrong else step)
            self.score_pair(work, choice // 2)
            update(&self.move_weights.table, work, gradient)
            self.score_pair(work, choice // 2)
        return 0
