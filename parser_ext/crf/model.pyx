"""A pruned first-order CRF over word lattices (Müller, Schmid and Schütze 2013).

A sentence is a matrix of hashed attributes. Each word has a row of its own, and then a row
for each token of each of its analyses. A template joins up to three attributes of a token and
the words around it into a feature, which has a weight for each *part* that labels are made of.
"""

from libc.math cimport INFINITY, expf, log
from libc.stdint cimport int32_t, int8_t, uint32_t, uint8_t
from libcpp.vector cimport vector

from shabaka.parser_ext.crf.features cimport *

import numpy as np

cpdef enum:
    MOST_PARTS = 256

cdef struct State:
    int label
    float score
    float local  # its probability among the token's states, without transitions
    double forward
    double marginal


cdef struct Token:
    int row
    int state_start, state_end
    int previous_start, previous_end  # in Trellis.previous
    int feature_start, feature_end
    int answer


cdef cppclass Trellis:
    vector[Token] tokens
    vector[State] states
    vector[int] previous
    vector[int] features
    # For each state and each one before it, the probability of that one given this one.
    vector[float] shares
    vector[float] scratch


cdef class Crf:
    cdef TokenTemplates templates
    cdef const int32_t[:, ::1] nodes, left, right
    cdef const int32_t[::1] leaves, groups
    cdef float[::1] weights
    cdef const int8_t[::1] steps
    cdef float step  # 0 unless the features' weights are `steps`
    cdef FeatureIndex index
    cdef int parts, labels, most_labels
    cdef Py_ssize_t biases, transitions
    cdef float label_beam, analysis_beam

    def __cinit__(
        self,
        TokenTemplates templates not None,
        const uint32_t[::1] keys not None,
        float[::1] weights not None,
        int parts,
        const int32_t[:, ::1] nodes not None,
        const int32_t[::1] leaves not None,
        const int32_t[::1] groups not None,
        const int32_t[:, ::1] left not None,
        const int32_t[:, ::1] right not None,
        int most_labels,
        float label_beam,
        float analysis_beam,
        const int8_t[::1] steps=None,
        float step=0,
    ):
        self.labels = leaves.shape[0]
        self.biases = 0 if step else keys.shape[0] * parts
        self.transitions = self.biases + self.labels
        tree, ends = np.asarray(nodes), np.asarray(leaves)
        rows, columns = np.asarray(left), np.asarray(right)
        if not (
            0 < parts <= MOST_PARTS and most_labels > 0 and self.labels == groups.shape[0] > 0
            and nodes.shape[1] == 2 and tree.size and tree.min() >= 0 and tree[:, 1].max() < parts
            and (tree[1:, 0] < np.arange(1, len(tree))).all()
            and 0 <= ends.min() and ends.max() < len(tree)
            and 0 <= np.min(groups) and np.max(groups) < parts
            and rows.shape == columns.shape and len(rows) == self.labels + 1 and rows.size
            and min(rows.min(), columns.min()) >= 0
            and self.transitions + int(rows.max()) + int(columns.max()) < weights.shape[0]
            and (not step or steps is not None and steps.shape[0] == keys.shape[0] * parts)
        ):
            raise ValueError("the arrays of the CRF do not fit together")
        self.templates, self.weights, self.parts = templates, weights, parts
        self.steps, self.step = steps, step
        self.nodes, self.leaves, self.groups = nodes, leaves, groups
        self.left, self.right, self.most_labels = left, right, most_labels
        self.label_beam, self.analysis_beam = label_beam, analysis_beam
        self.index = FeatureIndex(keys)

    def decode(self, HashedBatch batch not None):
        self.check(batch)
        rows = batch.kinds.shape[0]
        probabilities, labels = np.zeros(rows), np.zeros(rows, np.int32)
        cdef double[::1] probability = probabilities
        cdef int32_t[::1] label = labels
        cdef Trellis trellis
        cdef int number
        with nogil:
            for number in range(<int>batch.offsets.size() - 1):
                self.search(&trellis, batch, number, NULL, 0, 0)
                self.choose_labels(&trellis, probability, label)
        return probabilities, labels

    cdef void choose_labels(
        self, Trellis *trellis, double[::1] probability, int32_t[::1] label
    ) noexcept nogil:
        cdef Token token
        cdef State *state
        cdef int i, k
        cdef double by_group[MOST_PARTS]
        cdef double value, best
        for k in range(1, <int>trellis.tokens.size() - 1):
            token = trellis.tokens[k]
            for i in range(token.state_start, token.state_end):
                by_group[self.groups[trellis.states[i].label]] = 0
            for i in range(token.state_start, token.state_end):
                by_group[self.groups[trellis.states[i].label]] += trellis.states[i].marginal
                probability[token.row] += trellis.states[i].marginal
            best = -1
            label[token.row] = trellis.states[token.state_start].label
            for i in range(token.state_start, token.state_end):
                state = &trellis.states[i]
                # The likeliest group first, and then its likeliest label.
                value = by_group[self.groups[state.label]] + 1e-9 * state.marginal
                if value > best:
                    best, label[token.row] = value, state.label

    def learn(
        self,
        HashedBatch batch not None,
        const int32_t[::1] answers not None,
        float[::1] squares not None,
        float rate,
        float local_weight,
        float dropout,
        uint32_t seed,
    ):
        self.check(batch)
        if self.step:
            raise ValueError("rounded weights cannot learn")
        if answers.shape[0] != batch.kinds.shape[0] or np.max(answers) >= self.labels:
            raise ValueError("the answers do not fit the sentence")
        if squares.shape[0] != self.weights.shape[0] or not 0 <= dropout < 1:
            raise ValueError("the squares do not fit the weights, or the dropout is no share")
        cdef Trellis trellis
        cdef int number
        with nogil:
            for number in range(<int>batch.offsets.size() - 1):
                self.search(&trellis, batch, number, &answers[0], dropout, seed)
                self.update_emissions(&trellis, &squares[0], rate, local_weight)
                self.update_transitions(&trellis, &squares[0], rate)

    cdef check(self, HashedBatch batch):
        self.templates.check(batch)
        if batch.has_evidence and batch.evidence.shape[1] != self.parts:
            raise ValueError("the evidence must have a column for each part")

    cdef int search(
        self, Trellis *trellis, HashedBatch batch, int number, const int32_t *answers,
        float dropout, uint32_t seed,
    ) except -1 nogil:
        """Choose each token's states, and find their marginals."""
        cdef vector[uint32_t] keys
        cdef vector[int] ends
        cdef vector[float] totals
        cdef Token token
        cdef int word, row, i, first, analysis, start, end
        cdef float best
        trellis.tokens.clear()
        trellis.states.clear()
        trellis.previous.clear()
        trellis.features.clear()
        trellis.shares.clear()
        keys.resize(self.templates.count)
        trellis.scratch.resize(self.nodes.shape[0] + self.labels)
        # The sentence's edges are tokens too, with the label after the last.
        self.add_edge(trellis, 0, 0)
        ends.push_back(0)
        for word in range(batch.offsets[number], batch.offsets[number + 1]):
            first = trellis.tokens.size()
            totals.clear()
            for row in range(batch.words[word] + 1, batch.words[word + 1]):
                token.row, token.answer = row, answers[row] if answers else -1
                self.templates.fill(batch, word, row, keys.data())
                self.find_features(trellis, &token, keys, dropout, mix(seed, word))
                trellis.tokens.push_back(token)
            # By now the weights of the first tokens have been fetched.
            for i in range(first, <int>trellis.tokens.size()):
                if batch.kinds[trellis.tokens[i].row] == FIRST_TOKEN:
                    totals.push_back(0)
                best = self.add_states(trellis, &trellis.tokens[i], batch, 1 / (1 - dropout))
                totals[totals.size() - 1] += best
            if not answers:
                trellis.features.clear()
            best = -INFINITY
            for i in range(<int>totals.size()):
                best = max(best, totals[i])
            start, analysis = trellis.previous.size(), -1
            end = start + ends.size()
            trellis.previous.insert(trellis.previous.end(), ends.begin(), ends.end())
            ends.clear()
            for i in range(first, <int>trellis.tokens.size()):
                token = trellis.tokens[i]
                if batch.kinds[token.row] == FIRST_TOKEN:
                    analysis += 1
                    token.previous_start, token.previous_end = start, end
                else:
                    token.previous_start = trellis.previous.size()
                    add_states_of(trellis.previous, trellis.tokens[i - 1])
                    token.previous_end = trellis.previous.size()
                if totals[analysis] < best - self.analysis_beam and token.answer < 0:
                    token.state_end = token.state_start + 1
                if token.row + 1 == batch.words[word + 1] or (
                    batch.kinds[token.row + 1] == FIRST_TOKEN
                ):
                    add_states_of(ends, token)
                trellis.tokens[i] = token
        start = trellis.previous.size()
        trellis.previous.insert(trellis.previous.end(), ends.begin(), ends.end())
        self.add_edge(trellis, start, trellis.previous.size())
        self.forward(trellis)
        self.backward(trellis)
        return 0

    cdef int add_edge(self, Trellis *trellis, int start, int end) except -1 nogil:
        cdef int state = trellis.states.size()
        trellis.tokens.push_back(Token(0, state, state + 1, start, end, 0, 0, self.labels))
        trellis.states.push_back(State(self.labels, 0, 1, 0, 0))
        return 0

    cdef int find_features(
        self, Trellis *trellis, Token *token, vector[uint32_t] &keys, float dropout, uint32_t seed
    ) except -1 nogil:
        cdef uint32_t key
        cdef int feature, part
        for key in keys:
            self.index.fetch(key)
        token.feature_start = trellis.features.size()
        for key in keys:
            if is_kept(key, dropout, seed) and (feature := self.index.find(key)) >= 0:
                trellis.features.push_back(feature)
                if self.step:
                    prefetch(&self.steps[<Py_ssize_t>feature * self.parts])
                else:
                    for part in range(0, self.parts, 16):
                        prefetch(&self.weights[<Py_ssize_t>feature * self.parts + part])
        token.feature_end = trellis.features.size()
        return 0

    cdef float add_states(
        self, Trellis *trellis, Token *token, HashedBatch batch, float scale
    ) except? -1 nogil:
        """Add the token's best labels and its answer, best first, and return the best score."""
        cdef float by_part[MOST_PARTS]
        cdef float *by_node = trellis.scratch.data()
        cdef float *by_label = by_node + self.nodes.shape[0]
        cdef const float *weights
        cdef const int *features = trellis.features.data() + token.feature_start
        cdef const int32_t *nodes = &self.nodes[0, 0]
        cdef const int32_t *leaves = &self.leaves[0]
        cdef int count = token.feature_end - token.feature_start
        cdef int i, part, label, top, parts = self.parts, start = trellis.states.size()
        cdef float best, floor
        cdef bint has_answer = token.answer < 0
        if self.step and count:  # With no features at all, `steps` is empty.
            add_rows(&self.steps[0], self.step, features, count, parts, by_part)
        else:
            add_rows(&self.weights[0], 1, features, count, parts, by_part)
        for part in range(parts):
            by_part[part] *= scale
        if batch.has_evidence:
            for part in range(parts):
                by_part[part] += batch.evidence[token.row, part]
        by_node[0] = by_part[0] + batch.priors[token.row]
        for i in range(1, self.nodes.shape[0]):
            by_node[i] = by_node[nodes[2 * i]] + by_part[nodes[2 * i + 1]]
        weights = &self.weights[self.biases]
        for label in range(self.labels):
            by_label[label] = by_node[leaves[label]] + weights[label]
        top = first_largest(by_label, self.labels)
        best = by_label[top]
        trellis.states.push_back(State(top, by_label[top], 0, 0, 0))
        floor = best - self.label_beam if self.most_labels > 1 else INFINITY
        for label in range(self.labels):
            if by_label[label] > floor and label != top:
                if <int>trellis.states.size() - start < self.most_labels:
                    trellis.states.push_back(trellis.states[start])
                i = trellis.states.size() - 1
                while i > start + 1 and trellis.states[i - 1].score < by_label[label]:
                    trellis.states[i] = trellis.states[i - 1]
                    i -= 1
                trellis.states[i] = State(label, by_label[label], 0, 0, 0)
                if <int>trellis.states.size() - start == self.most_labels:
                    floor = trellis.states.back().score
        for i in range(start, <int>trellis.states.size()):
            has_answer |= trellis.states[i].label == token.answer
        if not has_answer:
            trellis.states.push_back(State(token.answer, by_label[token.answer], 0, 0, 0))
        token.state_start, token.state_end = start, trellis.states.size()
        return best

    cdef int forward(self, Trellis *trellis) except -1 nogil:
        cdef Token token
        cdef State *state
        cdef State *before
        cdef const float *weights = &self.weights[self.transitions]
        cdef const int32_t *left
        cdef const int32_t *right
        cdef float *shares
        cdef int i, j, k, view, count, views = self.left.shape[1]
        cdef float score, best, total
        cdef double base
        for k in range(1, <int>trellis.tokens.size()):
            token = trellis.tokens[k]
            count = token.previous_end - token.previous_start
            base = trellis.states[trellis.previous[token.previous_start]].forward
            for i in range(token.state_start, token.state_end):
                state = &trellis.states[i]
                right = &self.right[state.label, 0]
                trellis.shares.resize(trellis.shares.size() + count)
                shares = &trellis.shares[trellis.shares.size() - count]
                best, total = -INFINITY, 0
                for j in range(count):
                    before = &trellis.states[trellis.previous[token.previous_start + j]]
                    left = &self.left[before.label, 0]
                    score = before.forward - base
                    for view in range(views):
                        score += weights[left[view] + right[view]]
                    shares[j], best = score, max(best, score)
                if count == 1:
                    shares[0], state.forward = 1, base + best + state.score
                    continue
                for j in range(count):
                    shares[j] = expf(shares[j] - best)
                    total += shares[j]
                for j in range(count):
                    shares[j] /= total
                state.forward = base + best + log(total) + state.score
        return 0

    cdef void backward(self, Trellis *trellis) noexcept nogil:
        """Each state passes its marginal on to those before it, by their shares."""
        cdef Token token
        cdef Py_ssize_t share = trellis.shares.size()
        cdef int i, j, k
        trellis.states[trellis.states.size() - 1].marginal = 1
        for k in range(<int>trellis.tokens.size() - 1, 0, -1):
            token = trellis.tokens[k]
            for i in range(token.state_end - 1, token.state_start - 1, -1):
                for j in range(token.previous_end - 1, token.previous_start - 1, -1):
                    share -= 1
                    trellis.states[trellis.previous[j]].marginal += (
                        trellis.states[i].marginal * trellis.shares[share]
                    )

    cdef void update_emissions(
        self, Trellis *trellis, float *squares, float rate, float local_weight
    ) noexcept nogil:
        """A share of the loss ignores transitions, so that pruning without them is safe."""
        cdef float by_part[MOST_PARTS]
        cdef float *weights = &self.weights[0]
        cdef Token token
        cdef State *state
        cdef int i, k, part, node, parts = self.parts
        cdef Py_ssize_t at
        cdef float error, total
        cdef bint is_wrong
        for k in range(1, <int>trellis.tokens.size() - 1):
            token = trellis.tokens[k]
            total, is_wrong = 0, False
            for i in range(token.state_start, token.state_end):
                state = &trellis.states[i]
                state.local = expf(state.score - trellis.states[token.state_start].score)
                total += state.local
            for part in range(parts):
                by_part[part] = 0
            for i in range(token.state_start, token.state_end):
                state = &trellis.states[i]
                error = (state.label == token.answer) - state.marginal
                if token.answer >= 0:
                    error += local_weight * ((state.label == token.answer) - state.local / total)
                is_wrong |= matters(error)
                at = self.biases + state.label
                step(weights + at, squares + at, error, rate)
                by_part[0] += error
                node = self.leaves[state.label]
                while node:
                    by_part[self.nodes[node, 1]] += error
                    node = self.nodes[node, 0]
            if is_wrong:
                for i in range(token.feature_start, token.feature_end):
                    at = <Py_ssize_t>trellis.features[i] * parts
                    for part in range(parts):
                        step(weights + at + part, squares + at + part, by_part[part], rate)

    cdef void update_transitions(self, Trellis *trellis, float *squares, float rate) noexcept nogil:
        cdef Token token
        cdef State *state
        cdef Py_ssize_t at, share = 0
        cdef int i, j, k, view, before, answer = 0, next_answer = 0
        cdef float error
        for k in range(1, <int>trellis.tokens.size()):
            token = trellis.tokens[k]
            for i in range(token.state_start, token.state_end):
                state = &trellis.states[i]
                if state.label == token.answer:
                    next_answer = i
                for j in range(token.previous_start, token.previous_end):
                    before = trellis.previous[j]
                    error = state.label == token.answer and before == answer
                    error -= state.marginal * trellis.shares[share]
                    share += 1
                    if matters(error):
                        for view in range(self.left.shape[1]):
                            at = self.transitions + self.right[state.label, view]
                            at += self.left[trellis.states[before].label, view]
                            step(&self.weights[at], squares + at, error, rate)
            answer = next_answer


cdef inline int add_states_of(vector[int] &states, Token token) except -1 nogil:
    cdef int state
    for state in range(token.state_start, token.state_end):
        states.push_back(state)
    return 0


cdef inline int first_largest(const float *values, int count) noexcept nogil:
    # Four running maxima, since each comparison would otherwise wait for the last.
    cdef float largest[4]
    cdef int i, k
    for k in range(4):
        largest[k] = values[count - 1 - min(k, count - 1)]
    for i in range(count // 4):
        for k in range(4):
            largest[k] = max(largest[k], values[4 * i + k])
    largest[0] = max(largest[0], largest[1], largest[2], largest[3])
    for i in range(count):
        if values[i] == largest[0]:
            return i
    return 0


def scatter(const uint8_t[::1] gaps, const int8_t[::1] steps, int8_t[::1] weights):
    cdef Py_ssize_t i, place = 0
    if gaps.shape[0] != steps.shape[0] or np.sum(gaps, dtype=np.intp) >= weights.shape[0]:
        raise ValueError("the stored weights do not fit the CRF")
    with nogil:
        for i in range(gaps.shape[0]):
            place += gaps[i]
            weights[place] = steps[i]
