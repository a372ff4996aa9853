"""Private folders for work in progress, which outlive neither their block nor a killed process.

A scratch folder's name ends in a checksum of the rest, which proves that hettui made it. Its maker
holds a lock inside it, which the system releases when a process dies. One that is made outside the
temporary folder has a link there, by which any later run finds it.
"""

import fcntl
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hettui.core.interrupts import uninterrupted

_PREFIX = ".hettui-"
_LOCK = ".lock"
_in_use: set[Path] = set()
os.register_at_fork(after_in_child=_in_use.clear)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new private folder in `parent`, or in the temporary folder, for as long as the block."""
    parent = (parent or Path(tempfile.gettempdir())).absolute()
    remove_abandoned(parent)
    with ExitStack() as stack:
        with uninterrupted():
            folder = _claim(parent, stack)
            with suppress(OSError):
                _link_to(folder).symlink_to(folder)
        yield folder


def remove_abandoned(parent: Path | None = None) -> None:
    """Remove the scratch folders of dead processes from `parent`, or from the temporary folder."""
    with suppress(OSError):
        for path in (parent or Path(tempfile.gettempdir())).glob(f"{_PREFIX}*"):
            with suppress(OSError):
                _remove_if_abandoned(path)


def remove_own_scratch() -> None:
    """Remove the folders that this process is using, before an exit that unwinds no thread."""
    for folder in list(_in_use):
        _remove(folder)


def signed(name: str) -> str:
    """`name` and then its checksum, which nobody else would call a file."""
    return f"{name}{zlib.crc32(os.fsencode(name)):08x}"


def is_signed(name: str) -> bool:
    """Whether `signed` gave this name."""
    return len(name) > 8 and name == signed(name[:-8])


def _link_to(folder: Path) -> Path:
    return Path(tempfile.gettempdir(), folder.name)


def _claim(parent: Path, stack: ExitStack) -> Path:
    """Another run may clear a folder in the moment before it is locked, and then we try again."""
    while True:
        folder = parent / signed(_PREFIX + os.urandom(6).hex())
        _in_use.add(folder)
        stack.callback(_remove, folder)
        folder.mkdir(0o700)
        with suppress(FileNotFoundError):
            lock = stack.enter_context((folder / _LOCK).open("a"))
            with suppress(OSError):  # where there are no locks, no other run gets one either
                fcntl.flock(lock, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(lock.fileno()), (folder / _LOCK).stat()):
                return folder


def _remove_if_abandoned(path: Path) -> None:
    folder = path.readlink() if path.is_symlink() else path
    if not is_signed(path.name) or folder.name != path.name or path.lstat().st_uid != os.geteuid():
        return
    if not os.path.lexists(folder):
        path.unlink()
    elif not folder.is_symlink() and folder.stat().st_uid == os.geteuid():
        with (folder / _LOCK).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(folder)


def _remove(folder: Path) -> None:
    with uninterrupted():
        for _ in range(3):  # after a failure, a task on the pool may still add a file
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            _link_to(folder).unlink()
        _in_use.discard(folder)
