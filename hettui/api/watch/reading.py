"""The reading half of a watch: a followed log as batches of flows. It knows nothing of scores."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hettui.api.options import LoadOptions
from hettui.core.errors import SettingError
from hettui.flows.filters import check_filter, matching
from hettui.flows.filters.absent import absent_values
from hettui.flows.table import Flows
from hettui.readers.io.files import STDIN, naming_os_errors
from hettui.readers.io.following import CHUNK_BYTES, Checkpoint, FileFollower, StreamFollower
from hettui.readers.live.finding import find_log
from hettui.readers.live.parser import LogParser, ParserState
from hettui.readers.options import ReadOptions
from hettui.readers.repairs import NOT_A_FLOW


class Bookmark(NamedTuple):
    """Where a restart would go on reading."""

    checkpoint: Checkpoint | None
    """None for a stream."""
    parser: ParserState


class LogBatch(NamedTuple):
    """What one read of the log gave."""

    size: int
    """In bytes."""
    flows: Flows | None
    """Those that pass the filter, if any do."""
    history: Flows | None
    """All earlier flows, read again because these have corrected the schema."""
    bookmark: Bookmark | None
    """The place after it. None while lines are held back."""


class LogReader:
    """Reads a log as it grows. In a backlog, it parses the next batch while one is scored.

    `check` may refuse the first flows, as when they lack a column that is needed.
    """

    def __init__(
        self,
        path: Path,
        options: LoadOptions,
        note: Callable[[str], None],
        check: Callable[[Flows], None],
    ) -> None:
        if options.order == "time" or options.features != "own":
            raise SettingError("watch takes flows as they arrive, with their own columns.")
        check_filter(options.where or "")  # a fault in it need not wait for a flow
        reading = ReadOptions.of(options)
        with naming_os_errors():
            self.path = find_log(path, reading) if path != STDIN and path.is_dir() else path
            self.is_stream = path == STDIN or path.is_fifo()
            self.follower = (
                StreamFollower(path) if self.is_stream else FileFollower(self.path, note)
            )
        self.name = "standard input" if path == STDIN else str(self.path)
        self.parser = LogParser(self.name, reading, self._narrowed)
        self.repairs: Counter[str] = Counter()
        self._options = options
        self._note = note
        self._check = check
        self._date_order = ""
        self._has_filtered = False
        self._thread = ThreadPoolExecutor(1)  # not the shared pool, which a filter waits for
        self._ahead: Future[LogBatch | None] | None = None

    @property
    def can_be_read_again(self) -> bool:
        """Whether a new reader would meet every flow that this one has."""
        return isinstance(self.follower, FileFollower) and self.follower.is_whole

    def start(self) -> Bookmark:
        """Begin at the top of the log."""
        if isinstance(self.follower, FileFollower):
            with naming_os_errors():
                self.follower.start()
        return self._bookmark()

    def resume(self, bookmark: Bookmark) -> None:
        """Go on from where an earlier reader was."""
        if bookmark.checkpoint and isinstance(self.follower, FileFollower):
            self.follower.resume(bookmark.checkpoint)
        else:
            self.start()
        self.parser.resume(bookmark.parser)

    def read(self) -> LogBatch | None:
        """What was written since the last call, or a few megabytes of it."""
        ahead = self._ahead
        self._ahead = None
        # More may have been written since a read ahead found nothing.
        batch = (ahead and ahead.result()) or self._read()
        if batch and batch.size > CHUNK_BYTES // 2:
            self._ahead = self._thread.submit(self._read)
        return batch

    def close(self) -> None:
        """Let go of the log."""
        self._thread.shutdown()
        self.follower.close()

    def _read(self) -> LogBatch | None:
        if not self.parser.has_more:
            with naming_os_errors():
                chunk = self.follower.poll()
            if not chunk:
                return None
            self.parser.add(chunk)
        size = len(self.parser.state.place.unparsed)
        parsed = self.parser.parse()
        if self.parser.doubt:
            return LogBatch(size, None, None, None)
        if not parsed:
            return LogBatch(size, None, None, self._bookmark())
        self._count_repairs(parsed.flows)
        self._report_dates()
        return LogBatch(size, parsed.flows or None, parsed.history, self._bookmark())

    def _bookmark(self) -> Bookmark:
        return Bookmark(self.follower.checkpoint, self.parser.state)

    def _narrowed(self, flows: Flows) -> Flows:
        is_first = not self.parser.state.rows
        flows = replace(flows, local=self._options.local)
        if self._options.where and self._options.where.strip():
            flows = self._filtered(flows, self._options.where)
        present = {column.name.strip().casefold() for column in flows.columns}
        flows = flows.exclude(
            name for name in self._options.exclude if is_first or name.strip().casefold() in present
        )
        if is_first:
            self._check(flows)
        return flows

    def _filtered(self, flows: Flows, where: str) -> Flows:
        rows = matching(flows, where, any_class=True)
        if len(flows) and not self._has_filtered:
            self._has_filtered = True
            for note in absent_values(flows, where):
                self._note(f"{self.name}: in the first flows read, {note}")
        return flows.select(rows, "filtered")

    def _count_repairs(self, flows: Flows) -> None:
        """Tell of each kind at once, and of rows left out again as they grow tenfold."""
        for repair in flows.origin.repairs:
            before = self.repairs[repair.kind]
            self.repairs[repair.kind] += repair.count
            count = self.repairs[repair.kind]
            if repair.kind == NOT_A_FLOW:
                continue
            if not before:
                self._note(f"{self.name}: {repair.kind} (more like it are only counted)")
            elif repair.kind.endswith("left out") and len(str(count)) > len(str(before)):
                self._note(f"{self.name}: {repair.kind}: {count:,} so far")

    def _report_dates(self) -> None:
        log = self.parser.log
        if not log or not (log.guessed_dates or self._date_order):
            return
        order = log.date_order
        if not self._date_order:
            self._note(f"{self.name}: dates fit either order; taken as {order} (see --dates)")
        elif order != self._date_order:
            self._note(f"{self.name}: dates turn out to be {order}, so earlier times were wrong")
        self._date_order = order
