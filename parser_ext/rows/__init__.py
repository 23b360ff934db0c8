"""Loops over the columns of a batch, whose cells are Python objects."""

from shabaka.parser_ext.rows.columns import *  # noqa: F403
