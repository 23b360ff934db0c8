from shabaka.parser_ext.arrays import Floats, Ints

class CoarseGrammar:
    """The unsplit grammar. The root is symbol 0, and the tags come last."""

    def __init__(self, rules: Ints, probabilities: Floats, first_tag: int, tags: int) -> None: ...
    def chart_bytes(self, nodes: int) -> int: ...
