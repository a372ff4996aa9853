"""Rows that have a table's shape and are not flows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools
from hettui.core.errors import InputError
from hettui.readers.formats.reader import Cells
from hettui.readers.io.text import Lines
from hettui.readers.repairs import CUT_SHORT, EMPTY_ROW, REPEATED_HEADER, UNREADABLE_ROW, RepairLog
from hettui.readers.values.cells import among, as_strings, holds_numbers
from hettui.readers.values.numbers import matches

_TOTALS = ("total", "total:", "totals", "grand total")


def only_data_rows(cells: Cells, header: Sequence[str], log: RepairLog) -> Cells:
    """Drop empty rows, repeats of the header and rows of totals."""
    if not cells.columns:
        return cells
    words = tuple(name.strip().lower() for name in header)
    columns = list(cells.columns.values())
    if holds_numbers(columns[0]):
        rows = np.flatnonzero(columns[0].is_null())
    else:
        rows = _holding(columns[0], ("", *words, *_TOTALS))
    totals = rows[among(columns[0].take(rows), _TOTALS)] if len(rows) else rows
    log.add("row of totals, left out", cells.lines[totals])
    for column in columns:
        rows = rows[among(column.take(rows), ("", *words))] if len(rows) else rows
    if len(rows):
        _log_empty_and_headers(cells, rows, words, log)
    keep = np.ones(len(cells.lines), bool)
    keep[rows] = keep[totals] = False
    return cells.only(keep)


def without_cut_row(cells: Cells, lines: Lines, log: RepairLog) -> Cells:
    """Drop an unfinished last row whose last cell is only the start of another row's."""
    if not (lines.unfinished and len(cells.lines) and cells.lines[-1] == lines.numbers[-1]):
        return cells
    column = as_strings(list(cells.columns.values())[-1]).fill_null("")
    column = pc.utf8_lower(pc.utf8_trim(column, " \t."))
    last = column[-1].as_py()
    others = column[:-1]
    if last[-1:].isdigit() or pc.any(pc.equal(others, last)).as_py():
        return cells
    if not pc.any(pc.starts_with(others, last)).as_py():
        return cells
    log.add(CUT_SHORT, cells.lines[-1:])
    return cells.only(cells.lines != cells.lines[-1])


def log_unread(lines: Lines, unread: Bools, log: RepairLog, kind: str = UNREADABLE_ROW) -> None:
    """Count the lines that gave no row: as empty, as cut short, or else as `kind`."""
    if not unread.any():
        return
    blank = unread.copy()
    blank[unread] = matches(lines.strings().filter(unread), r"^\s*$")
    bad = unread & ~blank
    if lines.unfinished and bad[-1]:
        log.add(CUT_SHORT, lines.numbers[-1:])
        bad[-1] = False
    log.add(EMPTY_ROW, lines.numbers[blank])
    log.add(kind, lines.numbers[bad])


def _holding(texts: pa.Array, words: tuple[str, ...]) -> np.ndarray:
    """The rows that hold one of `words`. Times never repeat, so it pays to pass them over first."""
    if texts.type != pa.string() or any(word[:1].isdigit() for word in words):
        return np.flatnonzero(among(texts, words))
    rows = np.flatnonzero(pc.or_(pc.less(texts, "0"), pc.greater(texts, ":")).fill_null(True))
    return rows[among(texts.take(rows), words)]


def _log_empty_and_headers(
    cells: Cells, rows: np.ndarray, words: Sequence[str], log: RepairLog
) -> None:
    empty = np.ones(len(rows), bool)
    for column, word in zip(cells.columns.values(), words, strict=True):
        empty &= among(column.take(rows), ("",))
        if (moved := ~among(column.take(rows), ("", word))).any():
            cause = "a second header has the columns in another order"
            line = rows[moved][0]
            raise InputError(cause, "Give the parts as two files", *log.place(cells.lines[line]))
    log.add(EMPTY_ROW, cells.lines[rows[empty]])
    log.add(REPEATED_HEADER, cells.lines[rows[~empty]])
