"""Transition-based dependency parsing."""

# ruff: noqa: F403
from shabaka.parser_ext.transitions.oracles import *
from shabaka.parser_ext.transitions.parser import *
from shabaka.parser_ext.transitions.state import *
from shabaka.parser_ext.transitions.weights import *
