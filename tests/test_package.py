"""The installed package: its folders, its imports and its docstrings' examples."""

import ast
import doctest
import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASE = {"treebank", "storage", "parser_ext"}
MAY_IMPORT = {
    **{folder: set() for folder in BASE},
    "lattice": BASE,
    "grammar": BASE | {"lattice"},
    "dependency": BASE,
    "neural": BASE | {"lattice"},
    "evaluation": {"treebank"},
}
SOURCES = [
    path.relative_to(ROOT) for folder in MAY_IMPORT for path in ROOT.glob(f"{folder}/**/*.py")
]
FRONT = [*ROOT.glob("shabaka/[a-z]*.py"), *ROOT.glob("shabaka/cli/*.py")]


def module_name(path):
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


@pytest.mark.parametrize("with_torch", [False, True])
def test_every_module_is_installed_and_its_examples_hold(with_torch):
    names = [f"shabaka.{module_name(path)}" for path in SOURCES]
    names += [module_name(path.relative_to(ROOT)) for path in FRONT]
    if with_torch:
        pytest.importorskip("torch", reason="needs the extra train")
    else:
        names = [name for name in names if not name.startswith("shabaka.neural")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 10
    assert sum(result.failed for result in results) == 0


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_one_way(folder):
    imported = set()
    for path in ROOT.glob(f"{folder}/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("shabaka"):
                imported.add(node.module.partition(".")[2].partition(".")[0])
    assert imported <= MAY_IMPORT[folder] | {folder}
