"""A sortable table of a DataFrame, with a row cursor. Only the rows in sight are drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from hettui.tui import look
from hettui.tui.widgets.columns import Col, Row
from hettui.tui.widgets.rows import Sort, TableRows
from hettui.views.text import literal

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class _RowMessage(Message):
    table: FrameTable
    position: int
    """The row's place in the frame, from 0, whatever the sort."""
    row: Row


class FrameTable(ScrollView, can_focus=True):
    """Fill it with `show`. Handle `on_frame_table_highlighted` and `on_frame_table_chosen`."""

    DEFAULT_CSS = "FrameTable { width: 1fr; height: 1fr; }"
    COMPONENT_CLASSES = {"table--cursor"}  # noqa: RUF012
    BINDINGS = [  # noqa: RUF012
        Binding("enter", "choose", "open", id="table.open", tooltip="Open what is behind the row"),
        Binding("down,j", "move(1)", "down", show=False, id="table.down"),
        Binding("up,k", "move(-1)", "up", show=False, id="table.up"),
        Binding("pagedown", "page(1)", "page down", show=False, id="table.page-down"),
        Binding("pageup", "page(-1)", "page up", show=False, id="table.page-up"),
        Binding("home,g", "end(0)", "first row", show=False, id="table.first"),
        Binding("end,G", "end(1)", "last row", show=False, id="table.last"),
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
        super().__init__(id=id, classes=classes)
        self.empty = empty
        self.opens = opens
        self.cursor = 0
        self._rows: TableRows | None = None
        self._sort: Sort | None = None
        self._order: Sequence[int] = ()

    def show(self, frame: pd.DataFrame, columns: Sequence[Col | str] | None = None) -> None:
        """Show `columns` of `frame`, or all of them. The sort and the cursor's place are kept."""
        self._rows = TableRows(frame, columns)
        self._order = self._rows.order(self._sort)
        self._lay_out()
        self._move_to(self.cursor)

    @property
    def frame(self) -> pd.DataFrame | None:
        return self._rows.frame if self._rows else None

    @property
    def position(self) -> int | None:
        """The place in the frame of the row under the cursor."""
        return self._order[self.cursor] if self._order else None

    @property
    def row(self) -> Row | None:
        return self._rows.row(self._order[self.cursor]) if self._rows and self._order else None

    def select(self, position: int) -> None:
        """Put the cursor on the row at this place in the frame."""
        self._move_to(self._order.index(position))

    def sort_by(self, name: str | None, *, descending: bool = False) -> None:
        """The cursor follows its row, unless it is at the top."""
        position = self.position
        self._sort = None if name is None else Sort(name, descending)
        if self._rows and position is not None:
            self._order = self._rows.order(self._sort)
            self._move_to(self.cursor and self._order.index(position))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("scroll_left", "scroll_right"):
            return self.max_scroll_x > 0
        return bool(self._order) and (self.opens or action != "choose")

    def action_choose(self) -> None:
        self._announce(self.Chosen)

    def action_move(self, rows: int) -> None:
        self._move_to(self.cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 2, 1))

    def action_end(self, last: int) -> None:
        self._move_to(last * len(self._order))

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
        if (offset := click.get_content_offset(self)) and offset.y:
            self._move_to(self.scroll_offset.y + offset.y - 1)
            if click.chain > 1 and self.opens:
                self.action_choose()

    def on_resize(self) -> None:
        self._lay_out()
        self._reveal_cursor()

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        place = top + y - 1
        style = self.rich_style
        line = Text.assemble(self._text(y, place)).render(self.app.console)
        strip = Strip(line).crop_extend(left, left + self.size.width, None)
        if y and place == self.cursor and self._order:
            style += self.get_component_rich_style("table--cursor")
            if style.reverse:  # reversed colours would break the cursor into patches
                strip = Strip(segment._replace(style=None) for segment in strip)
        return strip.apply_style(style)

    def _text(self, y: int, place: int) -> Text:
        if self._rows and y == 0:
            return (
                self._rows.headings(self._sort) if self._order else literal(self.empty, look.MUTED)
            )
        if self._rows and place < len(self._order):
            return self._rows.line(self._order[place])
        return Text()

    def _lay_out(self) -> None:
        if self._rows:
            scrolls = len(self._order) >= self.size.height
            self._rows.fit(self.size.width - scrolls)
            self.virtual_size = Size(self._rows.width if self._order else 0, len(self._order) + 1)
            self.refresh()

    def _move_to(self, place: int) -> None:
        self.cursor = max(min(place, len(self._order) - 1), 0)
        self._reveal_cursor()
        self.refresh()
        self._announce(self.Highlighted)

    def _announce(self, kind: type[_RowMessage]) -> None:
        if self.position is not None and (row := self.row) is not None:
            self.post_message(kind(self, self.position, row))

    def _reveal_cursor(self) -> None:
        if self.size.height:  # the region takes in the line that the headings cover
            region = Region(self.scroll_offset.x, self.cursor, 1, 2)
            self.scroll_to_region(region, animate=False, immediate=True, force=True)
