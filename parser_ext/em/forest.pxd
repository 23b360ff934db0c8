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
