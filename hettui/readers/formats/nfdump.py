"""What nfdump prints besides CSV: its text tables (`-o line`, `long`, `fmt:` ...) and its JSON."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.readers.formats.json_lines import JsonLines, KeyTypes, head_records, types_of
from hettui.readers.formats.non_data_rows import log_unread
from hettui.readers.formats.reader import Cells, FileStart, TextReader
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import key
from hettui.readers.repairs import RepairLog
from hettui.readers.values.cells import as_strings
from hettui.readers.values.numbers import matches

_TIME = r"(\d+-\d+-\d+ +[\d:.]+|[\d.]+)"
_DURATION = r"((?:\d+d +)?[-\d:.]+)"
_COUNT = r"([\d.]+(?: [KMGT]\b)?)"
_PORT = r"(\d+(?:\.\d+)?)"  # ICMP's type.code too
# The port follows a colon, or a point after an IPv6 address, whose middle may be cut out.
_ENDPOINT = rf"([\da-f:]+(?:\.\.[\da-f:]+|(?:\.\d+){{3}})?)[:.] *{_PORT}"
_WORD = r"(\S+)"
_TITLES = {
    "Date first seen (raw)": ("tsr", _TIME),
    "Date last seen (raw)": ("ter", _TIME),
    "Date first seen": ("ts", _TIME),
    "Date flow start": ("ts", _TIME),
    "Event time": ("ts", _TIME),
    "Date last seen": ("te", _TIME),
    "Date flow end": ("te", _TIME),
    "Date flow received": ("tr", _TIME),
    "Duration": ("td", _DURATION),
    "Proto": ("pr", _WORD),
    "Src IP Addr:Port": ("sa sp", _ENDPOINT),
    "Dst IP Addr:Port": ("da dp", _ENDPOINT),
    "X-Src IP Addr:Port": ("xsa xsp", _ENDPOINT),
    "X-Dst IP Addr:Port": ("xda xdp", _ENDPOINT),
    "Src IP Addr": ("sa", _WORD),
    "Dst IP Addr": ("da", _WORD),
    "Next-hop IP": ("nh", _WORD),
    "Router IP": ("ra", _WORD),
    "Src Pt": ("sp", _PORT),
    "Dst Pt": ("dp", _PORT),
    "Src AS": ("sas", _WORD),
    "Dst AS": ("das", _WORD),
    "Input": ("in", _WORD),
    "Output": ("out", _WORD),
    "Flags": ("flg", _WORD),
    "Tos": ("stos", _WORD),
    "Packets": ("ipkt", _COUNT),
    "Bytes": ("ibyt", _COUNT),
    "In Pkt": ("ipkt", _COUNT),
    "In Byte": ("ibyt", _COUNT),
    "Out Pkt": ("opkt", _COUNT),
    "Out Byte": ("obyt", _COUNT),
    "Flows": ("fl", _COUNT),
    "pps": ("pps", _COUNT),
    "bps": ("bps", _COUNT),
}
"""Each title's columns, as nfdump's CSV names them, and the pattern of their cells."""
_TITLE = re.compile(rf"(?:{'|'.join(map(re.escape, _TITLES))}|\S+)(?!\S)")
_START = "Date first seen Duration Proto Src IP Addr:Port Dst IP Addr:Port"
_UNTITLED = (f"{_START} Packets Bytes Flows", f"{_START} Flags Tos Packets Bytes Flows")
"""The formats `line` and `long`, which `-q` prints with no titles."""
_CSV_NAMES = ("ts", "sa", "da", "sp", "dp", "pr", "ipkt", "ibyt")
_NOT_A_ROW = r"^\s*(Summary:|Time window:|Total (flows|records)|Sys:|No match)|IP +Addr"
_CLOCK = r"^(?:(?P<days>\d+)d +)?(?P<hours>\d+):(?P<minutes>\d+):(?P<seconds>\d+(?:\.\d+)?)$"
_ICMP = r"^(?P<type>\d+)\.(?P<code>\d+)$"
_TITLE_LINES = 10
_ADDRESSES = {"src_addr": ("src4_addr", "src6_addr"), "dst_addr": ("dst4_addr", "dst6_addr")}


class NfdumpText(TextReader):
    """A table whose cells may hold spaces, so that each title gives the pattern of its own."""

    def __init__(self, head: FileStart, titles: str, start: int) -> None:
        names, self.pattern = _layout(titles)
        super().__init__(head, "nfdump", names)
        self.profile = head.profiles.matching([*self.names, *_CSV_NAMES])
        self.start = start

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        texts = lines.strings()
        found = pc.extract_regex(texts, self.pattern)
        whole = np.array(found.is_valid())
        unread = ~whole
        unread[unread] = ~matches(texts.filter(unread), _NOT_A_ROW)
        log_unread(lines, unread, log)
        numbers = lines.numbers[whole]
        columns = {}
        for name, field in zip(self.names, found.filter(whole).flatten(), strict=True):
            cells = field.cast(pa.string())
            if name in ("sa", "da"):
                cut = matches(cells, r"\.\.")
                log.add("address cut short by nfdump (give it -6)", numbers[cut], name)
            elif name in ("ipkt", "ibyt", "opkt", "obyt"):
                log.add("count rounded by nfdump (give it -N)", numbers[matches(cells, " ")], name)
            elif name == "td":
                cells = _as_number(cells, _CLOCK, (86_400, 3_600, 60, 1))
            elif name == "dp":
                cells = _as_number(cells, _ICMP, (256, 1))  # as the CSV has it
            columns[name] = cells
        return Cells(columns, numbers)


class NfdumpJson(JsonLines):
    """`-o json` or `ndjson`. An address has one key for IPv4 and another for IPv6."""

    def __init__(self, head: FileStart, types: KeyTypes) -> None:
        merged = {one: name for name, both in _ADDRESSES.items() for one in both}
        types = types | {(one,): pa.string() for one in merged}
        names = (".".join(path) for path in types)
        super().__init__(head, types, [merged.get(name, name) for name in names])

    def starts_alike(self, lines: Sequence[str]) -> bool:
        return False

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        cells = super().parse_lines(lines, log)
        columns = dict(cells.columns)
        for name, both in _ADDRESSES.items():
            if found := [as_strings(columns.pop(one)) for one in both if one in columns]:
                columns[name] = pc.coalesce(*found)
        return Cells(columns, cells.lines)


def recognise(head: FileStart) -> TextReader | None:
    """A reader for nfdump's text or JSON."""
    first = head.lines[:_TITLE_LINES]
    for number, line in enumerate(first, 1):
        titles = " ".join(line.split())
        is_text = "Src IP Addr:Port " in titles or "  Src IP Addr " in line
        if is_text and not re.search('[,;|"]', line) and not _has_only_tabs(line):
            return NfdumpText(head, titles, number + 1)
    if any("->" in line for line in first):
        for titles in _UNTITLED:
            if matches(pa.array(first), _layout(titles)[1]).any():
                return NfdumpText(head, titles, 1)
    if any(re.search(r'"src[46]_addr"\s*:', line) for line in first):
        records = head_records(head)
        return NfdumpJson(head, types_of(records)) if records else None
    return None


def _has_only_tabs(line: str) -> bool:
    """Whether a spreadsheet has parted the titles."""
    return "\t" in line and "  " not in line


def _layout(titles: str) -> tuple[list[str], str]:
    """The names of the columns under some titles, and the pattern of a row."""
    known = [_TITLES.get(title, (key(title), _WORD)) for title in _TITLE.findall(titles)]
    row = r"\s+(?:<?->\s+)?".join(pattern for _, pattern in known)
    # Arrow gives only named groups.
    named = re.sub(r"\((?!\?)", lambda group: f"(?P<at{group.start()}>", row)
    return [name for names, _ in known for name in names.split()], rf"^\s*{named}\s*$"


def _as_number(cells: pa.Array, pattern: str, weights: Sequence[int]) -> pa.Array:
    """Each cell that matches, as the weighted sum of its groups."""
    wanted = matches(cells, pattern)
    if not wanted.any():
        return cells
    groups = pc.extract_regex(cells.filter(wanted), pattern).flatten()
    parts = [np.asarray(pc.utf8_lpad(one, 1, "0").cast(pa.float64())) for one in groups]
    sums = pa.array(np.round(np.dot(weights, parts), 6))
    return pc.replace_with_mask(cells, pa.array(wanted), as_strings(sums))
