"""One sentence's coarse-to-fine search, in a workspace that the next sentence reuses."""

cimport cython
from libc.math cimport INFINITY, log, logf
from libcpp.vector cimport vector

from shabaka.parser_ext.chart.best_trees cimport BestTrees, mark_viterbi
from shabaka.parser_ext.chart.coarse cimport Chart, CoarseGrammar
from shabaka.parser_ext.chart.emissions cimport (
    MOST_FEATURES, NO_TAG, Arc, LatentPass, TagScorer, Terminal,
)
from shabaka.parser_ext.checks cimport check, check_range
from shabaka.parser_ext.em.forest cimport IDENTITY, LEXICAL, NO_CHILD, Edge, Forest, Item, Leaf
from shabaka.parser_ext.em.inside_outside cimport InsideOutside, same_rules
from shabaka.parser_ext.lanes cimport flush_subnormals, lanes, reserve, restore_subnormals

# The posterior of an edge that one grammar of a product rules out.
cdef float LEAST_POSTERIOR = 1e-30
# Keeps a long path's exponent exact in a float.
cdef double LARGEST_WEIGHT = 1e4
cdef size_t MOST_KEPT_FLOATS = 3000000

MAX_WEIGHT = LARGEST_WEIGHT


@cython.final
cdef class Search:
    cdef Chart chart
    cdef InsideOutside latent
    cdef BestTrees best
    cdef TagScorer tags
    cdef tuple passes
    cdef vector[void*] pass_pointers
    cdef int pruning_passes

    cdef Forest forest
    cdef vector[float] emission_buffer
    cdef lanes* emissions
    cdef vector[double] scores, arc_mass, node_mass
    cdef vector[float] posteriors
    cdef int found
    cdef readonly list log_scores
    cdef readonly list sizes
    cdef vector[double] pass_scores
    cdef vector[int] pass_sizes

    def __init__(self, TagScorer tags not None, pruning, final):
        cdef LatentPass latent
        self.chart, self.latent, self.best = Chart(), InsideOutside(), BestTrees()
        self.tags, self.passes, self.pruning_passes = tags, (*pruning, *final), len(pruning)
        check(len(final) > 0, "a search needs a grammar")
        self.pass_pointers.clear()
        for latent in self.passes:
            check(latent is not None and latent.lexicon.tags is tags, "a pass has another lexicon")
            check(same_rules(latent.table.rules, self.rules()), "a pass has other rules")
            self.pass_pointers.push_back(<void*>latent)

    cdef const int[:, ::1] rules(self):
        return (<LatentPass?>self.passes[0]).table.rules

    def run(
        self,
        CoarseGrammar coarse not None,
        const int[:, ::1] arcs,
        const int[:, ::1] terminals,
        const double[::1] weights,
        vector[float] thresholds,
        float tag_threshold,
        double pruning_weight,
        double path_weight,
        int k,
        bint viterbi,
        const int[:, ::1] cells=None,
        const float[:, ::1] votes=None,
    ):
        cdef int i
        cdef unsigned mode
        check(same_rules(coarse.source, self.rules()), "the chart has other rules")
        check(
            self.tags.tags == coarse.tags and self.tags.first_tag == coarse.first_tag_symbol,
            "the chart has other tags",
        )
        if cells is not None and self.chart.buffer.size() > MOST_KEPT_FLOATS:
            # A guided chart is seldom so large, and its memory should not outlast it.
            self.chart, self.latent, self.best = Chart(), InsideOutside(), BestTrees()
            self.found = self.forest.size = 0
        self.chart.grammar = coarse
        self.check_lattice(arcs, terminals, weights)
        check(<int>thresholds.size() == self.pruning_passes + 1, "a pass needs one threshold")
        check(k > 0, "k must be positive")
        self.chart.cells = NULL
        if cells is not None:
            self.check_votes(arcs, cells, votes)
            self.chart.cells = &cells[0, 0]
        self.found = self.forest.size = 0
        self.pass_scores.clear()
        self.pass_sizes.clear()
        with nogil:
            mode = flush_subnormals()
            try:
                self.chart.leaves.clear()
                for i in range(arcs.shape[0]):
                    self.tags.add_leaves(
                        i,
                        arcs[i, 2],
                        <const Terminal*>&terminals[i, 0],
                        weights[i],
                        tag_threshold,
                        self.chart.leaves,
                    )
                if self.run_coarse(<const Arc*>&arcs[0, 0], arcs.shape[0], thresholds[0]):
                    self.run_latent(
                        <const Terminal*>&terminals[0, 0], thresholds.data() + 1, pruning_weight
                    )
                    self.score_paths(<const Arc*>&arcs[0, 0], arcs.shape[0], path_weight)
                    if self.chart.cells != NULL:
                        self.add_votes(cells, votes)
                    if viterbi and self.pass_scores.size() > self.pass_pointers.size():
                        mark_viterbi(
                            &self.forest,
                            (<LatentPass>self.pass_pointers.back()).table,
                            <const float*>self.emissions,
                            self.scores.data(),
                        )
                    self.found = self.best.find(&self.forest, self.scores.data(), k)
            finally:
                restore_subnormals(mode)
        self.log_scores, self.sizes = self.pass_scores, self.pass_sizes
        return [self.best.tree(&self.forest, i) for i in range(self.found)]

    cdef int check_lattice(
        self, const int[:, ::1] arcs, const int[:, ::1] terminals, const double[::1] weights
    ) except -1:
        cdef int i, k, source = 0
        check(0 < arcs.shape[0] == terminals.shape[0] == weights.shape[0], "wrong number of arcs")
        check(arcs.shape[1] == 3 and terminals.shape[1] == 1 + MOST_FEATURES, "wrong shape of arcs")
        for i in range(arcs.shape[0]):
            check(source <= arcs[i, 0] < arcs[i, 1] <= arcs.shape[0], "arcs out of order")
            source = arcs[i, 0]
            check(NO_TAG <= arcs[i, 2] < self.tags.tags, "tag out of range")
            check(-LARGEST_WEIGHT <= weights[i] <= LARGEST_WEIGHT, "weight out of range")
            check(terminals[i, 0] < self.tags.words, "word out of range")
            for k in range(1, 1 + MOST_FEATURES):
                check(terminals[i, k] < self.tags.features, "feature out of range")
        return 0

    cdef int check_votes(
        self, const int[:, ::1] arcs, const int[:, ::1] cells, const float[:, ::1] votes
    ) except -1:
        cdef int i, last_node = 0, symbols = self.tags.first_tag + self.tags.tags
        check(votes is not None and votes.shape[1] == 2 * symbols, "wrong shape of votes")
        check(votes.shape[0] > 0, "there are no votes")
        for i in range(arcs.shape[0]):
            last_node = max(last_node, arcs[i, 1])
        check(cells.shape[0] == cells.shape[1] == last_node + 1, "wrong shape of cells")
        for i in range(last_node + 1):
            check_range(cells[i], -1, votes.shape[0], "cells")
        return 0

    cdef void add_votes(self, const int[:, ::1] cells, const float[:, ::1] votes) noexcept nogil:
        cdef int i, e, row, unary = votes.shape[1] // 2
        cdef const Item* item
        cdef const Edge* edge
        for i in range(self.forest.size):
            item = self.forest.items + i
            row = cells[item.start, item.end]
            for e in range(item.first_edge, item.edge_end):
                edge = self.forest.edges + e
                if row < 0 or edge.rule == IDENTITY:
                    continue
                if edge.rule == LEXICAL or edge.right != NO_CHILD:
                    self.scores[e] += votes[row, item.symbol]
                else:
                    self.scores[e] += votes[row, unary + item.symbol]

    cdef int run_coarse(
        self, const Arc* arcs, int count, float threshold
    ) except -1 nogil:
        cdef double score = self.chart.run_inside(arcs, count)
        if score == -INFINITY or not self.chart.run_outside(arcs, threshold):
            return False
        self.pass_scores.push_back(score)
        self.view_forest()
        return True

    cdef int view_forest(self) except -1 nogil:
        self.forest = Forest(
            self.chart.items.data(),
            self.chart.edges.data(),
            self.chart.leaves.data(),
            self.chart.items.size(),
        )
        self.pass_sizes.push_back(self.chart.edges.size())
        return 0

    cdef int run_latent(
        self, const Terminal* terminals, const float* thresholds, double pruning_weight
    ) except -1 nogil:
        """Give each edge its max-rule score, from the finest grammars that find a tree."""
        cdef int number, survivors = 0
        cdef size_t e
        for number in range(self.pruning_passes):
            if self.rescore(<LatentPass>self.pass_pointers[number], terminals, thresholds[number]):
                prune(self.chart.items, self.chart.edges, thresholds[number])
                self.view_forest()
        self.scores.assign(self.chart.edges.size(), 0)
        self.posteriors.assign(self.chart.edges.size(), 0)
        if self.pruning_passes:
            self.vote(pruning_weight, 0)
        for number in range(self.pruning_passes, <int>self.pass_pointers.size()):
            if self.rescore(<LatentPass>self.pass_pointers[number], terminals, 0):
                survivors += 1
                self.vote(1, 1)
        if not survivors:
            survivors = 1
            self.vote(1, 1)
        for e in range(self.chart.edges.size()):
            self.scores[e] /= survivors
            self.posteriors[e] /= survivors
        return 0

    cdef int rescore(
        self, LatentPass latent, const Terminal* terminals, float threshold
    ) except -1 nogil:
        """Replace the edges' posteriors by this pass's, and return whether it found a tree."""
        cdef Leaf* leaf
        cdef size_t e, vectors = 0
        cdef double score
        cdef int offset = 0
        for e in range(self.chart.leaves.size()):
            vectors += latent.table.widths[self.chart.leaves[e].symbol]
        self.emissions = reserve(self.emission_buffer, vectors)
        for e in range(self.chart.edges.size()):
            if self.chart.edges[e].rule == LEXICAL:
                leaf = &self.chart.leaves[self.chart.edges[e].left]
                leaf.offset = offset
                latent.emit(leaf, terminals + leaf.arc, self.emissions + offset)
                offset += latent.table.widths[leaf.symbol]
        score = self.latent.run_inside(&self.forest, latent.table, self.emissions)
        if score == -INFINITY:
            return False
        self.pass_scores.push_back(score)
        self.latent.run_outside(&self.forest, latent.table, self.emissions, threshold, NULL, NULL)
        return True

    cdef void vote(self, double in_scores, float in_posteriors) noexcept nogil:
        """Add the last pass's posteriors, with these weights."""
        cdef size_t e
        cdef float posterior
        for e in range(self.chart.edges.size()):
            posterior = self.chart.edges[e].posterior
            self.scores[e] += in_scores * logf(max(LEAST_POSTERIOR, posterior))
            self.posteriors[e] += in_posteriors * posterior

    cdef int score_paths(self, const Arc* arcs, int count, double weight) except -1 nogil:
        """Add the log posterior of the path, arc by arc, and rule out impossible edges.

        A product of rule posteriors alone favours the path with the fewest tokens.
        """
        cdef size_t e
        cdef int arc
        cdef double share
        self.arc_mass.assign(count, 0)
        self.node_mass.assign(count + 1, 0)
        for e in range(self.chart.edges.size()):
            if not self.posteriors[e] > 0:
                self.scores[e] = -INFINITY
            elif self.chart.edges[e].rule == LEXICAL:
                arc = self.chart.leaves[self.chart.edges[e].left].arc
                self.arc_mass[arc] += self.posteriors[e]
                self.node_mass[arcs[arc].source] += self.posteriors[e]
        for e in range(self.chart.edges.size()):
            if self.posteriors[e] > 0 and self.chart.edges[e].rule == LEXICAL:
                arc = self.chart.leaves[self.chart.edges[e].left].arc
                share = self.arc_mass[arc] / self.node_mass[arcs[arc].source]
                self.scores[e] += weight * log(share)
        return 0

    def arc_posteriors(self):
        return self.arc_mass if self.found else []

    def rule_posteriors(self):
        cdef int i, e, rule
        cdef const Item* item
        cdef list rules = []
        for i in range(self.forest.size):
            item = self.forest.items + i
            for e in range(item.first_edge, item.edge_end):
                rule = self.forest.edges[e].rule
                if rule >= 0 and self.posteriors[e] > 0:
                    rules.append((rule, item.start, item.end, self.posteriors[e]))
        return rules

    def likeliest_tags(self):
        cdef dict best = {}
        cdef Leaf leaf
        for leaf in self.chart.leaves:
            choice = (leaf.score * self.tags.prior[leaf.symbol - self.tags.first_tag], leaf.symbol)
            best[leaf.arc] = max(choice, best.get(leaf.arc, choice))
        return {arc: symbol for arc, (_, symbol) in best.items()}


cdef int prune(vector[Item]& items, vector[Edge]& edges, float threshold) except -1 nogil:
    """Drop the edges whose posterior is not above `threshold`, and what they alone reach."""
    cdef vector[int] numbers
    cdef int i, e, kept_items = 0, kept_edges = 0
    cdef Item item
    cdef Edge edge
    numbers.resize(items.size(), -1)
    numbers[0] = 0
    for i in range(<int>items.size()):
        if numbers[i] < 0:
            continue
        item = items[i]
        numbers[i] = kept_items
        items[kept_items] = item
        items[kept_items].first_edge = kept_edges
        for e in range(item.first_edge, item.edge_end):
            edge = edges[e]
            if edge.posterior > threshold:
                edges[kept_edges] = edge
                kept_edges += 1
                if edge.rule != LEXICAL:
                    numbers[edge.left] = 0
                    if edge.right != NO_CHILD:
                        numbers[edge.right] = 0
        items[kept_items].edge_end = kept_edges
        kept_items += 1
    items.resize(kept_items)
    edges.resize(kept_edges)
    for e in range(kept_edges):
        if edges[e].rule != LEXICAL:
            edges[e].left = numbers[edges[e].left]
            if edges[e].right != NO_CHILD:
                edges[e].right = numbers[edges[e].right]
    return 0
