"""How a small table's columns are described, and how they share its width."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rich.text import Text

from hettui.views.text import measure_text

Row = dict[str, Any]
GAP = 2
_LEAST_TEXT = 12


@dataclass(frozen=True)
class Col:
    name: str
    """The frame's column that it shows and sorts by."""
    title: str | None = None
    cell: Callable[[Row, int], Text | str] | None = None
    """Draws a cell from its row and its width. A string is shown as literal text."""
    width: int | None = None
    """The least width. By default, that of the widest cell (`cell` is then asked at width 0)."""
    grow: int = 0
    """How many more cells it may take when there is room, as a bar would."""
    right: bool | None = None
    """By default, numbers without a `cell` are set to the right."""
    optional: bool = False
    """Left out, last first, when the table is too narrow."""

    @property
    def heading(self) -> str:
        return self.name if self.title is None else self.title


def measure_column(name: str, title: str | None, *, optional: bool = False) -> Col:
    return Col(name, title, lambda row, _: measure_text(row[name]), right=True, optional=optional)


def share_out(
    columns: Sequence[Col], natural: Sequence[int], prose: Sequence[bool], room: int
) -> dict[int, int]:
    """The width of each column that is shown. Only `prose` is ever cut, never a number."""
    widths = dict(enumerate(natural))

    def spare() -> int:
        return room - sum(widths.values()) - GAP * (len(widths) - 1)

    for place in reversed(range(len(columns))):
        if columns[place].optional and spare() < 0:
            del widths[place]
    while spare() < 0 and (long := [p for p in widths if prose[p] and widths[p] > _LEAST_TEXT]):
        widest = max(long, key=widths.__getitem__)
        widths[widest] = min(widths[widest] - 1, max(room, _LEAST_TEXT))
    # Growing columns take a cell each in turn, so that bars side by side keep one scale.
    while (
        growing := [
            p for p in widths if widths[p] < natural[p] + columns[p].grow and columns[p].grow
        ]
    ) and spare() >= len(growing):
        for place in growing:
            widths[place] += 1
    return widths
