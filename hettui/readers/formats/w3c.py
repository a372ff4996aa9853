"""The W3C extended log format, which the Windows firewall writes: `#Fields:`, then rows."""

import re

import numpy as np

from hettui.core.errors import InputError
from hettui.readers.formats.csv_parser import CsvParser
from hettui.readers.formats.reader import Cells, FileStart, TextReader
from hettui.readers.io.text import Lines
from hettui.readers.repairs import NOT_A_FLOW, RepairLog
from hettui.readers.values.numbers import matches

_FIELDS = re.compile(r"\s*#\s*fields:\s+(\S.*)", re.IGNORECASE)
_EVENTS_LOST = "INFO-EVENTS-LOST"  # the firewall's count of what it failed to log
_HEADER_LINES = 30


class W3c(TextReader):
    """Rows of cells between spaces or tabs, with `-` for a missing one."""

    def __init__(self, head: FileStart, fields: list[str], start: int) -> None:
        is_firewall = any("windows firewall" in line.lower() for line in head.lines[:start])
        super().__init__(head, "Windows firewall" if is_firewall else "W3C log", fields)
        self.set_sensor_defaults()
        self.fields = fields
        self.start = start
        rows = [line for line in head.lines[start - 1 :] if line.strip() and line[0] != "#"]
        delimiter = "\t" if rows and "\t" in rows[0].strip() else " "
        self.parser = CsvParser(
            self.names, delimiter, comment="#", missing=("", "-"), type_hints=self.type_hints
        )

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        for at in np.flatnonzero(lines.view[lines.starts] == ord("#")).tolist():
            stated = _FIELDS.match(lines[at].decode())
            if stated and stated[1].split() != self.fields:
                cause = "a second log with other fields starts"
                raise InputError(cause, "Give the logs as two files", *log.place(lines.numbers[at]))
        if self.parser.delimiter == " " and (b"  " in lines.data or b"\n " in lines.data):
            lines = lines.rewritten(re.sub(rb"(?m)^ +| +(?= )", b"", lines.data))
        if _EVENTS_LOST.encode() in lines.data:
            lost = matches(lines.strings(), _EVENTS_LOST)
            log.add(NOT_A_FLOW, lines.numbers[lost])
            lines = lines.edited(~lost)
        blank = lines.ends - lines.starts <= 1  # as under the header
        return self.parser.parse(lines.edited(~blank), log)


def recognise(head: FileStart) -> W3c | None:
    """A reader for a log that has a `#Fields:` directive."""
    for number, line in enumerate(head.lines[:_HEADER_LINES], 1):
        if (stated := _FIELDS.match(line)) and not re.search("[,;|]", stated[1]):
            return W3c(head, stated[1].split(), number + 1)
    return None
