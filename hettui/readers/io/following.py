"""Whole lines from a log that is still being written: a file that may be rotated, or a stream."""

import hashlib
import os
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hettui.readers.io.files import STDIN
from hettui.readers.io.rotation import (
    FINGERPRINT_LINES,
    ListedFile,
    LogFile,
    earlier_files,
    inode_of,
)

CHUNK_BYTES = 8 << 20
"""The most that is read at once, and so the longest line."""
_TAIL_BYTES = 1024
_MOST_CURSORS = 8
_MOST_OPEN_FILES = 4
_MOST_REMEMBERED = 256
_QUIET_SECONDS = 3600
"""A rotated file is held open for its writer until it has been quiet for this long."""
_COMPRESSING_SECONDS = 60

Checkpoint = dict[str, Any]
"""How far a log has been read, as JSON."""


class Chunk(NamedTuple):
    """Consecutive lines of one file."""

    data: bytes
    from_top: bool
    """Whether they are its first."""
    file: int = 0
    """Which of the log's files they are from, counted as they were met."""


class StreamFollower:
    """Follows standard input or a named pipe. What was read cannot be read again."""

    checkpoint = None

    def __init__(self, path: Path) -> None:
        self.ended = False
        self._file = sys.stdin.buffer if path == STDIN else path.open("rb")
        self._unfinished = b""
        self._started = False

    def poll(self) -> Chunk | None:
        """The lines that have come since the last call, if any."""
        pieces = [self._unfinished]
        size = len(self._unfinished)
        # A busy writer refills a pipe within moments, and small batches are slow.
        while not self.ended and size < CHUNK_BYTES and len(pieces) <= 500 and self._has_more():
            pieces.append(os.read(self._file.fileno(), CHUNK_BYTES))
            size += len(pieces[-1])
            self.ended = not pieces[-1]
        data = b"".join(pieces)
        cut = len(data) if self.ended else _whole_lines(data)
        self._unfinished = data[cut:]
        if not cut:
            return None
        chunk = Chunk(data[:cut], from_top=not self._started)
        self._started = True
        return chunk

    def close(self) -> None:
        """Let go of the pipe."""
        if self._file is not sys.stdin.buffer:
            self._file.close()

    def _has_more(self) -> bool:
        return bool(select.select([self._file], [], [], 0.002)[0])


@dataclass(eq=False)
class _Cursor:
    """How far one file's content has been read, under whatever name."""

    file: int
    fingerprint: bytes
    offset: int
    tail: bytes = b""
    """The bytes just before `offset`."""
    complete: bool = False
    """Whether it was read to the end of a compressed copy."""
    unfinished: bytes = b""
    """The bytes after `offset`, which no line break ends yet."""


class FileFollower:
    """Follows a file through rotation, and gives each of its lines once.

    Names and inodes only say where to look. A file is known by its content: its first lines, and
    the bytes before the place that was reached. `note` is told of whatever may be lost.
    """

    def __init__(self, path: Path, note: Callable[[str], None]) -> None:
        self.path = path
        self.ended = False
        """Once this is set, the last line counts without its line break."""
        self._note = note
        self._cursors: list[_Cursor] = []
        """The last is that of the newest file."""
        self._since = 0
        """Rotated files that were modified before this are of no interest."""
        self._done: dict[str, int] = {}
        """Rotated files that were read, or came before the start: digest and modification time."""
        self._unchanged: dict[object, bytes] = {}
        """By stamp, the files that need no second look, with the tail that each ends in."""
        self._open: dict[tuple[int, int], LogFile] = {}
        self._inode: int | None = None
        self._must_search = True
        self._tails_found: set[bytes] = set()
        self._said: set[str] = set()

    @property
    def checkpoint(self) -> Checkpoint:
        """What `resume` needs to go on from here."""
        return {
            "cursors": [
                [one.file, one.fingerprint.hex(), one.offset, one.tail.hex(), one.complete]
                for one in self._cursors
            ],
            "since": self._since,
            "done": dict(self._done),
            "inode": self._inode,
        }

    @property
    def is_whole(self) -> bool:
        """Whether the file at `path` still holds every line that was read."""
        if len(self._cursors) != 1:
            return not self._cursors
        with suppress(OSError), closing(LogFile(self.path)) as file:
            return _holds(file, self._cursors[0])
        return False

    def start(self) -> None:
        """Begin at the top of the file, and pass over those that are rotated already."""
        self.path.open("rb").close()
        times = sorted(file.modified for file in earlier_files(self.path, 0))
        if len(times) > _MOST_CURSORS:
            self._since = min(times[-_MOST_CURSORS], self.path.stat().st_mtime_ns)
        self._pass_over(earlier_files(self.path, self._since))

    def resume(self, checkpoint: Checkpoint | list[Any]) -> None:
        """Go on from a checkpoint. A list is one of the first release: offset, tail and inode."""
        if isinstance(checkpoint, list):
            offset, tail, inode = checkpoint
            self._resume_by_tail(_Cursor(0, b"", int(offset), bytes.fromhex(tail)), int(inode))
            return
        self._cursors = [
            _Cursor(file, bytes.fromhex(fingerprint), offset, bytes.fromhex(tail), complete)
            for file, fingerprint, offset, tail, complete in checkpoint["cursors"]
        ]
        self._since = int(checkpoint["since"])
        self._done = {digest: int(time) for digest, time in checkpoint["done"].items()}
        self._inode = checkpoint["inode"]

    def poll(self) -> Chunk | None:
        """The next lines, from the oldest file that has any."""
        self._tails_found.clear()
        live = self._open_live()
        if not self._is_settled(live):
            self._must_search = True
        if self._must_search:
            if chunk := self._read_open(live, may_be_new=False) or self._search(live):
                return chunk
            self._must_search = False
        if chunk := self._read_open(live, may_be_new=True):
            return chunk
        self._close_spare(live)
        return self._read(live, is_live=True) if live else None

    def close(self) -> None:
        """Let go of every file."""
        while self._open:
            self._open.popitem()[1].close()

    def _open_live(self) -> LogFile | None:
        """The file that has the log's name. Between a rotation and the next line there is none."""
        try:
            file = self._open.get(inode_of(self.path.stat()))
            if not file:
                file = LogFile(self.path)
                self._open[file.inode] = file
                self._must_search = True
        except FileNotFoundError:
            return None
        except PermissionError:
            self._say_once(f"{self.path} cannot be read (Permission denied); waiting")
            return None
        return file

    def _is_settled(self, live: LogFile | None) -> bool:
        """Whether the log is surely the file that it was, so that no rotated one can be new."""
        if not live or not self._cursors:
            return False
        newest = self._cursors[-1]
        if live.is_compressed or self._locate(live, live.fingerprint()) != (newest, True):
            return False
        self._tails_found.add(newest.tail)
        return newest.fingerprint.count(b"\n") >= FINGERPRINT_LINES

    def _read_open(self, live: LogFile | None, *, may_be_new: bool) -> Chunk | None:
        """The next lines of a file that is held open, even if it has no name any more."""
        for file in [one for one in self._open.values() if one is not live]:
            if chunk := self._read(file, may_be_new=may_be_new):
                return chunk
        return None

    def _search(self, live: LogFile | None) -> Chunk | None:
        """The next lines of a rotated file. A rotation during the search starts it again."""
        listing = earlier_files(self.path, self._since, self._inode)
        for listed, file in self._opened(listing, live):
            chunk = self._read(file, may_be_new=listed.is_rotated)
            if chunk:
                self._open[file.inode] = file
                return chunk
            cursor, is_held = self._locate(file, file.fingerprint())
            if cursor and listed.is_rotated:
                self._open[file.inode] = file  # its writer may not have moved on yet
            self._unchanged[listed.stamp] = cursor.tail if cursor and is_held else b""
            self._report_damage(file, listing)
            if file.inode not in self._open:
                file.close()
            self._close_spare(live)
        again = earlier_files(self.path, self._since, self._inode)
        if [file[:2] for file in again] != [file[:2] for file in listing]:
            return self._search(live)
        self._forget_old(listing)
        return None

    def _opened(
        self, listing: list[ListedFile], live: LogFile | None
    ) -> Iterator[tuple[ListedFile, LogFile]]:
        """Those that may have changed since they were last read."""
        for listed in listing:
            if listed.stamp in self._unchanged:
                self._tails_found.add(self._unchanged[listed.stamp])
            elif not live or listed.inode != live.inode:
                try:
                    file = self._open.get(listed.inode) or LogFile(listed.path)
                except FileNotFoundError:
                    continue
                except OSError as error:
                    self._say_unread(listed.path, f"cannot be read ({error.strerror})")
                else:
                    yield listed, file

    def _read(
        self, file: LogFile, *, is_live: bool = False, may_be_new: bool = True
    ) -> Chunk | None:
        """The file's next lines that no other file has given."""
        fingerprint = file.fingerprint()
        cursor, is_held = self._locate(file, fingerprint)
        if not fingerprint or (cursor and not is_held):
            if is_live and fingerprint.count(b"\n") >= FINGERPRINT_LINES and not file.is_compressed:
                self._say_once(
                    f"{self.path} is shorter than it was, and starts as it did; taking it for an"
                    " unfinished copy, and going on where it ended before"
                )
            return None
        if not cursor:
            if not is_live and (not may_be_new or _digest(fingerprint) in self._done):
                return None
            if file.is_unreadable and not is_live:
                self._say_unread(file.path, "is compressed in a way that hettui cannot read")
                self._done[_digest(fingerprint)] = file.status.st_mtime_ns
                return None
            if self._cursors and (chunk := self._leave(self._cursors[-1])):
                return chunk
            number = max((one.file + 1 for one in self._cursors), default=0)
            cursor = _Cursor(number, fingerprint, file.start)
            self._cursors = [*self._cursors[1 - _MOST_CURSORS :], cursor]
        cursor.fingerprint = max(cursor.fingerprint, fingerprint, key=len)
        if is_live:
            self._cursors.remove(cursor)
            self._cursors.append(cursor)
            self._inode = file.inode[1]
        else:
            self._done[_digest(fingerprint)] = file.status.st_mtime_ns
        chunk = self._advance(file, cursor, is_live)
        if file.status.st_nlink:  # a deleted file may have been replaced by a longer copy
            self._tails_found.add(cursor.tail)
        return chunk

    def _locate(self, file: LogFile, fingerprint: bytes) -> tuple[_Cursor | None, bool]:
        """The cursor of the file's content, and whether the file reaches as far as the cursor."""
        for cursor in sorted(self._cursors, key=lambda cursor: -cursor.offset):
            if file.is_compressed and cursor.complete and fingerprint == cursor.fingerprint:
                return cursor, True
            if _agree(fingerprint, cursor.fingerprint):
                tail = file.read(cursor.offset - len(cursor.tail), len(cursor.tail))
                if cursor.tail.startswith(tail):
                    return cursor, tail == cursor.tail
        return None, False

    def _advance(self, file: LogFile, cursor: _Cursor, is_live: bool) -> Chunk | None:
        if file.is_compressed and cursor.complete:
            return None
        # One read, so that a truncation cannot come between the tail and what follows it.
        data = file.read(cursor.offset - len(cursor.tail), len(cursor.tail) + CHUNK_BYTES)
        if not data.startswith(cursor.tail):
            return None
        data = data[len(cursor.tail) :]
        is_closed = file.is_compressed and not file.damage and len(data) < CHUNK_BYTES
        cursor.complete = is_closed
        cut = len(data) if is_closed or (self.ended and is_live) else _whole_lines(data)
        if cut:
            return self._take(cursor, data[:cut], data[cut:])
        cursor.unfinished = max(cursor.unfinished, data, key=len)
        return None

    def _take(self, cursor: _Cursor, data: bytes, unfinished: bytes = b"") -> Chunk:
        from_top = not cursor.tail
        cursor.offset += len(data)
        cursor.tail = (cursor.tail + data[-_TAIL_BYTES:])[-_TAIL_BYTES:]
        cursor.unfinished = unfinished
        return Chunk(data, from_top, cursor.file)

    def _leave(self, newest: _Cursor) -> Chunk | None:
        """A later file has begun. Give the last line of this one, or say that it is gone."""
        live = self._open_live()
        if live and self._locate(live, live.fingerprint()) == (newest, True):
            return None
        if newest.tail not in self._tails_found and not newest.complete:
            self._say_lost()  # and half a line of it is no flow
        elif newest.unfinished:
            self._unchanged.clear()  # its copies now end in another tail
            return self._take(newest, newest.unfinished)
        return None

    def _close_spare(self, live: LogFile | None) -> None:
        """Close the rotated files that have been read, but for those that a writer may be on."""
        for file in list(self._open.values()):
            is_quiet = time.time() - file.status.st_mtime > _QUIET_SECONDS
            is_spare = len(self._open) > _MOST_OPEN_FILES or is_quiet
            is_newest = file.inode[1] == self._inode
            if file is not live and (file.is_compressed or (is_spare and not is_newest)):
                self._open.pop(file.inode).close()

    def _report_damage(self, file: LogFile, listing: list[ListedFile]) -> None:
        """A file that is being compressed looks cut short, but its original is still there."""
        if not file.damage:
            return
        is_recent = time.time() - file.status.st_mtime < _COMPRESSING_SECONDS
        fingerprint = file.fingerprint()
        for listed in listing:
            with suppress(OSError), closing(LogFile(listed.path)) as other:
                is_original = not other.is_compressed and _agree(fingerprint, other.fingerprint())
                if is_original and listed.size and (fingerprint or is_recent):
                    return
        self._say_unread(file.path, file.damage.cause)

    def _pass_over(self, listing: list[ListedFile]) -> None:
        for listed in listing:
            with suppress(OSError), closing(LogFile(listed.path)) as file:
                self._done[_digest(file.fingerprint())] = listed.modified
            self._unchanged[listed.stamp] = b""

    def _forget_old(self, listing: list[ListedFile]) -> None:
        """Every listed file has been read, so the oldest need never be listed again."""
        if len(self._done) > _MOST_REMEMBERED:
            self._since = max(self._since, sorted(self._done.values())[-_MOST_REMEMBERED // 2])
            self._done = {key: time for key, time in self._done.items() if time >= self._since}
        stamps = {listed.stamp for listed in listing}
        self._unchanged = {key: tail for key, tail in self._unchanged.items() if key in stamps}

    def _resume_by_tail(self, cursor: _Cursor, inode: int) -> None:
        listing = earlier_files(self.path, 0, inode)
        for path in [self.path, *(listed.path for listed in reversed(listing))]:
            with suppress(OSError), closing(LogFile(path)) as file:
                if _holds(file, cursor):
                    cursor.fingerprint = file.fingerprint()
                    self._cursors = [cursor]
                    self._inode = inode
                    modified = file.status.st_mtime_ns
                    is_live = path == self.path
                    self._pass_over([one for one in listing if is_live or one.modified < modified])
                    return
        self._say_lost()
        self._pass_over(listing)

    def _say_lost(self) -> None:
        self._note(
            f"{self.path} was truncated or replaced, and no copy was found: any flows that were"
            " written to it since the last read may be lost. Reading the new file from its top"
        )

    def _say_unread(self, path: Path, cause: str) -> None:
        self._say_once(f"{path} {cause}: any flows in it that were not yet read are lost")

    def _say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._note(message)


def _holds(file: LogFile, cursor: _Cursor) -> bool:
    return file.read(cursor.offset - len(cursor.tail), len(cursor.tail)) == cursor.tail


def _agree(one: bytes, other: bytes) -> bool:
    """Whether two fingerprints could be of one file, at two moments."""
    return one.startswith(other) or other.startswith(one)


def _digest(fingerprint: bytes) -> str:
    return hashlib.sha256(fingerprint).hexdigest()[:16]


def _whole_lines(data: bytes) -> int:
    """The length of the whole lines in `data`. An endless line counts, to be reported as bad."""
    return data.rfind(b"\n") + 1 or (len(data) if len(data) >= CHUNK_BYTES else 0)
