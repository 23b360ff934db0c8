"""Which builds of the kernels are compiled, and which is imported."""

import os
import runpy
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest

from shabaka import parser_ext
from shabaka.parser_ext.processor import runnable_builds

ROOT = Path(__file__).parents[1]
JOBS = sorted(path.parent.name for path in ROOT.glob("parser_ext/*/__init__.py"))
WITH_VECTORS = {
    f"{path.parent.name}.{path.stem}"
    for path in ROOT.glob("parser_ext/*/*.pyx")
    if "parser_ext.lanes cimport" in path.read_text("utf-8")
}


def imported_builds(before="", **variables):
    """The folder of each module that uses vectors, in a new process."""
    code = f"""
import sys
from pathlib import Path
{before}
from shabaka.parser_ext import {", ".join(JOBS)}
for name in {sorted(WITH_VECTORS)}:
    folder = Path(sys.modules["shabaka.parser_ext." + name].__file__).parent.name
    print("portable" if name.startswith(folder) else folder)
"""
    others = {key: value for key, value in os.environ.items() if "SHABAKA_NO_" not in key}
    command = [sys.executable, "-P", "-c", code]
    return set(subprocess.check_output(command, env=others | variables, text=True).split())


def test_every_module_with_vectors_comes_in_the_widest_build_that_it_has():
    builds = ["portable", *runnable_builds()]
    shared = [build for build in builds if build != "avx512"][-1]
    assert imported_builds() == {shared, builds[-1]}
    assert imported_builds(SHABAKA_NO_AVX512="1") == {shared}


def test_the_portable_build_can_be_asked_for():
    assert imported_builds(SHABAKA_NO_AVX2="1") == {"portable"}


def test_a_build_that_is_not_there_is_passed_over():
    able = "import shabaka.parser_ext as p; p.runnable_builds = lambda: ['absent']"
    assert imported_builds(able) == {"portable"}


def test_ruling_out_a_build_rules_out_the_wider_ones(monkeypatch):
    monkeypatch.setattr(parser_ext, "runnable_builds", lambda: ["narrow", "wide", "widest"])
    parser_ext.prefer_vector_builds(path := ["job"])
    assert [Path(folder).name for folder in path] == ["widest", "wide", "narrow", "job"]
    monkeypatch.setenv("SHABAKA_NO_WIDE", "1")
    parser_ext.prefer_vector_builds(path := ["job"])
    assert [Path(folder).name for folder in path] == ["narrow", "job"]


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Runs setup.py with the real compiler, as far as its choice of what to compile."""
    setuptools = pytest.importorskip("setuptools")

    def cythonize(extensions, build_dir, **_):
        Path(build_dir).mkdir(parents=True)
        return extensions

    def run(**more_builds):
        arguments = {}
        monkeypatch.setattr(setuptools, "setup", lambda **given: arguments.update(given))
        runpy.run_path(str(ROOT / "setup.py"))["VECTOR_BUILDS"].update(more_builds)
        command = setuptools.Distribution(arguments).get_command_obj("build_ext")
        command.build_extension = lambda _: None
        command.ensure_finalized()
        command.run()
        return {e.name.removeprefix("shabaka.parser_ext."): e for e in command.extensions}

    monkeypatch.setitem(sys.modules, "Cython.Build", SimpleNamespace(cythonize=cythonize))
    (tmp_path / "parser_ext").symlink_to(ROOT / "parser_ext")
    monkeypatch.chdir(tmp_path)
    return run


def compiles_for_x86():
    compiler = shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX"))
    return "__x86_64__" in subprocess.check_output(
        [*compiler, "-dM", "-E", "-"], input="", text=True
    )


@pytest.mark.parametrize("machine", ["x86_64", "AMD64", "amd64", "aarch64"])
def test_avx2_is_built_by_the_compilers_target_and_not_the_machines_name(
    plan, monkeypatch, machine
):
    monkeypatch.setattr("platform.machine", lambda: machine)
    wide = {name.replace(".avx2", "") for name in plan() if ".avx2." in name}
    assert wide == (WITH_VECTORS if compiles_for_x86() else set())


def test_avx512_is_built_for_the_network_alone(plan):
    folders = {name.partition(".")[0] for name in plan() if ".avx512." in name}
    assert folders == ({"network"} if compiles_for_x86() else set())


def test_a_row_of_the_table_is_built_and_offered_only_if_the_compiler_takes_it(plan):
    planned = plan(older=["sse4.2"], unknown=["no-such-feature"])
    [(_, runnable)] = planned["processor"].define_macros
    assert "chart.unknown.search" not in planned and "unknown" not in runnable
    assert ("chart.older.search" in planned) == ("older" in runnable) == compiles_for_x86()
