"""CSV and its relatives, with or without a header, as programs and spreadsheets save them."""

import re
import socket
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from hettui.readers import limits
from hettui.readers.formats.csv_parser import CsvParser
from hettui.readers.formats.header import TRIAL_ROWS, NumberedRow, find_header, is_number, is_row_of
from hettui.readers.formats.non_data_rows import only_data_rows, without_cut_row
from hettui.readers.formats.reader import Cells, FileStart, NotFlows, TextReader
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import key, keys
from hettui.readers.repairs import RepairLog
from hettui.readers.values.cells import encode, holds_strings
from hettui.readers.values.numbers import matches

_DELIMITERS = "\t;|,"
_FOOTER_LINES = 4
_LOOKUP = threading.Lock()  # the C library answers in one shared buffer


class Delimited(TextReader):
    """A CSV or TSV file."""

    def __init__(self, head: FileStart, delimiter: str, rows: Sequence[NumberedRow]) -> None:
        log = RepairLog(head.source.name)
        self.header = find_header(rows, head.profiles, log)
        super().__init__(head, "TSV" if delimiter == "\t" else "CSV", self.header.names)
        self.log = log
        self.start = self.header.start
        self.delimiter = delimiter
        self.profiles = head.profiles
        self.first_rows = [cells for _, cells in rows[:2]]
        self.parser = CsvParser(self.names, delimiter, type_hints=self.type_hints)

    def starts_alike(self, lines: Sequence[str]) -> bool:
        if (
            self.start > 2
            or self.delimiter == " "
            or any(line.count('"') % 2 for line in lines[:2])
        ):
            return False
        rows = [self.parser.split(line) for line in lines[:2]]
        if list(map(len, rows)) != list(map(len, self.first_rows)):
            return False
        if self.start == 1:
            return not self.header.late and is_row_of(self.profile, rows[0], self.profiles)
        return rows[0] == self.first_rows[0] and any(map(is_number, rows[-1]))

    def pieces(self, size: int = 0) -> Iterator[Lines]:
        return self.parser.whole_records(super().pieces(size))

    def body(self, lines: Lines, log: RepairLog) -> Lines:
        return self._without_footer(super().body(self.parser.unfolded(lines, log), log))

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        if self.parser.delimiter == " ":
            lines = lines.rewritten(re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", lines.data))
        cells = self.parser.parse(lines, log)
        cells = without_cut_row(only_data_rows(cells, self.header.names, log), lines, log)
        return with_port_numbers(cells, self.profile.named_ports, log)

    def _without_footer(self, lines: Lines) -> Lines:
        footer = self.profile.footer.encode()
        if not footer:
            return lines
        for at in range(len(lines))[-_FOOTER_LINES:]:
            if lines[at].lstrip(b' ",;|\t').lower().startswith(footer.lower()):
                return lines.edited(np.arange(len(lines)) < at)
        return lines


def recognise(head: FileStart) -> Delimited:
    """The format of last resort: any text that forms a table."""
    records = {delimiter: _records(head, delimiter) for delimiter in _DELIMITERS}
    fits = {one: _fit(lines, one) for one, lines in records.items()}

    def rank(delimiter: str) -> tuple[float, float]:
        parser = CsvParser((), delimiter)
        sound = [one for one in records[delimiter] if parser.is_well_formed(one[1])]
        return _fit(sound, delimiter) / len(records[delimiter]), fits[delimiter]

    delimiter = max(fits, key=rank)
    lines = records[delimiter]
    if fits[delimiter] < 0.5 * len(lines):
        spaced = [(number, " ".join(line.split())) for number, line in lines]
        if len(lines) > 1 and _fit(spaced, " ") >= 0.9 * len(lines):
            lines = spaced
            delimiter = " "
    rows = _rows(lines, delimiter)
    limits.check_columns(max(len(cells) for _, cells in rows), head.source.name)
    if delimiter != " " and fits[delimiter] < 0.3 * len(lines):
        fix = "docs/formats.md lists the formats that hettui reads"
        raise NotFlows("is not a table: its lines share no delimiter", fix, head.source.name)
    return Delimited(head, delimiter, rows)


def _records(head: FileStart, delimiter: str) -> list[tuple[int, str]]:
    """The first records that are not blank, each with its line's number."""
    numbered: Iterable[tuple[int, str]] = enumerate(head.lines, 1)
    if any(line.count('"') % 2 for line in head.lines[:TRIAL_ROWS]):
        lines = Lines.of("\n".join([*head.lines, ""]).encode(), 1)
        parser = CsvParser((), delimiter)
        closed, *unclosed = parser.whole_records([lines])
        # Lines after a last open quote are rows if they look it, or else the start of a long cell.
        if unclosed and unclosed[0].data.count(delimiter.encode()) < len(unclosed[0]):
            lines = closed
        lines = parser.unfolded(lines, RepairLog(head.source.name))
        numbered = zip(lines.numbers.tolist(), lines.texts(), strict=True)
    return list(islice((one for one in numbered if one[1].strip()), TRIAL_ROWS))


def _rows(lines: Sequence[tuple[int, str]], delimiter: str) -> list[NumberedRow]:
    split = CsvParser((), delimiter).split
    return [(number, split(line)) for number, line in lines]


def _fit(lines: Sequence[tuple[int, str]], delimiter: str) -> float:
    """How many lines the delimiter cuts into the same number of cells, give or take one."""
    widths = Counter(len(cells) for _, cells in _rows(lines, delimiter) if len(cells) > 1)
    return max((n + widths[w - 1] * 0.9 for w, n in widths.items()), default=0)


def with_port_numbers(cells: Cells, names: Sequence[str], log: RepairLog) -> Cells:
    """Ports that a sensor printed by name, such as `https`, as numbers again."""
    columns = dict(cells.columns)
    wanted = keys(names)
    for name, ports in cells.columns.items():
        if key(name) in wanted and holds_strings(ports):
            coded = encode(ports)
            named = matches(coded.dictionary, r"^[a-z][\w-]*$")
            if named.any():
                texts = np.array(coded.dictionary.to_pylist(), object)
                texts[named] = [_number(text) for text in texts[named]]
                columns[name] = pa.array(texts).take(coded.indices)
                log.add("port given by name, looked up", cells.lines[named[coded.indices]], name)
    return Cells(columns, cells.lines)


def _number(service: str) -> str:
    """From this computer's list of services. An unknown name stays, and is counted as a stray."""
    try:
        with _LOOKUP:
            return str(socket.getservbyname(service))
    except OSError:
        return service
