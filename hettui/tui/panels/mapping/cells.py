"""Table cells that the mapping's panels share."""

from collections.abc import Iterable
from itertools import compress, product
from typing import cast

import pandas as pd
from rich.text import Text

from hettui.engine.mapping.types import SCORE_NAMES, type_name
from hettui.tui import look
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, Row
from hettui.views.text import literal, share_text, steady

COLOURS = dict(zip(SCORE_NAMES, (look.POINT, look.COLLECTIVE, look.CONTEXTUAL), strict=True))
_MEANINGS = {
    type_name(*passes): "+".join(compress(COLOURS, passes))
    for passes in product([False, True], repeat=3)
    if sum(passes) > 1
}


def with_meaning(name: str) -> str:
    """A type's name, and for one of the paper's hybrids the scores that it passes."""
    return f"{name} ({_MEANINGS[name]})" if name in _MEANINGS else name


def legend(names: Iterable[str]) -> Text:
    """The meaning of each hybrid among these types."""
    present = set(names)
    return Text(", ".join(with_meaning(name) for name in _MEANINGS if name in present), look.MUTED)


def rows_of(frame: pd.DataFrame) -> list[Row]:
    """A frame's rows, as a table's cells are given them."""
    return cast(list[Row], frame.to_dict("records"))


def tick_or_cross(passed: bool, colour: str, text: str = "") -> Text:
    """A coloured tick or a muted cross, before some text."""
    mark = look.TICK if passed else look.CROSS
    return Text(f"{mark} {text}".rstrip(), colour if passed else look.MUTED)


def type_cell(row: Row, _: int) -> Text:
    """An attack's type, with a mark if it is fragile."""
    name = Text(row["type"], look.MUTED if row["by_default"] else "")
    return name.append(f" {look.CAUTION}", look.WARNING) if row["fragile"] else name


def component_cell(row: Row, width: int) -> Text:
    """The score that a feature counts towards, in that score's colour."""
    component = row["counts_as"]
    return Text(
        component.removesuffix("ual") if 0 < width < len(component) else component,
        COLOURS.get(component, ""),
    )


def share_column(name: str, title: str, *, optional: bool = False) -> Col:
    """A column of percentages."""
    return Col(name, title, lambda row, _: share_text(row[name]), right=True, optional=optional)


def share_bar(share: float, width: int, colour: str) -> Text:
    """A percentage, and a bar in whatever room is left."""
    figure = Text(f"{share_text(share):>4}")
    return figure + " " + bar(share, width - 5, colour) if width > 7 else figure


def short_column(name: str, title: str, *, optional: bool = False) -> Col:
    """A column of numbers with three figures at most."""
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
    """A column of names, which are cut in the middle."""

    def cell(row: Row, width: int) -> Text:
        return squeezed(literal(row[name]), width) if width else literal(row[name])

    return Col(name, cell=cell)
