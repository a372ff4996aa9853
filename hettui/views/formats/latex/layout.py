"""How a table's columns share the page. Widths are in tenths of a point."""

from collections.abc import Sequence
from dataclasses import dataclass

from hettui.core.progress import Progress
from hettui.views.document import Table
from hettui.views.fitting import across, bands_of, widened, words_of
from hettui.views.formats.latex.letters import spelled, width_of

COLUMN = 2290
"""One column of a two-column `article`."""
PAGE = 3440
"""The text of a one-column `article`, which is narrower than that of any two-column class."""
GAP = 80

_NEVER_WRAPPED = 450  # a size, or a date without its time
_PROSE = 1300
_NARROWEST_PROSE = 700
_WIDEST_WORD = 1200


@dataclass(frozen=True)
class ColumnBand:
    """The columns of one `tabular`."""

    places: list[int]
    widths: list[int]
    alignment: str


@dataclass
class _Column:
    heading: str
    is_numeric: bool
    cell: int = 0
    word: int = 0
    has_ticks: bool = False
    has_text: bool = False

    def measure(self, cells: Sequence[str]) -> None:
        texts = set(map(spelled, set(cells)))
        words = {word for text in texts for word in text.split()}
        self.cell = max(self.cell, *map(width_of, texts))
        self.word = max([self.word, *map(width_of, words)])
        self.has_ticks |= bool(texts & {"✓", "×"})
        self.has_text |= bool(texts - {"✓", "×"})

    @property
    def alignment(self) -> str:
        return "r" if self.is_numeric else "c" if self.has_ticks and not self.has_text else "l"

    @property
    def least(self) -> int:
        """The width below which it stops being legible. A number is never broken."""
        word = self.word if self.is_numeric else min(self.word, _WIDEST_WORD)
        floor = _NARROWEST_PROSE if self.cell > _PROSE else 0
        cell = self.cell if self.cell <= _NEVER_WRAPPED else max(word, floor)
        heading = max(width_of(word.rstrip()) for word in words_of(self.heading))
        return max(cell, min(heading, _WIDEST_WORD), 1)

    @property
    def unwrapped(self) -> int:
        """The width at which only the heading wraps."""
        return max(self.cell, self.least)


def layout_of(table: Table, progress: Progress) -> tuple[int, list[ColumnBand]]:
    """`COLUMN` if no cell need wrap to fit that, or else `PAGE`; and the bands at that width."""
    columns = list(map(_Column, map(spelled, table.headings), table.numeric))
    for rows in table.pages(progress):
        for column, cells in zip(columns, zip(*rows, strict=True), strict=False):
            column.measure(cells)
    width = COLUMN if across([one.unwrapped for one in columns], GAP) <= COLUMN else PAGE
    bands = bands_of([one.least for one in columns], width, GAP)
    if len(bands) > 1:  # it is divided anyway, so only prose need wrap
        bands = bands_of(
            [one.least if one.cell > _PROSE else one.unwrapped for one in columns], width, GAP
        )
    return width, [_band(places, [columns[one] for one in places], width) for places in bands]


def _band(places: list[int], columns: list[_Column], width: int) -> ColumnBand:
    """Room goes first to short cells, then to prose, and last to headings."""
    widths = [one.least for one in columns]
    for wanted in (
        [min(one.cell, _PROSE) for one in columns],
        [one.cell for one in columns],
        [width_of(one.heading) for one in columns],
    ):
        widths = widened(widths, wanted, width, GAP)
    return ColumnBand(places, widths, "".join(one.alignment for one in columns))
