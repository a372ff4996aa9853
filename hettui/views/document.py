"""A result laid out once, for every output format to draw from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from hettui.views.text import cell_text, column_decimals, printable


@dataclass(frozen=True, eq=False)
class Table:
    """Cells keep their own types and plain text; each output format rounds and escapes them."""

    title: str
    frame: pd.DataFrame
    note: str = ""
    note_is_hint: bool = False
    """Whether the note is about the command's options. A report then leaves it out."""

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold numbers, and so align to the right."""
        return [_holds_numbers(cells) for _, cells in self.frame.items()]

    @property
    def headings(self) -> list[str]:
        return [printable(str(name)) for name in self.frame.columns]

    @property
    def rows(self) -> list[list[str]]:
        """The cells as people read them, before any format's own escapes."""
        rows = self.frame.itertuples(index=False, name=None)
        decimals = [column_decimals(cells) for _, cells in self.frame.items()]
        return [list(map(printable, map(cell_text, row, decimals))) for row in rows]


@dataclass(frozen=True)
class Figure:
    """A number that is already written out, as a port is. It still aligns as a number."""

    text: str

    def __str__(self) -> str:
        return self.text


def _holds_numbers(cells: "pd.Series[Any]") -> bool:
    if cells.dtype != object:
        return is_numeric_dtype(cells) and not is_bool_dtype(cells)
    given = cells.dropna()
    numbers = (isinstance(cell, Figure | Real) and not isinstance(cell, bool) for cell in given)
    return len(given) > 0 and all(numbers)


@dataclass(frozen=True, eq=False)
class View:
    title: str
    facts: Mapping[str, str]
    """Short `name: value` lines that stand above the tables."""
    tables: tuple[Table, ...]
    data: Mapping[str, Any]
    """The JSON document. It may hold DataFrames, dataclasses and NumPy values."""
    cautions: tuple[str, ...] = ()
    """Reasons not to take the result at face value. Every format shows them."""
    records: pd.DataFrame | None = field(default=None)
    """What CSV holds, where that is not the first table."""

    @property
    def flat(self) -> pd.DataFrame:
        return self.tables[0].frame if self.records is None else self.records
