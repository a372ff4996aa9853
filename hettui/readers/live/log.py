"""The lines under one header as flows, by a schema that later rows may correct."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Self

from hettui.core.errors import InputError
from hettui.flows.table import Flows
from hettui.readers import limits
from hettui.readers.assembly.dataset import hint_types, join, read_piece
from hettui.readers.assembly.days import count_days
from hettui.readers.cache.writers import MemoryWriter
from hettui.readers.formats.reader import HEAD_BYTES, NO_CELLS, FileStart
from hettui.readers.formats.registry import text_reader
from hettui.readers.io.sources import Source
from hettui.readers.io.text import Lines
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.profile import Profiles
from hettui.readers.repairs import RepairLog
from hettui.readers.schema.plan import Plan, date_order, make_plan
from hettui.readers.schema.selection import shared_names
from hettui.readers.values.cells import ColumnEvidence
from hettui.readers.values.times import Day

_LEAST_HEADER_CELLS = 6


@dataclass(frozen=True)
class Observations:
    """What the rows so far have shown of a log's schema."""

    keys: tuple[str, ...] = ()
    """The keys of its JSON records."""
    evidence: Mapping[str, ColumnEvidence] = field(default_factory=dict)
    latest: float = 0.0
    """The last row's time, in a log whose times have no date."""

    @property
    def days(self) -> set[Day]:
        """The dates that were written with a day and a month as numbers."""
        return {day for evidence in self.evidence.values() for day in evidence.open_days}

    def plus(self, evidence: Mapping[str, ColumnEvidence]) -> Self:
        """These, and the evidence of more rows."""
        added = {
            name: self.evidence.get(name, ColumnEvidence()) + more
            for name, more in evidence.items()
        }
        return replace(self, evidence={**self.evidence, **added})


NOTHING_SEEN = Observations()


class LiveLog:
    """The lines under one header. Knows the format from the first, or raises `InputError`."""

    def __init__(
        self,
        name: str,
        head: bytes,
        options: ReadOptions | None = None,
        seen: Observations = NOTHING_SEEN,
    ) -> None:
        text = head[:HEAD_BYTES].partition(b"\0")[0]
        self.head = text[: text.rfind(b"\n") + 1] or head[:HEAD_BYTES]
        if b"\0" in self.head:
            raise InputError("is not a UTF-8 text log", "Follow a text log of flows", name)
        self.options = replace(options or ReadOptions(), order="file")
        self.seen = seen
        self._head = Lines.of(self.head, 1)
        profiles = Profiles.load(self.options.profile)
        source = Source(name, Path(name), len(self.head))
        self.reader = text_reader(FileStart(source, profiles, self.head, lines=self._head.texts()))
        self._header = next(filter(self._is_header, self.head.splitlines()[:30]), None)
        self._sample = NO_CELLS
        self._plan: Plan | None = None
        self._next_line = 0
        self._had_labels = False

    @property
    def schema(self) -> object:
        """All that decides how a cell is read. It changes as rows bring evidence."""
        return self._plan and (self._plan.columns, self._plan.notations)

    @property
    def date_order(self) -> str:
        """The order of day and month in which dates are being read."""
        notations = self._plan.notations.values() if self._plan else ()
        return "day-first" if all(one.day_first for one in notations) else "month-first"

    @property
    def guessed_dates(self) -> str:
        """The order of day and month, if it is only a guess that could be wrong."""
        days = self.seen.days
        if self.options.dates or self.reader.profile.dates or date_order(days):
            return ""
        return _likelier_order(days) if any(day[0] != day[1] for day in days) else ""

    def read(self, data: bytes) -> Flows:
        """The flows on these whole lines, in their order. Bad lines are in `origin.repairs`.

        The first batch may start at the top of the log or anywhere below the header. Columns and
        kinds are those that all rows so far show. Codes and classes belong to one batch.
        """
        if not self._next_line:
            from_top = data.startswith(self._head.data[: self._head.ends[0]])
            self._next_line = 1 if from_top else len(self._head) + 1
        lines = Lines.of(data, self._next_line)
        self._next_line += len(lines)
        if not len(self._sample.lines):
            self._take_sample(lines)
        before = self.seen
        plan = self._plan or self._new_plan()
        for passes_left in (2, 1, 0):
            writer = MemoryWriter()
            summary = read_piece(self.reader, 0, lines, plan, writer, 0)
            known = {name.casefold() for name in plan.roles}
            late = [name for folded, name in summary.names.items() if folded not in known]
            keys = (*plan.roles, *late) if self.reader.open_ended else before.keys
            limits.check_columns(len(keys), self.reader.name)
            self.seen = replace(before, keys=keys).plus(summary.evidence)
            if not passes_left or (not late and self._settled(plan) == plan):
                break
            plan = self._new_plan()
        self.seen = replace(self.seen, latest=count_days(plan, summary, writer, before.latest))
        flows = join([self.reader], plan, summary, writer, self.options, self._had_labels)
        self._had_labels = flows.labelled
        return flows

    def next_header(self, data: bytes) -> int | None:
        """Where in `data` a header with other columns begins, with the comments above it."""
        starts = []
        in_header = [name for name in self.reader.names if name.encode() in (self._header or b"")]
        longest = sorted(in_header, key=len)[-3:]
        for name in longest:
            found = data.find(name.encode())
            while found >= 0:
                start = data.rfind(b"\n", 0, found) + 1
                end = data.find(b"\n", found) + 1 or len(data)
                line = data[start:end].rstrip(b"\r\n")
                if line != self._header and self._is_header(line):
                    starts.append(_above_comments(data, start))
                    break
                found = data.find(name.encode(), end)
        return min(starts, default=None)

    def _is_header(self, line: bytes) -> bool:
        """Whether a line names half of the columns, or half of its cells are their names."""
        text = line.decode(errors="replace").lstrip("\ufeff")
        cells = [cell.strip('" ') for cell in re.split(r"[,;|\t]", text)]
        named = {*cells, *text.split()}.intersection(self.reader.names)
        width = min(len(self.reader.names), max(len(cells), _LEAST_HEADER_CELLS))
        return not text.startswith("{") and 2 * len(named) >= width

    def _take_sample(self, lines: Lines) -> None:
        for some in (self._head, lines):
            self._sample = self.reader.parse(some, RepairLog(self.reader.name))
            if len(self._sample.lines):
                self._plan = None
                return

    def _new_plan(self) -> Plan:
        names = shared_names([self.reader], self.options)
        if self.reader.open_ended:
            known = {name.casefold() for name in names}
            names += [key for key in self.seen.keys if key.casefold() not in known]
        plan = make_plan(self.reader, names, self._sample, self.options)
        self._plan = self._settled(plan) if self.seen.evidence else plan
        hint_types([self.reader], self._plan, self._sample)
        return self._plan

    def _settled(self, plan: Plan) -> Plan:
        settled = plan.settled(self.seen.evidence, self.options)
        if self.guessed_dates != "month-first":
            return settled
        notations = {n: replace(one, day_first=False) for n, one in settled.notations.items()}
        return replace(settled, notations=notations)


def _above_comments(data: bytes, start: int) -> int:
    """The start of the run of `#` lines that ends at `start`."""
    while start and data.startswith(b"#", above := data.rfind(b"\n", 0, start - 1) + 1):
        start = above
    return start


def _likelier_order(days: set[Day]) -> str:
    """A live log's days follow one another, and a single day is likely to be today."""
    today = datetime.now(UTC).date()
    try:
        day_first = [date(year, second, first) for first, second, year in days]
        month_first = [date(year, first, second) for first, second, year in days]
    except ValueError:
        return "day-first"
    if len(days) == 1:
        is_month_first = abs(month_first[0] - today).days <= 1
    else:
        is_month_first = max(month_first) - min(month_first) < max(day_first) - min(day_first)
    return "month-first" if is_month_first else "day-first"
