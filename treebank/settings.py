"""The tuned constants of treebank reading, and the limits on input."""

from typing import NamedTuple


class ReadingSettings(NamedTuple):
    # Sentences from the start of a file that tell its script and kind: about 1,500 tokens.
    sample_size: int = 50
    # Words from the start of raw text that tell whether it is Buckwalter.
    sample_words: int = 500
    # Of the words. Over half of those of English have a letter that Buckwalter has not, such as e.
    least_possible_share: float = 0.7
    # Of the tokens, 0.03 look like Buckwalter in CRAFT dev and 0.85 in transliterated PADT dev.
    least_buckwalter_share: float = 0.3
    # A language in Arabic script is in doubt if more of its words have letters that Arabic lacks,
    # and fewer have the article or ta marbuta. Set between the two kinds of text, and not tuned.
    most_foreign_letter_share: float = 0.02
    least_arabic_sign_share: float = 0.05
    # A seventh of PADT's tokens are clitics, so far fewer marks than that are stray hyphens.
    least_marked_share: float = 0.02
    # A conjunction, a preposition, a base and two pronouns, with one to spare.
    most_tokens_in_word: int = 6
    # A treebank corrects a letter or two of a word. This is difflib's cutoff for a close match.
    least_similarity: float = 0.6
    # Characters of a sentence's text between two of its words that are found in it: a page.
    longest_gap: int = 3_000
    # Lines of raw text in a row that may lack a tree: more than a news story has.
    most_extra_lines: int = 100
    # A sentence of 400 words with 100 tagged arcs for each has two fifths of this.
    most_lattice_arcs: int = 100_000
    # For one word. CAMeL's database gives a word 135 analyses at most, of up to five tokens.
    most_word_arcs: int = 5_000
    # Of a word's paths in a lattice file. CAMeL's database gives a word 11 splits at most.
    most_word_paths: int = 100
    # As a natural logarithm this is far past any probability, and sums of it stay finite.
    largest_weight: float = 1e6
    # Nats for each unit of MADAMIRA's score, which runs from 0 to about 1 over 14 features.
    # Set so that a wrong feature costs about 2 nats; not tuned, for want of real output.
    madamira_nats: float = 30


class Limits(NamedTuple):
    # Characters. A long novel has a third of this.
    line_length: int = 10_000_000
    # The characters of a word that models see. No word of a language is a tenth as long.
    word_length: int = 300
    # The tree of a sentence of 400 tokens is a tenth as deep at the very most.
    bracket_depth: int = 5_000


SETTINGS = ReadingSettings()
LIMITS = Limits()
