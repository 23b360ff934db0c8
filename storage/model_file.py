"""The model file: a safetensors file with a versioned JSON header and a checksum."""

import json
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from shabaka.storage.files import writing
from shabaka.storage.section import DAMAGE, ModelError, Section, require, unpacking

FORMAT_VERSION = 1

Loaded = TypeVar("Loaded")
Arrays = dict[str, NDArray[Any]]


def write_model(path: str | os.PathLike[str], root: Section) -> None:
    arrays: Arrays = {}
    layout = _flatten(root, "", arrays)
    header = {"version": FORMAT_VERSION, "checksum": _checksum(layout, arrays), "root": layout}
    content = safetensors.numpy.save(arrays, {"shabaka": json.dumps(header)})
    with writing(path) as file:
        file.write(content)


def read_model(path: str | os.PathLike[str], build: Callable[[Section], Loaded]) -> Loaded:
    """Map a model file and pass it to `build`, whose failures count as damage."""
    Path(path).open("rb").close()  # The library's own errors do not name the file.
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["shabaka"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version = header["version"]
    except (safetensors.SafetensorError, OSError, *DAMAGE) as error:
        raise ModelError(
            f"{path}: not a Shabaka model, or a truncated one; "
            "give a file that `shabaka train` wrote"
        ) from error
    if version != FORMAT_VERSION:
        raise ModelError(
            f"{path}: the model has format version {version} and this release reads "
            f"version {FORMAT_VERSION}; upgrade Shabaka"
        )
    with unpacking(path):
        require(header["checksum"] == _checksum(header["root"], arrays), "the checksum differs")
        return build(_unflatten(header["root"], "", arrays))


def _flatten(section: Section, prefix: str, arrays: Arrays) -> dict[str, Any]:
    for name, array in section.arrays.items():
        arrays[prefix + name] = np.ascontiguousarray(array)
    parts = {
        name: _flatten(part, f"{prefix}{name}/", arrays) for name, part in section.parts.items()
    }
    return {"meta": section.meta, "arrays": list(section.arrays), "parts": parts}


def _unflatten(layout: dict[str, Any], prefix: str, arrays: Arrays) -> Section:
    return Section(
        layout["meta"],
        {name: arrays[prefix + name] for name in layout["arrays"]},
        {
            name: _unflatten(part, f"{prefix}{name}/", arrays)
            for name, part in layout["parts"].items()
        },
    )


def _checksum(layout: dict[str, Any], arrays: Arrays) -> int:
    checksum = zlib.crc32(json.dumps(layout).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum
