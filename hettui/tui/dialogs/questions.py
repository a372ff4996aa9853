"""Dialogs that ask one thing: yes or no, one of several, a line of text, or a path."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from hettui.tui import look
from hettui.tui.dialogs.base import Dialog, T
from hettui.tui.widgets.fields import LineInput
from hettui.tui.widgets.layout import Menu
from hettui.tui.widgets.paths import PathInput
from hettui.views.text import literal


class Confirm(Dialog[bool]):
    """True on `y`. Enter does nothing, so that a key too many agrees to nothing."""

    BINDINGS = [Binding("y", "yes", "yes"), Binding("n", "no", "no")]  # noqa: RUF012

    def __init__(self, title: str, question: str) -> None:
        super().__init__(title)
        self._question = question

    def body(self) -> ComposeResult:
        yield Static(literal(self._question))

    def action_yes(self) -> None:
        self.answer(True)

    def action_no(self) -> None:
        self.answer(None)


class Choose(Dialog[int]):
    """The place of the chosen option. Typing narrows the list."""

    BINDINGS = [  # noqa: RUF012
        Binding("enter", "choose", "choose", priority=True),
        Binding("down", "menu('cursor_down')", "move", key_display="up/down"),
        Binding("up", "menu('cursor_up')", "up", show=False),
        Binding("pagedown", "menu('page_down')", "page down", show=False),
        Binding("pageup", "menu('page_up')", "page up", show=False),
    ]

    def __init__(self, title: str, options: Sequence[str | Text], current: int = 0) -> None:
        super().__init__(title)
        self._options = [o if isinstance(o, Text) else literal(o) for o in options]
        self._places = list(range(len(options)))
        self._input = LineInput(placeholder="Type to narrow the list")
        self._menu = Menu(*self._options)
        self._menu.can_focus = False
        self._current = current

    def body(self) -> ComposeResult:
        yield from (self._input, self._menu)

    def on_mount(self) -> None:
        self._menu.highlighted = self._current

    def on_input_changed(self, typed: Input.Changed) -> None:
        words = typed.value.casefold().split()
        texts = [option.plain.casefold() for option in self._options]
        matching = [n for n, text in enumerate(texts) if all(word in text for word in words)]
        self._places = sorted(matching, key=lambda n: bool(words) and texts[n].find(words[0]))
        self._menu.set_options(self._options[place] for place in self._places)
        self._menu.highlighted = 0 if words else self._current

    def on_option_list_option_selected(self, chosen: OptionList.OptionSelected) -> None:
        self.answer(self._places[chosen.option_index])

    async def action_menu(self, action: str) -> None:
        await self._menu.run_action(action)

    def action_choose(self) -> None:
        self._input.call_later(self._input.action_submit)  # after what was typed has narrowed it

    def on_input_submitted(self) -> None:
        if self._menu.highlighted is not None:
            self.answer(self._places[self._menu.highlighted])


class _Typed(Dialog[T]):
    def __init__(self, title: str, value: str = "", note: str = "") -> None:
        super().__init__(title)
        self._value = value
        self._note = note

    def body(self) -> ComposeResult:
        if self._note:
            yield Static(literal(self._note, look.MUTED), classes="note")
        yield self._input()

    def _input(self) -> Widget:
        return LineInput(self._value)


class Ask(_Typed[str]):
    """A line of text."""

    def on_input_submitted(self, typed: Input.Submitted) -> None:
        self.answer(typed.value)


class AskPath(_Typed[Path]):
    """A path to read. For one to write, `panels.saving.ask_where_to_save` also confirms."""

    def _input(self) -> Widget:
        return PathInput(self._value)

    def on_path_input_chosen(self, chosen: PathInput.Chosen) -> None:
        self.answer(chosen.path)
