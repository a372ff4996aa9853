"""The workbench: tabs above, a panel between, keys below."""

import pkgutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.filter import LineFilter
from textual.scrollbar import ScrollBar
from textual.signal import Signal

from hettui.core.errors import HettuiError
from hettui.core.paths import sample_file
from hettui.tui.panels import DATA, TABS
from hettui.tui.panels.base import VIEWING, Panel
from hettui.tui.panels.pacing import Link
from hettui.tui.shell.deck import Deck
from hettui.tui.shell.filters import AsciiOnly, Colourless
from hettui.tui.shell.key_names import misspelt
from hettui.tui.shell.keyboard import Keyboard
from hettui.tui.shell.keys import DIALOGS, GLOBAL_KEYS, key_name
from hettui.tui.shell.start import Opening
from hettui.tui.state.config import Config
from hettui.tui.state.dataset import Dataset, Source
from hettui.tui.state.jobs import Job
from hettui.tui.state.preferences import Preferences
from hettui.tui.themes import DEFAULT, SIXTEEN_COLOURS, Skin, read_theme, theme_files
from hettui.tui.widgets.footer import Footer
from hettui.tui.widgets.header import Context, Tabs
from hettui.tui.widgets.scrollbar import ThinScrollBar

_PROGRESS_INTERVAL = 0.1
_NEED_A_RESULT = {"export", "copy", "command"}


class Workbench(App[None], inherit_bindings=False):
    TITLE = "hettui"
    CSS_PATH = Path(__file__).with_name("workbench.tcss")
    BINDINGS = GLOBAL_KEYS
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None

    def __init__(
        self, source: Source | None = None, config: Config | None = None, theme: str | None = None
    ) -> None:
        super().__init__()
        ScrollBar.renderer = ThinScrollBar
        self.animation_level = "none"
        self.preferences = Preferences(config or Config(), self._warn)
        self.settings_changed: Signal[None] = Signal(self, "settings")
        self.dataset: Dataset | None = None
        self.jobs: list[Job] = []
        self.faults: list[Exception] = []
        self.link = Link()
        self.keyboard = Keyboard(self, lambda: VIEWING in self.deck.panel.jobs)
        self.deck = Deck()
        self.footer = Footer()
        self._tabs = Tabs()
        self._context_line = Context()
        self._source = source
        self.wear(read_theme(theme or self._usual_theme()))
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_as = self.skin

    def compose(self) -> ComposeResult:
        yield from (self._tabs, self._context_line, self.deck, self.footer)

    def on_mount(self) -> None:
        self.set_keymap(self.preferences.config.keys)
        self._ticker = self.set_interval(_PROGRESS_INTERVAL, self._tick, pause=True)
        if self.preferences.config.keys:
            self.call_after_refresh(self.start, Job(self._check_key_names, lambda _: None))
        if self._source:  # reading imports a lot, which would hold up the first frame
            self.deck.stack.append(opening := Opening(self.preferences.completed(self._source)))
            opening.stale = False
            self.call_after_refresh(self.deck.start, opening)

    def on_unmount(self) -> None:
        for job in self.jobs:
            job.cancelled = True

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            if not self.keyboard.admits(event):
                return
            self.footer.say(None)
        elif isinstance(event, events.Resize):
            self.deck.fit(event.size)
        elif isinstance(event, events.CursorPosition):
            self.link.answered()
        await super().on_event(event)

    def open(self, source: Source) -> None:
        if self.opening is not None:
            self.deck.replace(self.opening)
        self.deck.visit(DATA)
        self.deck.push(Opening(source))

    @property
    def opening(self) -> Opening | None:
        return next((panel for panel in self.deck.panels if isinstance(panel, Opening)), None)

    def adopt(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.deck.clear()
        if dataset.flows.origin.paths and dataset.source.paths != (sample_file(),):
            self.preferences.add_recent(dataset.source)

    def start(self, job: Job) -> None:
        self.jobs.append(job)
        job.thread.start()
        self._ticker.resume()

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
        for readout in (self._tabs, self._context_line, self.footer, self.deck.panel.notice):
            readout.follow()

    def ask_terminal(self) -> None:
        self.link.ask(self._driver)

    def wear(self, skin: Skin) -> None:
        self.skin = skin = skin.suited()
        self._last_filters: list[LineFilter] = [
            *([Colourless()] if skin.palette == "none" else []),
            *([AsciiOnly()] if skin.ascii else []),
        ]
        self.ansi_theme_dark = self.ansi_theme_light = skin.slots()
        self.register_theme(theme := skin.for_textual())
        self.theme = theme.name

    def refresh_css(self, animate: bool = True) -> None:
        """Textual asks for this several times for one theme, and each parses every rule again."""
        if self._styled_as is not self.skin:
            self._styled_as = self.skin
            super().refresh_css(animate=False)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._last_filters]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        panel = self.deck.panel
        action = str(parameters[0]) if action == "do" else action
        if action in ("settings", "all_settings"):
            return bool(panel.SETTINGS) or type(panel).edit_settings is not Panel.edit_settings
        if action in _NEED_A_RESULT:
            return self.dataset is not None and not panel.covered
        return self.dataset is not None or action != "report"

    def action_visit(self, place: int) -> None:
        self.deck.visit(TABS[place])

    async def action_back(self) -> None:
        self.deck.escape()

    async def action_quit(self) -> None:
        self.on_unmount()  # at once, so that work unwinds while the terminal is put back
        self.exit()

    def action_again(self) -> None:
        self.deck.start(self.deck.panel)

    def action_all_settings(self) -> None:
        self.deck.panel.edit_settings()

    def action_do(self, name: str) -> None:
        """Open one of the global dialogs, which are imported late for a quick start."""
        pkgutil.resolve_name(f"hettui.tui.shell.{DIALOGS[name]}")(self.deck.panel)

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
