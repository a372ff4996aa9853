"""The Flows panel: what its keys do to the choice of rows and columns."""

from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.engine.listing.analysis import Listing, all_fields, lines_holding
from hettui.flows.filters import FilterError, all_of
from hettui.flows.filters.fields import aliases_in
from hettui.tui.dialogs.questions import Choose
from hettui.tui.panels.base import Panel
from hettui.tui.panels.flows import keys
from hettui.tui.panels.flows.choice import Choice, Listed, condition, listed
from hettui.tui.panels.flows.detail import FlowPanel
from hettui.tui.panels.flows.prompt import Prompt
from hettui.tui.panels.flows.status import status_line
from hettui.tui.panels.flows.table import NO_LINES, FlowTable
from hettui.tui.widgets.layout import Drawing
from hettui.views.document import View
from hettui.views.results.listing import listing_view

_EXAMPLE = "proto=tcp dport<1024 src=10.0.0.0/8 label!=normal"
_LIST = "list"
_SEARCH = "search"


class FlowsPanel(Panel):
    HELP = keys.HELP
    DEFAULT_CSS = "FlowsPanel > Drawing { height: 1; }"
    BINDINGS = keys.BINDINGS

    def __init__(
        self,
        title: str = "",
        rows: Ints | None = None,
        marked: Ints | None = None,
        where: str = "",
    ) -> None:
        super().__init__(title)
        self.choice = self._wanted = Choice(where, rows=rows, marked=marked, title=title)
        self.table = FlowTable()
        self._status = Drawing()
        self._prompt = Prompt(lambda: self.screen.set_focus(self.table, scroll_visible=False))

    @property
    def listing(self) -> Listing:
        assert self.table.sheet, "check_action holds the keys back until there is one"
        return self.table.sheet.listing

    def compose(self) -> ComposeResult:
        yield from (self._status, self.table, self._prompt)

    def compute(self) -> None:
        self.cancel(_LIST)
        self.run(partial(listed, self.flows, self.choice, None), self._show)

    def view(self) -> View | None:
        return listing_view(self.listing) if self.table.sheet else None

    def command(self) -> list[str] | None:
        return self.choice.command(self.flows, self.dataset.source)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if not self.table.sheet or self.covered or self._prompt.display:
            return False
        needs = {
            "step": parameters and len(getattr(self.table, str(parameters[0]), "")),
            "open": self.table.count,
            "narrow": self.table.count,
            "invert": self.choice.settings.sort,
            "clear": self.choice.where,
            "unhide": self.choice.settings.hide,
        }
        return bool(needs.get(action, True))

    def on_flow_table_moved(self) -> None:
        self._status.show(lambda width, _: status_line(self.table, self.choice, width))

    def action_filter(self, text: str | None = None) -> None:
        names = [*aliases_in(self.flows), *(c.name for c in self.flows.columns)]
        text = self._latest.where if text is None else text
        self._prompt.ask("Filter", text, _EXAMPLE, self._filter, names)

    def action_narrow(self, operator: str) -> None:
        wanted = condition(self.listing, self.table.line, self.table.column, operator)
        self._filter(all_of(self.choice.where, wanted))

    def action_clear(self) -> None:
        self._filter("")

    def action_sort(self, descending: bool) -> None:
        """The same key again goes back to the file's order."""
        now = self._latest.settings
        name = self.table.column
        again = (now.sort, now.descending) == (name, descending)
        sort = {"sort": None if again else name, "descending": descending and not again}
        self._choose(self._latest.changed(**sort), stay=again)

    def action_invert(self) -> None:
        if self._latest.settings.sort is not None:
            self._choose(self._latest.changed(descending=not self._latest.settings.descending))

    def action_search(self) -> None:
        self._prompt.ask("Search", "", "text in any cell, or a number", self._search)

    def action_step(self, kind: str, step: int) -> None:
        lines: Ints = getattr(self.table, kind)
        beyond = lines.searchsorted(self.table.line, "right" if step > 0 else "left")
        self.table.jump(int(lines[(beyond - (step < 0)) % len(lines)]))

    def action_open(self) -> None:
        self.push(FlowPanel(self._input_row()))

    def action_pin(self) -> None:
        name = self.table.column
        now = self.choice.settings
        if name in now.pin:
            self._arrange(now.hide, tuple(other for other in now.pin if other != name))
        elif name not in self.listing.leading:
            self._arrange(now.hide, (*now.pin, name))

    def action_hide(self) -> None:
        if len(self.listing.fields) > 1:
            self._arrange((*self.choice.settings.hide, self.table.column), self.choice.settings.pin)

    def action_unhide(self) -> None:
        self._arrange((), self.choice.settings.pin)

    def action_columns(self) -> None:
        names = list(all_fields(self.flows))
        now = self.choice.settings

        def go(place: int) -> None:
            self._arrange(tuple(name for name in now.hide if name != names[place]), now.pin)
            there = list(self.listing.fields).index(names[place])
            self.table.action_across(there - self.table.place)

        shown = [name + " (hidden)" * (name in now.hide) for name in names]
        Choose("Go to a column", shown, names.index(self.table.column)).ask(go)

    @property
    def _latest(self) -> Choice:
        """What is on screen, or on its way there."""
        return self._wanted if _LIST in self.jobs else self.choice

    def _input_row(self) -> int:
        line = slice(self.table.line, self.table.line + 1)
        return int(self.listing.flows.input_rows(self.listing.positions(line))[0])

    def _filter(self, text: str) -> None:
        self._choose(replace(self._latest, where=text.strip()), stay=True)

    def _choose(self, choice: Choice, stay: bool = False) -> None:
        row = self._input_row() if stay and self.table.count else None

        def work(progress: Progress) -> Listed | FilterError:
            try:
                return listed(self.flows, choice, row, progress)
            except FilterError as error:
                return error

        def then(outcome: Listed | FilterError) -> None:
            if isinstance(outcome, FilterError):
                self.action_filter(choice.where)
                self._prompt.point_at(outcome.position)
                self.notify(str(outcome), severity="error")
            else:
                self._show(outcome)

        self._wanted = choice
        self.run(work, then, slot=_LIST)

    def _show(self, new: Listed) -> None:
        self.cancel(_SEARCH)
        now = self.choice.settings  # columns may have been arranged in the meantime
        self.choice = new.choice.changed(hide=now.hide, pin=now.pin)
        self.table.highlight("", NO_LINES)
        self.table.show(new.listing.with_columns(now.hide, now.pin), new.line, new.marked)
        self.refresh_bindings()

    def _arrange(self, hide: tuple[str, ...], pin: tuple[str, ...]) -> None:
        self.choice = self.choice.changed(hide=hide, pin=pin)
        self.table.show(self.listing.with_columns(hide, pin), self.table.line, self.table.marked)
        self.refresh_bindings()

    def _search(self, text: str) -> None:
        def show(found: Ints) -> None:
            self.table.highlight(text, found)
            self.refresh_bindings()
            if len(found):
                self.table.jump(int(found[found.searchsorted(self.table.line) % len(found)]))
            elif text:
                self.notify(f"No cell holds {text!r}.", severity="warning")
            self.on_flow_table_moved()

        if text:
            self.run(partial(lines_holding, self.listing, text), show, slot=_SEARCH)
        else:
            show(NO_LINES)
