"""The Cython kernels, in the build that suits this CPU."""

import importlib
import os
from typing import TYPE_CHECKING

try:
    import shabaka.parser_ext.kernels as kernels
except ModuleNotFoundError as error:
    raise ImportError(
        "this is Shabaka's source folder, and its kernels are not built; "
        "run `pip install -e .` here, or start Python in another folder"
    ) from error

if not TYPE_CHECKING and kernels.cpu_has_avx2() and not os.environ.get("SHABAKA_NO_AVX2"):
    kernels = importlib.import_module("shabaka.parser_ext.kernels_avx2")

__all__ = ["kernels"]
