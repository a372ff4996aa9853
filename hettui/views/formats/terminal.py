"""A view as Rich renderables."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, JustifyMethod, RenderableType, RenderResult
from rich.table import Table as RichTable
from rich.text import Text

from hettui.core.progress import Progress
from hettui.views.document import Table, View
from hettui.views.fitting import bands_of, widened
from hettui.views.text import literal, padded

_FILE_WIDTH = 120
_GAP = 2
_WRAP_ABOVE = 19  # a date and time
_WHOLE_NAME = 16
_WIDEST_WORD = 39  # an IPv6 address


def rich_view(view: View) -> Group:
    """The title, facts, tables and cautions. Of a long table, it draws only the start."""
    parts: list[RenderableType] = [literal(view.title, "bold")]
    if view.facts:
        parts.append(rich_facts(view))
    for table in view.tables:
        parts += [Text(), rich_table(table)]
    if view.cautions:
        parts += [Text(), *(literal(f"! {caution}", "yellow") for caution in view.cautions)]
    return Group(*parts)


def rich_facts(view: View) -> RichTable:
    """The facts, with names and values in two columns."""
    grid = RichTable.grid(padding=(0, 2))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in view.facts.items():
        grid.add_row(literal(name), literal(value))
    return grid


def rich_table(table: Table) -> Group:
    """A table between its title and its note."""
    title = [literal(table.title, "bold")] if table.title else []
    note = [literal(table.note, "dim")] if table.note else []
    shown = replace(table, frame=table.brief()) if table.brief else table
    return Group(*title, _Bands(shown), *note)


@dataclass(frozen=True)
class _Column:
    heading: str
    cells: list[str]
    numeric: bool

    @cached_property
    def _widest_cell(self) -> int:
        return max(map(cell_len, self.cells), default=0)

    @cached_property
    def most(self) -> int:
        return max(self._widest_cell, cell_len(self.heading), 1)

    @cached_property
    def least(self) -> int:
        """The width below which it stops being legible. Only headings and long text wrap."""
        if self._widest_cell <= _WRAP_ABOVE:
            cells = self._widest_cell
        else:
            cells = max(_WRAP_ABOVE, *(_widest_word(cell) for cell in self.cells))
        return max(min(cells, _WIDEST_WORD), self._least_heading, 1)

    @property
    def _least_heading(self) -> int:
        """A heading takes two lines at most, and a short name is kept whole."""
        long = cell_len(self.heading) > _WHOLE_NAME
        words = (self.heading.replace("_", " ") if long else self.heading).split()
        halves = ((words[:cut], words[cut:]) for cut in range(len(words) + 1))
        return min(_WIDEST_WORD, *(max(cell_len(" ".join(h)) for h in two) for two in halves))

    def heading_in(self, width: int) -> str:
        return self.heading if cell_len(self.heading) <= width else self.heading.replace("_", " ")


class _Bands:
    """A table too wide for the screen goes on below itself, each band led by the first column."""

    def __init__(self, table: Table) -> None:
        rows = table.rows
        self.columns = [
            _Column(heading, [row[place] for row in rows], numeric)
            for place, (heading, numeric) in enumerate(
                zip(table.headings, table.numeric, strict=True)
            )
        ]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = options.max_width
        for number, places in enumerate(bands_of([one.least for one in self.columns], width, _GAP)):
            if number:
                yield Text()
            band = [self.columns[place] for place in places]
            least, most = [one.least for one in band], [one.most for one in band]
            yield _drawn(band, widened(least, most, width, _GAP))


def _drawn(band: list[_Column], widths: list[int]) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, width in zip(band, widths, strict=True):
        justify: JustifyMethod = "right" if column.numeric else "left"
        drawn.add_column(
            Text(column.heading_in(width)), justify=justify, width=width, overflow="fold"
        )
    for row in zip(*(column.cells for column in band), strict=True):
        drawn.add_row(*map(Text, row))
    return drawn


def _widest_word(text: str) -> int:
    return min(max(map(cell_len, text.split()), default=0), _WIDEST_WORD)


def as_plain_text(view: View, progress: Progress) -> Iterator[str]:
    """The terminal layout without colour, for a file or a pipe. Long tables come last."""
    short = tuple(replace(table, brief=None) for table in view.tables if not table.long)
    page = io.StringIO()
    console = Console(file=page, width=_FILE_WIDTH, color_system=None)
    console.print(rich_view(replace(view, tables=short)))
    yield "".join(line.rstrip() + "\n" for line in page.getvalue().splitlines())
    for table in view.tables:
        if table.long:
            yield from _line_per_row(table, progress)


def _line_per_row(table: Table, progress: Progress) -> Iterator[str]:
    """However wide the lines get, for `grep` and `less -S`. A first pass measures the columns."""
    numeric = table.numeric
    widths = [cell_len(heading) for heading in table.headings]
    for rows in table.pages(progress):
        widest = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
        widths = list(map(max, widths, widest))

    def line(cells: list[str]) -> str:
        return (" " * _GAP).join(map(padded, cells, widths, numeric)).rstrip() + "\n"

    yield f"\n{line(table.headings)}{line(['─' * width for width in widths])}"
    for rows in table.pages(progress):
        yield "".join(map(line, rows))
