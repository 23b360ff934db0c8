"""A pruned first-order CRF whose states are whole readings of words, learned from partial answers.

A word's row is followed by one for each way to split it, and that by one for each of its readings.
A reading has its tokens' tags, which are sets of bits. One state is a reading with one value for
each of the base's open features. A feature of a split has a weight for each bit of the base's tag;
those of readings, and transitions, have single weights in one hashed table.
"""

cimport cython
from libc.math cimport INFINITY, exp, expf
from libc.stdint cimport int32_t, int8_t, uint32_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from shabaka.parser_ext.crf.features cimport *

import numpy as np

cdef extern from *:
    int lowest_bit "__builtin_ctzll"(uint64_t) noexcept nogil

cpdef enum:
    # Every tag is taken to have the last bit.
    TAG_BITS = 64
    # A reading's first columns. Each tag takes two, the low bits first.
    BASE_TAG = 0
    FIRST_TAG = 2
    LAST_TAG = 4
    PROCLITICS = 6
    MOST_VIEWS = 8

cdef struct State:
    uint64_t tag
    int row, split  # the latter counts through the sentence
    int scalar_start, scalar_end  # its reading's features, in Trellis.scalars
    float score
    bint is_answer
    # Among all paths, and among those of answers.
    double potential[2]
    double forward[2]
    double incoming[2]
    double marginal[2]
    uint32_t left[MOST_VIEWS]
    uint32_t right[MOST_VIEWS]

cdef cppclass Trellis:
    vector[State] states
    vector[int] words  # the first state of each, the edges of the sentence among them
    vector[int] features, feature_starts  # by split
    vector[uint32_t] scalars, keys
    vector[float] factors  # for each state and each one of the word before it
    vector[State] rivals


cdef bint is_better(const State &one, const State &other) noexcept nogil:
    return one.score > other.score or (one.score == other.score and one.row < other.row)


cdef inline uint64_t tag_at(const uint32_t *columns) noexcept nogil:
    return columns[0] | <uint64_t>columns[1] << 32


@cython.final
cdef class ReadingCrf:
    cdef TokenTemplates splits, readings
    cdef FeatureIndex index
    cdef const uint64_t[:, ::1] views
    cdef const uint64_t[::1] open_features
    cdef float[::1] weights
    cdef const int8_t[::1] steps
    cdef float step, beam
    cdef Py_ssize_t table  # where in `weights` it starts
    cdef uint32_t mask
    cdef int inflected, most_states

    def __cinit__(
        self,
        TokenTemplates splits not None,
        TokenTemplates readings not None,
        int inflected,
        const uint64_t[:, ::1] views not None,
        const uint64_t[::1] open_features not None,
        int most_states,
        float beam,
        const uint32_t[::1] keys not None,
        float[::1] weights not None,
        const int8_t[::1] steps=None,
        float step=0,
    ):
        self.table = 0 if step else keys.shape[0] * TAG_BITS
        cdef Py_ssize_t size = weights.shape[0] - self.table
        if not (
            size > 0 and size & (size - 1) == 0 and most_states > 0
            and 0 <= inflected <= readings.count
            and views.shape[0] <= MOST_VIEWS and views.shape[1] == 5
            and (not step or steps is not None and steps.shape[0] == keys.shape[0] * TAG_BITS)
        ):
            raise ValueError("the arrays of the CRF do not fit together")
        self.splits, self.readings, self.inflected = splits, readings, inflected
        self.views, self.open_features = views, open_features
        self.most_states, self.beam = most_states, beam
        self.index, self.weights, self.steps, self.step = FeatureIndex(keys), weights, steps, step
        self.mask = size - 1

    def decode(self, HashedBatch batch not None, const uint64_t[::1] answers=None):
        cdef Py_ssize_t rows = batch.kinds.shape[0]
        self.check(batch, answers)
        cdef double[::1] posteriors = np.zeros(rows)
        cdef uint64_t[::1] tags = np.zeros(rows, np.uint64)
        cdef vector[double] best = vector[double](rows, -1)
        cdef Trellis trellis
        cdef State *state
        cdef int number, i, kind = answers is not None
        with nogil:
            for number in range(<int>batch.offsets.size() - 1):
                self.fill(&trellis, batch, number, answers, 0, 0, &tags[0] if rows else NULL)
                self.find_marginals(&trellis, kind)
                for i in range(1, <int>trellis.states.size() - 1):
                    state = &trellis.states[i]
                    posteriors[state.row] += state.marginal[kind]
                    if state.marginal[kind] > best[state.row]:
                        best[state.row], tags[state.row] = state.marginal[kind], state.tag
        return np.asarray(posteriors), np.asarray(tags)

    def learn(
        self,
        HashedBatch batch not None,
        const uint64_t[::1] answers not None,
        float[::1] squares not None,
        float rate,
        float local_weight,
        float dropout,
        uint32_t seed,
    ):
        self.check(batch, answers)
        if self.step or squares.shape[0] != self.weights.shape[0] or not 0 <= dropout < 1:
            raise ValueError("rounded weights cannot learn, or the squares or dropout do not fit")
        cdef Trellis trellis
        cdef int number, word
        with nogil:
            for number in range(<int>batch.offsets.size() - 1):
                self.fill(&trellis, batch, number, answers, dropout, seed, NULL)
                self.find_marginals(&trellis, 0)
                self.find_marginals(&trellis, 1)
                self.update_transitions(&trellis, &squares[0], rate)
                for word in range(1, <int>trellis.words.size() - 2):
                    self.update_word(&trellis, word, &squares[0], rate, local_weight)

    cdef check(self, HashedBatch batch, const uint64_t[::1] answers):
        cdef Py_ssize_t row, rows = batch.kinds.shape[0]
        self.splits.check(batch)
        self.readings.check(batch)
        if batch.attributes.shape[1] <= PROCLITICS:
            raise ValueError("the readings have no tags")
        for row in range(rows):
            if batch.kinds[row] == FIRST_TOKEN and (
                row + 1 == rows or batch.kinds[row + 1] != LATER_TOKEN
            ):
                raise ValueError("a split has no reading")
        if answers is not None and answers.shape[0] != rows:
            raise ValueError("the answers do not fit the batch")

    cdef int fill(
        self, Trellis *trellis, HashedBatch batch, int number, const uint64_t[::1] answers,
        float dropout, uint32_t seed, uint64_t *tags,
    ) except -1 nogil:
        """Choose each word's states, and find their transitions. `tags` gets each row's best."""
        cdef State edge
        cdef int word, view
        edge.tag, edge.row, edge.split, edge.score, edge.is_answer = 0, 0, 0, 0, True
        for view in range(MOST_VIEWS):
            edge.left[view], edge.right[view] = mix(view, 1), mix(view, 2)
        trellis.states.assign(1, edge)
        trellis.words.assign(1, 0)
        trellis.feature_starts.assign(1, 0)
        trellis.features.clear()
        trellis.scalars.clear()
        trellis.keys.resize(max(self.splits.count, self.readings.count))
        for word in range(batch.offsets[number], batch.offsets[number + 1]):
            self.score_word(trellis, batch, word, answers, dropout, mix(seed, word), tags)
            trellis.words.push_back(trellis.states.size())
            self.keep_best(trellis, batch)
        trellis.words.push_back(trellis.states.size())
        trellis.states.push_back(edge)
        trellis.words.push_back(trellis.states.size())
        return self.find_factors(trellis)

    cdef int score_word(
        self, Trellis *trellis, HashedBatch batch, int word, const uint64_t[::1] answers,
        float dropout, uint32_t seed, uint64_t *tags,
    ) except -1 nogil:
        """Make `trellis.rivals` all the word's states, scored without transitions."""
        cdef float by_bit[TAG_BITS]
        cdef float scale = 1 / (1 - dropout), own, best
        cdef const float *table = &self.weights[self.table]
        cdef State state
        cdef uint64_t bits, allowed
        cdef int row, i, k, first
        trellis.rivals.clear()
        for row in range(batch.words[word] + 1, batch.words[word + 1]):
            if batch.kinds[row] == FIRST_TOKEN:
                self.splits.fill(batch, word, row, trellis.keys.data())
                self.score_split(trellis, dropout, seed, by_bit)
                continue
            self.readings.fill(batch, word, row, trellis.keys.data())
            state.row, state.split = row, trellis.feature_starts.size() - 2
            state.tag = tag_at(&batch.attributes[row, BASE_TAG])
            state.scalar_start = trellis.scalars.size()
            own = by_bit[<int>TAG_BITS - 1]
            allowed = ~<uint64_t>0 if answers is None else answers[row]
            # The inflected features stand first, and keep their places.
            for k in range(self.readings.count):
                if k < self.inflected:
                    trellis.scalars.push_back(trellis.keys[k])
                elif is_kept(trellis.keys[k], dropout, seed):
                    trellis.scalars.push_back(trellis.keys[k])
                    own += table[trellis.keys[k] & self.mask]
            state.scalar_end, first, best = trellis.scalars.size(), trellis.rivals.size(), -INFINITY
            trellis.rivals.push_back(state)
            self.inflect(trellis.rivals, first)
            for i in range(first, <int>trellis.rivals.size()):
                state = trellis.rivals[i]
                state.score, bits = own, state.tag
                while bits:
                    state.score += by_bit[lowest_bit(bits)]
                    bits &= bits - 1
                state.score = state.score * scale + batch.priors[row]
                for k in range(state.scalar_start, state.scalar_start + self.inflected):
                    state.score += table[mix_tag(trellis.scalars[k], state.tag) & self.mask]
                state.is_answer = allowed and not state.tag & ~allowed
                trellis.rivals[i] = state
                if tags and state.score > best:
                    best, tags[row] = state.score, state.tag
        return 0

    cdef int score_split(
        self, Trellis *trellis, float dropout, uint32_t seed, float *by_bit
    ) except -1 nogil:
        cdef int k, feature, start = trellis.features.size()
        for k in range(self.splits.count):
            self.index.fetch(trellis.keys[k])
        for k in range(self.splits.count):
            if is_kept(trellis.keys[k], dropout, seed):
                if (feature := self.index.find(trellis.keys[k])) >= 0:
                    trellis.features.push_back(feature)
                    if self.step:
                        prefetch(&self.steps[<Py_ssize_t>feature * TAG_BITS])
        trellis.feature_starts.push_back(trellis.features.size())
        k = trellis.features.size() - start
        cdef const int *features = trellis.features.data() + start
        if self.step and k:  # With no features at all, `steps` is empty.
            add_rows(&self.steps[0], self.step, features, k, TAG_BITS, by_bit)
        else:
            add_rows(&self.weights[0], 1, features, k, TAG_BITS, by_bit)
        return 0

    cdef int inflect(self, vector[State] &states, int first) except -1 nogil:
        """Turn the states from `first` on into ones with a single value of each open feature."""
        cdef int feature, i
        cdef uint64_t values, others
        cdef State state
        for feature in range(self.open_features.shape[0]):
            for i in range(first, <int>states.size()):
                values = states[i].tag & self.open_features[feature]
                others = states[i].tag ^ values
                while values & (values - 1):
                    state = states[i]
                    states.push_back(state)
                    states.back().tag = others | (values & -values)
                    values &= values - 1
                states[i].tag = others | values
        return 0

    cdef int keep_best(self, Trellis *trellis, HashedBatch batch) except -1 nogil:
        """The best states, and the best answers. A word with no answer has them all for answers."""
        cdef State state
        cdef const uint32_t *columns
        cdef const uint64_t *view
        cdef uint64_t first, last
        cdef uint32_t key
        cdef int i, v, kept = 0, answers = 0
        cdef float best_answer = -INFINITY, best = -INFINITY
        for i in range(<int>trellis.rivals.size()):
            best = max(best, trellis.rivals[i].score)
            if trellis.rivals[i].is_answer:
                best_answer = max(best_answer, trellis.rivals[i].score)
        cdef bint is_open = best_answer == -INFINITY
        for i in range(<int>trellis.rivals.size()):
            state = trellis.rivals[i]
            if state.score >= (best_answer if state.is_answer else best) - self.beam:
                trellis.rivals[kept] = state
                kept += 1
        trellis.rivals.resize(kept)
        sort(trellis.rivals.begin(), trellis.rivals.end(), is_better)
        for i in range(kept):
            state = trellis.rivals[i]
            if i >= self.most_states and not (state.is_answer and answers < self.most_states):
                continue
            answers += state.is_answer
            state.potential[0] = exp(max(state.score - best, -200))
            state.potential[1] = state.potential[0] * (state.is_answer or is_open)
            columns = &batch.attributes[state.row, 0]
            # An edge's tag is 0 where that token is the base.
            first = tag_at(columns + <int>FIRST_TAG) or state.tag
            last = tag_at(columns + <int>LAST_TAG) or state.tag
            for v in range(self.views.shape[0]):
                view = &self.views[v, 0]
                state.left[v] = mix_tag(mix_tag(2 * v, state.tag & view[0]), last & view[1])
                key = mix(2 * v + 1, columns[<int>PROCLITICS] & view[4])
                state.right[v] = mix_tag(mix_tag(key, state.tag & view[2]), first & view[3])
            trellis.states.push_back(state)
        return 0

    cdef int find_factors(self, Trellis *trellis) except -1 nogil:
        cdef const float *table = &self.weights[self.table]
        cdef State *states = trellis.states.data()
        cdef int word, i, j, view
        cdef float score
        for i in range(2):
            states[0].forward[i] = trellis.states.back().potential[i] = 1
        trellis.factors.clear()
        for word in range(1, <int>trellis.words.size() - 1):
            for i in range(trellis.words[word], trellis.words[word + 1]):
                for j in range(trellis.words[word - 1], trellis.words[word]):
                    score = 0
                    for view in range(self.views.shape[0]):
                        score += table[(states[j].left[view] ^ states[i].right[view]) & self.mask]
                    trellis.factors.push_back(expf(min(max(score, -30), 30)))
        return 0

    cdef void find_marginals(self, Trellis *trellis, int kind) noexcept nogil:
        """Forward, and then each state passes its marginal on to those before it."""
        cdef State *states = trellis.states.data()
        cdef const float *factor = trellis.factors.data()
        cdef int word, i, j
        cdef double total, share
        for word in range(1, <int>trellis.words.size() - 1):
            total = 0
            for i in range(trellis.words[word], trellis.words[word + 1]):
                share = 0
                for j in range(trellis.words[word - 1], trellis.words[word]):
                    share += states[j].forward[kind] * factor[0]
                    factor += 1
                states[i].incoming[kind], states[i].marginal[kind] = share, 0
                total += share * states[i].potential[kind]
            for i in range(trellis.words[word], trellis.words[word + 1]):
                share = states[i].incoming[kind] * states[i].potential[kind]
                states[i].forward[kind] = share / total
        states[0].marginal[kind], trellis.states.back().marginal[kind] = 0, 1
        for word in range(<int>trellis.words.size() - 2, 0, -1):
            for i in range(trellis.words[word + 1] - 1, trellis.words[word] - 1, -1):
                share = states[i].marginal[kind] / states[i].incoming[kind]
                for j in range(trellis.words[word] - 1, trellis.words[word - 1] - 1, -1):
                    factor -= 1
                    states[j].marginal[kind] += share * states[j].forward[kind] * factor[0]

    cdef void update_transitions(self, Trellis *trellis, float *squares, float rate) noexcept nogil:
        cdef State *states = trellis.states.data()
        cdef const float *factor = trellis.factors.data()
        cdef int word, i, j, view
        cdef uint32_t key
        cdef float error
        for word in range(1, <int>trellis.words.size() - 1):
            for i in range(trellis.words[word], trellis.words[word + 1]):
                for j in range(trellis.words[word - 1], trellis.words[word]):
                    error = factor[0] * (
                        states[i].marginal[1] / states[i].incoming[1] * states[j].forward[1]
                        - states[i].marginal[0] / states[i].incoming[0] * states[j].forward[0]
                    )
                    factor += 1
                    for view in range(self.views.shape[0] if matters(error) else 0):
                        key = states[j].left[view] ^ states[i].right[view]
                        self.update(key, squares, error, rate)

    cdef void update_word(
        self, Trellis *trellis, int word, float *squares, float rate, float local_weight
    ) noexcept nogil:
        """A share of the loss ignores transitions, so that pruning without them is safe."""
        cdef State *states = trellis.states.data()
        cdef State *state
        cdef float by_bit[TAG_BITS]
        cdef const int *starts = trellis.feature_starts.data()
        cdef double totals[2]
        cdef float error
        cdef uint64_t bits, touched
        cdef Py_ssize_t at
        cdef int i, k, split, first = trellis.words[word], end = trellis.words[word + 1]
        cdef int first_split = states[first].split, last_split = first_split
        totals[0] = totals[1] = 0
        for i in range(first, end):
            totals[0] += states[i].potential[0]
            totals[1] += states[i].potential[1]
            first_split = min(first_split, states[i].split)
            last_split = max(last_split, states[i].split)
        for split in range(first_split, last_split + 1):
            touched = 0
            for k in range(TAG_BITS):
                by_bit[k] = 0
            for i in range(first, end):
                state = &states[i]
                error = state.marginal[1] - state.marginal[0] + local_weight * (
                    state.potential[1] / totals[1] - state.potential[0] / totals[0]
                )
                if state.split != split or not matters(error):
                    continue
                bits = state.tag | <uint64_t>1 << TAG_BITS - 1
                touched |= bits
                while bits:
                    by_bit[lowest_bit(bits)] += error
                    bits &= bits - 1
                for k in range(state.scalar_start, state.scalar_end):
                    if k < state.scalar_start + self.inflected:
                        self.update(mix_tag(trellis.scalars[k], state.tag), squares, error, rate)
                    else:
                        self.update(trellis.scalars[k], squares, error, rate)
            while touched:
                k = lowest_bit(touched)
                touched &= touched - 1
                if matters(by_bit[k]):
                    for i in range(starts[split], starts[split + 1]):
                        at = <Py_ssize_t>trellis.features[i] * TAG_BITS + k
                        step(&self.weights[at], squares + at, by_bit[k], rate)

    cdef inline void update(
        self, uint32_t key, float *squares, float error, float rate
    ) noexcept nogil:
        cdef Py_ssize_t at = self.table + (key & self.mask)
        step(&self.weights[at], squares + at, error, rate)
