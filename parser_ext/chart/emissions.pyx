"""Scores of tags and their substates over the arcs of a lattice.

A score is P(word | tag) / P(word), which equals P(tag | word) / P(tag). It needs no model
of spelling, and so prefers neither one unknown token nor several known ones.
"""

cimport cython
from libc.math cimport M_LN2, exp, floor
from libc.string cimport memset

from shabaka.parser_ext.checks cimport check, check_range, check_starts
from shabaka.parser_ext.em.softmax cimport softmax_ratios
from shabaka.parser_ext.lanes cimport (
    LANE_COUNT, MOST_CLASSES, MOST_VECTORS, clear, splat, vectors_for,
)

MAX_FEATURES = MOST_FEATURES

# Keeps an allowed tag possible, however unlikely the lexicon finds it.
cdef float LEAST_SCORE = 1e-8


@cython.final
cdef class TagScorer:
    def __init__(
        self,
        int first_tag,
        int tags,
        const int[::1] word_starts,
        const int[:, ::1] entries,
        const float[::1] novelty,
        const float[::1] prior,
        const float[:, ::1] weights,
    ):
        check(first_tag > 0 and 0 < tags <= MOST_CLASSES, "wrong number of tags")
        check(prior.shape[0] == weights.shape[1] == vectors_for(tags) * LANE_COUNT, "wrong prior")
        check(entries.shape[1] == 3 and weights.shape[0] > 0, "wrong shape of lexicon")
        check_starts(word_starts, novelty.shape[0], entries.shape[0])
        check_range(entries[:, 0], 0, tags, "tags")
        self.first_tag, self.tags = first_tag, tags
        self.words, self.features = novelty.shape[0], weights.shape[0]
        self.word_starts, self.entries, self.novelty = word_starts, entries, novelty
        self.prior, self.weights = prior, weights

    cdef int add_leaves(
        self,
        int arc,
        const unsigned char* mask,
        const Terminal* terminal,
        double weight,
        float threshold,
        vector[Leaf]& leaves,
    ) except -1 nogil:
        """Add the tags in `mask`, or else each within `threshold` of the likeliest.

        Return the symbol of the likeliest that was added.
        """
        cdef lanes vectors[MOST_VECTORS]
        cdef int rows[MOST_CLASSES]
        cdef float* ratios = <float*>vectors
        cdef int tag, entry, likeliest = 0, word = terminal.word, width = vectors_for(self.tags)
        cdef float best = 0, total = 1
        cdef double exponent = floor(weight / M_LN2)
        cdef float factor = exp(weight - exponent * M_LN2)
        cdef float score, top = 0
        cdef bint is_free = True
        if word < 0 or self.novelty[word] > 0:
            softmax_ratios(
                terminal.features,
                MOST_FEATURES,
                <const lanes*>&self.weights[0, 0],
                &self.prior[0],
                width,
                vectors,
            )
        else:
            clear(vectors, width)
        memset(rows, -1, self.tags * sizeof(int))
        if word >= 0:
            total = self.novelty[word]
            for tag in range(width):
                vectors[tag] *= splat(total)
            for entry in range(self.word_starts[word], self.word_starts[word + 1]):
                tag = self.entries[entry, 0]
                rows[tag] = self.entries[entry, 1]
                ratios[tag] += self.entries[entry, 2] / self.prior[tag]
                total += self.entries[entry, 2]
        for tag in range(self.tags):
            best = max(best, ratios[tag] * self.prior[tag])
            is_free &= not mask[tag >> 3] >> (tag & 7) & 1
        for tag in range(self.tags):
            if mask[tag >> 3] >> (tag & 7) & 1 or (
                is_free and (rows[tag] >= 0 or ratios[tag] * self.prior[tag] > best * threshold)
            ):
                score = max(LEAST_SCORE, ratios[tag] / total) * factor
                leaves.push_back(Leaf(arc, self.first_tag + tag, rows[tag], score, exponent, 0))
                if score * self.prior[tag] >= top:
                    top, likeliest = score * self.prior[tag], tag
        return self.first_tag + likeliest


@cython.final
cdef class SubstateScorer:
    def __init__(
        self,
        TagScorer tags not None,
        const int[::1] substates,
        const int[::1] entry_totals,
        const float[::1] emissions,
        const int[:, ::1] feature_rows,
        const int[::1] feature_totals,
        const float[::1] weights,
        const float[::1] priors,
    ):
        cdef int tag, entry, width
        check(
            substates.shape[0] == entry_totals.shape[0] == feature_totals.shape[0] == tags.tags,
            "the lexicon has other tags",
        )
        check(
            feature_rows.shape[0] == tags.features and feature_rows.shape[1] == tags.tags,
            "the lexicon has other features",
        )
        check_range(substates, 1, MOST_CLASSES + 1, "substates")
        self.emission_starts, self.weight_starts, self.prior_starts = [0], [0], [0]
        for tag in range(tags.tags):
            check(entry_totals[tag] >= 0 and feature_totals[tag] >= 0, "negative size")
            check_range(feature_rows[:, tag], -1, feature_totals[tag], "feature rows")
            width = vectors_for(substates[tag])
            self.emission_starts.push_back(self.emission_starts.back() + entry_totals[tag] * width)
            self.weight_starts.push_back(self.weight_starts.back() + feature_totals[tag] * width)
            self.prior_starts.push_back(self.prior_starts.back() + width)
        for entry in range(tags.entries.shape[0]):
            check(0 <= tags.entries[entry, 1] < entry_totals[tags.entries[entry, 0]], "wrong row")
        check(
            self.emission_starts.back() * LANE_COUNT == <size_t>emissions.shape[0]
            and self.weight_starts.back() * LANE_COUNT == <size_t>weights.shape[0]
            and self.prior_starts.back() * LANE_COUNT == <size_t>priors.shape[0],
            "the lexicon's values do not match their rows",
        )
        self.tags, self.substates, self.feature_rows = tags, substates, feature_rows
        self.emissions, self.weights, self.priors = emissions, weights, priors
        self.first_weight = <const lanes*>&weights[0] if weights.shape[0] else NULL

    cdef const float* ratios(
        self, int tag, int row, const Terminal* terminal, lanes* scratch
    ) noexcept nogil:
        """P(substate | tag, word) / P(substate | tag): stored, or guessed into `scratch`."""
        cdef int rows[MOST_FEATURES]
        cdef int k, count = 0, width = vectors_for(self.substates[tag])
        if row >= 0:
            return &self.emissions[(self.emission_starts[tag] + row * width) * LANE_COUNT]
        for k in range(MOST_FEATURES):
            if terminal.features[k] >= 0:
                rows[count] = self.feature_rows[terminal.features[k], tag]
                count += rows[count] >= 0  # Without a branch, the cache misses overlap.
        softmax_ratios(
            rows,
            count,
            self.first_weight + self.weight_starts[tag],
            &self.priors[self.prior_starts[tag] * LANE_COUNT],
            width,
            scratch,
        )
        return <float*>scratch


@cython.final
cdef class LatentPass:
    def __init__(
        self,
        RuleTable table not None,
        SubstateScorer lexicon not None,
        const int[::1] ancestors,
        const float[::1] shares,
    ):
        cdef TagScorer tags = lexicon.tags
        cdef int tag, first = 0
        check(table.substates.shape[0] == tags.first_tag + tags.tags, "the table has other tags")
        check(ancestors.shape[0] == shares.shape[0] == sum(lexicon.substates), "wrong projection")
        self.first_substates.clear()
        for tag in range(tags.tags):
            self.first_substates.push_back(first)
            first += lexicon.substates[tag]
            check_range(
                ancestors[self.first_substates.back() : first],
                0,
                table.substates[tags.first_tag + tag],
                "ancestors",
            )
        self.table, self.lexicon, self.ancestors, self.shares = table, lexicon, ancestors, shares

    cdef void emit(self, const Leaf* leaf, const Terminal* terminal, lanes* scores) noexcept nogil:
        """Write the leaf's score for each of this pass's substates."""
        cdef lanes scratch[MOST_VECTORS]
        cdef int k, tag = leaf.symbol - self.lexicon.tags.first_tag
        cdef int first = self.first_substates[tag]
        cdef const float* ratios = self.lexicon.ratios(tag, leaf.row, terminal, scratch)
        clear(scores, self.table.widths[leaf.symbol])
        for k in range(self.lexicon.substates[tag]):
            (<float*>scores)[self.ancestors[first + k]] += (
                leaf.score * self.shares[first + k] * ratios[k]
            )
