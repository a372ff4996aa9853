"""A view's main table as Parquet, with a row group for each block."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.progress import Progress
from hettui.views.document import View
from hettui.views.text import printable


def as_parquet(view: View, progress: Progress) -> Iterator[bytes]:
    """The file's bytes. Numbers keep their values, text is unchanged, and empty text is null."""
    from pyarrow.parquet import ParquetWriter

    tables = view.blocks.map(lambda frame, _: _as_arrow(frame), progress)
    first = next(tables)
    written = io.BytesIO()
    with ParquetWriter(written, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))
            yield written.getvalue()
            written.seek(0)
            written.truncate()
    yield written.getvalue()


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    columns = [_column(cells) for _, cells in frame.items()]
    return pa.table(columns, names=[printable(str(name)) for name in frame.columns])


def _column(cells: "pd.Series[Any]") -> pa.Array:
    """In the widest type of its kind, so that every block of a table has the same schema."""
    try:
        column = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):  # cells of several types
        texts = [None if cell is None else printable(str(cell)) for cell in cells]
        column = pa.array(texts, pa.string())
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_integer(column.type) and column.type != pa.uint64():
        return column.cast(pa.int64())
    if column.type in (pa.null(), pa.string(), pa.large_string()):
        column = column.cast(pa.string())
        return pc.if_else(pc.equal(column, ""), None, column)
    return column
