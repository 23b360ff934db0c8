from .experiments.comparison.experiment import compare as compare
from .experiments.comparison.results import Comparison as Comparison
from .experiments.scoring.experiment import evaluate as evaluate
from .experiments.scoring.results import Evaluation as Evaluation
from .grammar.decoding import Request as Request
from .lattice.analysis import Analysis as Analysis, Analyzer as Analyzer, Reading as Reading
from .model import Model as Model
from .pipeline import Parser as Parser, load as load
from .result import ParsedSentence as ParsedSentence, ParsedText as ParsedText, read as read
from .storage.section import ModelError as ModelError
from .training.adapting import adapt as adapt
from .training.models import (
    train as train,
    train_dependencies as train_dependencies,
    train_grammar as train_grammar,
)
from .treebank.errors import InputError as InputError
from .treebank.sentence import Token as Token
from .treebank.spans import Span as Span
from .treebank.tree import Tree as Tree
