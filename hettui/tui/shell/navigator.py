"""The space between the header and the footer: a stack of panels for each tab."""

import asyncio
import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.dom import DOMNode
from textual.events import Key
from textual.geometry import Size
from textual.widget import Widget

from hettui.core.progress import Progress
from hettui.core.settings import Settings
from hettui.tui.dialogs.base import Dialog
from hettui.tui.keys import key_name
from hettui.tui.panels.base import WRITING, Host, Panel
from hettui.tui.shell.start import Opening, Unopened, Welcome
from hettui.tui.shell.tabs import TABS, PanelImport, Tab, flows_panel
from hettui.tui.state.jobs import Job

if TYPE_CHECKING:
    from hettui.core.arrays import Ints

_WIDE = 110
_HUGE = 160
_TALL = 34
# Two threads that enter a library's circular imports from either end can see it half made.
IMPORTING = threading.Lock()


class Importing(Panel):
    """Stands in for a panel while its module is imported on a thread."""

    def __init__(self, import_panel: PanelImport, title: str = "") -> None:
        super().__init__(title)
        self._import_panel = import_panel

    def compute(self) -> None:
        work = partial(_import, self._import_panel)
        self.run(work, lambda make: self.workbench.navigator.replace(self, make()))


def _import(import_panel: PanelImport, progress: Progress) -> Callable[[], Panel]:
    progress("Starting", 0, 0)
    with IMPORTING:
        return import_panel()


class Navigator(Widget):
    """Holds the stacks. Its methods change them at once, and the screen follows a moment later.

    In that moment `panel` is not yet mounted, so whatever acts on it awaits `settle` first.
    """

    BLANK = True

    def __init__(self, workbench: Host) -> None:
        super().__init__()
        self.workbench = workbench
        self.tab = TABS[0]
        self.stacks: dict[Tab, list[Panel]] = {}
        self.shown: Panel | None = None
        self._mounting = asyncio.Lock()

    @property
    def stack(self) -> list[Panel]:
        """The current tab's panel, then those that were drilled down to."""
        if self.tab not in self.stacks:
            self.stacks[self.tab] = [self._first_panel()]
        return self.stacks[self.tab]

    @property
    def panel(self) -> Panel:
        """The panel that belongs on screen."""
        return self.stack[-1]

    @property
    def panels(self) -> list[Panel]:
        """The panels of every tab."""
        return [panel for stack in self.stacks.values() for panel in stack]

    @property
    def opening(self) -> Opening | None:
        """The panel that is reading a dataset, or has failed to."""
        return next((panel for panel in self.panels if isinstance(panel, Opening)), None)

    @property
    def tab_title(self) -> str:
        """The current tab's title."""
        return self.tab.title

    def visit(self, tab: Tab) -> None:
        """Go to a tab."""
        self.tab = tab
        self.call_later(self._arrange)

    def go_home(self) -> None:
        """Go to the first tab, where datasets are opened."""
        self.visit(TABS[0])

    def push(self, panel: Panel) -> None:
        """Put a panel on top of the current tab's."""
        self.stack.append(panel)
        self.call_later(self._arrange)

    def push_flows(
        self, title: str, rows: "Ints | None" = None, marked: "Ints | None" = None, where: str = ""
    ) -> None:
        """Push a Flows panel of these rows, or of those that match a filter."""
        self.push_imported(lambda: partial(flows_panel(), title, rows, marked, where), title)

    def push_imported(self, import_panel: PanelImport, title: str) -> None:
        """Push a panel whose module may not be imported yet."""
        self.push(self._imported(import_panel, title))

    def replace(self, old: Panel, new: Panel | None = None) -> None:
        """Discard a panel, and put another in its place if one is given."""
        old.discard()
        for stack in self.stacks.values():
            if old in stack:
                place = stack.index(old)
                stack[place : place + 1] = [] if new is None else [new]
        self.call_later(self._arrange)

    def clear(self) -> None:
        """Discard every panel, because the dataset has changed."""
        for panel in self.panels:
            panel.discard()
        for screen in self.app.screen_stack:
            if isinstance(screen, Dialog):
                screen.orphaned = True
        self.stacks = {}
        self.call_later(self._arrange)

    def escape(self) -> None:
        """Go back, or cancel the panel's work."""
        if self.escape_does() == "back":
            self.replace(self.panel)
        else:
            self.panel.stop()
            self.workbench.redraw_frame()

    def escape_does(self) -> str | None:
        """The footer's word for `escape`, if it would do anything."""
        if len(self.stack) > 1 and not any(slot.startswith(WRITING) for slot in self.panel.jobs):
            return "back"
        return "cancel" if any(job.noticeable for job in self.panel.jobs.values()) else None

    def start(self, panel: Panel) -> None:
        """Have a panel compute, even if it is hidden."""
        self.call_later(self._start, panel)

    def outdate(self, kind: type[Settings]) -> None:
        """Have every panel that read these settings compute again, once it is on screen."""
        for panel in self.panels:
            panel.stale |= kind in panel.settings_read
        self.workbench.settings_changed.publish(None)
        self.call_later(self._arrange)

    async def settle(self) -> None:
        """Return with `panel` mounted and on screen."""
        async with self._mounting:
            while self.is_attached and self.shown is not self.panel:
                with self.app.batch_update():
                    await self._bring_up(self.panel)

    def hides(self, node: DOMNode) -> bool:
        """Whether a node is gone, or is part of a panel that is not on screen."""
        line = node.ancestors_with_self
        return not node.is_attached or (self in line and self.panel not in line)

    def settle_focus(self, panel: Panel) -> None:
        """Keep the focus inside the panel on screen, so that its keys work."""
        if panel is not self.shown or not panel.is_attached:
            return
        screen = self.screen
        reachable = screen.focus_chain
        chain = [w for w in panel.walk_children(Widget) if w in reachable]
        wanted = [screen.focused, panel.last_focus, *chain]
        target = panel.notice if panel.covered else next((w for w in wanted if w in chain), None)
        panel.can_focus = target is None
        if screen.focused not in chain:
            screen.set_focus(target or panel, scroll_visible=False)

    def on_mount(self) -> None:
        self.visit(self.tab)

    def on_key(self, event: Key) -> None:
        """A key that no widget took, and that no action will, is answered all the same."""
        is_command = event.is_printable or event.key == "enter"
        if is_command and event.key not in self.screen.active_bindings:
            key_of = self.workbench.key_of
            back = f", and {key_of('app.back')} goes back" if len(self.stack) > 1 else ""
            advice = f"{key_of('app.help')} lists the keys{back}"
            message = f"{key_name(event.key)} does nothing here. {advice}."
            self.workbench.notify(message, severity="warning")

    def fit(self, size: Size) -> None:
        """Called before the new size is laid out, so a panel's `on_resize` sees its new classes."""
        for panel in self.children:
            _set_size_classes(panel, size)

    def _first_panel(self) -> Panel:
        if self.workbench.dataset:
            return self._imported(self.tab.import_panel)
        if self.tab is TABS[0]:
            return Welcome()
        return Unopened(self.tab.purpose, lambda: self.opening)

    def _imported(self, import_panel: PanelImport, title: str = "") -> Panel:
        """The panel itself, if its import takes only a moment. Else a stand-in that awaits it."""
        job = Job(partial(_import, import_panel), lambda _: None)
        self.workbench.start(job)
        job.wait_a_moment()
        make: Callable[[], Panel] | None = job.result
        return make() if make else Importing(import_panel, title)

    async def _arrange(self) -> None:
        with self.app.batch_update():
            await self.settle()
            if self.panel.stale:
                self.panel.recompute()
            self.settle_focus(self.panel)
            self.workbench.redraw_frame()
            if gone := [child for child in self.children if child not in self.panels]:
                await self.remove_children(gone)

    async def _start(self, panel: Panel) -> None:
        async with self._mounting:
            await self._mount_hidden(panel)
        panel.recompute()
        self.panel.stale |= isinstance(self.panel, Unopened)
        await self._arrange()

    async def _bring_up(self, panel: Panel) -> None:
        if self.shown is not None:
            self.shown.last_focus = self.screen.focused
            self.shown.left()
            self.shown.display = False
            self.screen.set_focus(None)
        self.shown = None
        await self._mount_hidden(panel)
        panel.display = True
        self.shown = panel
        panel.entered()

    async def _mount_hidden(self, panel: Panel) -> None:
        if panel.parent is None and not panel.discarded:
            panel.display = False
            _set_size_classes(panel, self.app.size)
            await self.mount(panel)


def _set_size_classes(panel: Widget, size: Size) -> None:
    panel.set_class(size.width >= _WIDE, "-wide")
    panel.set_class(size.width >= _HUGE, "-huge")
    panel.set_class(size.height >= _TALL, "-tall")
