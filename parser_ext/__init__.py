"""The Cython kernels, a folder for each job, in the build that suits this processor."""

import os
from collections.abc import MutableSequence
from itertools import takewhile
from pathlib import Path

try:
    from shabaka.parser_ext.processor import runnable_builds
except ModuleNotFoundError as error:
    raise ImportError(
        "this is Shabaka's source folder, and its kernels are not built; "
        "run `pip install -e .` here, or start Python in another folder"
    ) from error


def prefer_vector_builds(path: MutableSequence[str]) -> None:
    """Have a job's package look in each build's subfolder first, the widest before the others.

    A module has one name in every build. SHABAKA_NO_AVX2 rules out that build and all wider.
    """
    folder = Path(path[0])
    for build in takewhile(_is_allowed, runnable_builds()):
        path.insert(0, str(folder / build))


def _is_allowed(build: str) -> bool:
    return not os.environ.get(f"SHABAKA_NO_{build.upper()}")
