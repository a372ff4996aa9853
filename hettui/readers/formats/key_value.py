"""Firewall logs of `key=value` pairs, bare or behind a syslog, CEF or LEEF header."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.readers import limits
from hettui.readers.formats import syslog
from hettui.readers.formats.non_data_rows import log_unread
from hettui.readers.formats.packet_lists import ENDPOINT
from hettui.readers.formats.pairs import find_pairs
from hettui.readers.formats.reader import NO_CELLS, Cells, FileStart, TextReader
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import key
from hettui.readers.repairs import CUT_SHORT, NOT_A_FLOW, UNREADABLE_ROW, RepairLog
from hettui.readers.values.numbers import matches

_KEY = r"[A-Za-z_][\w.-]{0,99}="
# A delimiter before the first key would make the pairs a cell of a table.
_FIRST_KEY = re.compile(
    rf'(?:[^=]*(?:CEF|LEEF):[^=]*?|(?:\[[\d. ]+\]\t)?[^,;|\t"={{]*?)(?<![\w.-]){_KEY}'
)
_LATER_KEY = re.compile(rf"([,;|]?)[ \t]*(?<=[ \t,;|]){_KEY}")
_ADDRESS = r"^(\d+\.){3}\d+(:|$)|(?i)^[\da-f:]*::[\da-f:.]*$|^([\da-f]{1,4}:){7}[\da-f]{3,4}$"
_WITH_PORT = r"^(?P<address>(?:\d+\.){3}\d+)(?::(?P<port>\d*)(?::.*)?)?$"
_OWN_TIME = re.compile(
    r"(ftntfgt)?(event|start|log|dev)?(date|time|datetime|timestamp)|ts|rt|start"
)
_NETFILTER = re.compile(r"IN=\S* OUT=")
_CONNTRACK = re.compile(r'^[^=]* src=\S+ dst=[^"]* src=\S+ dst=')
_CONNTRACK_TIME = r"^\[(?P<time>\d{10}\.\d+) *\]"
_CONNTRACK_PROTOCOL = r"(?P<name>\b[a-z]+\d?) +\d+ [^=]*src="
_TCP_FLAGS = r" RES=\w+ (?P<flags>[A-Z ]*) URGP="
_ACTION = (
    r"(?i)(?:kernel:|^\s*\[[\d. ]+\])[^=]*?"
    r"(?P<action>(?:block|drop|den[yi]|reject|allow|accept)[a-z]*)"
)
"""The word in a netfilter rule's log prefix, as in `[UFW BLOCK]`."""
_LEEF_DELIMITER = re.compile(r"LEEF:2[\d.]*(?:\|[^|]*){4}\|(?:0?x([\dA-Fa-f]{1,2})|([^\w|= ]))\|")
_LEAST_PAIRS = 3
_TRIAL_LINES = 1_000
_TRIAL_CHARACTERS = 2_000


class KeyValue(TextReader):
    """Each key is a column, wherever it first appears. A repeat in a line is one more, `key.1`."""

    open_ended = True

    def __init__(self, head: FileStart, records: Sequence[str], delimiter: str) -> None:
        self.own_delimiter = delimiter.encode()
        """The one that a LEEF header states, which is read as a tab."""
        marks = Counter(mark for line in records for mark in _LATER_KEY.findall(line))
        self.separator = marks.most_common(1)[0][0]
        self.is_netfilter = any(map(_NETFILTER.search, records))
        self.is_conntrack = any(_CONNTRACK.search(line[:_TRIAL_CHARACTERS]) for line in records)
        self.endpoints: list[str] = []
        """The keys of the addresses. A line with none is some other message."""
        self.with_port: list[str] = []
        """Those of them whose values go on with a port, as in 192.0.2.1:443:X1."""
        self.first_day: datetime | None = None
        """If the time is to come from syslog's header, the day on which the log starts."""
        lines = Lines.of("\n".join([*records, ""]).encode(), 1)
        log = RepairLog(head.source.name)
        columns = self.parse_lines(lines, log).columns
        ends = {
            name: cells.drop_null()
            for name, cells in columns.items()
            if ENDPOINT.search(key(name)) and matches(cells.drop_null(), _ADDRESS).any()
        }
        self.endpoints = [name.lower() for name in ends] if len(ends) > 1 else []
        self.with_port = [name for name, cells in ends.items() if matches(cells, r"\.\d+:").any()]
        stamped = next((line for line in records if re.match(syslog.HEADER, line)), None)
        names = self.parse_lines(lines, log).columns
        if stamped and not any(_OWN_TIME.fullmatch(key(name)) for name in names):
            status = head.source.status
            written = datetime.fromtimestamp(status.st_mtime, UTC) if status else datetime.now(UTC)
            self.first_day = syslog.first_day(stamped, written)
        super().__init__(head, "key=value log", list(self.parse_lines(lines, log).columns))
        self.set_sensor_defaults()
        self.piece_bytes //= 4  # finding the pairs takes several times their size

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        if not len(lines):
            return NO_CELLS
        if self.own_delimiter:
            lines = lines.rewritten(lines.data.replace(self.own_delimiter, b"\t"))
        places, keys, values = find_pairs(lines, self.separator)
        if self.is_netfilter or self.is_conntrack:  # flags stand alone between their pairs
            values = pc.list_element(pc.split_pattern(values, " ", max_splits=1), 0)
        counts = np.bincount(places, minlength=len(lines))
        is_flow = counts >= _LEAST_PAIRS
        if self.endpoints:
            is_endpoint = np.asarray(pc.is_in(pc.ascii_lower(keys), pa.array(self.endpoints)))
            is_flow &= np.bincount(places[is_endpoint], minlength=len(lines)) > 0
        log_unread(lines, ~is_flow, log, NOT_A_FLOW if self.endpoints else UNREADABLE_ROW)
        if lines.unfinished and is_flow[-1] and _is_cut(lines, counts[is_flow]):
            log.add(CUT_SHORT, lines.numbers[-1:])
            is_flow[-1] = False
        kept = np.flatnonzero(is_flow[places])
        rows = (np.cumsum(is_flow) - 1)[places[kept]]
        repeat = "reply_{0}" if self.is_conntrack else "{0}.{1}"
        columns = _spread(rows, keys.take(kept), values.take(kept), log.file, repeat)
        numbers = lines.numbers[is_flow]
        if not columns:
            return NO_CELLS
        for name in (name for name in self.with_port if name in columns):
            address, port = pc.extract_regex(columns[name], _WITH_PORT).flatten()
            columns[name] = pc.coalesce(address, columns[name])
            columns.setdefault(f"{name}_port", port)
        texts = lines.strings().filter(is_flow)
        if self.is_netfilter:
            columns["FLAGS"] = _extract(texts, _TCP_FLAGS)
            columns.setdefault("ACTION", _extract(texts, _ACTION))
        if self.is_conntrack:
            columns.setdefault("proto", _extract(texts, _CONNTRACK_PROTOCOL))
            if (stamps := _extract(texts, _CONNTRACK_TIME)).null_count < len(stamps):
                columns.setdefault("timestamp", stamps)
        if self.first_day:
            times, yearless = syslog.times(texts, self.first_day)
            log.add("time with no year, dated by its file", numbers[yearless], "timestamp")
            columns = {"timestamp": times, **columns}
        return Cells(columns, numbers)


def recognise(head: FileStart) -> KeyValue | None:
    """A reader if most lines are pairs, or if a system log has a firewall's among its messages."""
    lines = [line for line in head.lines[:_TRIAL_LINES] if line.strip()]
    if delimiter := _stated_delimiter(lines):
        lines = [line.replace(delimiter, "\t") for line in lines]
    records = [line for line in lines if "=" in line and _is_record(line[:_TRIAL_CHARACTERS])]
    if 2 * len(records) > len(lines):
        return KeyValue(head, records, delimiter)
    records = [line for line in records if re.match(syslog.HEADER, line)]
    reader = KeyValue(head, records, delimiter) if records else None
    return reader if reader and reader.endpoints else None


def _stated_delimiter(lines: Sequence[str]) -> str:
    """The character in the sixth field of a LEEF 2 header, unless it parts pairs in any log."""
    stated = next(filter(None, map(_LEEF_DELIMITER.search, lines)), None)
    delimiter = (stated[2] or chr(int(stated[1], 16))) if stated else ""
    return "" if delimiter in tuple(" \t\n,;|") else delimiter


def _is_record(line: str) -> bool:
    return bool(_FIRST_KEY.match(line)) and len(_LATER_KEY.findall(line)) >= _LEAST_PAIRS - 1


def _is_cut(lines: Lines, counts: np.ndarray) -> bool:
    """Whether a last line with no line end stops inside quotes, or has fewer pairs than any."""
    is_short = len(counts) > 1 and counts[-1] < counts[:-1].min()
    return bool(is_short or (re.search(rb'="[^"]*$', lines[-1]) and lines[-1].count(b'"') % 2))


def _extract(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.extract_regex(texts, pattern).flatten()[0].cast(pa.string())


def _spread(
    rows: np.ndarray, keys: pa.Array, values: pa.Array, file: str, repeat: str
) -> dict[str, pa.Array]:
    """A column for each key. Keys that differ only in case are one.

    `repeat` names the column of a key that a line gives again, from the key and the turn.
    """
    spelled = keys.dictionary_encode()
    folded = pc.ascii_lower(spelled.dictionary).dictionary_encode()
    codes = folded.indices.to_numpy()
    names = spelled.dictionary.take(np.unique(codes, return_index=True)[1]).to_pylist()
    codes = codes[spelled.indices.to_numpy()]
    count = int(rows.max(initial=-1)) + 1
    columns: dict[str, pa.Array] = {}
    left = np.arange(len(rows), dtype=np.int32)
    turn = 0
    while len(left):
        is_present = np.bincount(codes[left], minlength=len(names)) > 0
        present = np.flatnonzero(is_present)
        limits.check_columns(len(columns) + len(present), file)
        limits.check_cells(count, len(columns) + len(present), file)
        places = (np.cumsum(is_present) - 1)[codes[left]], rows[left]
        cells = np.full((len(present), count), len(rows), np.int32)
        np.minimum.at(cells, places, left)
        for code, line in zip(present, cells, strict=True):
            name = repeat.format(names[code], turn) if turn else names[code]
            columns.setdefault(name, values.take(pa.array(line, mask=line == len(rows))))
        left = left[cells[places] != left]
        turn += 1
    return columns
