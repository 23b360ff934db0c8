"""The coarse-to-fine search of a batch of lattices, one after another in one workspace."""

cimport cython
from libc.math cimport INFINITY, log, logf
from libcpp.vector cimport vector

from shabaka.parser_ext.chart.best_trees cimport BestTrees, Tree, mark_viterbi
from shabaka.parser_ext.chart.coarse cimport Chart, CoarseGrammar
from shabaka.parser_ext.chart.emissions cimport MOST_FEATURES, Arc, LatentPass, TagScorer, Terminal
from shabaka.parser_ext.checks cimport check, check_range, check_starts
from shabaka.parser_ext.em.forest cimport IDENTITY, LEXICAL, NO_CHILD, Edge, Forest, Item, Leaf
from shabaka.parser_ext.em.inside_outside cimport InsideOutside, same_rules
from shabaka.parser_ext.lanes cimport flush_subnormals, lanes, reserve, restore_subnormals

# The posterior of an edge that one grammar of a product rules out.
cdef float LEAST_POSTERIOR = 1e-30
# Keeps a long path's exponent exact in a float.
cdef double LARGEST_WEIGHT = 1e4
cdef size_t MOST_KEPT_FLOATS = 3000000

MAX_WEIGHT = LARGEST_WEIGHT


cdef struct Options:
    float chart_threshold, pass_threshold, tag_threshold
    double pruning_weight, path_weight
    int trees
    bint viterbi, posteriors


cdef struct Lattice:
    int size
    const Arc* arcs
    const Terminal* terminals
    const unsigned char* masks
    const double* weights
    const int* cells  # null if all are open
    const float* votes


cdef struct Span:
    int rule, start, end
    float posterior


cdef cppclass Outcome:
    vector[Tree] trees
    bint is_complete
    vector[double] arc_posteriors
    vector[int] tags
    vector[Span] spans


@cython.final
cdef class Search:
    cdef Chart chart
    cdef InsideOutside latent
    cdef TagScorer tags
    cdef tuple passes
    cdef vector[void*] pass_pointers
    cdef int pruning_passes
    cdef list labels, brackets
    cdef const int[:, ::1] rules

    cdef Options options
    cdef Forest forest
    cdef vector[float] emission_buffer
    cdef lanes* emissions
    cdef vector[double] scores, node_mass
    cdef vector[float] posteriors
    cdef readonly vector[double] log_scores
    cdef readonly vector[int] sizes

    def __init__(self, TagScorer tags not None, pruning, final, labels, brackets):
        cdef LatentPass latent
        self.chart, self.latent = Chart(), InsideOutside()
        self.tags, self.passes, self.pruning_passes = tags, (*pruning, *final), len(pruning)
        self.labels, self.brackets = list(labels), list(map(list, brackets))
        check(len(final) > 0, "a search needs a grammar")
        self.rules = (<LatentPass?>final[0]).table.rules
        check(len(self.labels) == tags.first_tag + tags.tags, "a symbol needs one label")
        check(len(self.brackets) == self.rules.shape[0], "a rule needs its brackets")
        self.pass_pointers.clear()
        for latent in self.passes:
            check(latent is not None and latent.lexicon.tags is tags, "a pass has another lexicon")
            check(same_rules(latent.table.rules, self.rules), "a pass has other rules")
            self.pass_pointers.push_back(<void*>latent)

    def run(
        self,
        CoarseGrammar coarse not None,
        Options options,
        const int[::1] chosen,
        const int[::1] offsets,
        const int[:, ::1] arcs,
        const int[:, ::1] terminals,
        const unsigned char[:, ::1] masks,
        const double[::1] weights,
        const int[::1] cells=None,
        const int[::1] cell_offsets=None,
        const float[:, ::1] votes=None,
    ):
        cdef vector[Lattice] lattices
        cdef vector[Outcome] outcomes
        cdef int i, first, size, nodes, count = chosen.shape[0], tags = self.tags.tags
        cdef unsigned mode
        check(same_rules(coarse.source, self.rules), "the chart has other rules")
        check(
            tags == coarse.tags and self.tags.first_tag == coarse.first_tag_symbol,
            "the chart has other tags",
        )
        check(options.trees > 0, "the number of trees must be positive")
        check_range(chosen, 0, offsets.shape[0] - 1, "lattices")
        check(
            arcs.shape[0] == terminals.shape[0] == masks.shape[0] == weights.shape[0],
            "wrong number of arcs",
        )
        check(arcs.shape[1] == 2 and terminals.shape[1] == 1 + MOST_FEATURES, "wrong shape of arcs")
        check(masks.shape[1] == (tags + 7) // 8, "wrong shape of masks")
        if cells is not None:
            check(votes is not None and cell_offsets is not None, "there are no votes")
            check(votes.shape[1] == 2 * len(self.labels), "wrong shape of votes")
            check_starts(cell_offsets, count, cells.shape[0])
            check_range(cells, -1, votes.shape[0], "cells")
        for i in range(count):
            first, size = offsets[chosen[i]], offsets[chosen[i] + 1] - offsets[chosen[i]]
            check(0 <= first < first + size <= arcs.shape[0], "wrong number of arcs")
            lattices.push_back(
                Lattice(
                    size, <const Arc*>&arcs[first, 0], <const Terminal*>&terminals[first, 0],
                    &masks[first, 0], &weights[first], NULL, NULL,
                )
            )
            nodes = self.check_lattice(lattices[i])
            if cells is not None:
                check(cell_offsets[i + 1] - cell_offsets[i] == nodes * <long>nodes, "wrong cells")
                lattices[i].cells, lattices[i].votes = &cells[cell_offsets[i]], &votes[0, 0]
        self.chart.grammar, self.options = coarse, options
        outcomes.resize(count)
        with nogil:
            mode = flush_subnormals()
            try:
                for i in range(count):
                    self.search(lattices[i], &outcomes[i])
            finally:
                restore_subnormals(mode)
        if cells is not None and self.chart.buffer.size() > MOST_KEPT_FLOATS:
            # A guided chart is seldom so large, and its memory should not outlast it.
            self.chart, self.latent = Chart(), InsideOutside()
        return [self.report(&outcomes[i]) for i in range(count)]

    cdef int check_lattice(self, Lattice lattice) except -1:
        """Return the number of its nodes."""
        cdef int i, k, source = 0, last_node = 0
        for i in range(lattice.size):
            arc = lattice.arcs[i]
            check(source <= arc.source < arc.target <= lattice.size, "arcs out of order")
            source, last_node = arc.source, max(last_node, arc.target)
            check(abs(lattice.weights[i]) <= LARGEST_WEIGHT, "weight out of range")
            check(lattice.terminals[i].word < self.tags.words, "word out of range")
            for k in range(MOST_FEATURES):
                check(lattice.terminals[i].features[k] < self.tags.features, "feature out of range")
        return last_node + 1

    cdef tuple report(self, Outcome* outcome):
        cdef size_t i
        trees = [
            (self.outline(outcome.trees[i].nodes), outcome.trees[i].arcs, outcome.trees[i].score)
            for i in range(outcome.trees.size())
        ]
        spans = [(each.rule, each.start, each.end, each.posterior) for each in outcome.spans]
        return trees, outcome.is_complete, outcome.arc_posteriors, spans, outcome.tags

    cdef list outline(self, vector[int]& nodes):
        """Undo binarization."""
        cdef list outline = []
        cdef vector[int] sisters  # how many finished nodes each child on the stack stands for
        cdef int node, top = -1
        sisters.resize(nodes.size())
        for node in nodes:
            if node < 0:
                outline.append((self.labels[~node], 0))
                top += 1
                sisters[top] = 1
                continue
            if self.rules[node, 2] != NO_CHILD:
                top -= 1
                sisters[top] += sisters[top + 1]
            for label in <list>self.brackets[node]:
                outline.append((label, sisters[top]))
                sisters[top] = 1
        return outline

    cdef int search(self, Lattice lattice, Outcome* outcome) except -1 nogil:
        cdef BestTrees best
        cdef int i, mask_bytes = (self.tags.tags + 7) // 8
        self.log_scores.clear()
        self.sizes.clear()
        self.chart.leaves.clear()
        self.chart.cells = lattice.cells
        outcome.tags.resize(lattice.size)
        for i in range(lattice.size):
            outcome.tags[i] = self.tags.add_leaves(
                i, lattice.masks + i * mask_bytes, lattice.terminals + i, lattice.weights[i],
                self.options.tag_threshold, self.chart.leaves,
            )
        cdef double score = self.chart.run_inside(lattice.arcs, lattice.size)
        if score == -INFINITY:
            return 0
        if not self.chart.run_outside(lattice.arcs, self.options.chart_threshold):
            return 0
        self.log_scores.push_back(score)
        self.view_forest()
        self.run_latent(lattice.terminals)
        outcome.is_complete = self.log_scores.size() > self.pass_pointers.size()
        self.score_paths(lattice, outcome.arc_posteriors)
        if lattice.cells != NULL:
            self.add_votes(lattice)
        if self.options.viterbi and outcome.is_complete:
            mark_viterbi(
                &self.forest,
                (<LatentPass>self.pass_pointers.back()).table,
                <const float*>self.emissions,
                self.scores.data(),
            )
        if self.options.posteriors:
            self.list_spans(outcome.spans)
        return best.find(&self.forest, self.scores.data(), self.options.trees, outcome.trees)

    cdef void add_votes(self, Lattice lattice) noexcept nogil:
        cdef int i, e, row, symbols = self.tags.first_tag + self.tags.tags
        cdef const float* votes
        for i in range(self.forest.size):
            item = self.forest.items[i]
            row = lattice.cells[item.start * (self.chart.last_node + 1) + item.end]
            if row < 0:
                continue
            votes = lattice.votes + 2 * symbols * <size_t>row + item.symbol
            for e in range(item.first_edge, item.edge_end):
                edge = self.forest.edges[e]
                if edge.rule != IDENTITY:
                    self.scores[e] += votes[symbols * (edge.rule >= 0 and edge.right == NO_CHILD)]

    cdef int view_forest(self) except -1 nogil:
        self.forest.items, self.forest.size = self.chart.items.data(), self.chart.items.size()
        self.forest.edges, self.forest.leaves = self.chart.edges.data(), self.chart.leaves.data()
        self.sizes.push_back(self.chart.edges.size())
        return 0

    cdef int run_latent(self, const Terminal* terminals) except -1 nogil:
        """Give each edge its max-rule score, from the finest grammars that find a tree."""
        cdef int number, survivors = 0
        cdef size_t e
        cdef float threshold = self.options.pass_threshold
        for number in range(self.pruning_passes):
            if self.rescore(<LatentPass>self.pass_pointers[number], terminals, threshold):
                prune(self.chart.items, self.chart.edges, threshold)
                self.view_forest()
        self.scores.assign(self.chart.edges.size(), 0)
        self.posteriors.assign(self.chart.edges.size(), 0)
        if self.pruning_passes:
            self.vote(self.options.pruning_weight, 0)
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
        self.log_scores.push_back(score)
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

    cdef int score_paths(self, Lattice lattice, vector[double]& arc_mass) except -1 nogil:
        """Add the log posterior of the path, arc by arc, and rule out impossible edges.

        A product of rule posteriors alone favours the path with the fewest tokens.
        """
        cdef size_t e
        cdef int arc
        cdef double share
        cdef const Arc* arcs = lattice.arcs
        arc_mass.assign(lattice.size, 0)
        self.node_mass.assign(lattice.size + 1, 0)
        for e in range(self.chart.edges.size()):
            if not self.posteriors[e] > 0:
                self.scores[e] = -INFINITY
            elif self.chart.edges[e].rule == LEXICAL:
                arc = self.chart.leaves[self.chart.edges[e].left].arc
                arc_mass[arc] += self.posteriors[e]
                self.node_mass[arcs[arc].source] += self.posteriors[e]
        for e in range(self.chart.edges.size()):
            if self.posteriors[e] > 0 and self.chart.edges[e].rule == LEXICAL:
                arc = self.chart.leaves[self.chart.edges[e].left].arc
                share = arc_mass[arc] / self.node_mass[arcs[arc].source]
                self.scores[e] += self.options.path_weight * log(share)
        return 0

    cdef int list_spans(self, vector[Span]& spans) except -1 nogil:
        cdef int i, e
        for i in range(self.forest.size):
            item = self.forest.items[i]
            for e in range(item.first_edge, item.edge_end):
                rule = self.forest.edges[e].rule
                if rule >= 0 and self.posteriors[e] > 0:
                    spans.push_back(Span(rule, item.start, item.end, self.posteriors[e]))
        return 0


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
