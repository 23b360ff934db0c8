"""The installed package: its folders, its imports and its docstrings' examples."""

import ast
import doctest
import importlib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
KERNELS = {"parser_ext"}
BASE = {"treebank", "storage", *KERNELS}
MAY_IMPORT = {
    "parser_ext": set(),
    "storage": set(),
    "treebank": KERNELS,
    "morphology": BASE,
    "lattice": BASE | {"morphology"},
    "grammar": BASE | {"morphology", "lattice"},
    "neural": BASE | {"morphology", "lattice", "grammar"},
    "dependency": BASE,
    "evaluation": {"treebank"},
}
# Who may import which of our modules inside a function, and why.
LATE_IMPORTS = {
    ("shabaka.cli.streaming", "shabaka.corpus.cluster"): "needs Dask",
    ("shabaka.training.encoder", "shabaka.neural.training"): "needs torch",
    ("shabaka.neural.encoder", "shabaka.neural.transformer"): "needs transformers",
    ("shabaka.neural.training", "shabaka.neural.transformer"): "needs transformers",
}


def module_name(path):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    return name if name.partition(".")[0] == "shabaka" else f"shabaka.{name}"


# The links in shabaka/ to the other folders are not followed. A stub stands for its module.
PATHS = {
    module_name(path): path
    for folder in ["shabaka", *MAY_IMPORT]
    for pattern in ("*.py", "*.pyi")
    for path in (ROOT / folder).rglob(pattern)
    if path.resolve() == ROOT.resolve() / path.relative_to(ROOT)
}
TREES = {name: ast.parse(path.read_text("utf-8")) for name, path in PATHS.items()}


def imported(tree):
    """Our modules, wherever in the tree they are imported."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "shabaka." * node.level + node.module  # Only the package's stub is relative.
            below = (f"{module}.{alias.name}" for alias in node.names)
            names.update(name if name in PATHS else module for name in below)
    return {name for name in names if name.partition(".")[0] == "shabaka"}


def folder_of(module):
    return f"{module}.".split(".")[1]


@pytest.mark.parametrize("with_torch", [False, True])
def test_every_module_is_installed_and_its_examples_hold(with_torch):
    names = [name for name, path in PATHS.items() if path.suffix == ".py" and "__" not in name]
    names = [name for name in names if not name.endswith((".cluster", ".spacy_component"))]
    if with_torch:
        pytest.importorskip("peft", reason="needs the extra large")
    else:
        names = [name for name in names if not name.startswith("shabaka.neural")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 10
    assert sum(result.failed for result in results) == 0


def test_imports_run_one_way():
    wrong = [
        (module, other)
        for module, tree in TREES.items()
        if (folder := folder_of(module)) in MAY_IMPORT
        for other in imported(tree)
        if folder_of(other) not in {folder, "data", *MAY_IMPORT[folder]}
    ]
    assert not wrong


def test_no_modules_import_each_other():
    graph = {module: imported(tree) - {module} for module, tree in TREES.items()}
    assert {"shabaka.model", "shabaka.stages.parsing"} < graph["shabaka.pipeline"]
    TopologicalSorter(graph).prepare()  # Its error shows the cycle.


def test_our_modules_are_imported_at_the_top():
    late = {
        (module, other)
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        for other in imported(node)
    }
    assert not late - LATE_IMPORTS.keys()


def test_the_package_itself_holds_only_the_api():
    names = {path.stem for path in ROOT.glob("shabaka/[a-z]*.py")}
    assert names == {"audit", "model", "options", "pipeline", "result"}
