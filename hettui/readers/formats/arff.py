"""Weka's ARFF, dense or sparse."""

import re
from dataclasses import dataclass, replace

import numpy as np

from hettui.core.errors import InputError
from hettui.flows.columns import Kind
from hettui.readers import limits
from hettui.readers.formats.csv_parser import CsvParser
from hettui.readers.formats.header import is_number
from hettui.readers.formats.non_data_rows import only_data_rows, without_cut_row
from hettui.readers.formats.reader import HEAD_BYTES, Cells, FileStart, TextReader
from hettui.readers.io import text
from hettui.readers.io.text import Lines
from hettui.readers.profiles.profile import common, keys
from hettui.readers.repairs import UNREADABLE_ROW, RepairLog
from hettui.readers.values.java_dates import read_java_dates, strptime_formats
from hettui.readers.values.numbers import matches

_QUOTED = "|".join(rf"{quote}(?:[^{quote}\\\n]|\\.)*+{quote}?" for quote in "'\"")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_DATE = re.compile(rf"date\s+({_QUOTED}|[^%]*[^%\s])", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|[^,\s{{}}][^,}}]*")
_SPARSE_CELL = re.compile(rf"(\d{{1,9}})\s+({_QUOTED}|[^,}}]*)".encode())
_COMMENT = re.compile(rf"({_QUOTED})|(?<![^\s,])%.*".encode())
_GAP = re.compile(rf"({_QUOTED})|(?<=\S)[ \t]+(?=\S)".encode())
_WEIGHT = re.compile(rb",\s*\{\s*[\d.eE+-]+\s*\}$")


@dataclass(frozen=True)
class Attribute:
    """What an `@attribute` line declares."""

    name: str
    type: str
    values: tuple[str, ...]
    """A nominal attribute's values, as they are written."""
    date_pattern: str
    """A date's pattern, in the letters of Java's SimpleDateFormat, if it declares one."""

    @property
    def kind(self) -> Kind:
        """The kind of its column. Nominal values that are all numbers are numbers."""
        if self.type.startswith("date"):
            return Kind.TIME
        numbers = self.values and all(is_number(_unquoted(value)) for value in self.values)
        numeric = self.type.startswith(("numeric", "real", "integer"))
        return Kind.NUMBER if numbers or numeric else Kind.TEXT


class Arff(TextReader):
    """An ARFF file, whose attributes declare the kinds of its columns."""

    def __init__(self, head: FileStart, attributes: list[Attribute], start: int) -> None:
        super().__init__(head, "ARFF", [attribute.name for attribute in attributes])
        named = dict(zip(self.names, attributes, strict=True))
        self.start = start
        self.kinds = {name: one.kind for name, one in named.items()}
        self.unstated = [(*attribute.values, "0")[0].encode() for attribute in attributes]
        self.date_patterns = {n: one.date_pattern for n, one in named.items() if one.date_pattern}
        if not self.profile.name:
            nominal = tuple(name for name, attribute in named.items() if attribute.values)
            # Weka takes the last attribute as the class.
            by_place = attributes[-1].values and not keys(self.names) & keys(common().label)
            label = nominal[-1:] if by_place else ()
            self.profile = replace(self.profile, categorical=nominal, label=label)

    def parse_lines(self, lines: Lines, log: RepairLog) -> Cells:
        lines = self._dense(_without_remarks(lines, log), log)
        if b'"' in lines.data:  # either quote may enclose a value
            lines = lines.rewritten(re.sub(_QUOTED.encode(), _single_quoted, lines.data))
        if b"," not in lines.data:  # spaces or tabs may part the values
            lines = lines.rewritten(_GAP.sub(lambda found: found[1] or b",", lines.data))
        parser = CsvParser(
            self.names, ",", "'", "\\", missing=("", "?"), type_hints=self.type_hints
        )
        cells = only_data_rows(parser.parse(lines, log), self.names, log)
        cells = without_cut_row(cells, lines, log)
        dates = {
            name: read_java_dates(column, self.date_patterns[name])
            for name, column in cells.columns.items()
            if name in self.date_patterns
        }
        return Cells({**cells.columns, **dates}, cells.lines)

    def _dense(self, lines: Lines, log: RepairLog) -> Lines:
        keep = np.ones(len(lines), bool)
        rows = {}
        sparse = np.flatnonzero(lines.view[lines.starts] == ord("{")).tolist()
        limits.check_cells(len(sparse) // 10, len(self.names), self.name)
        for at in sparse:
            stated = {int(place): cell for place, cell in _SPARSE_CELL.findall(lines[at])}
            keep[at] = b"}" in lines[at] and max(stated, default=0) < len(self.names)
            rows[at] = b",".join(stated.get(n, cell) for n, cell in enumerate(self.unstated))
        log.add(UNREADABLE_ROW, lines.numbers[~keep])
        return lines.edited(keep, rows)


def recognise(head: FileStart) -> Arff | None:
    """A reader for an ARFF file, whose header it reads to the end."""
    starts = [line.lstrip()[:10].lower() for line in head.lines]
    if not any(start.startswith("@attribute") for start in starts):
        return None
    attributes: list[Attribute] = []
    file = head.source.name
    with head.source.open() as stream:
        for piece in text.pieces(stream, head.encoding, HEAD_BYTES, file):
            for number, line in zip(piece.numbers.tolist(), piece.texts(), strict=True):
                if attributes and line.strip().lower().startswith("@data"):
                    return Arff(head, attributes, number + 1)
                if found := _ATTRIBUTE.match(line.strip()):
                    attributes.append(_attribute(found, file, number))
            limits.check_columns(len(attributes), file)
    raise InputError("is ARFF with no @data line", "Export it again", file)


def _attribute(found: re.Match[str], file: str, line: int) -> Attribute:
    type_ = found[2].strip()
    if type_.lower().startswith("relational"):
        raise InputError("has a relational attribute", "Flatten it in Weka first", file, line)
    values = _VALUE.findall(type_.rpartition("}")[0]) if type_.startswith("{") else []
    declared = _DATE.match(type_)
    pattern = _unquoted(declared[1]) if declared else ""
    try:
        strptime_formats(pattern)
    except ValueError as error:
        cause = f"has the date pattern {pattern!r}, whose letter {error} cannot be read"
        raise InputError(cause, "Write the dates as yyyy-MM-dd HH:mm:ss", file, line) from None
    nominal = tuple(value.strip() for value in values)
    return Attribute(_unquoted(found[1]), type_.lower(), nominal, pattern)


def _without_remarks(lines: Lines, log: RepairLog) -> Lines:
    """Without comments, the weights of rows, and the indent of a sparse row."""
    if b"%" not in lines.data and b"{" not in lines.data:
        return lines
    keep = np.ones(len(lines), bool)
    changes = {}
    weighted = []
    for at in np.flatnonzero(matches(lines.strings(), "[%{]")).tolist():
        row = _COMMENT.sub(rb"\1", lines[at]).strip()
        changes[at], weights = _WEIGHT.subn(b"", row)
        keep[at] = bool(row)
        if weights:
            weighted.append(at)
    log.add("weight of a row, ignored", lines.numbers[weighted])
    return lines.edited(keep, changes)


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word[:1] in "'\"" else word


def _single_quoted(found: re.Match[bytes]) -> bytes:
    value = found[0]
    if value.startswith(b"'") or not value[1:].endswith(b'"'):
        return value
    return b"'%s'" % re.sub(rb"(?<!\\)'", rb"\\'", value[1:-1])
