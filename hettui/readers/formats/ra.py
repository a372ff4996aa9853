"""What Argus's `ra` prints by default: cells of fixed width, each of which may be blank."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools
from hettui.readers.formats.delimited import with_port_numbers
from hettui.readers.formats.non_data_rows import log_unread, only_data_rows
from hettui.readers.formats.reader import Cells, FileStart, TextReader
from hettui.readers.io.text import Lines
from hettui.readers.repairs import RepairLog
from hettui.readers.values.numbers import matches

_DEFAULT_TITLES = (
    "         StartTime      Flgs  Proto            SrcAddr  Sport   Dir"
    "            DstAddr  Dport  TotPkts   TotBytes State"
)
_DEFAULT_ROW = re.compile(r"[ \d:./]{17}\d .{9} .{5}\w .{17}\S[ .].{6} [ <?]{3}[-|?][>|-] ")
_TITLE_LINES = 10
_TRIAL_ROWS = 200


class Ra(TextReader):
    """Each title ends where its column does. One space follows, or a point before a port."""

    def __init__(self, head: FileStart, titles: str, start: int) -> None:
        super().__init__(head, "Argus", titles.split())
        self.set_sensor_defaults()
        self.start = start
        self.ends = [title.end() for title in re.finditer(r"\S+", titles)]

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        texts = pc.utf8_rtrim_whitespace(pc.replace_substring(lines.strings(), "\xa0", " "))
        fits = self.fitting(texts)
        if lines.unfinished and len(lines):
            fits[-1] &= len(texts[-1].as_py()) >= self.ends[-1]
        log_unread(lines, ~fits, log)
        texts = texts.filter(fits)
        numbers = lines.numbers[fits]
        starts = [0, *(end + 1 for end in self.ends[:-1])]
        stops = [*self.ends[:-1], lines.longest]
        columns = {}
        for name, start, stop in zip(self.names, starts, stops, strict=True):
            cells = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(texts, start, stop))
            columns[name] = pc.if_else(pc.equal(cells, ""), None, cells).cast(pa.string())
            cut = matches(cells, r"\w[:.]*\*$") & (name != "Flgs")
            log.add("cell cut short by ra (give it -c ,)", numbers[cut], name)
        rows = only_data_rows(Cells(columns, numbers), self.names, log)
        return with_port_numbers(rows, self.profile.named_ports, log)

    def fitting(self, texts: pa.Array) -> Bools:
        """Which lines have a gap after each column, and reach past the addresses."""
        fits = np.array(pc.utf8_length(texts)) >= self.ends[self.names.index("DstAddr")]
        for end, following in zip(self.ends, self.names[1:], strict=False):
            gaps = ["", " ", "."] if following in ("Sport", "Dport") else ["", " "]
            fits &= np.asarray(
                pc.is_in(pc.utf8_slice_codeunits(texts, end, end + 1), pa.array(gaps))
            )
        return fits


def recognise(head: FileStart) -> Ra | None:
    """A reader for lines under ra's titles, or that keep to the widths of its default ones."""
    titles, start = _titles(head.lines)
    if not titles:
        return None
    reader = Ra(head, titles, start)
    rows = [line.rstrip() for line in head.lines[start - 1 :][:_TRIAL_ROWS] if line.strip()]
    fits = reader.fitting(pa.array(rows, pa.string()))
    is_spaced = all(len(row.split()) == len(reader.names) for row in rows)  # a plain table
    return None if is_spaced and not fits.all() else reader


def _titles(lines: Sequence[str]) -> tuple[str, int]:
    """The line of titles, and the number of the line below it."""
    for number, line in enumerate(lines[:_TITLE_LINES], 1):
        is_delimited = re.search(r"[,;|\t]", line)
        if (
            not is_delimited
            and {"SrcAddr", "DstAddr"} <= set(line.split())
            and re.search(r"\S\s{2,}\S", line)
        ):
            return line, number + 1
    return _DEFAULT_TITLES if any(map(_DEFAULT_ROW.match, lines[:_TITLE_LINES])) else "", 1
