"""Where rotation puts a log's earlier files, and how one of them is read."""

import os
import re
import stat
from contextlib import ExitStack, suppress
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

from hettui.core.errors import InputError
from hettui.readers.io.sources import Source, naming_damage

FINGERPRINT_LINES = 20
"""A file is known by this many first lines, which outlive renaming, copying and compression."""
_FINGERPRINT_BYTES = 256 << 10
_BLOCK_BYTES = 16 << 10
_COMPRESSED = r"\.(?:gz|bz2|xz|zst|lz4|zip|Z)"
_NUMBER_OR_DATE = r"[._-]\d[\d._:T-]*"
_DATE = r"[._-]+(?:\d{4}|\d\d[:_-]\d\d)[\d._:T+-]*"
_DAY_FOLDER = re.compile(r"\d{4}-\d\d-\d\d")


class ListedFile(NamedTuple):
    """A file as a listing of its folder found it."""

    path: Path
    inode: tuple[int, int]
    size: int
    modified: int
    """In nanoseconds."""
    is_rotated: bool
    """Whether rotation gives such a name. If not, it may still be the log, renamed by hand."""

    @property
    def stamp(self) -> tuple[tuple[int, int], int, int]:
        """What stays the same for as long as the content does."""
        return self.inode, self.size, self.modified


def is_rotation_of(log: Path, name: str) -> bool:
    """Whether logrotate, Zeek or zeekctl would give `name` to an earlier file of `log`."""
    after = re.escape(log.name) + _NUMBER_OR_DATE
    within = rf"{re.escape(log.stem)}(?:\.\d+|{_DATE}){re.escape(log.suffix)}"
    packed = re.escape(log.name) + _COMPRESSED
    return bool(re.fullmatch(f"(?:{after}|{within})(?:{_COMPRESSED})?|{packed}", name))


def earlier_files(log: Path, since: int, inode: int | None = None) -> list[ListedFile]:
    """The log's rotated files that were modified at or after `since`, oldest first.

    Before them come the files beside it that start with its name or have its old `inode`.
    """
    found = []
    for folder in _folders(log, since):
        for entry in _entries(folder):
            is_rotated = is_rotation_of(log, entry.name)
            is_related = entry.name.startswith(log.name) or entry.inode() == inode
            if is_rotated or (is_related and folder == log.parent and entry.name != log.name):
                with suppress(OSError):
                    status = entry.stat()
                    if stat.S_ISREG(status.st_mode) and status.st_mtime_ns >= since:
                        facts = inode_of(status), status.st_size, status.st_mtime_ns
                        found.append(ListedFile(Path(entry.path), *facts, is_rotated))
    return _oldest_first(log, found)


def inode_of(status: os.stat_result) -> tuple[int, int]:
    """What tells one file on this machine from every other."""
    return status.st_dev, status.st_ino


def _folders(log: Path, since: int) -> list[Path]:
    """zeekctl writes in `spool/NODE`, links `logs/current` to it, and archives in `logs/DAY`."""
    home = log.parent.absolute()
    folders = [log.parent, log.parent / "log-queue"]
    if home.name == "current":
        archive = home.parent
    elif home.parent.name == "spool":
        archive = home.parent.parent / "logs"
    else:
        return folders
    for entry in _entries(archive):
        with suppress(OSError):
            if _DAY_FOLDER.fullmatch(entry.name) and entry.stat().st_mtime_ns >= since - 10**14:
                folders.append(Path(entry.path))  # a day's grace, as a file outlasts its making
    return folders


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _oldest_first(log: Path, files: list[ListedFile]) -> list[ListedFile]:
    """By the dates in their names if all have one, since compressing may give a file a new time."""
    marks = {file: _digits_in_name(log, file.path) for file in files}
    all_dated = all(len(marks[file]) >= 6 for file in files if file.is_rotated)

    def age(file: ListedFile) -> tuple[bool, str, int, int]:
        date = marks[file][:14] if all_dated else ""
        return file.is_rotated, date, file.modified, -int(marks[file] or 0)

    return sorted(files, key=age)


def _digits_in_name(log: Path, path: Path) -> str:
    """The number or date that rotation gave a file. zeekctl puts the day in the folder's name."""
    mark = re.sub(f"{_COMPRESSED}$", "", path.name).removeprefix(log.stem)
    mark = mark.replace(log.suffix, "", 1)
    if path.parent != log.parent and _DAY_FOLDER.fullmatch(path.parent.name):
        mark = path.parent.name + mark
    return re.sub(r"\D", "", mark)


class LogFile:
    """An open file of a log, plain or compressed. It can be read after it is renamed or deleted."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: InputError | None = None
        """Why a compressed file could not be read to its end."""
        self.start = 0
        """Where its lines begin. A writer that keeps its place after a truncation leaves zeros."""
        self._file = path.open("rb", buffering=0)
        self.inode = inode_of(self.status)
        descriptor = Path(f"/dev/fd/{self._file.fileno()}")  # the name may pass to another file
        self._source = Source(str(path), descriptor, self.status.st_size, start=self._file.read(8))
        self.is_compressed = self._source.is_packed()
        self._fingerprint = b""
        self._unpacking = ExitStack()
        self._stream: BufferedReader | None = None
        self._window = bytearray()
        self._window_start = 0

    @property
    def status(self) -> os.stat_result:
        """Its size, times and links as they are now."""
        return os.fstat(self._file.fileno())

    @property
    def is_unreadable(self) -> bool:
        """Whether it is compressed in a way that hettui cannot undo."""
        return not self.is_compressed and bool(re.fullmatch(_COMPRESSED, self.path.suffix))

    def fingerprint(self) -> bytes:
        """Its first lines, as far as they are written."""
        if self.is_compressed and self._fingerprint:
            return self._fingerprint  # or each batch would unpack it from the start
        if self.read(0, 1) != b"\0":
            self.start = 0
        while (block := self.read(self.start, _BLOCK_BYTES)).startswith(b"\0"):
            self.start += len(block) - len(block.lstrip(b"\0"))
        if block.count(b"\n") < FINGERPRINT_LINES:
            block = self.read(self.start, _FINGERPRINT_BYTES)
        lines = block.split(b"\n", FINGERPRINT_LINES)
        rest = len(lines[-1]) if len(lines) > FINGERPRINT_LINES else 0
        self._fingerprint = block[: len(block) - rest]
        return self._fingerprint

    def read(self, offset: int, size: int) -> bytes:
        """Up to `size` bytes of the text, from `offset`."""
        if not self.is_compressed:
            return os.pread(self._file.fileno(), size, offset)
        try:
            with naming_damage(str(self.path)):
                self._unpack(offset, offset + size)
        except InputError as error:
            self.damage = error
        return bytes(self._window[offset - self._window_start :][:size])

    def close(self) -> None:
        """Let go of the file."""
        self._unpacking.close()
        self._file.close()

    def _unpack(self, start: int, stop: int) -> None:
        """Move the window over these bytes. A compressed stream goes only forwards."""
        if self._stream is None or start < self._window_start:
            self._unpacking.close()
            self._window.clear()
            self._window_start = 0
            self._file.seek(0)
            self._stream = self._unpacking.enter_context(self._source.open())
        while self._window_start + len(self._window) < stop:
            block = self._stream.read1(_BLOCK_BYTES)
            if not block:
                break
            self._window += block
            passed = min(start - self._window_start, len(self._window))
            del self._window[:passed]
            self._window_start += passed
