"""A view's main table as Parquet, with a row group for each block."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.progress import Progress
from hettui.flows.store import ANY_INTEGER
from hettui.views.document import Blocks, View
from hettui.views.text import printable


def as_parquet(view: View, progress: Progress) -> Iterator[bytes]:
    """The file's bytes. Numbers keep their values, text is unchanged, and empty text is null."""
    from pyarrow.parquet import ParquetWriter

    tables = _tables(view.blocks, progress)
    first = next(tables)
    written = io.BytesIO()
    with ParquetWriter(written, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))
            yield written.getvalue()
            written.seek(0)
            written.truncate()
    yield written.getvalue()


def _tables(blocks: Blocks, progress: Progress) -> Iterator[pa.Table]:
    if not blocks.batches:
        yield from blocks.map(lambda frame, _: _as_arrow(frame), progress)
        return
    stream = blocks.batches()
    if not blocks.rows:
        yield stream.schema.empty_table()
    done = 0
    for batch in stream:
        progress("Writing", done, blocks.rows)
        yield pa.table(batch)
        done += len(batch)


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    columns = [_column(cells) for _, cells in frame.items()]
    return pa.table(columns, names=[printable(str(name)) for name in frame.columns])


def _column(cells: "pd.Series[Any]") -> pa.Array:
    """In the widest type of its kind, so that every block of a table has the same schema."""
    if cells.dtype == object and pd.api.types.infer_dtype(cells) == "integer":
        return pa.array(cells, ANY_INTEGER, from_pandas=True)
    try:
        column = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):  # cells of several types
        texts = cells.map(lambda cell: printable(str(cell)), na_action="ignore")
        column = pa.array(texts, pa.string(), from_pandas=True)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_integer(column.type) and column.type != pa.uint64():
        return column.cast(pa.int64())
    if column.type in (pa.null(), pa.string(), pa.large_string()):
        column = column.cast(pa.string())
        return pc.if_else(pc.equal(column, ""), None, column)
    return column
