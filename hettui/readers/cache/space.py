"""The room that the cache takes: what is in it, its cap, and clearing it."""

import fcntl
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hettui.core.errors import InputError
from hettui.core.paths import cache_dir

MANIFEST = "manifest.json"
_DRAFT = "draft-"
_LOCK = "drafts.lock"
_DEFAULT_GIGABYTES = 10.0


@dataclass(frozen=True)
class Entry:
    folder: Path
    bytes: int
    used: float
    """When it was last opened, in seconds since 1970."""

    def contents(self) -> tuple[list[str], int]:
        """The files that it was read from, and its rows. Nothing if damaged."""
        with suppress(OSError, ValueError, KeyError):
            manifest = json.loads((self.folder / MANIFEST).read_bytes().partition(b"\n")[2])
            return manifest["paths"], sum(manifest["sizes"])
        return [], 0

    def remove(self) -> None:
        """A process that has it open keeps its mapped pages."""
        shutil.rmtree(self.folder, ignore_errors=True)


def entries_folder() -> Path:
    return cache_dir() / "flows"


def entries() -> list[Entry]:
    """The latest used first."""
    found = []
    for folder in entries_folder().glob("*"):
        if folder.name.startswith(_DRAFT):
            continue
        with suppress(OSError):  # another process may remove it meanwhile
            size = sum(file.stat().st_size for file in folder.iterdir())
            found.append(Entry(folder, size, folder.stat().st_mtime))
    return sorted(found, key=lambda entry: -entry.used)


@contextmanager
def scratch_folder(*, in_cache: bool) -> Iterator[Path]:
    """A private folder beside the entries; a temporary one if the cache cannot be written."""
    with ExitStack() as stack:
        folder = None
        if in_cache:
            with suppress(OSError):
                cache_dir().mkdir(0o700, parents=True, exist_ok=True)
                entries_folder().mkdir(0o700, exist_ok=True)
                remove_abandoned()
                fcntl.flock(stack.enter_context((cache_dir() / _LOCK).open("a+")), fcntl.LOCK_SH)
                folder = tempfile.mkdtemp(prefix=_DRAFT, dir=entries_folder())
        folder = folder or tempfile.mkdtemp(prefix="hettui-")
        try:
            yield Path(folder)
        finally:
            for _ in range(3):  # after a failure, a task on the pool may still add a file
                shutil.rmtree(folder, ignore_errors=True)


def remove_abandoned() -> None:
    """Whoever has a draft shares the lock, and the system releases it when a process dies."""
    with suppress(OSError), (cache_dir() / _LOCK).open("r+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for folder in entries_folder().glob(f"{_DRAFT}*"):
            shutil.rmtree(folder, ignore_errors=True)


def trim(newest: Path) -> None:
    """Remove the entries used longest ago until the rest fit."""
    room = capacity()
    for entry in entries():
        room -= entry.bytes
        if room < 0 and entry.folder != newest:
            entry.remove()


def capacity() -> float:
    given = os.environ.get("HETTUI_CACHE_GB") or _DEFAULT_GIGABYTES
    try:
        return float(given) * 1e9
    except ValueError:
        raise InputError(f"HETTUI_CACHE_GB is {given!r}", "Set it to a number") from None
