"""CSV and its relatives, with or without a header, as programs and spreadsheets save them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from hettui.readers import limits
from hettui.readers.formats.filler import without_cut_row, without_filler
from hettui.readers.formats.header import TRIAL_ROWS, Row, find_header, is_number, is_row_of
from hettui.readers.formats.ports import with_port_numbers
from hettui.readers.formats.reader import Cells, FileStart, NotFlows, TextReader
from hettui.readers.formats.separated import Separated
from hettui.readers.io.text import Lines
from hettui.readers.repairs import RepairLog

_SEPARATORS = "\t;|,"
_FOOTER_LINES = 4


class Delimited(TextReader):
    """A CSV or TSV file."""

    def __init__(self, head: FileStart, separator: str, rows: Sequence[Row]) -> None:
        log = RepairLog(head.source.name)
        self.header = find_header(rows, head.profiles, log)
        super().__init__(head, "TSV" if separator == "\t" else "CSV", self.header.names)
        self.log = log
        self.start = self.header.start
        self.delimiter = separator
        self.profiles = head.profiles
        self.first_rows = [cells for _, cells in rows[:2]]
        self.table = Separated(self.names, separator, numbers=self.numbers)

    def starts_alike(self, lines: Sequence[str]) -> bool:
        if (
            self.start > 2
            or self.delimiter == " "
            or any(line.count('"') % 2 for line in lines[:2])
        ):
            return False
        rows = [self.table.split(line) for line in lines[:2]]
        if list(map(len, rows)) != list(map(len, self.first_rows)):
            return False
        if self.start == 1:
            return not self.header.late and is_row_of(self.profile, rows[0], self.profiles)
        return rows[0] == self.first_rows[0] and any(map(is_number, rows[-1]))

    def pieces(self, size: int = 0) -> Iterator[Lines]:
        return self.table.whole_records(super().pieces(size))

    def body(self, lines: Lines, log: RepairLog) -> Lines:
        return self._without_footer(super().body(self.table.unfolded(lines, log), log))

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        if self.table.separator == " ":
            lines = lines.rewritten(re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", lines.data))
        cells = self.table.parse(lines, log)
        cells = without_cut_row(without_filler(cells, self.header.names, log), lines, log)
        return with_port_numbers(cells, self.profile.named_ports, log)

    def _without_footer(self, lines: Lines) -> Lines:
        footer = self.profile.footer.encode()
        for at in range(max(len(lines) - _FOOTER_LINES, 0), len(lines) if footer else 0):
            if lines[at].lstrip(b' ",;|\t').lower().startswith(footer.lower()):
                return lines.edited(np.arange(len(lines)) < at)
        return lines


def recognise(head: FileStart) -> Delimited:
    """The format of last resort: any text that forms a table."""
    records = {separator: _records(head, separator) for separator in _SEPARATORS}
    fits = {one: _fit(lines, one) for one, lines in records.items()}
    separator = max(fits, key=lambda one: (fits[one] / len(records[one]), fits[one]))
    lines = records[separator]
    if fits[separator] < 0.5 * len(lines):
        spaced = [(number, " ".join(line.split())) for number, line in lines]
        if len(lines) > 1 and _fit(spaced, " ") >= 0.9 * len(lines):
            lines = spaced
            separator = " "
    rows = _rows(lines, separator)
    limits.check_columns(max(len(cells) for _, cells in rows), head.source.name)
    if separator != " " and fits[separator] < 0.3 * len(lines):
        fix = "docs/formats.md lists the formats that hettui reads"
        raise NotFlows("is not a table: its lines share no separator", fix, head.source.name)
    return Delimited(head, separator, rows)


def _records(head: FileStart, separator: str) -> list[tuple[int, str]]:
    """The first records that are not blank, each with its line's number."""
    numbered: Iterable[tuple[int, str]] = enumerate(head.lines, 1)
    if any(line.count('"') % 2 for line in head.lines[:TRIAL_ROWS]):
        lines = Lines.of("\n".join([*head.lines, ""]).encode(), 1)
        table = Separated((), separator)
        closed, *unclosed = table.whole_records([lines])
        # Lines after a last open quote are rows if they look it, or else the start of a long cell.
        if unclosed and unclosed[0].data.count(separator.encode()) < len(unclosed[0]):
            lines = closed
        lines = table.unfolded(lines, RepairLog(head.source.name))
        numbered = zip(lines.numbers.tolist(), lines.texts(), strict=True)
    return list(islice((one for one in numbered if one[1].strip()), TRIAL_ROWS))


def _rows(lines: Sequence[tuple[int, str]], separator: str) -> list[Row]:
    split = Separated((), separator).split
    return [(number, split(line)) for number, line in lines]


def _fit(lines: Sequence[tuple[int, str]], separator: str) -> float:
    """How many lines the separator cuts into the same number of cells, give or take one."""
    widths = Counter(len(cells) for _, cells in _rows(lines, separator) if len(cells) > 1)
    return max((n + widths[w - 1] * 0.9 for w, n in widths.items()), default=0)
