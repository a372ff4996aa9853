"""The space between the header and the footer: a stack of panels for each tab."""

import pkgutil
import threading
from typing import Any, cast

from textual.geometry import Size
from textual.widget import Widget

from hettui.core.progress import Progress
from hettui.core.settings import Settings
from hettui.tui.panels import DATA, FLOWS, Tab
from hettui.tui.panels.base import WRITING, Panel
from hettui.tui.shell.start import Unopened, Welcome
from hettui.tui.widgets.part import Part

_WIDE = 110
_HUGE = 160
_TALL = 34
# Two threads that enter a package's circular imports from either end can see it half made.
IMPORTING = threading.Lock()


class Arriving(Panel):
    """Stands in for a panel while its module is imported on a thread."""

    def __init__(self, tab: Tab, **arguments: Any) -> None:
        super().__init__(arguments.get("title", ""))
        self._tab = tab
        self._arguments = arguments

    def compute(self) -> None:
        self.run(self._import, self._arrive)

    def _import(self, progress: Progress) -> type[Panel]:
        progress("Starting", 0, 0)
        with IMPORTING:
            return cast(type[Panel], pkgutil.resolve_name(self._tab.panel))

    def _arrive(self, kind: type[Panel]) -> None:
        self.workbench.deck.replace(self, kind(**self._arguments))


class Deck(Part):
    """Its methods change the stacks at once; `_arrange` then brings the screen into line."""

    def __init__(self) -> None:
        super().__init__()
        self.tab = DATA
        self.stacks: dict[Tab, list[Panel]] = {}
        self.shown: Panel | None = None

    @property
    def stack(self) -> list[Panel]:
        if self.tab not in self.stacks:
            self.stacks[self.tab] = [self._first_panel()]
        return self.stacks[self.tab]

    @property
    def panel(self) -> Panel:
        return self.stack[-1]

    @property
    def panels(self) -> list[Panel]:
        return [panel for stack in self.stacks.values() for panel in stack]

    def visit(self, tab: Tab) -> None:
        self.tab = tab
        self.call_later(self._arrange)

    def push(self, panel: Panel) -> None:
        self.stack.append(panel)
        self.call_later(self._arrange)

    def push_flows(self, title: str, **which: Any) -> None:
        self.push(Arriving(FLOWS, title=title, **which))

    def replace(self, old: Panel, new: Panel | None = None) -> None:
        old.cancel()
        for stack in self.stacks.values():
            if old in stack:
                place = stack.index(old)
                stack[place : place + 1] = [] if new is None else [new]
        self.call_later(self._arrange)

    def clear(self) -> None:
        """Throw every panel away, because the dataset has changed."""
        for panel in self.panels:
            panel.cancel()
        self.stacks = {}
        self.call_later(self._arrange)

    def escape(self) -> None:
        if self.escape_does() == "back":
            self.replace(self.panel)
        else:
            self.panel.stop()
            self.workbench.redraw_frame()

    def escape_does(self) -> str | None:
        if len(self.stack) > 1 and not any(slot.startswith(WRITING) for slot in self.panel.jobs):
            return "back"
        return "cancel" if any(job.noticeable for job in self.panel.jobs.values()) else None

    def start(self, panel: Panel) -> None:
        """Have a panel compute, even if it is hidden."""
        self.call_later(self._arrange, panel)

    def outdate(self, kind: type[Settings]) -> None:
        for panel in self.panels:
            panel.stale |= kind in panel.settings_read
        self.workbench.settings_changed.publish(None)
        self.call_later(self._arrange)

    def settle_focus(self, panel: Panel) -> None:
        """Keep the focus inside the panel on screen, so that its keys work."""
        screen = self.screen
        if panel is not self.shown:
            return
        reachable = screen.focus_chain
        chain = [w for w in panel.walk_children(Widget) if w in reachable]
        wanted = [screen.focused, panel.last_focus, *chain]
        target = panel.notice if panel.covered else next((w for w in wanted if w in chain), None)
        panel.can_focus = target is None
        if screen.focused not in chain:
            screen.set_focus(target or panel, scroll_visible=False)

    def on_mount(self) -> None:
        self.visit(self.tab)

    def fit(self, size: Size) -> None:
        """Called before the new size is laid out, so a panel's `on_resize` sees its new classes."""
        for panel in self.children:
            self._fit(panel, size)

    def _fit(self, panel: Widget, size: Size) -> None:
        width, height = size
        panel.set_class(width >= _WIDE, "-wide")
        panel.set_class(width >= _HUGE, "-huge")
        panel.set_class(height >= _TALL, "-tall")

    def _first_panel(self) -> Panel:
        if self.workbench.dataset:
            return Arriving(self.tab)
        return Welcome() if self.tab is DATA else Unopened(self.tab)

    async def _arrange(self, starting: Panel | None = None) -> None:
        panel = self.panel
        with self.app.batch_update():
            if panel is not self.shown:
                await self._bring_up(panel)
            if gone := [child for child in self.children if child not in self.panels]:
                await self.remove_children(gone)
            if starting is not None and starting in self.panels and starting.is_mounted:
                starting.recompute()
            elif starting is not None:
                starting.stale = True
            if panel is self.panel:
                if panel.stale:
                    panel.recompute()
                self.settle_focus(panel)
                self.workbench.redraw_frame()

    async def _bring_up(self, panel: Panel) -> None:
        if self.shown is not None:
            self.shown.last_focus = self.screen.focused
            self.shown.left()
            self.shown.display = False
            self.screen.set_focus(None)
        self.shown = None
        if panel.parent is None:
            self._fit(panel, self.app.size)
            await self.mount(panel)
        panel.display = True
        self.shown = panel
        panel.entered()
