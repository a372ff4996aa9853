"""Table cells that the mapping's panels share."""

from typing import cast

import pandas as pd
from rich.text import Text

from hettui.engine.mapping.types import LENSES
from hettui.tui import look
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, Row
from hettui.views.text import literal, share_text, steady

COLOURS = dict(zip(LENSES, (look.POINT, look.COLLECTIVE, look.CONTEXTUAL), strict=True))


def rows_of(frame: pd.DataFrame) -> list[Row]:
    return cast(list[Row], frame.to_dict("records"))


def verdict(passed: bool, colour: str, text: str = "") -> Text:
    mark = look.TICK if passed else look.CROSS
    return Text(f"{mark} {text}".rstrip(), colour if passed else look.MUTED)


def type_cell(row: Row, _: int) -> Text:
    name = Text(row["type"], look.MUTED if row["by_default"] else "")
    return name.append(f" {look.CAUTION}", look.WARNING) if row["fragile"] else name


def lens_cell(row: Row, width: int) -> Text:
    lens = row["counts_as"]
    return Text(lens.removesuffix("ual") if 0 < width < len(lens) else lens, COLOURS.get(lens, ""))


def share_column(name: str, title: str, *, optional: bool = False) -> Col:
    return Col(name, title, lambda row, _: share_text(row[name]), right=True, optional=optional)


def share_bar(share: float, width: int, colour: str) -> Text:
    """A percentage, and a bar in whatever room is left."""
    figure = Text(f"{share_text(share):>4}")
    return figure + " " + bar(share, width - 5, colour) if width > 7 else figure


def short_column(name: str, title: str, *, optional: bool = False) -> Col:
    return Col(name, title, lambda row, _: short(row[name]), right=True, optional=optional)


def short(number: float) -> str:
    """Three figures at most, as in 0.05, 12.7 and 1.04M."""
    number = steady(number)
    if 0 < abs(number) < 1:
        return f"{number:.0e}" if abs(number) < 0.001 else f"{round(number, 3):.2g}"
    for power, suffix in enumerate(["", "k", "M", "G", "T"]):
        if abs(number) < 999.5 * 1000**power:
            return f"{number / 1000**power:.3g}{suffix}"
    return f"{number:.0e}"


def squeezed(text: Text, width: int) -> Text:
    """Cut in the middle, because long names tend to share their beginnings."""
    if text.cell_len <= width:
        return text
    tail = text[len(text) - (width - 1) // 2 :]
    while tail.cell_len > max(width - 1, 0) // 2:
        tail = tail[1:]
    text.truncate(max(width - tail.cell_len, 1), overflow="ellipsis")
    return text + tail


def name_column(name: str) -> Col:
    def cell(row: Row, width: int) -> Text:
        return squeezed(literal(row[name]), width) if width else literal(row[name])

    return Col(name, cell=cell)
