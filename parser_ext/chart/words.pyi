from shabaka.parser_ext.lexicon import Affixes

def word_features(
    key: str, hint: str, arabic: str, affixes: Affixes, usual_tags: dict[str, int]
) -> list[str]:
    """`arabic` is the key without diacritics or hamza on alif, or empty if it is not Arabic.

    `usual_tags` has the commonest tag of each known word, which tells of its relatives'.
    """

def pack_terminal(word: int, names: list[str], features: dict[str, int]) -> bytes: ...
