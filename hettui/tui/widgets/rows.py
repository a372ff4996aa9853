"""A DataFrame's rows as lines of aligned text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from hettui.tui import look
from hettui.tui.widgets.columns import GAP, Col, Row, share_out
from hettui.views.text import cell_text, column_decimals, literal

if TYPE_CHECKING:
    import pandas as pd

_MEASURED_ROWS = 300


class Sort(NamedTuple):
    name: str
    descending: bool


class TableRows:
    def __init__(self, frame: pd.DataFrame, columns: Sequence[Col | str] | None) -> None:
        self.frame = frame = frame.rename(columns=str)
        self._cells = {str(name): frame[name].to_numpy(object) for name in frame}
        self.numeric = {str(name) for name in frame if frame[name].dtype.kind in "iuf"}
        self._decimals = {name: column_decimals(frame[name]) for name in self.numeric}
        self._columns = [Col(c) if isinstance(c, str) else c for c in columns or self._cells]
        self._natural = [self._measure(column) for column in self._columns]
        self.fit(0)

    def fit(self, room: int) -> None:
        prose = [c.name not in self.numeric and c.width is None for c in self._columns]
        widths = share_out(self._columns, self._natural, prose, room)
        self._shown = [(self._columns[place], width) for place, width in widths.items()]
        self.width = sum(widths.values()) + GAP * (len(widths) - 1)
        self._room = room
        self._lines: dict[int, Text] = {}

    @property
    def sortable(self) -> list[str]:
        return list(dict.fromkeys(c.name for c, _ in self._shown if c.name in self._cells))

    def order(self, sort: Sort | None) -> Sequence[int]:
        """The positions of the rows, sorted. Missing numbers come last either way."""
        if sort is None or sort.name not in self._cells:
            return range(len(self.frame))
        keys = self.frame[sort.name].reset_index(drop=True)
        if sort.name not in self.numeric:
            keys = _keys_of_text(keys)
        return keys.sort_values(ascending=not sort.descending, kind="stable").index.tolist()

    def row(self, position: int) -> Row:
        return {name: cells[position] for name, cells in self._cells.items()}

    def line(self, position: int) -> Text:
        if position not in self._lines:
            cells = [self._cell(column, position, width) for column, width in self._shown]
            self._lines[position] = self._joined(cells)
        return self._lines[position]

    def headings(self, sort: Sort | None) -> Text:
        names = [column.name for column, _ in self._shown]
        cells = [literal(column.heading, look.MUTED) for column, _ in self._shown]
        line = self._joined(cells)
        if sort is None or sort.name not in names:
            return line
        place = names.index(sort.name)
        before = sum(len(cell) + GAP for cell in cells[:place])
        heading = cells[place].plain
        start = before + len(heading) - len(heading.lstrip())
        stop = before + len(heading.rstrip())
        # The arrow takes a blank beside the heading, so that sorting moves no column.
        at = max(start - 1, 0) if stop >= self._room else stop
        line = Text.assemble(line[:at], look.DOWN if sort.descending else look.UP, line[at + 1 :])
        line.stylize(f"bold {look.ACCENT}", min(start, at), max(stop, at + 1))
        return line

    def _cell(self, column: Col, position: int, width: int) -> Text:
        if column.cell is None:
            cell = self._cells[column.name][position]
            places = self._decimals.get(column.name)
            return literal(cell_text(cell, places))
        drawn = column.cell(self.row(position), width)
        return drawn.copy() if isinstance(drawn, Text) else literal(drawn)

    def _measure(self, column: Col) -> int:
        heading = literal(column.heading).cell_len
        if column.width is not None:
            return max(column.width, heading)
        sample = list(range(min(len(self.frame), _MEASURED_ROWS)))
        if column.name in self._cells and len(self.frame) > _MEASURED_ROWS:
            cells = self.frame[column.name]
            sizes = cells if column.name in self.numeric else cells.astype(str).str.len()
            sample += [int(sizes.fillna(0).argmin()), int(sizes.fillna(0).argmax())]
        return max([heading, *(self._cell(column, row, 0).cell_len for row in sample)])

    def _joined(self, cells: list[Text]) -> Text:
        for cell, (column, width) in zip(cells, self._shown, strict=True):
            plain_number = column.cell is None and column.name in self.numeric
            right = plain_number if column.right is None else column.right
            cell.truncate(width, overflow="ellipsis")
            cell.align("right" if right else "left", width)
        return Text(" " * GAP).join(cells)


def _keys_of_text(cells: pd.Series) -> pd.Series:
    """Text without its letter case, or its numbers if it is all figures such as `9.5%`."""
    texts = cells.astype(object).map(lambda cell: literal(cell).plain.casefold())
    try:
        return texts.map(lambda text: float(text.replace(",", "").rstrip("%") or "nan"))
    except ValueError:
        return texts
