"""What stays the same while a grammar is trained."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from shabaka.grammar.corpus import Corpus
from shabaka.grammar.lexicon import train_lexicon
from shabaka.grammar.settings import TrainingSettings
from shabaka.parser_ext import em as kernels

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

# A shard has counts of its own, and summing them must cost little beside making them.
_NODES_IN_SHARD = 40_000
_MOST_SHARDS = 16


class TrainingSet:
    """`run` maps a function over tasks, in order, on any number of threads.

    The shards do not depend on the threads and are summed in order, so neither does the model.
    """

    def __init__(self, corpus: Corpus, settings: TrainingSettings, run: Map) -> None:
        self.corpus, self.settings, self.run = corpus, settings, run
        self.backbone = backbone = corpus.backbone
        self.lexicon, self.examples = train_lexicon(corpus, settings)
        vocabulary = self.lexicon.vocabulary
        tags, _, counts = vocabulary.entries.T
        symbols = backbone.first_tag + tags
        self.trees = kernels.GoldTrees(
            corpus.nodes, corpus.starts, backbone.rules, symbols, len(backbone.names)
        )
        # Emissions leave out P(word | tag), which no substate changes.
        self.word_likelihood = float(counts @ np.log(counts / vocabulary.tag_counts[tags]))
        doublings = max(round(np.log2(len(corpus.nodes) / _NODES_IN_SHARD)), 0)
        shards = min(2**doublings, _MOST_SHARDS)
        cuts = np.searchsorted(corpus.starts, np.linspace(0, len(corpus.nodes), shards + 1))
        self.shards: list[tuple[int, int]] = list(pairwise(cuts.tolist()))
