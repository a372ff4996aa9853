"""A log that is still being written, read a batch of lines at a time."""

from dataclasses import replace
from pathlib import Path

from hettui.core.errors import InputError
from hettui.flows.table import Flows
from hettui.readers.assembly.dataset import hint_numbers, join, read_piece
from hettui.readers.cache.writers import MemoryDraft
from hettui.readers.formats.reader import NO_CELLS, Head
from hettui.readers.formats.registry import text_reader
from hettui.readers.io.files import own_profiles
from hettui.readers.io.sources import Source
from hettui.readers.io.text import Lines
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.profile import Profiles
from hettui.readers.repairs import RepairLog
from hettui.readers.schema.plan import Plan, make_plan
from hettui.readers.schema.selection import shared_names


class LiveLog:
    """Knows the format from the log's first whole lines, or raises `InputError`."""

    def __init__(self, name: str, head: bytes, options: ReadOptions | None = None) -> None:
        self.options = replace(options or ReadOptions(), order="file")
        if b"\0" in head:
            raise InputError("is not a UTF-8 text log", "Follow a text log of flows", name)
        self._head = Lines.of(head, 1)
        profiles = Profiles.load(own_profiles(), self.options.profile)
        source = Source(name, Path(name), len(head))
        self._reader = text_reader(Head(source, profiles, head, lines=self._head.texts()))
        self._names = shared_names([self._reader], self.options)
        self._plan = self._plan_from(self._head)
        self._next_line = 0

    @property
    def format(self) -> str:
        return self._reader.format

    def read(self, data: bytes) -> Flows:
        """The flows on these whole lines, in their order. Bad lines are in `origin.repairs`.

        The first batch may start at the top of the log or anywhere below the header. Columns and
        kinds stay as the first rows showed them; codes and classes belong to one batch.
        """
        if not self._next_line:
            from_top = data.startswith(self._head.data[: self._head.ends[0]])
            self._next_line = 1 if from_top else len(self._head) + 1
        lines = Lines.of(data, self._next_line)
        self._next_line += len(lines)
        self._plan = self._plan or self._plan_from(lines)
        reader = self._reader
        draft = MemoryDraft()
        plan = self._plan or make_plan(reader, self._names, NO_CELLS, self.options)
        return join(
            [reader], plan, read_piece(reader, 0, lines, plan, draft, 0), draft, self.options
        )

    def _plan_from(self, lines: Lines) -> Plan | None:
        sample = self._reader.parse(lines, RepairLog(self._reader.name))
        if not len(sample.lines):
            return None
        plan = make_plan(self._reader, self._names, sample, self.options)
        hint_numbers([self._reader], plan, sample)
        return plan
