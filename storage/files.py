"""Safe writes, and the files that ship with the package."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import shabaka.data

DATA = Path(shabaka.data.__file__).parent
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# Characters of the target's name in the temporary one, which must fit in 255 bytes.
_NAME_KEPT = 60
_DESCRIPTOR_FOLDERS = "/dev/fd", "/proc/*/fd", "/proc/*/task/*/fd"
_MOST_LINKS = 40  # As in Linux.


def data_file(name: str) -> Path:
    return DATA / name


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether this is a device, a pipe or an open descriptor, which must never be replaced."""
    return bool(_descriptor(Path(path))) or (Path(path).exists() and not Path(path).is_file())


def _descriptor(path: Path) -> Path | None:
    """The entry of /dev/fd or /proc/PID/fd that a name such as /dev/stdout leads to."""
    for _ in range(_MOST_LINKS):
        folder = Path(os.path.realpath(path.parent))
        if path.name.isdecimal() and any(map(folder.match, _DESCRIPTOR_FOLDERS)):
            return folder / path.name
        if not path.is_symlink():
            return None
        path = folder / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), os.fspath(path))


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that becomes `path` if the block succeeds. A stream is written through."""
    descriptor = _descriptor(Path(path))
    if descriptor and descriptor.exists() and descriptor.parent == Path("/dev/fd").resolve():
        # Opening it by name would lose the position that it shares with the shell.
        with open(path, "wb", opener=lambda *_: os.dup(int(descriptor.name))) as file:
            yield file
    elif is_stream(path):
        with Path(path).open("ab") as file:
            yield file
    else:
        with _replacing(path) as temporary, temporary.open("wb") as file:
            yield file


@contextmanager
def _replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    target = Path(path).resolve()
    # The name ends as the target's does, since the suffix picks the compression.
    temporary = target.with_name(f".{os.urandom(4).hex()}.{target.name[-_NAME_KEPT:]}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        yield temporary
        # A network disk says that it is full only now, and a crash must not empty the target.
        with temporary.open("ab") as file:
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        cause = f"{error.strerror}, so nothing was written; make room, or write elsewhere"
        raise OSError(error.errno, cause, os.fspath(path)) from None
    finally:
        temporary.unlink(missing_ok=True)
