"""The compact encoder's layers, and dynamic programs over its scores."""

# ruff: noqa: E402, F403
from shabaka.parser_ext import prefer_vector_builds

prefer_vector_builds(__path__)

from shabaka.parser_ext.network.layers import *
from shabaka.parser_ext.network.pairs import *
