"""The line below the table in which a filter or a search is typed."""

import re
from collections.abc import Callable

import pyarrow.compute as pc
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.suggester import Suggester
from textual.widgets import Input, Label

from hettui.flows.filters.fields import Coded, aliases_in, fields_named
from hettui.flows.filters.syntax import Word
from hettui.flows.table import Flows
from hettui.tui import look
from hettui.tui.widgets.fields import LineInput
from hettui.views.text import literal

_CONDITION = re.compile(r"([\w.]+)!?=(?:.*,)?([^,]+)")
_NEEDS_NO_QUOTES = r"^\w[\w:-]*(\.\w+)*$"


class FilterSuggester(Suggester):
    """Offers the rest of the name, or of the text value, that is being typed."""

    def __init__(self, flows: Flows) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._flows = flows
        self._names = [*aliases_in(flows), *(column.name for column in flows.columns)]

    async def get_suggestion(self, value: str) -> str | None:
        """`value` with its last word completed, if that begins a name or a column's value."""
        word = value.rpartition(" ")[2].lstrip("(!")
        known = self._names
        if condition := _CONDITION.fullmatch(word):
            name, word = condition.groups()
            known = self._first_value(name, word) if name in known else []
        rests = (whole[len(word) :] for whole in known if word and whole.startswith(word))
        return next((value + rest for rest in rests), None)

    def _first_value(self, name: str, start: str) -> list[str]:
        field = fields_named(Word(name, 0), self._flows)[0]
        if not isinstance(field, Coded):
            return []
        begun = field.values.filter(pc.starts_with(field.values, start))
        first = pc.min(begun.filter(pc.match_substring_regex(begun, _NEEDS_NO_QUOTES)))
        return [first.as_py()] if first.is_valid else []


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
        flows: Flows | None = None,
    ) -> None:
        """Show the prompt, and call `then` with what is typed. Tab completes from `flows`."""
        self._label.update(literal(f"{label} ", f"bold {look.ACCENT}"))
        self._input.value = value
        self._input.placeholder = example
        self._then = then
        self._input.suggester = None if flows is None else FilterSuggester(flows)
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
