"""The CRFs that weigh the analyses of words."""

# ruff: noqa: F403
from shabaka.parser_ext.crf.descriptions import *
from shabaka.parser_ext.crf.features import *
from shabaka.parser_ext.crf.model import *
from shabaka.parser_ext.crf.readings import *
