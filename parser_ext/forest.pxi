# A parse forest: a hypergraph over unsplit symbols. A gold tree is a forest with one tree.

cdef enum:
    # In place of a rule: a symbol that takes no unary rule over this span.
    IDENTITY = -1
    # In place of a rule: a tag over a token, and `left` is then a leaf.
    LEXICAL = -2
    # In place of the right child of a unary rule.
    NO_CHILD = -1


cdef struct Item:
    int symbol
    int start
    int end
    int first_edge
    int edge_end


cdef struct Edge:
    int rule
    int left
    int right
    float posterior


cdef struct Leaf:
    int arc
    int symbol
    int row  # in the lexicon's rows for this tag, or -1 if the word never had the tag
    float score  # times 2 ** exponent
    float exponent
    int offset  # of its substates' scores, in vectors


cdef struct Forest:
    # The root is item 0, and every item comes before its children.
    const Item* items
    Edge* edges
    const Leaf* leaves
    int size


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
