"""What is known of a word, from tables and affixes. Every `bytes` of letters is UTF-8."""

# ruff: noqa: F403
from shabaka.parser_ext.lexicon.affixes import *
from shabaka.parser_ext.lexicon.attributes import *
from shabaka.parser_ext.lexicon.tables import *
