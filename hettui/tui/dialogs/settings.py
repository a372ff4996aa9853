"""A form made from any settings classes."""

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Label, Static

from hettui.core.errors import SettingError
from hettui.core.settings import Settings
from hettui.tui import look
from hettui.tui.dialogs.base import Dialog
from hettui.tui.state.preferences import Preferences
from hettui.tui.widgets.fields import SettingField, edited, field_for
from hettui.views.text import literal


class SettingsForm(Dialog[list[Settings]]):
    """Answers with the edited settings, in the order given. They are always valid."""

    BINDINGS = [  # noqa: RUF012
        Binding("enter", "apply", "apply", priority=True),
        Binding("down", "app.focus_next", "move", key_display="up/down", priority=True),
        Binding("up", "app.focus_previous", "up", show=False, priority=True),
        Binding("ctrl+r", "reset", "defaults"),
    ]

    def __init__(
        self, preferences: Preferences, *settings: Settings, title: str = "Settings"
    ) -> None:
        super().__init__(title)
        self._preferences = preferences
        self._groups = [(one, [field_for(spec, one) for spec in one.specs()]) for one in settings]
        self._note = Static(id="field-help")

    def body(self) -> ComposeResult:
        fields = [field for _, group in self._groups for field in group]
        width = max((len(field.spec.name) for field in fields), default=0) + 2
        with VerticalScroll(can_focus=False):
            for field in fields:
                with Horizontal(classes="setting"):
                    yield Label(Text(field.spec.option.removeprefix("--").ljust(width)))
                    yield field
        yield self._note

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, SettingField):
            spec = event.widget.spec
            several = " Separate several with commas." if spec.repeated else ""
            among = f" Among: {', '.join(spec.choices)}." if spec.repeated and spec.choices else ""
            self._note.update(literal(spec.help + several + among, look.MUTED))

    def action_reset(self) -> None:
        for settings, fields in self._groups:
            defaults = self._preferences.defaults(type(settings))
            for field in fields:
                field.put(getattr(defaults, field.spec.name))

    def action_apply(self) -> None:
        try:
            self.answer([edited(settings, fields) for settings, fields in self._groups])
        except SettingError as error:
            self._note.update(literal(f"{look.CAUTION} {error}", look.ERROR))
