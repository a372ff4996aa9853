"""A DataFrame as lines of aligned text: its columns, their widths and its sorted rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import TYPE_CHECKING, Any, NamedTuple

from rich import get_console
from rich.segment import Segment
from rich.text import Text

from hettui.tui import look
from hettui.views.text import cell_text, column_decimals, literal

Row = dict[str, Any]
GAP = 2
_LEAST_TEXT = 12


@dataclass(frozen=True)
class Col:
    """How one column of a `FrameTable` is drawn."""

    name: str
    """The frame's column that it shows and sorts by."""
    title: str | None = None
    cell: Callable[[Row, int], Text | str] | None = None
    """Draws a cell from its row and its width. A string is shown as literal text."""
    width: int | None = None
    """The least width. By default, that of the widest cell (`cell` is then asked at width 0)."""
    grow: int = 0
    """How many more cells it may take when there is room, as a bar would."""
    right: bool | None = None
    """By default, numbers without a `cell` are set to the right."""
    optional: bool = False
    """Left out, last first, when the table is too narrow."""

    @property
    def heading(self) -> str:
        """The title, or else the name."""
        return self.name if self.title is None else self.title


def squeezed(text: Text, width: int) -> Text:
    """Cut in the middle, because long names tend to share their beginnings."""
    if text.cell_len <= width:
        return text
    tail = text[len(text) - (width - 1) // 2 :]
    while tail.cell_len > max(width - 1, 0) // 2:
        tail = tail[1:]
    text.truncate(max(width - tail.cell_len, 1), overflow="ellipsis")
    return text + tail


def name_column(name: str) -> Col:
    """A column of names, which are cut in the middle."""

    def cell(row: Row, width: int) -> Text:
        return squeezed(literal(row[name]), width) if width else literal(row[name])

    return Col(name, cell=cell)


def share_out(
    columns: Sequence[Col], natural: Sequence[int], prose: Sequence[bool], room: int
) -> dict[int, int]:
    """The width of each column that is shown. Only `prose` is ever cut, never a number."""
    widths = dict(enumerate(natural))

    def spare() -> int:
        return room - sum(widths.values()) - GAP * (len(widths) - 1)

    for place in reversed(range(len(columns))):
        if columns[place].optional and spare() < 0:
            del widths[place]
    while spare() < 0 and (long := [p for p in widths if prose[p] and widths[p] > _LEAST_TEXT]):
        widest = max(long, key=widths.__getitem__)
        widths[widest] = min(widths[widest] - 1, max(room, _LEAST_TEXT))
    # Growing columns take a cell each in turn, so that bars side by side keep one scale.
    while True:
        growing = [
            p for p in widths if widths[p] < natural[p] + columns[p].grow and columns[p].grow
        ]
        if not growing or spare() < len(growing):
            break
        for place in growing:
            widths[place] += 1
    return widths


if TYPE_CHECKING:
    import pandas as pd

_MEASURED_ROWS = 300


class SortKey(NamedTuple):
    """The column that a table is sorted by, and the direction."""

    name: str
    descending: bool


class FrameRows:
    """The `TableRows` of a DataFrame. A row's position is its place in the frame, from 0."""

    def __init__(self, frame: pd.DataFrame, columns: Sequence[Col | str] | None) -> None:
        frame = frame.rename(columns=str)
        self.frame = frame
        self._cells = {str(name): frame[name].to_numpy(object) for name in frame}
        self.numeric = {str(name) for name in frame if frame[name].dtype.kind in "iuf"}
        self._decimals = {name: column_decimals(frame[name]) for name in self.numeric}
        self._columns = [Col(c) if isinstance(c, str) else c for c in columns or self._cells]
        self._natural = [self._measure(column) for column in self._columns]
        self._room = -1
        self.sort(None)
        self.fit(range(0), 0)

    def __len__(self) -> int:
        return len(self.frame)

    def fit(self, lines: range, room: int) -> int:
        """Share the room between the columns, and give their width."""
        if room != self._room:
            prose = [c.name not in self.numeric and c.width is None for c in self._columns]
            widths = share_out(self._columns, self._natural, prose, room)
            self._shown = [(self._columns[place], width) for place, width in widths.items()]
            self._room = room
            self._lines: dict[int, list[Segment]] = {}
        return sum(width + GAP for _, width in self._shown) - GAP

    @property
    def sortable(self) -> list[str]:
        """The frame's columns that are shown."""
        return list(dict.fromkeys(c.name for c, _ in self._shown if c.name in self._cells))

    def sort(self, key: SortKey | None) -> None:
        """Set `order`, the position on each line. Missing numbers come last either way."""
        self._key = key
        self.order: Sequence[int] = range(len(self.frame))
        if key is not None and key.name in self._cells:
            cells = self.frame[key.name].reset_index(drop=True)
            if key.name not in self.numeric:
                cells = _keys_of_text(cells)
            cells = cells.sort_values(ascending=not key.descending, kind="stable")
            self.order = cells.index.tolist()

    def row(self, position: int) -> Row:
        """The cells at a position, by column."""
        return {name: cells[position] for name, cells in self._cells.items()}

    def line(self, line: int, current: bool) -> list[Segment]:
        """The row on this line."""
        position = self.order[line]
        if position not in self._lines:
            cells = [self._cell(column, position, width) for column, width in self._shown]
            self._lines[position] = segments(self._joined(cells))
        return self._lines[position]

    def headings(self) -> list[Segment]:
        """The columns' titles, with an arrow beside the one that is sorted by."""
        sort = self._key
        names = [column.name for column, _ in self._shown]
        cells = [literal(column.heading, look.MUTED) for column, _ in self._shown]
        line = self._joined(cells)
        if sort is None or sort.name not in names:
            return segments(line)
        place = names.index(sort.name)
        before = sum(len(cell) + GAP for cell in cells[:place])
        heading = cells[place].plain
        start = before + len(heading) - len(heading.lstrip())
        stop = before + len(heading.rstrip())
        # The arrow takes a blank beside the heading, so that sorting moves no column.
        at = max(start - 1, 0) if stop >= self._room else stop
        line = Text.assemble(line[:at], look.DOWN if sort.descending else look.UP, line[at + 1 :])
        line.stylize(f"bold {look.ACCENT}", min(start, at), max(stop, at + 1))
        return segments(line)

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


def segments(text: Text) -> list[Segment]:
    """One line of text, ready to draw."""
    return list(Text.assemble(text).render(get_console()))


def _keys_of_text(cells: pd.Series) -> pd.Series:
    """Text without its letter case, or its numbers if it is all figures such as `9.5%`."""
    texts = cells.astype(object).map(lambda cell: literal(cell).plain.casefold())
    try:
        return texts.map(_exact_number)
    except InvalidOperation:
        return texts


def _exact_number(text: str) -> Any:
    number = Decimal(text.replace(",", "").rstrip("%") or "nan")
    return None if number.is_nan() else number
