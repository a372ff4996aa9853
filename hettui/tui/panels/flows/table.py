"""A table of any number of flows, with a cursor on one cell."""

from itertools import groupby
from operator import itemgetter

import numpy as np
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from hettui.core.arrays import Ints
from hettui.engine.listing.analysis import Listing
from hettui.flows.filters.fields import CLASS
from hettui.flows.labels import NORMAL_NAME
from hettui.tui import look
from hettui.tui.panels.flows.sheet import GAP, Sheet
from hettui.tui.widgets.table import FrameTable

NO_LINES: Ints = np.empty(0, np.intp)
_GUTTER = 2
_MOVES = ("move", "page", "end")


class FlowTable(ScrollView, can_focus=True):
    COMPONENT_CLASSES = {"table--cursor"}  # noqa: RUF012
    DEFAULT_CSS = """
    FlowTable { height: 1fr; overflow-x: hidden; }
    FlowTable > .table--cursor {
        background: $block-cursor-background;
        text-style: $block-cursor-text-style;
    }
    """
    BINDINGS = [  # noqa: RUF012
        *(
            key
            for key in Binding.make_bindings(FrameTable.BINDINGS)
            if key.action.startswith(_MOVES)
        ),
        Binding("right,l", "across(1)", "next column", show=False, id="flows.right"),
        Binding("left,h", "across(-1)", "the column before", show=False, id="flows.left"),
    ]

    class Moved(Message):
        """The cursor has moved, or the table has been filled."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.line = self.place = 0
        self.marked = self.found = NO_LINES
        self.sought = ""
        self._in_sight: dict[str, int] = {}
        self._jumped_from: int | None = None

    @property
    def count(self) -> int:
        return len(self.sheet.listing) if self.sheet else 0

    @property
    def column(self) -> str:
        return self.sheet.names[self.place] if self.sheet else ""

    def show(self, listing: Listing, line: int, marked: Ints) -> None:
        """The cursor stays in its column, or near it if that has gone."""
        column = self.column
        self.sheet = Sheet(listing, self.sheet)
        self.marked = marked
        self.virtual_size = Size(1, len(listing) + 1)
        names = self.sheet.names
        self.place = names.index(column) if column in names else min(self.place, len(names) - 1)
        self.jump(line)

    def highlight(self, sought: str, found: Ints) -> None:
        self.sought = sought.casefold()
        self.found = found
        self.refresh()

    def jump(self, line: int) -> None:
        """Go to a line, with its neighbours on both sides in sight."""
        self.refresh()
        self._jumped_from, self.line = self.line, max(min(line, self.count - 1), 0)
        self.call_after_refresh(self._centre)
        self.post_message(self.Moved())

    def action_move(self, lines: int) -> None:
        before = self.line
        self.line = max(min(self.line + lines, self.count - 1), 0)
        self.refresh_line(before + 1)
        self.refresh_line(self.line + 1)
        self._reveal_cursor()
        self.post_message(self.Moved())

    def action_page(self, pages: int) -> None:
        lines = pages * max(self.size.height - 2, 1)
        self.scroll_to(y=self.scroll_y + lines, animate=False, immediate=True)
        self.action_move(lines)

    def action_end(self, last: int) -> None:
        self.action_move(self.count if last else -self.count)

    def action_across(self, columns: int) -> None:
        if self.sheet:
            self.place = max(min(self.place + columns, len(self.sheet.names) - 1), 0)
            self.refresh()
            self.post_message(self.Moved())

    def on_click(self, click: events.Click) -> None:
        if self.sheet and (offset := click.get_content_offset(self)):
            edges = _GUTTER + np.cumsum([width + GAP for width in self._in_sight.values()])
            for name in list(self._in_sight)[int(np.searchsorted(edges, offset.x, "right")) :][:1]:
                self.action_across(self.sheet.names.index(name) - self.place)
            if offset.y:
                self.action_move(self.scroll_offset.y + offset.y - 1 - self.line)

    def on_resize(self) -> None:
        self._centre()
        self._reveal_cursor()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.sheet:
            top = self.scroll_offset.y
            lines = range(top, min(top + self.size.height - 1, self.count))
            room = self.scrollable_content_region.width - _GUTTER
            self._in_sight = self.sheet.in_sight(lines, self.place, room)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self.scroll_offset.y + y - 1
        style = self.rich_style
        if self.sheet and y == 0:
            parts = self._headings(self.sheet)
        elif self.sheet and line < self.count:
            parts = self._cells(self.sheet, line)
        else:
            parts = [("  No flow matches.", look.MUTED)] if y == 1 and self.sheet else []
        if y and line == self.line and self.count:
            style += self.get_component_rich_style("table--cursor")
            # In reverse video a colour would become a patch of background.
            parts = [(t, s if "underline" in s or not style.reverse else "") for t, s in parts]
        segments = [
            Segment("".join([text for text, _ in run]), style + Style.parse(own) if own else style)
            for own, run in groupby(parts, itemgetter(1))
        ]
        return Strip(segments).adjust_cell_length(self.size.width, style)

    def _headings(self, sheet: Sheet) -> list[tuple[str, str]]:
        parts = [(" " * _GUTTER, "")]
        for name, room in self._in_sight.items():
            style = f"bold underline {look.ACCENT}" if name == self.column else look.MUTED
            parts += [
                (sheet.fitted(sheet.heading(name), name, room), style),
                self._gap(sheet, name),
            ]
        return parts

    def _cells(self, sheet: Sheet, line: int) -> list[tuple[str, str]]:
        marked = _holds(self.marked, line)
        found = _holds(self.found, line)
        plain = look.MUTED if len(self.marked) and not marked else ""
        parts = [(f"{look.MARKERS[0] if marked else ' '} ", look.ATTACK if marked else "")]
        for name, room in self._in_sight.items():
            text = sheet.text(line, name)
            style = plain
            if line == self.line and name == self.column:
                style = "bold underline"
            elif found and self.sought in text.casefold():
                style = f"bold {look.WARNING}"
            elif sheet.listing.fields[name].column is CLASS and text != NORMAL_NAME:
                style = look.ATTACK
            parts += [(sheet.fitted(text, name, room), style), self._gap(sheet, name, plain)]
        return parts

    def _gap(self, sheet: Sheet, name: str, style: str = "") -> tuple[str, str]:
        """A rule stands between the pinned columns and those that scroll."""
        last_pinned = sheet.pinned and name == sheet.names[sheet.pinned - 1]
        return (" │", look.FAINT) if last_pinned else (" " * GAP, style)

    def _centre(self) -> None:
        """Finish a jump. One that was made before the table had a size waits for that."""
        height = self.size.height
        if self._jumped_from is None or not height:
            return
        margin = height // 4 * (self.line != self._jumped_from)
        self._jumped_from = None
        if not margin <= self.line - self.scroll_offset.y < height - 1 - margin:
            self.scroll_to(y=self.line - height // 2 + 1, animate=False, immediate=True, force=True)

    def _reveal_cursor(self) -> None:
        if self.size.height:
            top = min(max(self.scroll_offset.y, self.line - self.size.height + 2), self.line)
            if top != self.scroll_offset.y:
                self.scroll_to(y=top, animate=False, immediate=True, force=True)


def _holds(lines: Ints, line: int) -> bool:
    place = lines.searchsorted(line) if len(lines) else 0
    return bool(place < len(lines) and lines[place] == line)
