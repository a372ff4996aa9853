"""Whole lines from a log that is still being written: a file that may be rotated, or a stream."""

import os
import re
import select
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

CHUNK_BYTES = 8 << 20
"""The most that is read at once, and so the longest line."""
_TAIL_BYTES = 1024
_ZEEK_TOP = b"#separator"
_ROTATED = r"[._-]\d[\d._:T-]*"
"""What rotation adds to a name: a number or a date."""


class Chunk(NamedTuple):
    data: bytes
    from_top: bool


class StreamFollower:
    """Standard input or a named pipe. What was read cannot be read again."""

    place = None

    def __init__(self, path: Path) -> None:
        self.file = sys.stdin.buffer if path == Path("-") else path.open("rb")
        self.held = b""
        self.ended = False
        self.started = False

    def poll(self) -> Chunk | None:
        pieces = [self.held]
        size = len(self.held)
        # A busy writer refills a pipe within moments, and small batches are slow.
        while (
            not self.ended and size < CHUNK_BYTES and select.select([self.file], [], [], 0.002)[0]
        ):
            pieces.append(os.read(self.file.fileno(), CHUNK_BYTES))
            size = size + len(pieces[-1])
            self.ended = not pieces[-1]
            if len(pieces) > 500:
                break
        data = b"".join(pieces)
        cut = _whole_lines(data) or len(data) * self.ended
        self.held = data[cut:]
        from_top = not self.started or data.startswith(_ZEEK_TOP)
        self.started |= cut > 0
        return Chunk(data[:cut], from_top) if cut else None

    def close(self) -> None:
        if self.file is not sys.stdin.buffer:
            self.file.close()


class FileFollower:
    """Knows its place by the bytes just before it, which outlive renaming and copying."""

    ended = False

    def __init__(self, path: Path, note: Callable[[str], None]) -> None:
        self.path = path
        self.note = note
        self.file: IO[bytes] = path.open("rb", buffering=0)
        self.offset = 0
        self.tail = b""

    @property
    def place(self) -> list[Any]:
        return [self.offset, self.tail.hex(), os.fstat(self.file.fileno()).st_ino]

    def go_to(self, place: list[Any]) -> None:
        self.offset = int(place[0])
        self.tail = bytes.fromhex(place[1])
        if not self._holds_place(self.file):
            self._find_place(int(place[2]))

    def poll(self) -> Chunk | None:
        """Once `ended` is set, a last line counts without its line break."""
        replaced = self._replaced()  # asked first, so that the old file's last lines are seen
        self.file.seek(self.offset - len(self.tail))
        data = self.file.read(len(self.tail) + CHUNK_BYTES)
        if not data.startswith(self.tail):
            self._find_place(None)
            return self.poll()
        data = data[len(self.tail) :]
        cut = _whole_lines(data) or len(data) * (replaced or self.ended)
        if cut:
            chunk = Chunk(data[:cut], self.offset == 0 or data.startswith(_ZEEK_TOP))
            self.offset += cut
            self.tail = (self.tail + chunk.data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            return chunk
        if replaced:
            self.note(f"{self.path} was rotated; following the new file")
            self._open(self._successor())
            self.offset = 0
            self.tail = b""
            return self.poll()
        return None

    def close(self) -> None:
        self.file.close()

    def _replaced(self) -> bool:
        """Whether another file has the name, and the writer has moved to it."""
        try:
            named = self.path.stat()
        except FileNotFoundError:
            return False
        return named.st_size > 0 and not os.path.samestat(named, os.fstat(self.file.fileno()))

    def _successor(self) -> Path:
        """The file written after this one. The log may have been rotated more than once since."""
        finished = os.fstat(self.file.fileno()).st_mtime_ns
        later = []
        for other in self.path.parent.iterdir():
            if re.fullmatch(re.escape(self.path.name) + _ROTATED, other.name) and other.is_file():
                with suppress(OSError), other.open("rb") as file:
                    status = other.stat()
                    is_copy = self.tail and self._holds_place(file)
                    if status.st_size and status.st_mtime_ns > finished and not is_copy:
                        later.append((status.st_mtime_ns, other))
        return min(later)[1] if later else self.path

    def _find_place(self, inode: int | None) -> None:
        """Go on in the renamed file or in a rotation's copy, or else from the top."""
        for other in sorted(self.path.parent.iterdir()):
            with suppress(OSError):
                related = other.name.startswith(self.path.name) or other.stat().st_ino == inode
                if related and other.is_file():
                    with other.open("rb") as file:
                        if self._holds_place(file):
                            return self._open(other)
        self.note(f"{self.path} was truncated or replaced; reading it from the top")
        self.offset = 0
        self.tail = b""
        return None

    def _holds_place(self, file: IO[bytes]) -> bool:
        file.seek(self.offset - len(self.tail))
        return file.read(len(self.tail)) == self.tail

    def _open(self, path: Path) -> None:
        old = self.file
        self.file = path.open("rb", buffering=0)
        old.close()


def _whole_lines(data: bytes) -> int:
    """How much of `data` to pass on: its whole lines, up to where another Zeek log starts.

    An endless line goes as it is, to be counted as bad.
    """
    next_log = b"#" in data and data.find(b"\n" + _ZEEK_TOP) + 1
    return next_log or data.rfind(b"\n") + 1 or len(data) * (len(data) >= CHUNK_BYTES)
