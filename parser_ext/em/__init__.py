"""Latent grammars: inside-outside over forests, the steps of EM, and the guesser's softmax."""

# ruff: noqa: E402, F403
from shabaka.parser_ext import prefer_vector_builds

prefer_vector_builds(__path__)

from shabaka.parser_ext.em.inside_outside import *
from shabaka.parser_ext.em.softmax import *
from shabaka.parser_ext.em.steps import *
