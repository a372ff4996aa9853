"""Choosing the part of a view that a file is to hold: one table, or one chart."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import PurePath
from typing import TYPE_CHECKING, TypeVar

from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting
from hettui.views.formats.registry import COLUMN_WIDTH, FIGURE_FORMATS, Format

if TYPE_CHECKING:
    from hettui.views.chart import Chart
    from hettui.views.document import Table, View

T = TypeVar("T")

_LONGEST_NAME = 80


@dataclass(frozen=True)
class Choice(Settings):
    """`--table`, `--figure` and `--figure-width`."""

    table: str | None = setting(
        None, "Write only this table: its name, the start of that, or its number.", metavar="NAME"
    )
    figure: str | None = setting(
        None,
        "The chart for .pdf, .svg or .png. By default a PDF gets all, and the others the first.",
        metavar="NAME",
    )
    figure_width: float = setting(
        COLUMN_WIDTH, "A figure's width.", least=3, most=20, metavar="INCHES"
    )

    def check(self, format: Format) -> None:
        """Refuse a choice that this format cannot hold."""
        if self.table and format in FIGURE_FORMATS:
            raise SettingError(f"A table cannot be written as {format}. Use .tex, or --figure.")
        if self.figure and format not in FIGURE_FORMATS:
            raise SettingError("A figure needs a file that ends in .pdf, .svg or .png.")

    def part_of(self, view: View, format: Format, file: PurePath | None = None) -> View:
        """What is chosen of `view`. One table is labelled with its file's name."""
        self.check(format)
        if self.table:
            tables = named_tables(view)
            name = _matching(tables, self.table, "table")
            return only_table(view, tables[name], slug(file.stem if file else "") or name)
        if format not in FIGURE_FORMATS:
            return view
        charts = named_charts(view)
        if not charts:
            cause = next((one.note for one in view.charts()), "this result has only tables")
            raise SettingError(f"There is no chart to write as {format}: {cause}.")
        if self.figure:
            name = _matching(charts, self.figure, "figure")
            charts = {name: charts[name]}
        return replace(view, charts=charts.values)


def named_tables(view: View) -> dict[str, Table]:
    """Every table, each named for its title, and then those for a paper."""
    titled = ((table.title or view.title, table) for table in view.tables)
    return _by_name([*titled, *view.paper_tables.items()], "table")


def named_charts(view: View) -> dict[str, Chart]:
    """Every chart, by a name that can also be a file's."""
    from hettui.views.chart import NoChart  # it needs NumPy, and `--help` must not

    charts = (chart for chart in view.charts() if not isinstance(chart, NoChart))
    return _by_name(((chart.name, chart) for chart in charts), "figure")


def only_table(view: View, table: Table, label: str) -> View:
    """One table of `view`, with its facts and cautions. `label` names it in LaTeX."""
    data = {"title": table.title or view.title, "rows": table.long or table.frame}
    return replace(
        view,
        tables=(table,),
        data=data,
        records=table.long,
        charts=tuple,
        paper_tables={},
        label=label,
    )


def slug(text: str) -> str:
    """A name of lower-case letters, digits and hyphens, which a shell and LaTeX take as it is."""
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:_LONGEST_NAME].rstrip("-")


def _by_name(parts: Iterable[tuple[str, T]], noun: str) -> dict[str, T]:
    named: dict[str, T] = {}
    for text, part in parts:
        name = slug(text) or noun
        spellings = (f"{name}-{number}" if number > 1 else name for number in count(1))
        named[next(one for one in spellings if one not in named)] = part
    return named


def _matching(parts: Mapping[str, object], wanted: str, noun: str) -> str:
    names = list(parts)
    name = slug(wanted)
    if name in parts:
        return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    started = [one for one in names if name and one.startswith(name)]
    if len(started) != 1:
        choices = ", ".join(started or names)
        raise SettingError(f"{wanted!r} names no single {noun}. Choose from: {choices}.")
    return started[0]
