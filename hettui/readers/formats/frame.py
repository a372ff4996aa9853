"""A pandas DataFrame. Its index is ignored, unless it has a name."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hettui.readers.formats.reader import Cells, Reader
from hettui.readers.profiles.profile import Profiles
from hettui.readers.repairs import RepairLog
from hettui.readers.values.typed import plain_columns, rows_per_piece


class Frame(Reader):
    decimal = "."

    def __init__(self, frame: pd.DataFrame, profiles: Profiles) -> None:
        named = [name for name in frame.index.names if name not in (None, "row", *frame.columns)]
        self.frame = frame.reset_index(named) if named else frame
        super().__init__("DataFrame", "DataFrame", [str(n) for n in self.frame.columns], profiles)

    def pieces(self) -> Iterator[tuple[int, list[pa.Array]]]:
        step = rows_per_piece(len(self.names))
        for start in range(0, len(self.frame), step):
            rows = self.frame.iloc[start : start + step]
            yield start, [_array(column) for _, column in rows.items()]

    def parse(self, piece: tuple[int, list[pa.Array]], log: RepairLog) -> Cells:
        start, arrays = piece
        count = len(arrays[0]) if arrays else 0
        return Cells(plain_columns(self.names, arrays), np.arange(start + 1, start + count + 1))


def _array(column: "pd.Series[Any]") -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):  # a mixture of types
        texts = [str(cell).encode(errors="replace") for cell in column]
        return pa.array(texts, pa.string(), mask=column.isna().to_numpy())
