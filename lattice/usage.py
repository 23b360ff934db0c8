"""How words are used in raw text: their frequency, their affixes and their clusters."""

from __future__ import annotations

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from shabaka.lattice.affixes import ARTICLE
from shabaka.lattice.settings import SETTINGS, Settings
from shabaka.lattice.vectors import learn_vectors, number_words
from shabaka.parser_ext.lexicon import USAGE_FIELDS
from shabaka.storage.section import Section
from shabaka.treebank.arabic import strip_diacritics
from shabaka.treebank.forms import fold

_WORD = re.compile(r"[^\W\d]+|\d+|\S")


class Usage:
    """A record for each folded word, found by its checksum. It holds no text.

    A record has the bits in the word's count; its coarse and fine clusters; how often it has
    the article and a pronoun; and how often a feminine ending and a verb's affixes.
    """

    def __init__(self, keys: NDArray[np.uint32], records: NDArray[np.uint8]) -> None:
        self.keys, self.records = keys, records

    @classmethod
    def empty(cls) -> Usage:
        return cls(np.zeros(0, np.uint32), np.zeros((0, USAGE_FIELDS), np.uint8))

    @classmethod
    def learn(cls, lines: Iterable[str], settings: Settings = SETTINGS) -> Usage:
        runs = ([*_WORD.findall(fold(strip_diacritics(line))), "."] for line in lines)
        words, text = number_words(runs)
        counts = Counter(dict(zip(words, np.bincount(text).tolist(), strict=True)))
        kept = [word for word in words[: settings.usage_words] if counts[word] > 1]
        if not kept:
            return cls.empty()
        # A neighbour counts as itself if it is common, and else by its first and last letters.
        common = min(settings.context_words, len(kept))
        names = [*words[:common], *map(_outline, words[common:])]
        contexts = np.unique(names, return_inverse=True)[1]
        vectors = learn_vectors(text, len(kept), contexts, settings.vector_size, 1, "roots")
        clusters = [_clusters(vectors, size, settings) for size in settings.clusters]
        frequencies = [counts[word].bit_length() for word in kept]
        affixes = np.array([_affixes(word, counts) for word in kept])
        records = np.column_stack([frequencies, *clusters, affixes]).astype(np.uint8)
        keys, first = np.unique(np.array(list(map(checksum, kept)), np.uint32), return_index=True)
        return cls(keys, records[first])

    def find(self, words: Sequence[str]) -> NDArray[np.int32]:
        """Each folded word's record with 2 added to every field, or ones if it has none."""
        wanted = np.array(list(map(checksum, words)), np.uint32)
        found = np.ones((len(words), USAGE_FIELDS), np.int32)
        if len(self.keys):
            rows = self.keys.searchsorted(wanted) % len(self.keys)
            found += (self.keys[rows] == wanted)[:, None] * (
                1 + self.records[rows].astype(np.int32)
            )
        return found

    def to_section(self) -> Section:
        return Section(arrays={"keys": self.keys, "records": self.records})

    @classmethod
    def from_section(cls, section: Section) -> Usage:
        keys = section.array("keys", np.uint32)
        return cls(keys, section.array("records", np.uint8, (len(keys), USAGE_FIELDS)))


def checksum(word: str) -> int:
    return zlib.crc32(word.encode("utf-8", "replace"))


def _affixes(word: str, counts: Mapping[str, int]) -> tuple[int, int]:
    """Names take few affixes, adjectives no pronoun, and verbs no article."""

    def level(*forms: str) -> int:
        total = sum(counts[form] for form in forms)
        return total and min(max(round(math.log(total / counts[word], 4)) + 4, 1), 6)

    bare = word.removeprefix(ARTICLE)
    article = word[: len(word) - len(bare)]
    bound = bare[:-1] + "ت" if bare.endswith("ة") else bare
    other_state = level(bare if article else ARTICLE + bare)
    pronoun = level(bound + "ه", bound + "ها", bound + "هم")
    other_gender = level(word[:-1] if word.endswith("ة") else word + "ة")
    if bare.startswith(("ي", "ت")) and not article:
        verbal = level(("ت" if bare[0] == "ي" else "ي") + bare[1:])
    else:
        verbal = level(word[:-1] if word.endswith("ت") else word + "ت")
    return (other_state * 7 + pronoun) * 2 + bool(article), other_gender * 7 + verbal


def _outline(word: str) -> str:
    if not "ء" <= word[0] <= "ي":
        return "-9" if word.isdigit() else "-"
    starts = ("وال", "بال", "لل", ARTICLE, "و", "ب", "ل", "ي", "ت", "م")
    start = next((each for each in starts if word.startswith(each)), "")
    ends = ("ية", "ات", "ين", "ون", "ها", "ة", "ي", "ه", "ا", "ت")
    return f"{start}-{next((each for each in ends if word.endswith(each)), '')}-"


def _clusters(vectors: NDArray[np.float32], size: int, settings: Settings) -> NDArray[np.int32]:
    """By k-means, fitted on the commoner words, whose vectors are the surer."""
    from scipy.cluster.vq import kmeans, vq  # Slow to import, and only training needs it.

    sure = vectors[: settings.clustered_words]
    first = sure[np.random.default_rng(0).permutation(len(sure))[:size]]
    centers, _ = kmeans(sure, first, thresh=settings.cluster_tolerance)
    return np.asarray(vq(vectors, centers)[0])
