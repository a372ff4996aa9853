"""A grid of numbers, shaded by size, with a cursor."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual.binding import Binding
from textual.color import Color
from textual.message import Message
from textual.widget import Widget

from hettui.tui import look
from hettui.tui.widgets.columns import squeezed
from hettui.views.text import literal, number_text

if TYPE_CHECKING:
    import pandas as pd

_WIDEST_CELL = 14
_WIDEST_LABEL = 22
_DEEPEST_TINT = 0.55


@dataclass
class _CellMessage(Message):
    heatmap: HeatMap
    row: Any
    """The cell's label in the frame's index."""
    column: Any
    value: float


class HeatMap(Widget, can_focus=True):
    """Fill it with `show`. Handle `on_heat_map_highlighted` and `on_heat_map_chosen`."""

    DEFAULT_CSS = "HeatMap { width: 1fr; height: 1fr; text-wrap: nowrap; text-overflow: clip; }"
    BINDINGS = [  # noqa: RUF012
        Binding("enter", "choose", "open", id="table.open", tooltip="Open what is behind the cell"),
        Binding("down,j", "move(1, 0)", "down", show=False, id="table.down"),
        Binding("up,k", "move(-1, 0)", "up", show=False, id="table.up"),
        Binding("left,h", "move(0, -1)", "left", show=False, id="table.left"),
        Binding("right,l", "move(0, 1)", "right", show=False, id="table.right"),
    ]

    class Highlighted(_CellMessage):
        """The cursor is on this cell."""

    class Chosen(_CellMessage):
        """Enter was pressed on this cell."""

    frame: pd.DataFrame | None = None
    cursor = (0, 0)

    def show(
        self,
        frame: pd.DataFrame,
        *,
        text: Callable[[float], str] = number_text,
        texts: pd.DataFrame | None = None,
        shares: pd.DataFrame | None = None,
        corner: str = "",
    ) -> None:
        """Show a frame of numbers, labelled by its index and columns. NaN is left unshaded.

        `shares` (0 to 1) sets each cell's shade; by default it runs from the least to the most.
        `texts` holds each cell's text, where that does not follow from its number.
        """
        self.frame = None if frame.empty else frame
        self._corner = corner
        if shares is None:
            least = frame.min().min()
            most = frame.max().max()
            shares = (frame - least) / ((most - least) or 1)
        self._shares = shares.to_numpy(float).clip(0, 1)
        if texts is None:
            texts = frame.astype(float).map(text, na_action="ignore")
        self._texts = texts.astype(object).mask(frame.isna(), look.DOT).to_numpy().tolist()
        self.action_move(0, 0)

    def action_move(self, down: int, right: int) -> None:
        if self.frame is not None:
            row, column = self.cursor
            rows, columns = self.frame.shape
            self.cursor = (
                min(max(row + down, 0), rows - 1),
                min(max(column + right, 0), columns - 1),
            )
            self._announce(self.Highlighted)
        self.refresh()

    def action_choose(self) -> None:
        self._announce(self.Chosen)

    def render(self) -> Text:
        if self.frame is None:
            return Text()
        labels = [literal(self._corner), *map(literal, self.frame.index)]
        margin = min(max(label.cell_len for label in labels), _WIDEST_LABEL, self.size.width // 3)
        room = self.size.width - margin - 1
        least = max(len(text) for row in self._texts for text in row) + 3
        width = max(min(room // self.frame.shape[1], _WIDEST_CELL), least)
        rows = _in_sight(self.cursor[0], self.frame.shape[0], self.size.height - 1)
        columns = _in_sight(self.cursor[1], self.frame.shape[1], room // width)
        headings = _labels(self.frame.columns, width - 1, self.cursor[1])
        names = _labels(self.frame.index, margin, self.cursor[0])
        lines = [
            Text(" ").join([*_labels([self._corner], margin), *(headings[c] for c in columns)])
        ]
        for row in rows:
            cells = (self._cell(row, column, width) for column in columns)
            lines.append(Text.assemble(names[row], " ", *cells))
        return Text("\n").join(lines)

    def _cell(self, row: int, column: int, width: int) -> Text:
        share = 0.0 if math.isnan(self._shares[row, column]) else self._shares[row, column]
        text = self._texts[row][column]
        theme = self.app.current_theme
        if theme.ansi:
            shade = look.SHADES[round(share * (len(look.SHADES) - 1))] * 2
            room = width - len(text) - 2  # the shade keeps close to its own number
            cell = Text.assemble((shade.rjust(room)[-room:], look.ACCENT), f" {text} ")
        else:
            tint = self.background_colors[1].blend(
                Color.parse(theme.primary), share * _DEEPEST_TINT
            )
            cell = Text(f"{text} ".rjust(width), f"on {tint.hex6}")
        if (row, column) == self.cursor:
            cell.stylize("bold reverse" if self.has_focus else "bold underline", -len(text) - 2)
        return cell

    def _announce(self, kind: type[_CellMessage]) -> None:
        if self.frame is not None:
            row, column = self.cursor
            value = float(self.frame.to_numpy(float)[row, column])
            self.post_message(kind(self, self.frame.index[row], self.frame.columns[column], value))


def _in_sight(cursor: int, count: int, room: int) -> range:
    room = max(room, 1)
    first = max(min(cursor - room // 2, count - room), 0)
    return range(first, min(first + room, count))


def _labels(values: Iterable[object], width: int, current: int | None = None) -> list[Text]:
    """Long ones lose their ends, or their middles if they would then look alike."""
    labels = [literal(one, "bold" if n == current else look.MUTED) for n, one in enumerate(values)]
    starts = Counter(label.plain[: width - 1] for label in labels)
    labels = [squeezed(one, width) if starts[one.plain[: width - 1]] > 1 else one for one in labels]
    for label in labels:
        label.truncate(width, overflow="ellipsis")
        label.align("right", width)
    return labels
