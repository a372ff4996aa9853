"""Chunks of a live log as `Flows`, across new headers and bad lines."""

import re
from collections import Counter
from collections.abc import Callable

from hettui.api.loading import open_flows
from hettui.api.options import LoadOptions
from hettui.core.errors import InputError, SettingError
from hettui.flows.table import Flows
from hettui.readers.formats.reader import HEAD_BYTES
from hettui.readers.io.following import Chunk
from hettui.readers.live import LiveLog
from hettui.readers.options import ReadOptions
from hettui.readers.repairs import NOT_A_FLOW

_NOT_A_COMMENT = re.compile(rb"^[^#\r\n]", re.MULTILINE)
_PATIENCE = 1000
"""A log that shows no format in this many lines has none."""


class Parser:
    def __init__(self, name: str, options: LoadOptions, note: Callable[[str], None]) -> None:
        if options.order == "time" or options.features != "own":
            raise SettingError("watch takes flows as they arrive, with their own columns.")
        self.name = name
        self.note = note
        self.reading = ReadOptions.of(options)
        self.narrowing = LoadOptions(where=options.where, exclude=options.exclude)
        self.log: LiveLog | None = None
        self.head = b""
        self.held = b""
        self.rows = 0
        self.at_top = False
        self.columns: set[str] = set()
        self.repairs: Counter[str] = Counter()
        self.doubt: InputError | None = None

    def start_from(self, head: bytes) -> None:
        clean = head[:HEAD_BYTES].partition(b"\0")[0]
        head = clean[: clean.rfind(b"\n") + 1] or head[:HEAD_BYTES]
        self.log = LiveLog(self.name, head, self.reading)
        self.head = head

    def parse(self, chunk: Chunk) -> Flows | None:
        """The chunk's flows that pass the filter. Lines are held until they show a format."""
        # A writer that keeps its place in a truncated file leaves zeros before its next line.
        data = (self.held + chunk.data).lstrip(b"\0")
        self.held = b""
        self.at_top |= chunk.from_top
        if self.at_top and len(data) < HEAD_BYTES and not _NOT_A_COMMENT.search(data):
            self.held = data  # Zeek's header is not whole yet
            return None
        try:
            flows = self._first(data) if self.at_top else self._read(data)
        except InputError as error:
            if data.count(b"\n") >= _PATIENCE or len(data) >= HEAD_BYTES:
                raise
            self.held = data
            self.doubt = error
            return None
        self.doubt = None
        if self.at_top and not len(flows) and len(data) < HEAD_BYTES:
            self.held = data
            return None
        self.rows = self.rows + len(flows)
        self.at_top = False
        for repair in flows.origin.repairs:
            if repair.kind not in self.repairs and repair.kind != NOT_A_FLOW:
                self.note(f"{self.name}: {repair.kind} (more like it are only counted)")
            self.repairs[repair.kind] += repair.count
        if not len(flows):
            return None
        self.columns = set(flows.behaviour)
        return open_flows(flows, self.narrowing)

    def _first(self, data: bytes) -> Flows:
        """The top of a file. After a truncation it may lack a header, and the old one holds."""
        if self.columns and data[:1].isdigit():  # a row, which might pass for another layout
            return self._read(data)
        old = self.log, self.head
        try:
            self.start_from(data)
            flows = self._read(data)
            if 2 * len(self.columns.intersection(flows.behaviour)) >= len(self.columns):
                return flows
        except InputError:
            if not self.columns:
                raise
        self.log, self.head = old
        return self._read(data)

    def _read(self, data: bytes) -> Flows:
        assert self.log
        return self.log.read(data)
