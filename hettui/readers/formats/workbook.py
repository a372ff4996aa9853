"""An Excel workbook (xlsx): the sheet with the most cells."""

import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from hettui.core.errors import InputError
from hettui.readers import limits
from hettui.readers.formats.filler import without_filler
from hettui.readers.formats.header import TRIAL_ROWS, find_header
from hettui.readers.formats.reader import Cells, Head, NotFlows, Reader
from hettui.readers.io.sources import WORKBOOK_MEMBER, damaged, naming_damage
from hettui.readers.repairs import RepairLog
from hettui.readers.values.numbers import decimal_mark
from hettui.readers.values.typed import rows_per_piece

Rows = list[tuple[int, list[Any]]]
_CELL = re.compile(rb'<(?:\w+:)?c [^>]{0,80}?\br="([A-Z]+)(\d{1,12})"')


class Workbook(Reader):
    def __init__(self, head: Head, sheets: list[Any]) -> None:
        name = head.source.name
        log = RepairLog(head.source.name)
        self.sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        for sheet in sheets:
            if sheet is not self.sheet:
                log.leave_out(f"{name}:{sheet.name}")
        first = [(line, list(map(_text, row))) for line, row in islice(self._rows(), TRIAL_ROWS)]
        self.header = find_header(first, head.profiles, log)
        super().__init__(name, "Excel", self.header.names, head.profiles)
        self.log = log
        self.decimal = decimal_mark(cell for _, row in first for cell in row)

    def pieces(self) -> Iterator[Rows]:
        rows = (row for row in self._rows() if row[0] >= self.header.start)
        while piece := list(islice(rows, rows_per_piece(len(self.names)) // 10)):
            yield piece

    def parse(self, piece: Rows, log: RepairLog) -> Cells:
        lines = np.array([line for line, _ in piece])
        width = len(self.names)
        columns = [
            _array(column) for column in zip(*(row[:width] for _, row in piece), strict=True)
        ]
        spills = np.array([any(cell != "" for cell in row[width:]) for _, row in piece])
        log.add("cell to the right of the table, left out", lines[spills])
        return without_filler(
            Cells(dict(zip(self.names, columns, strict=False)), lines), self.header.names, log
        )

    def _rows(self) -> Iterator[tuple[int, list[Any]]]:
        return (
            (line, row)
            for line, row in enumerate(self.sheet.iter_rows(), 1)
            if line > self.sheet.start[0]
        )


def recognise(head: Head) -> Workbook | None:
    if not head.data.startswith(b"PK\x03\x04"):
        return None
    from python_calamine import CalamineWorkbook

    name = head.source.name
    with head.source.on_disk() as path:
        if not _is_sound_workbook(path, name):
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
    return Workbook(head, filled)


def _is_sound_workbook(path: Path, name: str) -> bool:
    with naming_damage(name), zipfile.ZipFile(path) as archive:
        if WORKBOOK_MEMBER not in archive.namelist():
            return False
        members = archive.infolist()
        limits.check_unpacked(sum(one.file_size for one in members), path.stat().st_size, name)
        for member in (one for one in members if one.filename.startswith("xl/worksheets/")):
            with archive.open(member) as sheet:
                _check_area(iter(lambda: sheet.read(1 << 22), b""), name)
    return True


def _check_area(xml: Iterator[bytes], name: str) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell could fill the memory."""
    cells = height = width = 0
    for chunk in xml:
        if found := _CELL.findall(chunk):
            letters, rows = map(set, zip(*found, strict=True))
            cells = cells + len(found)
            height = max(height, *map(int, rows))
            width = max(width, *map(_column_number, letters))
    if height * width > limits.EMPTY_SHEET_CELLS + 4 * cells:
        cause = f"has a sheet of {height:,} rows by {width:,} columns that is nearly all empty"
        raise InputError(cause, "Delete the stray cells, or save it as CSV", name)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def _array(cells: tuple[Any, ...]) -> pa.Array:
    if set(map(type, cells)) <= {float, int}:
        return pa.array(np.array(cells, float))
    return pa.array(list(map(_text, cells)), pa.string())


def _text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
