"""Dialogs that only show something: the help, and the headless command."""

import inspect
from collections.abc import Mapping, Sequence

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Static

from hettui.tui import look
from hettui.tui.dialogs.base import Dialog
from hettui.tui.keys import ActiveKey, explanation
from hettui.views.text import literal


class Help(Dialog[None]):
    """What a panel shows, and every key that works in it."""

    BINDINGS = [  # noqa: RUF012
        Binding("down,j", "scroll(1)", "scroll", key_display="up/down", priority=True),
        Binding("up,k", "scroll(-1)", "up", show=False),
        Binding("q,question_mark", "close", "close", show=False),
    ]

    def __init__(self, title: str, text: str, keys: Mapping[str, Sequence[ActiveKey]]) -> None:
        super().__init__(title)
        self._text = inspect.cleandoc(text)
        self._keys = keys

    def body(self) -> ComposeResult:
        grid = Table.grid(padding=(0, 2), expand=True)
        grid.add_column(style=f"bold {look.ACCENT}", no_wrap=True)
        grid.add_column(ratio=1)
        grid.add_column(style=look.MUTED, no_wrap=True)
        for heading, keys in self._keys.items():
            if keys:
                grid.add_row()
                grid.add_row("", Text(heading, "bold"), Text("name in the config"))
            for key in keys:
                grid.add_row(
                    Text(key.keys), Text(explanation(key.binding)), Text(key.binding.id or "")
                )
        with VerticalScroll():
            yield Static(Group(Text(_reflowed(self._text)), grid))

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)


def _reflowed(text: str) -> str:
    """Join each paragraph's lines, except in one that is laid out with runs of spaces."""
    return "\n\n".join(p if "  " in p else p.replace("\n", " ") for p in text.split("\n\n"))


class ShowCommand(Dialog[str]):
    """Answers "copy" or "save"."""

    BINDINGS = [  # noqa: RUF012
        Binding("y,enter", "pick('copy')", "copy"),
        Binding("e", "pick('save')", "save to a file"),
        Binding("q,c", "close", "close", show=False),
    ]

    def __init__(self, command: str) -> None:
        super().__init__("The same, headless")
        self.command = command

    def body(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(literal(self.command))

    def action_pick(self, what: str) -> None:
        self.answer(what)
