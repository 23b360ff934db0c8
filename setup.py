"""Builds the kernels for any processor, and those that use vectors again for each wider one."""

import os
import shutil
from copy import copy
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

# Narrowest first. A feature is named as in the compiler's `-m` and `__builtin_cpu_supports`.
VECTOR_BUILDS = {
    "avx2": ["avx2", "fma"],
    "avx512": ["avx2", "fma", "avx512f", "avx512vnni"],
}
# The other folders' modules count on eight lanes.
ONLY_FOR = {"avx512": "shabaka.parser_ext.network."}
CHECKED = bool(os.environ.get("SHABAKA_BOUNDS_CHECKS"))
FLAGS = ["-O3", "-g0", "-std=c++14", "-ffp-contract=fast", "-fno-math-errno", "-Wno-psabi"]
# Modules each have their own copy of what a .pxd defines.
FLAGS += ["-fvisibility=hidden"]
ROOT, STAGED = Path("parser_ext"), Path("build/declarations")
GENERATED = Path("build/checked" if CHECKED else "build/generated")
# Cython's own support for array views, which is otherwise compiled into every module.
RUNTIME = "shabaka.parser_ext.memory_views"


def dotted(source: Path) -> str:
    return ".".join(["shabaka", *source.with_suffix("").parts])


def extension(name: str, source: Path) -> Extension:
    return Extension(
        name,
        [str(source)],
        include_dirs=[str(ROOT)],
        depends=["setup.py", *map(str, ROOT.rglob("*.h"))],
        extra_compile_args=FLAGS + (["-D_GLIBCXX_ASSERTIONS"] if CHECKED else []),
        language="c++",
    )


def stage_declarations() -> None:
    """Cython looks for a .pxd by its dotted name, and knows nothing of `package-dir`."""
    shutil.rmtree(STAGED, ignore_errors=True)
    for source in ROOT.rglob("*.pxd"):
        (STAGED / "shabaka" / source.parent).mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, STAGED / "shabaka" / source)


def widened(portable: Extension, build: str, flags: list[str]) -> Extension:
    """The same module, in a subfolder named for the build. A source has only one object file."""
    package, _, module = portable.name.rpartition(".")
    source = GENERATED / build / f"{portable.name}.cpp"
    source.parent.mkdir(exist_ok=True)
    shutil.copy2(portable.sources[0], source)
    wide = copy(portable)
    wide.name, wide.sources = f"{package}.{build}.{module}", [str(source)]
    wide.extra_compile_args = portable.extra_compile_args + flags
    return wide


class BuildKernels(build_ext):
    def build_extensions(self) -> None:
        portable = {extension.name: extension for extension in self.extensions}
        uses_vectors = [
            portable[dotted(source)]
            for source in SOURCES
            if "parser_ext.lanes cimport" in source.read_text("utf-8")
        ]
        runnable = "std::string()"
        for build, features in VECTOR_BUILDS.items():
            flags = [f"-m{feature}" for feature in features]
            test = " && ".join(f'__builtin_cpu_supports("{feature}")' for feature in features)
            if self.compiles(f"bool runs() {{ return {test}; }}\n", flags):
                own = [m for m in uses_vectors if m.name.startswith(ONLY_FOR.get(build, ""))]
                self.extensions += [widened(module, build, flags) for module in own]
                runnable += f' + ({test} ? "{build} " : "")'
        portable["shabaka.parser_ext.processor"].define_macros = [("RUNNABLE", f"({runnable})")]
        super().build_extensions()

    def compiles(self, code: str, flags: list[str]) -> bool:
        """Only the compiler knows its target: a machine's name varies, and may be another's."""
        source = GENERATED / "probe.cpp"
        source.write_text(code)
        try:
            self.compiler.compile([str(source)], self.build_temp, extra_postargs=flags)
        except CompileError:
            return False
        return True

    def copy_file(self, source: str, target: str, *args, **options) -> tuple[str, bool]:
        Path(target).parent.mkdir(exist_ok=True)  # A build's subfolder is not in the source.
        return super().copy_file(source, target, *args, **options)


SOURCES = sorted(ROOT.rglob("*.pyx"))
stage_declarations()
setup(
    ext_modules=cythonize(
        [
            Extension(RUNTIME, [str(ROOT / "memory_views.c")], extra_compile_args=["-g0"]),
            *(extension(dotted(source), source) for source in SOURCES),
        ],
        build_dir=str(GENERATED),
        include_path=[str(STAGED)],
        shared_utility_qualified_name=RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
