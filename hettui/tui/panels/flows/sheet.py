"""A listing's cells as lines of a screen. Only what is in sight is ever read."""

from functools import lru_cache

from rich.cells import cell_len, set_cell_size

from hettui.engine.listing.analysis import Listing
from hettui.flows.columns import Kind
from hettui.tui import look
from hettui.views.results.listing import cell_texts
from hettui.views.text import printable

GAP = 2
_PAGE = 128
_KEPT_PAGES = 256
_WIDEST = 39  # an IPv6 address


class Sheet:
    def __init__(self, listing: Listing, before: "Sheet | None") -> None:
        """Widths only grow, and carry over from the sheet before, so that columns hold still."""
        self.listing = listing
        self.widths: dict[str, int] = before.widths if before else {}
        self.names = list(listing.fields)
        self.pinned = len(listing.leading)
        self._page = lru_cache(_KEPT_PAGES)(self._read)
        self._first: int = max(self.pinned, before._first if before else 0)

    def text(self, line: int, name: str) -> str:
        page, place = divmod(line, _PAGE)
        return self._page(page, name)[place]

    def heading(self, name: str) -> str:
        settings = self.listing.settings
        arrow = look.DOWN if settings.descending else look.UP
        return printable(name) + (arrow if name == settings.sort else "")

    def fitted(self, text: str, name: str, width: int) -> str:
        """A cell at its column's width. What is cut short says so."""
        length = len(text) if text.isascii() else cell_len(text)
        if length > width:
            return set_cell_size(text, width - 1) + look.ELLIPSIS
        padding = " " * (width - length)
        numeric = self.listing.fields[name].column.kind is Kind.NUMBER
        return padding + text if numeric else text + padding

    def in_sight(self, lines: range, cursor: int, room: int) -> dict[str, int]:
        """The columns to draw and their room: the pinned, then a run that holds the cursor."""

        def need(names: list[str]) -> int:
            return sum(self._width(name, lines) + GAP for name in names) - GAP

        pinned = self.names[: self.pinned]
        current = self.names[cursor]
        if cursor >= self.pinned:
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
            self.text(line, name)
        heading = min(cell_len(self.heading(name)), _WIDEST)
        self.widths[name] = max(self.widths.get(name, 1), heading)
        return self.widths[name]

    def _read(self, page: int, name: str) -> list[str]:
        rows = self.listing.positions(slice(page * _PAGE, (page + 1) * _PAGE))
        texts = cell_texts(self.listing.fields[name], rows)
        widest = min(max(map(cell_len, texts), default=0), _WIDEST)
        self.widths[name] = max(self.widths.get(name, 1), widest)
        return texts
