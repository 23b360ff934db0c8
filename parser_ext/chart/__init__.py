"""Coarse-to-fine parsing of a lattice."""

# ruff: noqa: E402, F403
from shabaka.parser_ext import prefer_vector_builds

prefer_vector_builds(__path__)

from shabaka.parser_ext.chart.coarse import *
from shabaka.parser_ext.chart.emissions import *
from shabaka.parser_ext.chart.plans import *
from shabaka.parser_ext.chart.search import *
from shabaka.parser_ext.chart.words import *
from shabaka.parser_ext.em.inside_outside import RuleTable as RuleTable
