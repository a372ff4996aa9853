"""The table: a row cursor over any number of rows, of which only those in sight are drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from rich.segment import Segment
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from hettui.tui import look
from hettui.tui.widgets.columns import Col, FrameRows, Row, SortKey, segments
from hettui.views.text import literal

if TYPE_CHECKING:
    import pandas as pd


class TableRows(Protocol):
    """What a table shows. Lines count from 0, below the headings."""

    def __len__(self) -> int: ...

    def fit(self, lines: range, room: int) -> int:
        """Get ready to draw these lines in this room, and give the width to scroll over."""

    def headings(self) -> list[Segment]:
        """The line that stays at the top."""

    def line(self, line: int, current: bool) -> list[Segment]:
        """One row. `current` says that the cursor is on it."""


class TableView(ScrollView, can_focus=True):
    """Scrolls over `TableRows` with a cursor. Fill it with `show_rows`."""

    DEFAULT_CSS = "TableView { width: 1fr; height: 1fr; }"
    COMPONENT_CLASSES = {"table--cursor"}  # noqa: RUF012
    BINDINGS = [  # noqa: RUF012
        Binding("down,j", "move(1)", "down", show=False, id="table.down"),
        Binding("up,k", "move(-1)", "up", show=False, id="table.up"),
        Binding("pagedown", "page(1)", "page down", show=False, id="table.page-down"),
        Binding("pageup", "page(-1)", "page up", show=False, id="table.page-up"),
        Binding("home,g", "end(-1)", "first row", show=False, id="table.first"),
        Binding("end,G", "end(1)", "last row", show=False, id="table.last"),
    ]

    class Moved(Message):
        """The cursor has moved, or the table has been filled."""

    def __init__(self, *, empty: str, id: str | None = None, classes: str | None = None) -> None:
        """`empty` is shown when there are no rows."""
        super().__init__(id=id, classes=classes)
        self.empty = empty
        self.cursor = 0
        self._content: TableRows | None = None
        self._jumped_from: int | None = None

    @property
    def count(self) -> int:
        """How many rows there are."""
        return 0 if self._content is None else len(self._content)

    def show_rows(self, rows: TableRows) -> None:
        """Show other rows. Then place the cursor, with `move_to` or `jump`."""
        self._content = rows
        self._lay_out()
        self.refresh()

    def move_to(self, line: int) -> None:
        """Go to a line, and scroll as little as will do."""
        self._place_cursor(line)
        self._reveal_cursor()

    def jump(self, line: int) -> None:
        """Go to a line, with its neighbours on both sides in sight."""
        self._jumped_from = self.cursor
        self._place_cursor(line)
        self.call_after_refresh(self._centre)

    def announce_cursor(self) -> None:
        """Tell the panel where the cursor is."""
        self.post_message(self.Moved())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("scroll_left", "scroll_right"):
            return self.max_scroll_x > 0
        return self.count > 0

    def action_move(self, lines: int) -> None:
        self.move_to(self.cursor + lines)

    def action_page(self, pages: int) -> None:
        lines = pages * max(self.size.height - 2, 1)
        self._scroll_to_line(self.scroll_offset.y + lines)
        self.action_move(lines)

    def action_end(self, direction: int) -> None:
        self.action_move(direction * self.count)

    def on_click(self, click: events.Click) -> None:
        if (offset := click.get_content_offset(self)) and offset.y:
            self.move_to(self.scroll_offset.y + offset.y - 1)

    def on_resize(self) -> None:
        self._lay_out()
        self._centre()
        self._reveal_cursor()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._fit()
        self._line_style = self.rich_style  # Textual works these out anew each time it is asked
        self._line_width = self.size.width
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        line = top + y - 1
        style = self._line_style
        current = y > 0 and line == self.cursor < self.count
        if self._content is None or (y > 0 and line >= self.count):
            drawn = []
        elif y > 0:
            drawn = self._content.line(line, current)
        elif self.count:
            drawn = self._content.headings()
        else:
            drawn = segments(literal(self.empty, look.MUTED))
        if current:
            style += self.get_component_rich_style("table--cursor")
        if current and style.reverse:  # reversed colours would break the cursor into patches
            drawn = [s if s.style and s.style.underline else Segment(s.text) for s in drawn]
        return Strip(drawn).crop_extend(left, left + self._line_width, None).apply_style(style)

    def _fit(self) -> int:
        if self._content is None or not self.count:
            return 0
        width, height = self.size
        top = self.scroll_offset.y
        scrollbar = int(self.count >= height)
        return self._content.fit(range(top, min(top + height - 1, self.count)), width - scrollbar)

    def _lay_out(self) -> None:
        if self._content is not None:
            self.virtual_size = Size(self._fit(), self.count + 1)

    def _place_cursor(self, line: int) -> None:
        self.refresh_line(self.cursor + 1)
        self.cursor = max(min(line, self.count - 1), 0)
        self.refresh_line(self.cursor + 1)
        self.announce_cursor()

    def _centre(self) -> None:
        """Finish a jump. One that was made before the table had a size waits for that."""
        height = self.size.height
        if self._jumped_from is None or not height:
            return
        margin = 0 if self.cursor == self._jumped_from else height // 4
        self._jumped_from = None
        if not margin <= self.cursor - self.scroll_offset.y < height - 1 - margin:
            self._scroll_to_line(self.cursor - height // 2 + 1)

    def _reveal_cursor(self) -> None:
        if height := self.scrollable_content_region.height:
            top = max(self.scroll_offset.y, self.cursor - height + 2)
            self._scroll_to_line(min(top, self.cursor))

    def _scroll_to_line(self, top: int) -> None:
        if top != self.scroll_offset.y:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)


@dataclass
class _RowMessage(Message):
    table: FrameTable
    position: int
    """The row's place in the frame, from 0, whatever the sort."""
    row: Row


class FrameTable(TableView):
    """The table of a DataFrame, which can be sorted.

    Fill it with `show`. Handle `on_frame_table_highlighted` and `on_frame_table_chosen`.
    """

    BINDINGS = [  # noqa: RUF012
        Binding("enter", "choose", "open", id="table.open", tooltip="Open what is behind the row"),
        Binding(">", "sort(1)", "sort", id="table.sort-next", tooltip="Sort by the next column"),
        Binding("<", "sort(-1)", "sort by the column before", show=False, id="table.sort-back"),
        Binding("I", "invert", "invert the sort", show=False, id="table.invert"),
    ]

    class Highlighted(_RowMessage):
        """The cursor is on this row: it has moved, or the table has been filled."""

    class Chosen(_RowMessage):
        """Enter was pressed on this row."""

    def __init__(
        self,
        *,
        empty: str = "None.",
        opens: bool = True,
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        """`empty` is shown when there are no rows. With `opens` false, Enter is not offered."""
        super().__init__(empty=empty, id=id, classes=classes)
        self.opens = opens
        self._rows: FrameRows | None = None
        self._sort: SortKey | None = None

    def show(self, frame: pd.DataFrame, columns: Sequence[Col | str] | None = None) -> None:
        """Show `columns` of `frame`, or all of them. The sort and the cursor's place are kept."""
        self._rows = FrameRows(frame, columns)
        self._rows.sort(self._sort)
        self.show_rows(self._rows)
        self.move_to(self.cursor)

    @property
    def frame(self) -> pd.DataFrame | None:
        """What was last shown."""
        return None if self._rows is None else self._rows.frame

    @property
    def position(self) -> int | None:
        """The place in the frame of the row under the cursor."""
        return self._rows.order[self.cursor] if self._rows else None

    @property
    def row(self) -> Row | None:
        """The cells of the row under the cursor."""
        return self._rows.row(self._rows.order[self.cursor]) if self._rows else None

    def select(self, position: int) -> None:
        """Put the cursor on the row at this place in the frame."""
        if self._rows:
            self.move_to(self._rows.order.index(position))

    def sort_by(self, name: str | None, *, descending: bool = False) -> None:
        """Sort by a column, or by none. The cursor follows its row, unless it is at the top."""
        position = self.position
        self._sort = None if name is None else SortKey(name, descending)
        if self._rows and position is not None:
            self._rows.sort(self._sort)
            self.refresh()
            self.select(position if self.cursor else self._rows.order[0])

    def announce_cursor(self) -> None:
        self._announce(self.Highlighted)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return super().check_action(action, parameters) and (self.opens or action != "choose")

    def action_choose(self) -> None:
        self._announce(self.Chosen)

    def action_sort(self, step: int) -> None:
        if self._rows:
            names = [None, *self._rows.sortable]
            now = names.index(self._sort.name) if self._sort and self._sort.name in names else 0
            name = names[(now + step) % len(names)]
            self.sort_by(name, descending=name in self._rows.numeric)

    def action_invert(self) -> None:
        if self._sort:
            self.sort_by(self._sort.name, descending=not self._sort.descending)

    def on_click(self, click: events.Click) -> None:
        offset = click.get_content_offset(self)
        if click.chain > 1 and self.opens and offset and offset.y:
            self.action_choose()

    def _announce(self, kind: type[_RowMessage]) -> None:
        if self.position is not None and (row := self.row) is not None:
            self.post_message(kind(self, self.position, row))
