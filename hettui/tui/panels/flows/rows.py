"""A listing as the rows of a table, with a cursor on one column. Only what is in sight is read."""

from functools import lru_cache, partial
from itertools import groupby
from operator import itemgetter

import numpy as np
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from hettui.core.arrays import Ints
from hettui.engine.listing.analysis import Listing
from hettui.flows.columns import Kind
from hettui.flows.filters.fields import CLASS, Numbers
from hettui.flows.filters.numbers import number_of
from hettui.flows.labels import NORMAL_NAME
from hettui.tui import look
from hettui.tui.widgets.columns import GAP
from hettui.views.results.listing import brief_texts, cell_texts
from hettui.views.text import printable

NO_LINES: Ints = np.empty(0, np.intp)
_GUTTER = 2
_PAGE = 128
_KEPT_PAGES = 256
_WIDEST = 39  # an IPv6 address


class FlowRows:
    """The `TableRows` of a listing. `marked` and `found` are sorted lines."""

    def __init__(self, listing: Listing, marked: Ints, before: "FlowRows | None") -> None:
        """Widths and the cursor's column carry over from `before`, so that columns hold still."""
        self.listing = listing
        self.marked = marked
        self.found = NO_LINES
        self.sought = ""
        self.names = list(listing.fields)
        self.column = self.names[0]
        self._pinned = len(listing.leading)
        self._first = self._pinned
        self._widths: dict[str, int] = {}
        self._in_sight: dict[str, int] = {}
        if before is not None:
            self._widths = before._widths
            self._first = max(self._first, before._first)
            self.step(before.names.index(before.column))
            if before.column in self.names:
                self.column = before.column
        # A bound method would make a cycle, and keep a sort's order until a collection.
        self._page = lru_cache(_KEPT_PAGES)(partial(_read_page, listing, self._widths))

    def __len__(self) -> int:
        return len(self.listing)

    def step(self, columns: int) -> None:
        """Move the cursor to the right, or to the left if `columns` is negative."""
        place = self.names.index(self.column) + columns
        self.column = self.names[max(min(place, len(self.names) - 1), 0)]

    def show_match(self, line: int) -> None:
        """Move the cursor to a line's first matching cell, unless one is in sight."""
        holding = [name for name in self.names if self._is_match(line, name)]
        if holding and not self._in_sight.keys() & holding:
            self.column = holding[0]

    def column_at(self, x: int) -> str:
        """The column that is drawn here, or else the cursor's."""
        edge = _GUTTER
        for name, width in self._in_sight.items():
            edge += width + GAP
            if x < edge:
                return name
        return self.column

    def fit(self, lines: range, room: int) -> int:
        """Choose the columns to draw. They follow the cursor, so there is no width to scroll."""
        self._in_sight = self._columns_in_sight(lines, room - _GUTTER)
        return 1

    def headings(self) -> list[Segment]:
        """The names of the columns in sight."""
        parts = [(" " * _GUTTER, "")]
        for name in self._in_sight:
            style = f"bold underline {look.ACCENT}" if name == self.column else look.MUTED
            parts += [(self._fitted(self._heading(name), name), style), self._gap(name)]
        return _segments(parts)

    def line(self, line: int, current: bool) -> list[Segment]:
        """A flow's cells in sight, after its mark."""
        marked = _holds(self.marked, line)
        found = _holds(self.found, line)
        plain = look.MUTED if len(self.marked) and not marked else ""
        parts = [(f"{look.MARKERS[0]} ", look.ATTACK) if marked else (" " * _GUTTER, "")]
        for name in self._in_sight:
            text = self._text(line, name)
            style = plain
            if current and name == self.column:
                style = "bold underline"
            elif found and self._is_match(line, name):
                style = f"bold {look.WARNING}"
            elif self.listing.fields[name].column is CLASS and text != NORMAL_NAME:
                style = look.ATTACK
            parts += [(self._fitted(text, name), style), self._gap(name, plain)]
        return _segments(parts)

    def _gap(self, name: str, style: str = "") -> tuple[str, str]:
        """A rule stands between the pinned columns and those that scroll."""
        last_pinned = self._pinned and name == self.names[self._pinned - 1]
        return (" │", look.FAINT) if last_pinned else (" " * GAP, style)

    def _text(self, line: int, name: str) -> str:
        page, place = divmod(line, _PAGE)
        return self._page(page, name)[place]

    def _is_match(self, line: int, name: str) -> bool:
        """As the search has it: text holds what is sought, and a number equals it."""
        field = self.listing.fields[name]
        row = self.listing.positions(slice(line, line + 1))
        if isinstance(field, Numbers):
            number = number_of(self.sought, field)
            return number is not None and bool(float(number) == field.read(row)[0])
        return self.sought in cell_texts(field, row)[0].casefold()

    def _heading(self, name: str) -> str:
        settings = self.listing.settings
        arrow = look.DOWN if settings.descending else look.UP
        return printable(name) + (arrow if name == settings.sort else "")

    def _fitted(self, text: str, name: str) -> str:
        """A cell at its column's width. What is cut short says so."""
        width = self._in_sight[name]
        length = len(text) if text.isascii() else cell_len(text)
        if length > width:
            return set_cell_size(text, width - 1) + look.ELLIPSIS
        padding = " " * (width - length)
        numeric = self.listing.fields[name].column.kind is Kind.NUMBER
        return padding + text if numeric else text + padding

    def _columns_in_sight(self, lines: range, room: int) -> dict[str, int]:
        """The columns to draw and their room: the pinned, then a run that holds the cursor."""

        def need(names: list[str]) -> int:
            return sum(self._width(name, lines) + GAP for name in names) - GAP

        pinned = self.names[: self._pinned]
        current = self.column
        cursor = self.names.index(current)
        if cursor >= self._pinned:
            self._first = max(min(self._first, cursor), cursor - room // (GAP + 1))
            while (
                self._first < cursor and need(pinned + self.names[self._first : cursor + 1]) > room
            ):
                self._first += 1
        # Pinned columns that fill the screen give way to the cursor.
        while (others := [n for n in pinned if n != current]) and need([*others, current]) > room:
            pinned.remove(others[-1])
        shown = {}
        for name in pinned + self.names[self._first :]:
            if room < 2:
                break
            shown[name] = min(self._width(name, lines), room)
            room -= shown[name] + GAP
        return shown

    def _width(self, name: str, lines: range) -> int:
        for line in (*lines[::_PAGE], *lines[-1:]):
            self._text(line, name)
        heading = min(cell_len(self._heading(name)), _WIDEST)
        self._widths[name] = max(self._widths.get(name, 1), heading)
        return self._widths[name]


def _read_page(listing: Listing, widths: dict[str, int], page: int, name: str) -> list[str]:
    """A column's cells on a page, which widen the column if they need to."""
    rows = listing.positions(slice(page * _PAGE, (page + 1) * _PAGE))
    texts = brief_texts(listing.fields[name], rows)
    widest = min(max(map(cell_len, texts), default=0), _WIDEST)
    widths[name] = max(widths.get(name, 1), widest)
    return texts


def _segments(parts: list[tuple[str, str]]) -> list[Segment]:
    """Neighbours of one style are joined, since each segment costs time to draw."""
    return [
        Segment("".join([text for text, _ in run]), Style.parse(style))
        for style, run in groupby(parts, itemgetter(1))
    ]


def _holds(lines: Ints, line: int) -> bool:
    place = lines.searchsorted(line) if len(lines) else 0
    return bool(place < len(lines) and lines[place] == line)
