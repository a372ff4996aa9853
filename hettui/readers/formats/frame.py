"""A pandas DataFrame. Its index is ignored, unless it has a name."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from hettui.readers.formats.reader import TableReader
from hettui.readers.profiles.profile import Profiles
from hettui.readers.values.cells import LISTS
from hettui.readers.values.typed import as_text, flat_names, rows_per_piece


class FrameReader(TableReader):
    """A DataFrame, converted to Arrow a piece at a time."""

    def __init__(self, frame: pd.DataFrame, profiles: Profiles) -> None:
        named = [name for name in frame.index.names if name not in (None, "row", *frame.columns)]
        self.frame = frame.reset_index(named) if named else frame
        # Python objects are converted whole, so that every piece finds the same type in them.
        self.objects = {
            place: _array(column)
            for place, (_, column) in enumerate(self.frame.items())
            if column.dtype == object
        }
        super().__init__("DataFrame", "DataFrame", flat_names(self._table(0, 0).schema), profiles)

    def pieces(self) -> Iterator[tuple[int, pa.Table]]:
        step = rows_per_piece(len(self.names))
        for start in range(0, len(self.frame), step):
            yield start, self._table(start, start + step)

    def _table(self, start: int, stop: int) -> pa.Table:
        arrays = [
            self.objects[place][start:stop] if place in self.objects else _array(column)
            for place, (_, column) in enumerate(self.frame.iloc[start:stop].items())
        ]
        return pa.Table.from_arrays(arrays, [str(name) for name in self.frame.columns])


def _array(column: "pd.Series[Any]") -> pa.Array:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if isinstance(column.dtype, pd.IntervalDtype):
        column = column.astype("string")
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):  # a mixture of types
        type_ = LISTS if any(isinstance(cell, list) for cell in column) else pa.string()
        return pa.array(list(map(as_text, column)), type_, mask=column.isna().to_numpy())
