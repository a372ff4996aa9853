"""What the keys do to a table of flows or groups: the choice of its rows and columns."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType

from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.core.wording import counted
from hettui.engine.listing.analysis import Listing, lines_holding
from hettui.flows.filters import FilterError, all_of
from hettui.flows.filters.fields import Coded
from hettui.flows.filters.hosts import is_end
from hettui.tui import look
from hettui.tui.dialogs.questions import Choose
from hettui.tui.keys import key
from hettui.tui.panels.base import Panel
from hettui.tui.panels.flows.prompt import Prompt
from hettui.tui.panels.flows.query import FlowQuery, QueryResult, condition, run_query
from hettui.tui.panels.flows.rows import NO_LINES, FlowRows
from hettui.tui.widgets.layout import Drawing
from hettui.tui.widgets.table import TableView
from hettui.views.text import literal

_LIST = "list"
_SEARCH = "search"

_BINDINGS: list[BindingType] = [
    key("flows.filter", "f", "filter", "filter", "Edit the filter", True),
    key("flows.search", "slash", "search", "search", "Search for text or a number", True),
    key("table.open", "enter", "open", "open", "Show a flow's cells, or a group's flows", True),
    key("flows.sort-down", ">", "sort(True)", "sort", "Sort by this column, greatest first", True),
    key("flows.sort-up", "<", "sort(False)", "sort up", "Sort by this column, least first"),
    key("table.invert", "I", "invert", "invert", "Invert the sort"),
    key("flows.next", "n", "match(1)", "next", "Go to the next match", True),
    key("flows.previous", "N", "match(-1)", "previous", "Go to the match before"),
    key("flows.mark", "m", "mark(1)", "next mark", "Go to the next mark", True),
    key("flows.mark-back", "M", "mark(-1)", "mark before", "Go to the mark before"),
    key("flows.group", "b", "group", "group", "Group by this column", True),
    key("flows.group-several", "B", "group_several", "group by", "Group by several columns"),
    key("flows.keep", "=", "narrow('=')", "keep", "Keep the flows with this value", True),
    key("flows.drop", "!", "narrow('!=')", "drop", "Drop the flows with this value"),
    key("flows.clear", "x", "clear", "unfilter", "Clear the filter, and stay on this flow"),
    key("flows.pin", "p", "pin", "pin", "Pin or unpin this column", True),
    key("flows.hide", "minus", "hide", "hide", "Hide this column", True),
    key("flows.unhide", "plus", "unhide", "unhide", "Show the hidden columns", True),
    key("flows.columns", "v", "columns", "columns", "Go to a column by name", True),
    key("flows.right", "right,l", "across(1)", "next column", "Next column"),
    key("flows.left", "left,h", "across(-1)", "the column before", "The column before"),
]


class ListingPanel(Panel):
    """A table of flows or groups, with a cursor on one cell. A subclass says what its lines are."""

    DEFAULT_CSS = "ListingPanel > Drawing { height: 1; }"
    BINDINGS = _BINDINGS
    EXAMPLE: ClassVar[str]
    """Of a filter."""
    NOUN: ClassVar[str]

    def __init__(self, flow_query: FlowQuery, title: str) -> None:
        super().__init__(title)
        self.flow_query = flow_query
        self._wanted = self.flow_query
        self._rows: FlowRows | None = None
        self.table = TableView(empty=f"No {self.NOUN} matches.")
        self._status = Drawing()
        self._prompt = Prompt(lambda: self.screen.set_focus(self.table, scroll_visible=False))

    @property
    def rows(self) -> FlowRows:
        """What the table shows."""
        assert self._rows is not None, "check_action holds the keys back until there are some"
        return self._rows

    @property
    def listing(self) -> Listing:
        """The flows and columns that are listed."""
        return self.rows.listing

    def compose(self) -> ComposeResult:
        yield from (self._status, self.table, self._prompt)

    def group_by(self, names: tuple[str, ...]) -> None:
        """Drill down to the groups of these columns."""
        raise NotImplementedError

    def grouping_now(self) -> list[str]:
        """The names that a prompt for a grouping starts with."""
        raise NotImplementedError

    def unfiltered(self) -> str:
        """What the status line says where there is no filter."""
        return "No filter"

    def addresses(self) -> list[str]:
        if self._rows is None or not self.table.count:
            return []
        line = self.listing.positions(slice(self.table.cursor, self.table.cursor + 1))
        ends = {
            name: field.read(line)[0].as_py()
            for name, field in self.listing.known.items()
            if isinstance(field, Coded) and is_end(field)
        }
        chosen = [ends[self.rows.column]] if self.rows.column in ends else ends.values()
        return [address for address in chosen if address]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._rows is None or self.covered or self._prompt.display:
            return False
        needs = {
            "match": len(self.rows.found),
            "mark": len(self.rows.marked),
            "open": self.table.count,
            "narrow": self.table.count,
            "invert": self.flow_query.settings.sort,
            "clear": self.flow_query.where,
            "unhide": self.flow_query.settings.hide,
        }
        return bool(needs.get(action, True))

    def on_table_view_moved(self) -> None:
        self._status.show(self._status_line)

    def on_click(self, click: events.Click) -> None:
        if self._rows and self.table.content_region.contains_point(click.screen_offset):
            self._rows.column = self._rows.column_at(click.screen_x - self.table.content_region.x)
            self.table.refresh()

    def action_across(self, columns: int) -> None:
        self.rows.step(columns)
        self.table.refresh()

    def action_filter(self, text: str | None = None) -> None:
        text = self._latest.where if text is None else text
        self._prompt.ask("Filter", text, self.EXAMPLE, self._filter, self.listing.flows)

    def action_group(self) -> None:
        self.action_group_several()

    def action_group_several(self) -> None:
        def group(text: str) -> None:
            if names := tuple(filter(None, map(str.strip, text.split(",")))):
                self.group_by(names)

        text = "".join(f"{name}, " for name in self.grouping_now())
        self._prompt.ask("Group by", text, "src, dport, time:1h", group, self.flows)

    def action_narrow(self, operator: str) -> None:
        wanted = condition(self.listing, self.table.cursor, self.rows.column, operator)
        self._filter(all_of(self.flow_query.where, wanted))

    def action_clear(self) -> None:
        self._filter("")

    def action_sort(self, descending: bool) -> None:
        """The same key again goes back to the file's order."""
        now = self._latest.settings
        name = self.rows.column
        again = (now.sort, now.descending) == (name, descending)
        sort = {"sort": None if again else name, "descending": descending and not again}
        self._choose(self._latest.changed(**sort), stay=again)

    def action_invert(self) -> None:
        if self._latest.settings.sort is not None:
            self._choose(self._latest.changed(descending=not self._latest.settings.descending))

    def action_search(self) -> None:
        self._prompt.ask("Search", "", "text in any cell, or a number", self._search)

    def action_match(self, direction: int) -> None:
        self._go_to_match(self._next_of(self.rows.found, direction))

    def action_mark(self, direction: int) -> None:
        self.table.jump(self._next_of(self.rows.marked, direction))

    def action_pin(self) -> None:
        name = self.rows.column
        now = self.flow_query.settings
        if name in now.pin:
            self._arrange(now.hide, tuple(other for other in now.pin if other != name))
        elif name not in self.listing.leading:
            self._arrange(now.hide, (*now.pin, name))

    def action_hide(self) -> None:
        if len(self.listing.fields) > 1:
            self._arrange(
                (*self.flow_query.settings.hide, self.rows.column), self.flow_query.settings.pin
            )

    def action_unhide(self) -> None:
        self._arrange((), self.flow_query.settings.pin)

    def action_columns(self) -> None:
        names = list(self.listing.known)
        now = self.flow_query.settings

        def go(place: int) -> None:
            self._arrange(tuple(name for name in now.hide if name != names[place]), now.pin)
            self.rows.column = names[place]

        shown = [f"{name} (hidden)" if name in now.hide else name for name in names]
        Choose("Go to a column", shown, names.index(self.rows.column)).ask(go)

    @property
    def _latest(self) -> FlowQuery:
        """What is on screen, or on its way there."""
        return self._wanted if _LIST in self.jobs else self.flow_query

    def _next_of(self, lines: Ints, direction: int) -> int:
        """The nearest of these lines in a direction. It wraps around at the end."""
        if direction > 0:
            place = lines.searchsorted(self.table.cursor, "right")
        else:
            place = lines.searchsorted(self.table.cursor) - 1
        return int(lines[place % len(lines)])

    def _go_to_match(self, line: int) -> None:
        self.rows.show_match(line)
        self.table.jump(line)
        self.table.refresh()

    def _status_line(self, width: int, _: int) -> Text:
        """Which flows these are, and where the cursor is among them."""
        rows = self.rows
        where = self.flow_query.where
        settings = self.flow_query.settings
        counts = []
        if self.flow_query.marked is not None:
            counts.append(f"{len(rows.marked):,} marked")
        if rows.sought:
            counts.append(counted(len(rows.found), "match", "matches"))
        if settings.hide:
            counts.append(f"{len(settings.hide)} hidden")
        counts.append(f"{min(self.table.cursor + 1, len(rows)):,} of {len(rows):,}")
        right = literal(f" {look.DOT} ".join(counts), look.MUTED)
        left = literal(where, look.ACCENT) if where else Text(self.unfiltered(), look.MUTED)
        if self._doubts(rows.listing):
            left = literal(f"{look.CAUTION} {where}", look.WARNING)
        if settings.sort is not None:
            arrow = look.DOWN if settings.descending else look.UP
            left.append(literal(f"  {arrow} {settings.sort}", look.MUTED))
        left.truncate(max(width - right.cell_len - 2, 1), overflow="ellipsis", pad=True)
        return Text.assemble(left, "  ", right)

    def _doubts(self, listing: Listing) -> list[str]:
        """What this panel's filter names, and no cell holds."""
        return [note for note in listing.flows.notes if note not in self.flows.notes]

    def input_row(self) -> int:
        """The place in the input of the line under the cursor."""
        line = slice(self.table.cursor, self.table.cursor + 1)
        return int(self.listing.flows.input_rows(self.listing.positions(line))[0])

    def _filter(self, text: str) -> None:
        self._choose(replace(self._latest, where=text.strip()), stay=True)

    def _choose(self, flow_query: FlowQuery, stay: bool = False) -> None:
        row = self.input_row() if stay and self.table.count else None

        def work(progress: Progress) -> QueryResult | FilterError:
            try:
                return run_query(self.flows, flow_query, row, progress)
            except FilterError as error:
                return error

        def then(outcome: QueryResult | FilterError) -> None:
            if isinstance(outcome, FilterError):
                self.action_filter(flow_query.where)
                self._prompt.point_at(outcome.position)
                self.notify(str(outcome), severity="error")
                return
            if flow_query.where != self.flow_query.where and (
                notes := self._doubts(outcome.listing)
            ):
                self.notify(" ".join(notes), severity="warning")
            self.show_result(outcome)

        self._wanted = flow_query
        self.run(work, then, slot=_LIST)
        if job := self.jobs.get(_LIST):
            job.wait_a_moment()

    def show_result(self, new: QueryResult) -> None:
        """Put a query's lines on screen."""
        self.cancel(_LIST)
        self.cancel(_SEARCH)
        now = self.flow_query.settings  # columns may have been arranged in the meantime
        self.flow_query = new.flow_query.changed(hide=now.hide, pin=now.pin)
        self._fill(new.listing.with_columns(now.hide, now.pin), new.line, new.marked)

    def _fill(self, listing: Listing, line: int, marked: Ints) -> None:
        self._rows = FlowRows(listing, marked, self._rows)
        self.table.show_rows(self._rows)
        self.table.jump(line)
        self.refresh_bindings()

    def _arrange(self, hide: tuple[str, ...], pin: tuple[str, ...]) -> None:
        self.flow_query = self.flow_query.changed(hide=hide, pin=pin)
        before = self.rows
        self._fill(self.listing.with_columns(hide, pin), self.table.cursor, before.marked)
        self._highlight(before.sought, before.found)

    def _highlight(self, sought: str, found: Ints) -> None:
        self.rows.sought = sought.casefold()
        self.rows.found = found
        self.table.refresh()
        self._status.refresh()
        self.refresh_bindings()

    def _search(self, text: str) -> None:
        def show(found: Ints) -> None:
            self._highlight(text, found)
            if len(found):
                self._go_to_match(int(found[found.searchsorted(self.table.cursor) % len(found)]))
            elif text:
                self.notify(f"No cell holds {text!r}.", severity="warning")

        if text:
            self.run(partial(lines_holding, self.listing, text), show, slot=_SEARCH)
        else:
            show(NO_LINES)
