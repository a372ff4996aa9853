"""The files behind the paths that a user gave, in the order in which they are read."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hettui.core.errors import InputError
from hettui.flows.origin import Stamps

STDIN = Path("-")
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TABLE_NOTES = ("_SUCCESS", "_metadata", "_common_metadata", "_temporary")  # Spark's and Dask's
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_HOURS = ("morning", "afternoon")
_WORD = re.compile(f"([0-9]+|{'|'.join(_DAYS + _HOURS)})")


@dataclass(frozen=True)
class File:
    """A path to read, with the name that the user knows it by."""

    path: Path
    name: str
    """What messages call it."""
    depth: int = 0
    """How many folders down it was found; 0 if the user named it."""

    @cached_property
    def real(self) -> Path:
        """Its absolute path, with no links."""
        return self.path.resolve()

    @cached_property
    def is_stream(self) -> bool:
        """Whether it can be read only once, as standard input and pipes can."""
        return self.path == STDIN or not self.path.is_file()


def list_files(paths: Sequence[Path]) -> list[File]:
    """Each file once, in natural name order."""
    if not paths:
        raise InputError("no file was given", "Name a file, a folder or - for standard input")
    found: dict[Path, File] = {}
    for path in paths:
        for file in _files_at(path.expanduser() if str(path).startswith("~/") else path):
            found.setdefault(file.real, file)
    return sorted(found.values(), key=lambda file: natural_key(file.name))


def stamps_of(files: Sequence[File]) -> Stamps:
    """The size and the time of change of each file."""
    stats = {str(file.real): file.path.stat() for file in files if not file.is_stream}
    return {path: (stat.st_size, stat.st_mtime_ns) for path, stat in stats.items()}


def natural_key(name: str) -> list[tuple[int, str]]:
    """Sorts `2` before `10`, Monday before Friday and morning before afternoon."""
    words = _WORD.split(name.casefold())
    return [(_rank(word), "") if place % 2 else (0, word) for place, word in enumerate(words)]


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that systems and editors keep for themselves."""
    return name.startswith((".", "~$", "__MACOSX")) or name in _TABLE_NOTES


@contextmanager
def naming_os_errors() -> Iterator[None]:
    """Turn the system's refusal to read a file, or to hold its flows, into an `InputError`."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            fix = "Free some space, or point HETTUI_CACHE_DIR and TMPDIR at a larger disk"
            raise InputError("the disk has no room for the parsed flows", fix) from error
        cause = f"cannot be read ({error.strerror or error})"
        fix = "Check the path and its permissions"
        raise InputError(cause, fix, str(error.filename or "")) from error


def _rank(word: str) -> int:
    return int(word[:30]) if word.isdigit() else (_DAYS + _HOURS).index(word)


def _files_at(path: Path) -> list[File]:
    if path == STDIN:
        return [File(path, "standard input")]
    if not path.exists():
        raise InputError("does not exist", "Check the path", str(path))
    if not path.is_dir():
        return [File(path, str(path))]
    files = list(_walk(path))
    if not files:
        raise InputError("is a folder with no files in it", "Check the path", str(path))
    return files


def _walk(top: Path) -> Iterator[File]:
    def refuse(error: OSError) -> None:
        raise error

    # Links are followed, as to zeekctl's `current`, but never to a folder seen or one above.
    seen = {top.resolve(), *top.resolve().parents}
    for folder, folders, names in os.walk(top, onerror=refuse, followlinks=True):
        unseen = []
        for name in sorted(folders, key=lambda name: Path(folder, name).is_symlink()):
            if not is_hidden(name) and (real := Path(folder, name).resolve()) not in seen:
                seen.add(real)
                unseen.append(name)
        folders[:] = unseen
        depth = len(Path(folder).relative_to(top).parts) + 1
        for path in (Path(folder, name) for name in names if not is_hidden(name)):
            if path.is_file():
                yield File(path, str(path), depth)
