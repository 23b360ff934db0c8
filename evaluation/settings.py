"""The constants of scoring."""

from typing import NamedTuple


class EvaluationSettings(NamedTuple):
    # The customary level, and enough samples to place its ends within about 0.01 point.
    confidence: float = 0.95
    samples: int = 10_000
    seed: int = 0
    # Sentences drawn at a time, which bounds the memory of a bootstrap at about 50 MB.
    draws_at_once: int = 2_000_000
    # Upper ends of the length classes. 40 and 70 are the cutoffs of EVALB and of SPMRL.
    length_limits: tuple[int, ...] = (10, 20, 40, 70)
    # Two texts are in step again when this many characters agree: a little more than a clitic.
    agreeing_characters: int = 4
    # Words of each side within which that must happen: a few neighbouring split words.
    most_differing_words: int = 24
    # And their characters, since comparing them takes quadratic time.
    most_differing_characters: int = 500
    # Arabic tokens may fail to spell their text once in this many, over so few words at most.
    # PADT dev does so three times in 18,021 tokens, over one to three words.
    tokens_per_departure: int = 500
    most_departing_words: int = 5
    # Lemmas have no vowels if fewer than this share show one: plain text has the odd tanween.
    least_vocalized_share: float = 0.1
    # Words shown on each side of a difference.
    context_words: int = 4


SETTINGS = EvaluationSettings()
