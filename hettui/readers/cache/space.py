"""The room that the cache takes: what is in it, its cap, and clearing it.

The cache may be in a folder that holds the user's own files, so nothing is listed or removed
without proof that hettui made it: a signed name, or a manifest whose checksum holds.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hettui.core.errors import InputError
from hettui.core.paths import cache_dir
from hettui.core.scratch import is_signed, remove_abandoned, scratch_folder
from hettui.flows.arrow_directory import SUFFIX
from hettui.readers.cache.writers import checksum

MANIFEST = "manifest.json"
_ENTRY_NAME = re.compile(r"[0-9a-f]{32,40}")
_DEFAULT_GIGABYTES = 10.0


@dataclass(frozen=True)
class Entry:
    """One parsed dataset in the cache."""

    folder: Path
    bytes: int
    used: float
    """When it was last opened, in seconds since 1970."""

    def contents(self) -> tuple[list[str], int]:
        """The files that it was read from, and its rows. Nothing if damaged."""
        manifest = read_manifest(self.folder)
        return (manifest["paths"], sum(manifest["sizes"])) if manifest else ([], 0)

    def remove(self) -> bool:
        """Remove it, and say whether it is gone."""
        remove_entry(self.folder)
        return not os.path.lexists(self.folder / MANIFEST)


def entries_folder() -> Path:
    """Where the entries are."""
    return cache_dir() / "flows"


def entries() -> list[Entry]:
    """The entries that this user can read, the latest used first."""
    found = []
    with suppress(OSError):
        for folder in filter(_is_entry, entries_folder().iterdir()):
            with suppress(OSError):  # another process may remove it meanwhile
                size = sum(file.stat().st_size for file in folder.iterdir())
                found.append(Entry(folder, size, folder.stat().st_mtime))
    return sorted(found, key=lambda entry: -entry.used)


def in_entry(file: Path) -> bool:
    """Whether `file` is part of an entry, as when the cache lies inside a folder of data."""
    return _is_entry(file.parent)


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """What the entry in `folder` says of itself. None if that is missing or damaged."""
    with suppress(OSError, ValueError):
        stated, _, text = (folder / MANIFEST).read_bytes().partition(b"\n")
        if int(stated) == checksum(text):
            return dict(json.loads(text))
    return None


def remove_entry(folder: Path) -> None:
    """Remove an entry's own files. A process that has them open keeps its mapped pages."""
    with suppress(OSError):
        if _is_entry(folder):
            for file in [*folder.glob(f"*{SUFFIX}"), folder / MANIFEST]:
                file.unlink(missing_ok=True)
            folder.rmdir()


@contextmanager
def cache_scratch() -> Iterator[Path]:
    """A scratch folder beside the entries; a temporary one if the cache cannot be written."""
    with ExitStack() as stack:
        try:
            cache_dir().mkdir(0o700, parents=True, exist_ok=True)
            entries_folder().mkdir(0o700, exist_ok=True)
            folder = stack.enter_context(scratch_folder(entries_folder()))
        except OSError:
            folder = stack.enter_context(scratch_folder())
        yield folder


def tidy() -> None:
    """Remove what killed processes left half done, in the cache and anywhere else."""
    remove_abandoned(entries_folder())
    remove_abandoned()


def trim(newest: Path) -> None:
    """Remove the entries used longest ago until the rest fit."""
    room = capacity()
    for entry in entries():
        room -= entry.bytes
        if room < 0 and entry.folder != newest:
            entry.remove()


def capacity() -> float:
    """The cache's cap, in bytes."""
    given = os.environ.get("HETTUI_CACHE_GB") or _DEFAULT_GIGABYTES
    try:
        return float(given) * 1e9
    except ValueError:
        raise InputError(f"HETTUI_CACHE_GB is {given!r}", "Set it to a number") from None


def _is_entry(folder: Path) -> bool:
    if not _ENTRY_NAME.fullmatch(folder.name) or folder.is_symlink():
        return False
    return is_signed(folder.name) or read_manifest(folder) is not None
