"""A followed log, parsed a read at a time. In a backlog, the next is parsed meanwhile."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from hettui.api.options import LoadOptions
from hettui.api.watch.live_log import Parser
from hettui.flows.table import Flows
from hettui.readers.io.files import STDIN
from hettui.readers.io.following import CHUNK_BYTES, FileFollower, StreamFollower
from hettui.readers.reading import naming_os_errors


class Bookmark(NamedTuple):
    """Where a restart would go on."""

    place: list[Any] | None
    head: bytes
    rows: int


class Read(NamedTuple):
    size: int
    """In bytes, and 0 if nothing was written."""
    flows: Flows | None
    rows: int
    """Of this read and all before it."""
    bookmark: Bookmark | None
    """None while lines are held back."""


class LogReads:
    def __init__(self, path: Path, options: LoadOptions, note: Callable[[str], None]) -> None:
        self.parser = Parser("standard input" if path == STDIN else str(path), options, note)
        with naming_os_errors():
            self.is_stream = path == STDIN or path.is_fifo()
            self.follower = StreamFollower(path) if self.is_stream else FileFollower(path, note)
        self.latest = Read(0, None, 0, None)
        """The last that was handed out. The parser and the follower may be past it."""
        self._thread = ThreadPoolExecutor(1)  # not the shared pool, which a filter waits for
        self._coming: Future[Read] | None = None

    def next(self) -> Read:
        coming = self._coming
        self._coming = None
        ahead = coming.result() if coming else None
        # More may have been written since a read ahead found nothing.
        self.latest = ahead if ahead and ahead.size else self._read()
        if self.latest.size > CHUNK_BYTES // 2:
            self._coming = self._thread.submit(self._read)
        return self.latest

    def go_to(self, bookmark: Bookmark, columns: set[str]) -> None:
        self.parser.start_from(bookmark.head)
        self.parser.columns = columns
        self.parser.rows = bookmark.rows
        if bookmark.place and isinstance(self.follower, FileFollower):
            self.follower.go_to(bookmark.place)
        self.latest = Read(0, None, bookmark.rows, bookmark)

    def close(self) -> None:
        self._thread.shutdown()
        self.follower.close()

    def _read(self) -> Read:
        with naming_os_errors():
            chunk = self.follower.poll()
        parser = self.parser
        flows = self.parser.parse(chunk) if chunk else None
        bookmark = None if parser.held else Bookmark(self.follower.place, parser.head, parser.rows)
        return Read(len(chunk.data) if chunk else 0, flows, parser.rows, bookmark)
