"""Safe writes, and the files that ship with the package."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import shabaka.data


def data_file(name: str) -> Path:
    return Path(shabaka.data.__file__).with_name(name)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary name to write to, which becomes `path` if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A device or a pipe must be written to, never replaced.
        return
    target = Path(path).resolve()
    # The name ends as the target's does, since the suffix picks the compression.
    temporary = target.with_name(f".{os.urandom(4).hex()}.{target.name}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
