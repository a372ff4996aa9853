"""A log that is still being written, as `Flows`, a batch of lines at a time."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from hettui.core.errors import HettuiError, InputError
from hettui.flows.table import Flows
from hettui.readers import limits
from hettui.readers.assembly.dataset import hint_types, join, read_piece
from hettui.readers.assembly.days import count_days
from hettui.readers.cache.writers import MemoryWriter
from hettui.readers.formats.reader import HEAD_BYTES, NO_CELLS, FileStart, TextReader
from hettui.readers.formats.registry import open_reader, text_reader
from hettui.readers.io.files import is_hidden, own_profiles
from hettui.readers.io.following import Chunk
from hettui.readers.io.rotation import earlier_files, is_rotation_of
from hettui.readers.io.sources import Source
from hettui.readers.io.text import Lines
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.profile import Profiles
from hettui.readers.repairs import RepairLog
from hettui.readers.schema.plan import Plan, date_order, make_plan
from hettui.readers.schema.selection import shared_names
from hettui.readers.values.cells import ColumnEvidence
from hettui.readers.values.notation import Spelling
from hettui.readers.values.times import Day

_USUAL_LOGS = ("conn.log", "current/conn.log", "logs/current/conn.log", "eve.json")
_RECORD = re.compile(rb"^[^#\r\n]", re.MULTILINE)
_PATIENCE = 1000
"""A log that shows no format in this many lines has none."""
_LEAST_HEADER_CELLS = 6
_MOST_PLACES = 4
_OPENING_BYTES = 4 << 20
"""This much of a log's start is kept, to be read again if later rows correct its schema."""


def find_log(folder: Path, options: ReadOptions) -> Path:
    """The connection log in a folder: Zeek's or Suricata's by its name, or else the only one."""
    for name in _USUAL_LOGS:
        if (folder / name).is_file() or earlier_files(folder / name, 0):
            return folder / name
    files = [path for path in folder.iterdir() if path.is_file() and not is_hidden(path.name)]
    rotated = {one for one in files for log in files if is_rotation_of(log, one.name)}
    profiles = Profiles.load(own_profiles(), options.profile)
    logs = []
    for path in sorted(set(files) - rotated):
        with suppress(InputError):
            reader = open_reader(Source(str(path), path, path.stat().st_size), profiles)
            is_scores = reader.names[:3] == ["row", "score", "flagged"]
            if isinstance(reader, TextReader) and not is_scores and not reader.is_side_log:
                logs.append((path, reader))
    known = [path for path, reader in logs if reader.profile.name]
    found = known or [path for path, _ in logs]
    if len(found) == 1:
        return found[0]
    names = ", ".join(path.name for path in found[:3])
    cause = f"holds {len(found)} logs of flows, such as {names}" if found else "holds no flow log"
    raise InputError(cause, "Name the file to follow", str(folder))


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
        profiles = Profiles.load(own_profiles(), self.options.profile)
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


class ParsedLines(NamedTuple):
    """The flows on some lines of a log."""

    flows: Flows
    rows: int
    """How many there were before `LogParser.narrow` left any out."""
    history: Flows | None
    """All earlier flows, read again because these rows have corrected the schema."""


class FilePlace(NamedTuple):
    """Where parsing stands in one file of a log."""

    file: int = 0
    head: bytes = b""
    """The first lines under the header in force."""
    unparsed: bytes = b""
    at_top: bool = False
    """Whether `unparsed` may start with a header."""


@dataclass(frozen=True)
class ParserState:
    """All that a `LogParser` needs to go on."""

    rows: int = 0
    place: FilePlace = field(default_factory=FilePlace)
    other_places: tuple[FilePlace, ...] = ()
    """Those of the files before, whose writers may not have finished."""
    opening: bytes | None = None
    """Every line so far, while they are few and under one header."""
    seen: Observations = NOTHING_SEEN

    def to_json(self) -> dict[str, Any]:
        """The state as it is stored. Bytes are Latin-1 text, which holds any of them."""
        return {
            "rows": self.rows,
            "files": [
                [file, head.decode("latin-1"), unparsed.decode("latin-1"), at_top]
                for file, head, unparsed, at_top in (self.place, *self.other_places)
            ],
            "opening": self.opening and self.opening.decode("latin-1"),
            "keys": self.seen.keys,
            "latest": self.seen.latest,
            "evidence": {
                name: [one.numbers, one.times, one.texts, [*one.open_days], one.spellings.value]
                for name, one in self.seen.evidence.items()
            },
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """A stored state. Those of the first release have only `rows` and `head`."""
        place, *others = (
            FilePlace(file, head.encode("latin-1"), unparsed.encode("latin-1"), at_top)
            for file, head, unparsed, at_top in saved.get("files")
            or [(0, saved["head"], "", False)]
        )
        evidence = {
            name: ColumnEvidence(
                numbers, times, texts, frozenset(map(tuple, days)), Spelling(spellings)
            )
            for name, (numbers, times, texts, days, spellings) in saved.get("evidence", {}).items()
        }
        opening = saved["opening"].encode("latin-1") if saved.get("opening") else None
        seen = Observations(tuple(saved.get("keys", ())), evidence, float(saved.get("latest", 0)))
        return cls(int(saved["rows"]), place, tuple(others), opening, seen)


class LogParser:
    """Turns a followed log's chunks into flows, across new headers and bad lines.

    `narrow` chooses the rows and columns that are wanted, and raises if one is missing.
    """

    def __init__(self, name: str, options: ReadOptions, narrow: Callable[[Flows], Flows]) -> None:
        self.name = name
        self.options = options
        self.narrow = narrow
        self.state = ParserState()
        self.log: LiveLog | None = None
        self.doubt: HettuiError | None = None
        """Why lines are held back. More lines may answer it."""
        self.has_more = False
        """Whether `parse` should be called again before the next chunk is added."""

    def resume(self, state: ParserState) -> None:
        """Go on from an earlier parser's `state`."""
        self.state = state
        self.log = self._open(state.place.head) if state.place.head else None
        self.has_more = bool(state.place.unparsed)

    def add(self, chunk: Chunk) -> None:
        """Take in the next lines."""
        if chunk.file != self.state.place.file and not self.doubt:
            self._turn_to(chunk.file)
        place = self.state.place
        # Lines that are still in doubt go before those of the next file.
        place = place._replace(
            file=chunk.file,
            unparsed=place.unparsed + chunk.data,
            at_top=place.at_top or chunk.from_top,
        )
        self.state = replace(self.state, place=place)

    def parse(self) -> ParsedLines | None:
        """The flows up to the next header. Lines are held back until they show a format."""
        self.has_more = False
        place = self.state.place
        data = place.unparsed.lstrip(b"\0")
        at_top = place.at_top or not self.log or self.log.next_header(data) == 0
        self.state = replace(self.state, place=place._replace(at_top=at_top))
        if at_top and len(data) < HEAD_BYTES and not _RECORD.search(data):
            return None  # Zeek's header is not whole yet
        try:
            parsed = self._parse_top(data) if at_top else self._parse_more(data)
        except _Unfit as unfit:
            raise unfit.error from None
        except HettuiError as error:
            if data.count(b"\n") >= _PATIENCE or len(data) >= HEAD_BYTES:
                raise
            self.doubt = error
            return None
        self.doubt = None
        return parsed

    def _turn_to(self, file: int) -> None:
        """A new file has the header of the newest, until it shows one of its own."""
        places = {one.file: one for one in (*self.state.other_places, self.state.place)}
        place = places.pop(file, None) or FilePlace(file, places[max(places)].head)
        others = tuple(sorted(places.values())[-_MOST_PLACES:])
        self.resume(replace(self.state, place=place, other_places=others, opening=None))

    def _parse_top(self, data: bytes) -> ParsedLines | None:
        """The top of a file. After a truncation it may lack a header, and the old one holds."""
        old = self.log
        try:
            log = self._open(data)
            if cut := log.next_header(data):
                log = self._open(data[:cut])
            if not self._resembles(log) and old:
                fits_old = len(self._open(old.head).read(data[:HEAD_BYTES]))
                if fits_old or not len(self._open(log.head).read(log.head)):
                    return self._parse_more(data)
        except InputError:
            if not old:
                raise
            return self._parse_more(data)
        lines = data[: cut or None]
        flows = log.read(lines)
        if not len(flows) and not cut and len(data) < HEAD_BYTES:
            return None  # a header alone does not always show the format
        return self._commit(log, flows, lines, data, None)

    def _parse_more(self, data: bytes) -> ParsedLines:
        log = self.log
        assert log
        lines = data[: log.next_header(data) or None]
        schema = log.schema
        opening = self.state.opening
        if opening and 2 * len(log.head) <= min(len(opening) + len(lines), HEAD_BYTES):
            with suppress(InputError):  # more lines tell the format better
                log = self._open(opening + lines)
        flows = log.read(lines)
        history = None
        if opening and self.state.rows and log.schema != schema:
            again = LiveLog(self.name, log.head, self.options, replace(log.seen, latest=0.0))
            history = again.read(opening + lines)
        return self._commit(log, flows, lines, data, history)

    def _commit(
        self, log: LiveLog, flows: Flows, lines: bytes, data: bytes, history: Flows | None
    ) -> ParsedLines:
        state = self.state
        try:
            narrowed = self.narrow(flows) if len(flows) else flows
        except HettuiError as error:
            is_blank = (one == ColumnEvidence() for one in log.seen.evidence.values())
            if not state.rows and (log.reader.open_ended or any(is_blank)):
                raise  # a later row may bring the key, or show the column's kind
            raise _Unfit(error) from error
        if history is not None:
            history = self.narrow(history)
            earlier = (history.input_rows() <= state.rows).nonzero()[0]
            history = history.select(earlier, "before the schema changed")
        opening = state.opening
        if state.place.at_top:
            opening = None if state.rows else b""
        is_kept = opening is not None and len(opening) + len(lines) <= _OPENING_BYTES
        self.log = log
        self.has_more = len(lines) < len(data)
        self.state = ParserState(
            rows=state.rows + len(flows),
            place=FilePlace(state.place.file, log.head, data[len(lines) :]),
            other_places=state.other_places,
            opening=(opening or b"") + lines if is_kept else None,
            seen=log.seen,
        )
        return ParsedLines(narrowed, len(flows), history)

    def _open(self, head: bytes) -> LiveLog:
        return LiveLog(self.name, head, self.options, self.state.seen)

    def _resembles(self, log: LiveLog) -> bool:
        """Whether a file has half of the columns so far, and does not start with a mere row."""
        if not self.log:
            return True
        old = set(self.log.reader.names)
        is_row = log.head[:1].isdigit()  # which might pass for another headerless layout
        return not is_row and 2 * len(old.intersection(log.reader.names)) >= len(old)


class _Unfit(Exception):
    """Carries an error that no further line can answer."""

    def __init__(self, error: HettuiError) -> None:
        self.error = error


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
