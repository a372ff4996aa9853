"""Where numba keeps each kernel: beside its source if that is writable, or else in the cache.

A folder is named for the kernel, for its variant (what differs between processes that may run
side by side), and for the version of its source.
"""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from hettui.core.paths import cache_dir

_FOLDER = re.compile(r"(hettui-\w+-[0-9a-f]{16})-[0-9a-f]{16}")
_NUMBA_FILE = re.compile(r".+\.nb[ic](\.tmp\.[0-9a-f]+)?")
_IDLE_SECONDS = 30 * 24 * 3600


def kernel_folder(source: Path, name: str, variant: str, version: str) -> Path | None:
    """A writable folder of this user's, or None. Its files are code, so no other's will do."""
    for parent in (source.with_name("__pycache__"), cache_dir() / "kernels"):
        with suppress(OSError):
            parent.parent.mkdir(0o700, parents=True, exist_ok=True)  # the cache is private
            parent.mkdir(exist_ok=True)
            folder = parent / f"hettui-{name}-{variant}-{version}"
            if _is_ours(parent):
                if not folder.exists():
                    _prune(folder)
                folder.mkdir(0o700, exist_ok=True)
                if _is_ours(folder):
                    os.utime(folder)
                    return folder
    return None


def discard(folder: Path) -> None:
    """Remove numba's files from a kernel's folder, and the folder unless it holds others."""
    for place, _, names in os.walk(folder, topdown=False):
        with suppress(OSError):
            for name in filter(_NUMBA_FILE.fullmatch, names):
                Path(place, name).unlink()
            Path(place).rmdir()


def _is_ours(folder: Path) -> bool:
    return folder.stat().st_uid == os.geteuid() and os.access(folder, os.W_OK)


def _prune(new: Path) -> None:
    """Discard the versions that `new` replaces, and any kernel that has long been idle."""
    for folder in new.parent.iterdir():
        named = _FOLDER.fullmatch(folder.name)
        if named and folder != new and not folder.is_symlink():
            with suppress(OSError):
                idle = time.time() - folder.stat().st_mtime > _IDLE_SECONDS
                if idle or new.name.startswith(named[1]):
                    discard(folder)
