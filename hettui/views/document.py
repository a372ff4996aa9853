"""A result laid out once, for every output format to draw from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from hettui.core.progress import Progress
from hettui.core.runners import LOCAL
from hettui.views.chart import Chart
from hettui.views.text import cell_text, column_decimals, exact_text, printable

T = TypeVar("T")

START_ROWS = 30
"""How much of a long table is held in memory, and how much of any a notebook shows."""
_SHORT_ROWS = 200
_PYTHON_CELL_COST = 8  # a cell takes about this many times the memory as an object as in an array


@dataclass(frozen=True, eq=False)
class Blocks:
    """A table of any length, which is made a block of rows at a time. It has at least one block."""

    read: Callable[[slice], pd.DataFrame]
    rows: int
    columns: int
    batches: Callable[[], pa.RecordBatchReader] | None = None
    """The same table as an Arrow stream, where that has better types than `read` gives."""

    def map(self, function: Callable[[pd.DataFrame, bool], T], progress: Progress) -> Iterator[T]:
        """`function(block, is_first)` for each block in order, worked out on the thread pool."""

        def work(lines: slice) -> T:
            return function(self.read(lines), lines.start == 0)

        jobs = [(lines,) for lines in self._slices(self.columns)]
        return LOCAL.run(work, jobs, "Writing", progress)

    def frames(self, progress: Progress) -> Iterator[pd.DataFrame]:
        """Smaller blocks on this thread, for a format that makes an object of each cell."""
        for lines in self._slices(self.columns * _PYTHON_CELL_COST):
            progress("Writing", lines.start, self.rows)
            yield self.read(lines)

    def _slices(self, columns: int) -> list[slice]:
        return LOCAL.blocks(self.rows, columns) or [slice(0, 0)]


@dataclass(frozen=True)
class Numeral:
    """A number that is already written out, as a port is. It still aligns as a number."""

    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False)
class Table:
    """Cells keep their own types and plain text; each output format rounds and escapes them."""

    title: str
    frame: pd.DataFrame
    note: str = ""
    note_is_hint: bool = False
    """Whether the note is about the command's options. A report or notebook leaves it out."""
    long: Blocks | None = None
    """All the rows, where `frame` is only their start."""
    brief: Callable[[], pd.DataFrame] | None = None
    """What a terminal shows in place of `frame`, whose exact cells go to files and pipes."""

    @classmethod
    def of_blocks(cls, blocks: Blocks) -> "Table":
        """An untitled table, which is long if `blocks` is."""
        if blocks.rows > _SHORT_ROWS:
            return cls("", blocks.read(slice(0, START_ROWS)), long=blocks)
        return cls("", blocks.read(slice(0, blocks.rows)))

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so align to the right."""
        return [_holds_numbers(cells) for _, cells in self.frame.items()]

    @property
    def headings(self) -> list[str]:
        """The columns' names, safe to show."""
        return [printable(str(name)) for name in self.frame.columns]

    @property
    def rows(self) -> list[list[str]]:
        """The cells of `frame` as people read them, before any format's own escapes."""
        return _rows(self.frame)

    def pages(self, progress: Progress) -> Iterator[list[list[str]]]:
        """Every row as in `rows`, a block at a time."""
        return map(_rows, self.long.frames(progress) if self.long else [self.frame])


@dataclass(frozen=True, eq=False)
class View:
    """A result's facts, tables, charts and cautions for people, and its data for programs."""

    title: str
    facts: Mapping[str, str]
    """Short `name: value` lines that stand above the tables."""
    tables: tuple[Table, ...]
    data: Mapping[str, Any]
    """The JSON document. It may hold DataFrames, dataclasses and NumPy values."""
    cautions: tuple[str, ...] = ()
    """Reasons not to take the result at face value. Every format shows them."""
    records: pd.DataFrame | Blocks | None = None
    """The main table, which CSV and Parquet hold, where that is not the first of `tables`."""
    charts: Callable[[], Iterable[Chart]] = tuple
    """Describes them only when a figure or a report needs them."""
    paper_tables: Mapping[str, Table] = field(default_factory=dict)
    """By name, tables that repeat the others in a paper's layout. LaTeX has them."""
    label: str = ""
    """Where this is one table chosen from a result, the name that a paper refers to it by."""

    @property
    def flat(self) -> pd.DataFrame:
        """The main table, in memory."""
        if isinstance(self.records, Blocks):
            return self.records.read(slice(0, self.records.rows))
        return self.tables[0].frame if self.records is None else self.records

    @property
    def blocks(self) -> Blocks:
        """The main table, a block at a time."""
        if isinstance(self.records, Blocks):
            return self.records
        frame = self.flat
        return Blocks(lambda lines: frame.iloc[lines], *frame.shape)

    def without_hints(self) -> "View":
        """Without the notes that only make sense beside a command."""
        tables = (replace(one, note="") if one.note_is_hint else one for one in self.tables)
        return replace(self, tables=tuple(tables))


def table_view(title: str, blocks: Blocks) -> View:
    """A view of one table of any length, in which no format rounds a number."""
    written = replace(blocks, read=lambda lines: _unrounded(blocks.read(lines)))
    return View(title, {}, (Table.of_blocks(written),), {"rows": blocks}, records=blocks)


def _unrounded(frame: pd.DataFrame) -> pd.DataFrame:
    columns = [
        [Numeral(exact_text(cell)) for cell in cells.tolist()]
        if cells.dtype.kind in "iuf"
        else cells.tolist()
        for _, cells in frame.items()
    ]
    return pd.DataFrame(zip(*columns, strict=True), columns=frame.columns, dtype=object)


def _rows(frame: pd.DataFrame) -> list[list[str]]:
    decimals = [column_decimals(cells) for _, cells in frame.items()]
    rows = frame.itertuples(index=False, name=None)
    return [list(map(printable, map(cell_text, row, decimals))) for row in rows]


def _holds_numbers(cells: "pd.Series[Any]") -> bool:
    if cells.dtype != object:
        return is_numeric_dtype(cells) and not is_bool_dtype(cells)
    given = cells.dropna()
    numbers = (isinstance(cell, Numeral | Real) and not isinstance(cell, bool) for cell in given)
    return len(given) > 0 and all(numbers)
