"""Text that is sent to the terminal again only when it has changed."""

from rich.text import Text

from hettui.tui import look
from hettui.tui.widgets.part import Part


class Readout(Part):
    """Subclasses write `text`. Call `follow` whenever that may have changed."""

    _drawn: Text | None = None

    def text(self) -> Text:
        raise NotImplementedError

    def render(self) -> Text:
        self._drawn = self.text()
        return self._drawn

    def follow(self) -> None:
        if self.is_attached and self.text() != self._drawn:
            self.refresh()


def hint(key: str, description: str) -> Text:
    """A key and what it does."""
    return Text.assemble((key, f"bold {look.ACCENT}"), " ", (description, look.MUTED))
