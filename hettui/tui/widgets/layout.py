"""The plain parts that panels are laid out with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from rich.console import RenderableType
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text
from textual.binding import Binding
from textual.content import Content
from textual.scrollbar import ScrollBarRender
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import OptionList, Static

from hettui.tui import look
from hettui.views.text import literal, printable

W = TypeVar("W", bound=Widget)


def titled(widget: W, title: str | Text) -> W:
    """Put a rule with a title above `widget`; it lights up with the focus. Call again to retitle.

    Titled widgets side by side need a gutter: give the right one the class `beside`.
    """
    widget.add_class("titled")
    is_text = isinstance(title, Text)
    widget.border_title = title if is_text else Content(f" {printable(str(title))} ")
    return widget


class Drawing(Widget):
    """Shows `draw(width, height)`, and calls it again whenever its size changes."""

    DEFAULT_CSS = "Drawing { width: 1fr; height: 1fr; text-wrap: nowrap; text-overflow: clip; }"
    _draw: Callable[[int, int], RenderableType] | None = None

    def show(self, draw: Callable[[int, int], RenderableType]) -> None:
        """Draw with this function from now on."""
        self._draw = draw
        self.refresh()

    def render(self) -> RenderableType:
        return self._draw(*self.size) if self._draw and self.size.area else ""


class Menu(OptionList):
    """A list to choose from. Give it `Text`, never a string, which would be read as markup."""

    BINDINGS = [  # noqa: RUF012
        Binding("j", "cursor_down", "down", show=False, id="table.down"),
        Binding("k", "cursor_up", "up", show=False, id="table.up"),
    ]

    def render_line(self, y: int) -> Strip:
        line = super().render_line(y)
        # An option's own style cannot hold reverse video.
        if self.app.native_ansi_color and y + self.scroll_offset.y == self.highlighted:
            return Strip([Segment(line.text, Style(reverse=True))])
        return line


def facts(pairs: Mapping[str, object]) -> Table:
    """Aligned `name  value` lines, for a `Static`."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style=look.MUTED, no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in pairs.items():
        grid.add_row(literal(name), value if isinstance(value, Text) else literal(value))
    return grid


def cautions(lines: Iterable[str]) -> Text:
    """A view's cautions, for a `Static`."""
    return Text("\n").join(literal(f"{look.CAUTION} {line}", look.WARNING) for line in lines)


class Cautions(Static):
    """A view's cautions, which take no room when there are none."""

    def show(self, lines: Sequence[str]) -> None:
        """Show these lines in place of any others."""
        self.update(cautions(lines))
        self.display = bool(lines)


class ThinScrollBar(ScrollBarRender):
    """A scrollbar that is drawn with a glyph, so that it shows without colour."""

    @classmethod
    def render_bar(cls, *arguments: Any, **options: Any) -> Segments:
        bar = super().render_bar(*arguments, **options)
        glyph = "▕" if options["vertical"] else "▁"
        style = Style(color=options["bar_color"], bgcolor=options["back_color"])

        def thinned(segment: Segment) -> Segment:
            if segment.style is None or segment.style.meta.get("@mouse.down") != "grab":
                return segment
            return Segment(glyph * len(segment.text), style + Style.from_meta(segment.style.meta))

        return Segments(map(thinned, bar.segments), bar.new_lines)
