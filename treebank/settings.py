"""The tuned constants of treebank reading."""

from typing import NamedTuple


class ReadingSettings(NamedTuple):
    # Sentences from the start of a file that tell its script and kind: about 1,500 tokens.
    sample_size: int = 50
    # Of the tokens, 0.03 look like Buckwalter in CRAFT dev and 0.85 in transliterated PADT dev.
    least_buckwalter_share: float = 0.3
    # A seventh of PADT's tokens are clitics, so far fewer marks than that are stray hyphens.
    least_marked_share: float = 0.02
    # A conjunction, a preposition, a base and two pronouns, with one to spare.
    most_tokens_in_word: int = 6
    # A treebank corrects a letter or two of a word. This is difflib's cutoff for a close match.
    least_similarity: float = 0.6
    # Lines of raw text in a row that may lack a tree: more than a news story has.
    most_extra_lines: int = 100


SETTINGS = ReadingSettings()
