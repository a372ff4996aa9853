"""An Excel workbook (xlsx): the visible sheet with the most cells."""

import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from hettui.core.arrays import EXACT_FLOATS
from hettui.core.errors import InputError
from hettui.readers import limits
from hettui.readers.formats.header import TRIAL_ROWS, find_header
from hettui.readers.formats.non_data_rows import only_data_rows
from hettui.readers.formats.reader import Cells, FileStart, NotFlows, Reader
from hettui.readers.io.sources import WORKBOOK_MEMBER, damaged, naming_damage
from hettui.readers.repairs import RepairLog
from hettui.readers.values.typed import as_text, rows_per_piece

WideIntegers = dict[int, dict[tuple[int, float], int]]
"""By row, then by column and float, the integers of any sheet that a float cannot hold."""
_SheetRows = list[tuple[int, list[Any]]]
_CELL = re.compile(rb'<(?:\w+:)?c [^>]{0,80}?\br="([A-Z]+)(\d{1,12})"')
_WIDE_CELL = re.compile(_CELL.pattern + rb"[^<>]*>\s*<(?:\w+:)?v>(-?\d{16,20})<")


class Workbook(Reader):
    """One sheet of a workbook."""

    def __init__(
        self, head: FileStart, sheets: list[Any], hidden: set[str], wide: WideIntegers
    ) -> None:
        name = head.source.name
        log = RepairLog(head.source.name)
        self.sheet = max(sheets, key=lambda one: (one.name not in hidden, one.height * one.width))
        self.wide = wide
        for sheet in sheets:
            if sheet is not self.sheet:
                log.leave_out(f"{name}:{sheet.name}")
        first = [(line, list(map(_text, row))) for line, row in islice(self._rows(), TRIAL_ROWS)]
        self.header = find_header(first, head.profiles, log)
        super().__init__(name, "Excel", self.header.names, head.profiles)
        self.log = log

    def pieces(self) -> Iterator[_SheetRows]:
        rows = (row for row in self._rows() if row[0] >= self.header.start)
        while piece := list(islice(rows, rows_per_piece(len(self.names)) // 10)):
            yield piece

    def parse(self, piece: _SheetRows, log: RepairLog) -> Cells:
        lines = np.array([line for line, _ in piece])
        width = len(self.names)
        columns = [
            _array(column) for column in zip(*(row[:width] for _, row in piece), strict=True)
        ]
        spills = np.array([any(cell != "" for cell in row[width:]) for _, row in piece])
        log.add("cell to the right of the table, left out", lines[spills])
        return only_data_rows(
            Cells(dict(zip(self.names, columns, strict=False)), lines), self.header.names, log
        )

    def _rows(self) -> Iterator[tuple[int, list[Any]]]:
        top, left = self.sheet.start
        for line, row in enumerate(self.sheet.iter_rows(), 1):
            if wide := self.wide.get(line):
                row = [wide.get((column, cell), cell) for column, cell in enumerate(row, left + 1)]
            if line > top:
                yield line, row


def recognise(head: FileStart) -> Workbook | None:
    """A reader for a workbook, which it loads whole."""
    if not head.data.startswith(b"PK\x03\x04"):
        return None
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    name = head.source.name
    with head.source.on_disk() as path:
        if (wide := _survey(path, name)) is None:
            return None
        try:
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
                sheets = [
                    book.get_sheet_by_name(sheet, load_merged_cells=False)
                    for sheet in book.sheet_names
                ]
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            raise damaged(name, error) from error
    if not (filled := [sheet for sheet in sheets if sheet.start is not None]):
        raise NotFlows("is empty", "Check how it was exported", name)
    hidden = {one.name for one in book.sheets_metadata if one.visible != SheetVisibleEnum.Visible}
    return Workbook(head, filled, hidden, wide)


def _survey(path: Path, name: str) -> WideIntegers | None:
    """Check the limits, and find the integers that calamine rounds. None if it is no workbook."""
    wide: WideIntegers = {}
    with naming_damage(name), zipfile.ZipFile(path) as archive:
        if WORKBOOK_MEMBER not in archive.namelist():
            return None
        members = archive.infolist()
        limits.check_unpacked(sum(one.file_size for one in members), path.stat().st_size, name)
        for member in (one for one in members if one.filename.startswith("xl/worksheets/")):
            with archive.open(member) as sheet:
                _survey_sheet(sheet, wide, name)
    return wide


def _survey_sheet(xml: IO[bytes], wide: WideIntegers, name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could fill the memory."""
    cells = 0
    height = 0
    width = 0
    overlap = b""
    while chunk := xml.read(1 << 22):
        for column, row, digits in _WIDE_CELL.findall(overlap + chunk):
            wide.setdefault(int(row), {})[_column_number(column), float(digits)] = int(digits)
        overlap = chunk[-300:]
        if found := _CELL.findall(chunk):
            letters, rows = map(set, zip(*found, strict=True))
            cells += len(found)
            height = max(height, *map(int, rows))
            width = max(width, *map(_column_number, letters))
    if height * width > limits.EMPTY_SHEET_CELLS + 4 * cells:
        cause = f"has a sheet of {height:,} rows by {width:,} columns that is nearly all empty"
        raise InputError(cause, "Delete the stray cells, or save it as CSV", name)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def _array(cells: tuple[Any, ...]) -> pa.Array:
    types = set(map(type, cells))
    if types <= {float, int} and max(map(abs, cells)) < EXACT_FLOATS:
        return pa.array(np.array(cells, float))
    if timedelta in types and all(type(cell) is timedelta or cell == "" for cell in cells):
        return pa.array([None if cell == "" else cell for cell in cells])
    return pa.array(list(map(_text, cells)), pa.string())


def _text(cell: Any) -> str:
    return as_text(cell) or ""
