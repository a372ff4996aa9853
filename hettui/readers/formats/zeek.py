"""Zeek's logs: tab-separated under `#` headers, or one JSON object to a line."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import TypeGuard

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.errors import InputError
from hettui.flows.columns import Kind
from hettui.readers.formats.csv_parser import CsvParser
from hettui.readers.formats.json_lines import JsonLines, head_records, types_of
from hettui.readers.formats.non_data_rows import only_data_rows, without_cut_row
from hettui.readers.formats.reader import Cells, FileStart, Reader, TextReader
from hettui.readers.io.sources import Source
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import key, keys
from hettui.readers.repairs import NOT_A_FLOW, RepairLog

_KINDS = dict.fromkeys(["count", "int", "double", "interval", "port"], Kind.NUMBER)
_KINDS["time"] = Kind.TIME
_STATE = key("conn_state")
SNAPSHOT_LOGS = ("open_conn", "conn_long")
"""The logs of the packages zeek-open-connections and zeek-long-connections."""
_IOT23_GAP = "   "  # it parts IoT-23's two label columns from the rest
_DIRECTIVE = re.compile(r"#(\w+)(?:\\x..|\W)(.*)")
# JSON leaves out what is unset, so each log is also known by a field that it always has.
_TELLING = {"server_name", "established", "host", "answers", "trans_id", "auth_attempts"}
_OPTIONAL: dict[str, pa.DataType] = {
    **dict.fromkeys(["service", "history"], pa.string()),
    **dict.fromkeys(["duration", "orig_bytes", "resp_bytes", "missed_bytes"], pa.float64()),
    **dict.fromkeys(["orig_pkts", "orig_ip_bytes", "resp_pkts", "resp_ip_bytes"], pa.float64()),
    **dict.fromkeys(["local_orig", "local_resp"], pa.bool_()),
    "tunnel_parents": pa.list_(pa.string()),
}


class ZeekTable(TextReader):
    """A Zeek log in its own tab-separated format."""

    def __init__(
        self, head: FileStart, delimiter: str, fields: str, stated: dict[str, str]
    ) -> None:
        self.gap = _IOT23_GAP.encode() if re.search(r"\w   \w", fields) else b""
        self.fields = fields
        self.directives = _directives(head.lines)

        def split(line: str) -> list[str]:
            return re.split(rf"\s*{re.escape(delimiter)}\s*|{_IOT23_GAP}", line.strip(delimiter))

        super().__init__(head, "Zeek", split(fields))
        types = split(stated.get("types", "").lower())
        if len(types) == len(self.names):
            self.kinds = {
                name: _KINDS.get(type_, Kind.TEXT)
                for name, type_ in zip(self.names, types, strict=True)
            }
        unset = ("", stated.get("unset_field", "-"), stated.get("empty_field", "(empty)"))
        missing = tuple(word.strip(f"{delimiter} ") for word in unset)
        self.parser = CsvParser(
            self.names,
            delimiter,
            quote="",
            comment="#",
            missing=missing,
            type_hints=self.type_hints,
        )

    def starts_alike(self, lines: Sequence[str]) -> bool:
        return bool(self.directives) and _directives(lines) == self.directives

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        for at in (lines.view[lines.starts] == ord("#")).nonzero()[0].tolist():
            line = lines[at].decode()
            if line.startswith("#fields") and key(line) != key(f"fields{self.fields}"):
                cause = "a second log with other fields starts"
                fix = "Give the logs as two files"
                raise InputError(cause, fix, *log.place(lines.numbers[at]))
        if self.gap:
            lines = lines.rewritten(lines.data.replace(self.gap, self.parser.delimiter.encode()))
        cells = only_data_rows(self.parser.parse(lines, log), self.names, log)
        return without_cut_row(cells, lines, log)


class ZeekJson(JsonLines):
    """A Zeek log with one JSON object to a line."""

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        cells = self._only_connections(super().parse_lines(lines, log), log)
        flags = {
            name: pc.utf8_upper(pc.utf8_slice_codeunits(column.cast(pa.string()), 0, 1))
            for name, column in cells.columns.items()
            if name in ("local_orig", "local_resp")  # T and F, as the table has them
        }
        return Cells({**cells.columns, **flags}, cells.lines)

    def _only_connections(self, cells: Cells, log: RepairLog) -> Cells:
        """Several logs may share one stream, and only a connection has a state."""
        state = next((name for name in self.names if key(name) == _STATE), None)
        if not state or (state in cells.columns and not cells.columns[state].null_count):
            return cells
        other = np.asarray(cells.columns.get(state, pa.nulls(len(cells.lines))).is_null())
        log.add(NOT_A_FLOW, cells.lines[other])
        cells = cells.only(~other)
        filled = {n: one for n, one in cells.columns.items() if one.null_count < len(one)}
        return Cells(filled, cells.lines)


def recognise(head: FileStart) -> TextReader | None:
    """A reader for any of Zeek's logs."""
    reader = _table(head) or _json(head)
    if reader and not keys(reader.names) & {_STATE, "origbytes"}:
        reader.is_side_log = True
        reader.format = f"Zeek {log_name(head.source, _directives(head.lines))}"
        reader.set_sensor_defaults()
    return reader


def holds_snapshots(reader: Reader) -> bool:
    """Whether a log's `#path`, or else its file's name, is that of a log of open connections."""
    directives = reader.directives if isinstance(reader, ZeekTable) else []
    paths = (line for line in directives if line.startswith("#path"))
    name = next(paths, reader.name.rpartition("/")[2])
    return reader.profile.name == "Zeek" and any(log in name for log in SNAPSHOT_LOGS)


def tells_context(reader: Reader) -> TypeGuard[TextReader]:
    """Whether a side log gives connections a name or a login."""
    return "uid" in reader.names and not _TELLING.isdisjoint(reader.names)


def log_name(source: Source, directives: Sequence[str] = ()) -> str:
    """Which log a file is, such as `dns`: by its header's `#path`, or else by its name."""
    stated = (one for one in map(_DIRECTIVE.match, directives) if one and one[1] == "path")
    return next((one[2].strip() for one in stated), source.inner_path.name.partition(".")[0])


def _directives(lines: Sequence[str]) -> list[str]:
    """The header, but for the time at which the log was opened."""
    header = takewhile(lambda line: line.startswith("#"), lines)
    return [line for line in header if not line.startswith(("#open", "#close"))]


def _table(head: FileStart) -> ZeekTable | None:
    found = (_DIRECTIVE.match(line.strip()) for line in reversed(head.lines[:30]))
    stated = {one[1].lower(): one for one in found if one}
    if "fields" not in stated:
        return None
    delimiter = stated["fields"][0][len("#fields")]
    if not delimiter.isascii() or delimiter in "\\:":
        return None
    return ZeekTable(head, delimiter, stated["fields"][2], {k: v[2] for k, v in stated.items()})


def _json(head: FileStart) -> ZeekJson | None:
    records = head_records(head)
    connections = [one for one in records if any(key(path[-1]) == _STATE for path in one)]
    types = types_of(connections or records)
    present = keys(".".join(path) for path in types)
    if not keys(["ts", "id.orig_h", "id.resp_h"]) <= present:
        return None
    if _STATE in present:  # Zeek leaves out what is unset, so the head may lack these
        types |= {(name,): type_ for name, type_ in _OPTIONAL.items() if key(name) not in present}
    return ZeekJson(head, types)
