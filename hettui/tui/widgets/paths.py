"""A path input that completes with Tab, above the names that it could complete to."""

import os
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import Input, OptionList

from hettui.tui import look
from hettui.tui.state.jobs import Job
from hettui.tui.widgets.fields import LineInput
from hettui.tui.widgets.layout import Menu
from hettui.views.text import literal, printable

_MOST_LISTED = 200


def expanded(typed: str) -> Path:
    """A typed path, with `~` as the home folder."""
    return Path(os.path.expanduser(typed))  # noqa: PTH111 (Path's own raises on an unknown user)


def completions(typed: str) -> list[str]:
    """The names in the typed folder that begin as the typed name does. Folders end in a slash."""
    folder, start = os.path.split(typed)
    with suppress(OSError, ValueError), os.scandir(expanded(folder)) as entries:
        names = [
            entry.name + os.sep * entry.is_dir()
            for entry in entries
            if entry.name.startswith(start) and (start or not entry.name.startswith("."))
        ]
        return sorted(names, key=str.casefold)
    return []


class PathInput(Vertical):
    """Posts `PathInput.Chosen` on Enter. The arrow keys pick from the list."""

    BINDINGS = [  # noqa: RUF012
        Binding("tab", "complete", "complete"),
        Binding("down", "pick(1)", "pick", key_display="up/down"),
        Binding("up", "pick(-1)", "pick", show=False),
    ]

    class Chosen(Message):
        """A path was accepted."""

        def __init__(self, path: Path) -> None:
            super().__init__()
            self.path = path

    def __init__(self, value: str = "") -> None:
        super().__init__()
        self._input = LineInput(value)
        self._menu = Menu()
        self._menu.can_focus = False
        self._names: list[str] = []
        self._listed: str | None = None
        self._spelled: dict[str, str] = {}
        self.listing: Job | None = None

    def compose(self) -> ComposeResult:
        yield self._input
        yield self._menu

    @property
    def typed(self) -> str:
        """What is in the input, with any escaped characters of a completed name put back."""
        return self._spelled.get(self._input.value, self._input.value)

    def on_mount(self) -> None:
        self._list()

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._menu.highlighted = None
        self._list()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if self._menu.highlighted is not None:
            self._take(self._menu.highlighted)
        elif self.typed:
            self.post_message(self.Chosen(expanded(self.typed)))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self._take(event.option_index)

    def action_pick(self, step: int) -> None:
        if step > 0:
            self._menu.action_cursor_down()
        else:
            self._menu.action_cursor_up()

    def action_complete(self) -> None:
        names = self._names if self._listed == self.typed else completions(self.typed)
        if self._menu.highlighted is not None:
            self._fill(self._names[self._menu.highlighted])
        elif names:
            shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
            self._fill("".join(letters[0] for letters in shared))

    def _take(self, place: int) -> None:
        name = self._names[place]
        self._fill(name)
        if not name.endswith(os.sep):
            self.post_message(self.Chosen(expanded(self.typed)))

    def _fill(self, name: str) -> None:
        path = self.typed[: self.typed.rfind(os.sep) + 1] + name
        self._spelled[printable(path)] = path
        self._input.value = path
        self._input.action_end()

    def _list(self) -> None:
        typed = self.typed  # a folder may be huge or remote, so it is listed on a thread
        self.listing = Job(lambda _: completions(typed), lambda j: self.call_later(self._show, j))
        self.listing.thread.start()

    def _show(self, job: Job) -> None:
        if job is self.listing:
            self.listing = None
            self._listed = self.typed
            self._names = job.result
            self._menu.set_options(map(_entry, self._names[:_MOST_LISTED]))
            self._menu.highlighted = None


def _entry(name: str) -> Text:
    return literal(name, look.ACCENT if name.endswith(os.sep) else "")
