import numpy as np
from numpy.typing import NDArray

from shabaka.parser_ext.lexicon.affixes import Affixes
from shabaka.parser_ext.lexicon.tables import CountTable

PROCLITIC: int
BASE: int
ENCLITIC: int
TRIGRAMS: int
FOLDED_LETTERS: int
USAGE_FIELDS: int

class AttributeHasher:
    def __init__(
        self,
        affixes: Affixes,
        tables: dict[str, CountTable],
        usage_keys: NDArray[np.uint32],  # (words,): sorted checksums
        usage: NDArray[np.uint8],  # (words, USAGE_FIELDS)
        folded: NDArray[np.uint16],  # (FOLDED_LETTERS,): each letter as keys have it
        priors: dict[str, float],
        letters: dict[str, bytes],
    ) -> None: ...
    def describe(
        self, forms: bytes, keys: bytes, roles: bytes, outside: bytes
    ) -> tuple[bytes, bytes, bytes]:
        """The attributes (uint32), kinds (uint8) and priors (float32) of a word's rows.

        `forms` and `keys` have a line for the word and then one for each token of each analysis,
        and `roles` a byte for each token. Keys need not be folded yet; one that is not Arabic
        starts with a tab. `outside` may have a line of tab-separated fields for each analysis.
        """
