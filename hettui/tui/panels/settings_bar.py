"""A panel's settings on one line, edited in place."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Label

from hettui.core.errors import SettingError
from hettui.core.settings import Settings
from hettui.tui import look
from hettui.tui.panels.base import Panel
from hettui.tui.widgets.fields import edited, field_for


class SettingsBar(Horizontal):
    """`SettingsBar(ReplaySettings, "eps", "min_pts")`; with no names, every setting.

    The settings key enters it, Tab moves along it, and Enter calls the panel's
    `change_settings`. It follows changes that are made anywhere else.
    """

    BINDINGS = [  # noqa: RUF012
        Binding("enter", "apply", "apply", priority=True),
        Binding("tab", "step(1)", "next"),
        Binding("shift+tab", "step(-1)", "previous", show=False),
        Binding("escape", "leave", "cancel"),
    ]

    def __init__(self, kind: type[Settings], *names: str) -> None:
        super().__init__(classes="always")
        specs = {spec.name: spec for spec in kind.specs()}
        self._kind = kind
        self._specs = [specs[name] for name in names or specs]
        self._came_from: Widget | None = None
        self.can_focus_children = False

    @property
    def _panel(self) -> Panel:
        return self.query_ancestor(Panel)

    def compose(self) -> ComposeResult:
        self._fields = [field_for(spec, self._panel.settings(self._kind)) for spec in self._specs]
        for field in self._fields:
            yield Label(Text(field.spec.option.removeprefix("--"), look.MUTED))
            yield field

    def on_mount(self) -> None:
        self._panel.workbench.settings_changed.subscribe(self, lambda _: self._follow())

    def edit(self) -> None:
        """Put the focus in the first field."""
        self._came_from = self.screen.focused
        self.can_focus_children = True
        self.screen.set_focus(self._fields[0])

    def action_step(self, step: int) -> None:
        place = next((n for n, field in enumerate(self._fields) if field.has_focus), 0)
        self.screen.set_focus(self._fields[(place + step) % len(self._fields)])

    def action_apply(self) -> None:
        try:
            self._panel.change_settings(edited(self._panel.settings(self._kind), self._fields))
        except SettingError as error:
            self.notify(str(error), severity="error")
        else:
            self.action_leave()

    def action_leave(self) -> None:
        self.can_focus_children = False
        self._follow()
        self.screen.set_focus(None)
        self._panel.last_focus = self._came_from
        self._panel.settle_focus()

    def _follow(self) -> None:
        settings = self._panel.settings(self._kind)
        for field in self._fields:
            field.put(getattr(settings, field.spec.name))
