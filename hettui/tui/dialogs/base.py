"""The box that every dialog is drawn in."""

from collections.abc import Callable
from typing import TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen

from hettui.tui.widgets.status import Footer
from hettui.views.text import printable

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Subclasses write `body`. Show one with `ask`."""

    AUTO_FOCUS = "*"
    BINDINGS = [Binding("escape", "close", "close")]  # noqa: RUF012

    def __init__(self, title: str) -> None:
        super().__init__()
        self._heading = title
        self._of_panel = True
        self.orphaned = False
        """Whether the panel that asked has been discarded since."""

    def body(self) -> ComposeResult:
        """The widgets between the title and the keys."""
        yield from ()

    def compose(self) -> ComposeResult:
        with Vertical(id="dialog") as box:
            box.border_title = Content(printable(self._heading))
            yield from self.body()
            yield Footer()

    def ask(self, then: Callable[[T], object], *, of_panel: bool = True) -> None:
        """Show the dialog, and call `then` with its answer unless it is closed without one.

        If the panel is discarded meanwhile, `then` is called only when `of_panel` is false.
        """
        self._of_panel = of_panel

        def answered(value: T | None) -> None:
            if value is not None:
                then(value)

        self.app.push_screen(self, answered)

    def answer(self, value: T | None) -> None:
        """Close the dialog with this answer."""
        if not self.is_active:  # a second key may arrive before the dialog has gone
            return
        if value is not None and self.orphaned and self._of_panel:
            self.notify("Nothing was done: another dataset has opened since.", severity="warning")
            value = None
        self.dismiss(value)

    def action_close(self) -> None:
        self.answer(None)
