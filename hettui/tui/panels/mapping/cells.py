"""Table cells that the mapping's panels share."""

from collections.abc import Callable, Iterable
from typing import cast

import pandas as pd
from rich.text import Text

from hettui.core.wording import capitalised
from hettui.engine.mapping.analysis import MapResult
from hettui.engine.mapping.types import SCORE_NAMES
from hettui.tui import look
from hettui.tui.widgets.bars import bar
from hettui.tui.widgets.columns import Col, Row
from hettui.views.results.mapping_words import (
    HYBRIDS,
    MappedAttack,
    doubts,
    reason_text,
    with_meaning,
)
from hettui.views.text import literal, share_text, steady

COLOURS = dict(zip(SCORE_NAMES, (look.POINT, look.COLLECTIVE, look.CONTEXTUAL), strict=True))
BY_CHANCE = "≈"
"""Stands in place of the tick of a pass that is no better than chance."""
_BY_DEFAULT = "by default"


def legend(names: Iterable[str]) -> Text:
    """The meaning of each hybrid among these types."""
    present = set(names)
    return Text(", ".join(with_meaning(name) for name in HYBRIDS if name in present), look.MUTED)


def rows_of(frame: pd.DataFrame) -> list[Row]:
    """A frame's rows, as a table's cells are given them."""
    return cast(list[Row], frame.to_dict("records"))


def pass_mark(attack: MappedAttack, score: str) -> Text:
    """Whether a score passes its threshold, and whether chance would have done as well."""
    if score in attack["passes_by_chance"]:
        return Text.assemble((BY_CHANCE, f"bold {look.WARNING}"))
    passed = attack[f"is_{score}"]
    return Text.assemble((look.TICK, COLOURS[score]) if passed else (look.CROSS, look.MUTED))


def score_figures(attacks: pd.DataFrame, score: str) -> Callable[[MappedAttack], Text]:
    """Draws an attack's mark, score and chance level, at one width for all of `attacks`."""
    digits = len(f"{attacks[score].max():.1f}")
    room = max(len(_chance_text(level)) for level in attacks[f"{score}_chance"])

    def figures(attack: MappedAttack) -> Text:
        style = "bold" if attack[f"is_{score}"] else ""
        chance = f" {_chance_text(attack[f'{score}_chance']):{room}}"
        shown = (f"{attack[score]:{digits}.1f}", style)
        return Text.assemble(pass_mark(attack, score), shown, (chance, look.MUTED))

    return figures


def _chance_text(level: float) -> str:
    return f"({level:.{int(level < 99.95)}f})"


def type_column(names: Iterable[str], *, optional: bool = False) -> Col:
    """The types. Where room is short, contextual by default is `by default`."""

    def cell(row: Row, width: int) -> Text:
        name = _BY_DEFAULT if len(row["type"]) > width else row["type"]
        return Text(name, look.MUTED if row["by_default"] else "")

    widths = [(len(_BY_DEFAULT if _BY_DEFAULT in name else name), len(name)) for name in names]
    least, most = map(max, zip(*widths, strict=True))
    return Col("type", cell=cell, width=least, grow=most - least, optional=optional)


def kept_cell(row: MappedAttack, _: int = 0) -> Text:
    """The share of resamples that keep a type, with a mark if the type is fragile."""
    mark, style = (look.CAUTION, look.WARNING) if row["fragile"] else (" ", "")
    return Text.assemble((f"{share_text(row['kept']):>4}{mark}", style))


def verdict(attack: MappedAttack, result: MapResult) -> Text:
    """Why an attack has its type, and then what speaks against it."""
    against = " ".join(map(capitalised, doubts(attack)))
    caution = literal(f" {look.CAUTION} {against}" if against else "", look.WARNING)
    return Text.assemble(literal(reason_text(attack, result)), caution)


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
