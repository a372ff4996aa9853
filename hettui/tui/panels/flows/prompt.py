"""The line below the table in which a filter or a search is typed."""

from collections.abc import Callable

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.suggester import Suggester
from textual.widgets import Input, Label

from hettui.tui import look
from hettui.tui.widgets.fields import LineInput
from hettui.views.text import literal


class NameSuggester(Suggester):
    """Offers the rest of the name that is being typed."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._names = names

    async def get_suggestion(self, value: str) -> str | None:
        """`value` with its last word completed, if that begins a name."""
        word = value.rpartition(" ")[2].lstrip("(!")
        rests = (name[len(word) :] for name in self._names if word and name.startswith(word))
        return next((value + rest for rest in rests), None)


class Prompt(Horizontal):
    """A labelled input that is hidden until it is asked for."""

    DEFAULT_CSS = """
    Prompt { height: 1; display: none; }
    Prompt > LineInput { width: 1fr; }
    """
    BINDINGS = [  # noqa: RUF012
        Binding("enter", "submit", "apply", priority=True),
        Binding("escape", "close", "cancel"),
        Binding("tab", "complete", "complete"),
    ]

    def __init__(self, leave: Callable[[], object]) -> None:
        super().__init__()
        self._label = Label()
        self._input = LineInput(select_on_focus=False)
        self._leave = leave
        self._then: Callable[[str], object] = len

    def compose(self) -> ComposeResult:
        yield from (self._label, self._input)

    def ask(
        self,
        label: str,
        value: str,
        example: str,
        then: Callable[[str], object],
        names: list[str] | None = None,
    ) -> None:
        """Show the prompt, and call `then` with what is typed. Tab completes `names`."""
        self._label.update(literal(f"{label} ", f"bold {look.ACCENT}"))
        self._input.value = value
        self._input.placeholder = example
        self._then = then
        self._input.suggester = NameSuggester(names or [])
        self.display = True
        self.screen.set_focus(self._input, scroll_visible=False)
        self.point_at(len(value))

    def point_at(self, position: int) -> None:
        """Put the cursor on this character."""
        self._input.cursor_position = position

    def action_submit(self) -> None:
        self._input.call_later(self._input.action_submit)  # after the keys that are on their way

    def action_complete(self) -> None:
        self._input.action_end()
        self._input.action_cursor_right()

    def action_close(self) -> None:
        self._leave()
        self.display = False

    def on_input_submitted(self, typed: Input.Submitted) -> None:
        self.action_close()
        self._then(typed.value)

    def on_descendant_blur(self, _: events.DescendantBlur) -> None:
        self.display = self.screen.focused is self._input
