"""The workbench: tabs above, a panel between, keys below."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from rich.text import Text
from textual import events
from textual.actions import ActionParseResult
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode
from textual.filter import LineFilter
from textual.reactive import Reactive
from textual.screen import Screen
from textual.scrollbar import ScrollBar
from textual.signal import Signal
from textual.widget import Widget

from hettui.core.errors import HettuiError
from hettui.core.paths import sample_file
from hettui.core.progress import silent
from hettui.tui.keys import key_name
from hettui.tui.panels.base import VIEWING, Panel
from hettui.tui.shell.filters import AsciiOnly, Colourless
from hettui.tui.shell.header import Breadcrumbs, TabBar
from hettui.tui.shell.keyboard import Keyboard
from hettui.tui.shell.keys import GLOBAL_KEYS, misspelt
from hettui.tui.shell.navigator import Importing, Navigator
from hettui.tui.shell.start import Opening
from hettui.tui.shell.tabs import TABS
from hettui.tui.state.config import Config
from hettui.tui.state.dataset import Dataset, DataSource
from hettui.tui.state.jobs import Job
from hettui.tui.state.link import TerminalLink
from hettui.tui.state.preferences import Preferences
from hettui.tui.state.themes import DEFAULT, SIXTEEN_COLOURS, ThemeFile, read_theme, theme_files
from hettui.tui.widgets.layout import ThinScrollBar
from hettui.tui.widgets.status import Footer
from hettui.views.text import literal

_PROGRESS_INTERVAL = 0.1
_NEED_A_RESULT = {"export", "copy", "command"}


class _MainScreen(Screen[None]):
    """Textual's own is sent whole whenever the focus moves, though each widget repaints itself."""

    BLANK = True
    focused: Reactive[Widget | None] = Reactive(None, repaint=False)


class Workbench(App[None], inherit_bindings=False):
    """The Textual app. It holds the dataset, the preferences and the running jobs."""

    TITLE = "hettui"
    CSS_PATH = Path(__file__).with_name("workbench.tcss")
    BINDINGS = GLOBAL_KEYS
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None

    def __init__(
        self,
        source: DataSource | None = None,
        config: Config | None = None,
        theme: str | None = None,
    ) -> None:
        super().__init__()
        ScrollBar.renderer = ThinScrollBar
        self.animation_level = "none"
        self.preferences = Preferences(config or Config(), self._warn)
        self.settings_changed: Signal[None] = Signal(self, "settings")
        self.dataset: Dataset | None = None
        self.jobs: list[Job] = []
        self.faults: list[Exception] = []
        self.drawn = False
        self.link = TerminalLink()
        self.keyboard = Keyboard(self, self._expecting_change)
        self.navigator = Navigator(self)
        self.footer = Footer(self.navigator.escape_does)
        self._tabs = TabBar(self.navigator)
        self._breadcrumbs = Breadcrumbs(self.navigator)
        self._source = source
        self.apply_theme(read_theme(theme or self._usual_theme()))
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_as = self.theme_file

    def get_default_screen(self) -> Screen[None]:
        return _MainScreen()

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._breadcrumbs, self.navigator, self.footer)

    def on_mount(self) -> None:
        self.set_keymap(self.preferences.config.keys)
        self._ticker = self.set_interval(_PROGRESS_INTERVAL, self._tick, pause=True)
        if self.preferences.config.keys:
            self.call_after_refresh(self.start, Job(self._check_key_names, lambda _: None))
        if self._source:  # reading imports a lot, which would hold up the first frame
            opening = Opening(self.preferences.completed(self._source))
            self.navigator.push(opening)
            self.call_after_refresh(self.navigator.start, opening)

    def on_ready(self) -> None:
        self.drawn = True

    def on_unmount(self) -> None:
        self.cancel_jobs()

    def cancel_jobs(self) -> None:
        """Tell all work to stop. Any thread may call it."""
        for job in self.jobs:
            job.cancelled = True

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            if not self.keyboard.admits(event):
                return
            self.footer.say(None)
        elif isinstance(event, events.Resize):
            self.navigator.fit(event.size)
        elif isinstance(event, events.CursorPosition):
            self.link.answered()
        await super().on_event(event)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        """Every key and command comes through here, so none meets a panel that is not on screen."""
        await self.navigator.settle()
        if default_namespace is not None and self.navigator.hides(default_namespace):
            return True
        return await super().run_action(action, default_namespace, namespaces)

    def open(self, source: DataSource) -> None:
        """Start to read a dataset, in place of any that is still being read."""
        navigator = self.navigator
        if navigator.opening is not None:
            navigator.replace(navigator.opening)
        opening = Opening(source)
        navigator.go_home()
        navigator.push(opening)
        navigator.start(opening)

    def adopt(self, dataset: Dataset) -> None:
        """Make a dataset that has been read the open one."""
        if self.dataset and self.dataset.source.paths == dataset.source.paths:
            dataset.study = dataset.study or self.dataset.study  # only the options have changed
        self.dataset = dataset
        self.preferences.turn_to(dataset.source)
        self.navigator.clear()
        if dataset.flows.notes:
            self._warn(" ".join(dataset.flows.notes))
        if dataset.study and dataset.place:
            from hettui.tui.shell.studying import go_back  # opening the study imported it

            self.navigator.visit(go_back(self, dataset.place))
            self.preferences.add_recent(DataSource((dataset.study,)))
        elif dataset.flows.origin.stamps and dataset.source.paths != (sample_file(),):
            self.preferences.add_recent(dataset.source)

    def start(self, job: Job) -> None:
        """Run a job, and follow its progress on screen."""
        if not self.jobs:
            self._ticker.reset()  # which resumes it too, without a tick at once
        self.jobs.append(job)
        job.thread.start()

    def explain(self, error: Exception) -> str:
        """A failed job's message. A bug's traceback is kept, to be printed on the way out."""
        if isinstance(error, HettuiError):
            return str(error)
        if isinstance(error, MemoryError):
            return "Out of memory. Open fewer rows (where) or columns (exclude)."
        self.faults.append(error)
        return f"A bug in hettui: {error!r}. The details are printed when you quit."

    def notify(self, message: str, *, severity: str = "information", **_: Any) -> None:
        """Show literal text in the footer, until the next key."""
        self.footer.call_later(self.footer.say, message, severity)

    def key_of(self, id: str) -> str:
        """The key of a global action, as the user has mapped it."""
        usual = next(b.key for b in GLOBAL_KEYS if isinstance(b, Binding) and b.id == id)
        return key_name(self.preferences.config.keys.get(id, usual).split(",")[0])

    def redraw_frame(self) -> None:
        """Bring the header, the footer and the panel's notice up to date."""
        for readout in (self._tabs, self._breadcrumbs, self.footer, self.navigator.panel.notice):
            readout.follow()

    def ask_terminal(self) -> None:
        """Ask the terminal to say when it has shown all that it was sent."""
        self.link.ask(self._driver)

    def apply_theme(self, theme_file: ThemeFile) -> None:
        """Draw with a theme, as far as the terminal allows."""
        theme_file = theme_file.suited()
        self.theme_file = theme_file
        self._last_filters: list[LineFilter] = []
        if theme_file.palette == "none":
            self._last_filters.append(Colourless())
        if theme_file.ascii:
            self._last_filters.append(AsciiOnly())
        self.ansi_theme_dark = theme_file.slots()
        self.ansi_theme_light = theme_file.slots()
        theme = theme_file.for_textual()
        self.register_theme(theme)
        self.theme = theme.name

    def refresh_css(self, animate: bool = True) -> None:
        """Textual asks for this several times for one theme, and each parses every rule again."""
        if self._styled_as is not self.theme_file:
            self._styled_as = self.theme_file
            super().refresh_css(animate=False)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._last_filters]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        panel = self.navigator.panel
        action = str(parameters[0]) if action == "do" else action
        if action in ("settings", "all_settings"):
            return bool(panel.SETTINGS) or type(panel).edit_settings is not Panel.edit_settings
        if action in _NEED_A_RESULT:
            return self.dataset is not None and not panel.covered
        if action == "shortcuts":
            return bool(panel.shortcuts) and not panel.covered
        if action in ("report", "study", "host"):
            return self.dataset is not None and not isinstance(panel, Importing | Opening)
        return True

    def action_visit(self, place: int) -> None:
        self.navigator.visit(TABS[place])

    async def action_back(self) -> None:
        self.navigator.escape()

    async def action_quit(self) -> None:
        self.cancel_jobs()  # at once, so that work unwinds while the terminal is put back
        self.exit(message=await self._keep_place())

    def action_again(self) -> None:
        self.navigator.start(self.navigator.panel)

    def action_all_settings(self) -> None:
        self.navigator.panel.edit_settings()

    def action_do(self, name: str) -> None:
        """Open one of the global dialogs, which are imported late for a quick start."""
        from hettui.tui.shell import actions, hosts, reporting, sharing

        dialogs: dict[str, Callable[[Panel], None]] = {
            "settings": actions.edit_settings,
            "open": actions.open_file,
            "theme": actions.choose_theme,
            "palette": actions.show_palette,
            "help": partial(actions.show_help, tab=self.navigator.tab),
            "export": sharing.export,
            "copy": sharing.copy,
            "command": sharing.show_command,
            "shortcuts": actions.rerun_without_shortcuts,
            "host": partial(hosts.open_host, self.navigator),
            "report": reporting.write_report,
            "study": _add_step,
        }
        dialogs[name](self.navigator.panel)

    async def _keep_place(self) -> Text | None:
        """Save in the open study where the workbench is, or say why that failed."""
        if not (self.dataset and self.dataset.study):
            return None
        from hettui.tui.shell.studying import place_keeper

        try:
            await asyncio.to_thread(place_keeper(self, self.dataset, self.dataset.study), silent)
        except HettuiError as error:
            return literal(f"hettui: your place in the study was not kept. {error}")
        return None

    def _expecting_change(self) -> bool:
        panel = self.navigator.panel
        return panel is not self.navigator.shown or VIEWING in panel.jobs

    def _usual_theme(self) -> str:
        chosen = self.preferences.theme
        if chosen and (chosen == self.preferences.config.theme or chosen in theme_files()):
            return chosen
        return DEFAULT if self.console.color_system in ("256", "truecolor") else SIXTEEN_COLOURS

    def _check_key_names(self, _: object) -> None:
        if unknown := misspelt(self.preferences.config.keys):
            self._warn(f"config.toml names no such key: {', '.join(unknown)}")

    def _warn(self, message: str) -> None:
        self.notify(message, severity="warning")

    def _tick(self) -> None:
        self.jobs = [job for job in self.jobs if job.thread.is_alive()]
        self.redraw_frame()
        if not self.jobs:
            self._ticker.pause()


def _add_step(panel: Panel) -> None:
    """Its module imports the models, which the other dialogs need not wait for."""
    from hettui.tui.shell.studying import add_step

    add_step(panel)
