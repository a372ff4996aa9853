"""A table as CSV or TSV that a spreadsheet will not run. Arrow writes it, a column at a time."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from hettui.core.progress import Progress
from hettui.views.document import View
from hettui.views.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@")
_AFTER_SEMICOLON = re.compile(r"""(?<=;)(?=[ "]*[=+@-])""")


def as_csv(view: View, progress: Progress, separator: str = ",") -> Iterator[str]:
    """The view's main table, a block at a time."""

    def block_as_csv(frame: pd.DataFrame, is_first: bool) -> str:
        return frame_as_csv(frame, header=is_first, separator=separator)

    return view.blocks.map(block_as_csv, progress)


def as_tsv(view: View, progress: Progress) -> Iterator[str]:
    """As `as_csv`, with tabs. No cell holds one, because control characters are spelled out."""
    return as_csv(view, progress, "\t")


def frame_as_csv(frame: pd.DataFrame, *, header: bool = True, separator: str = ",") -> str:
    """A DataFrame's lines, without its index."""
    names = (_field(str(name), separator) for name in frame.columns)
    heading = separator.join(names) + "\n" if header else ""
    if frame.empty:
        return heading
    # A line with nothing on it would not be read as a row.
    missing = '""' if frame.shape[1] == 1 else ""
    columns = [_fields(cells, separator).cast(pa.large_string()) for _, cells in frame.items()]
    delimiter = pa.scalar(separator, pa.large_string())
    newline = pa.scalar("\n", pa.large_string())
    lines = pc.binary_join_element_wise(
        *columns, delimiter, null_handling="replace", null_replacement=missing
    )
    if isinstance(lines, pa.ChunkedArray):
        lines = lines.combine_chunks()
    page = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), newline)
    return f"{heading}{page[0].as_py()}\n"


def _fields(cells: "pd.Series[Any]", separator: str) -> pa.Array:
    if is_numeric_dtype(cells) and not is_bool_dtype(cells):
        return _numbers(pa.array(cells))
    if cells.dtype.kind == "M":
        return pa.array(cells)
    field = partial(_field, separator=separator)
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        return pa.array(cells.map(field, na_action="ignore"), pa.string(), from_pandas=True)
    codes, distinct = pd.factorize(cells)
    fields = pa.array([field(one) or None for one in distinct.tolist()], pa.string())
    return fields.take(pa.array(codes, mask=codes < 0))


def _numbers(cells: pa.Array) -> pa.Array:
    """Whole numbers are written as such, whatever else their column holds.

    Past 2**53 a float does not know its last digits, so it keeps its exponent.
    """
    if not pa.types.is_floating(cells.type):
        return cells
    numbers = cells.to_numpy(zero_copy_only=False)
    whole = (numbers == np.rint(numbers)) & (np.abs(numbers) <= 2.0**53)
    integers = pa.array(np.where(whole, numbers, 0).astype(np.int64))
    if whole.all():
        return integers
    fractions = pa.array(numbers, mask=whole | np.isnan(numbers))
    return pc.if_else(whole, integers.cast(pa.string()), fractions.cast(pa.string()))


def _field(cell: object, separator: str) -> str:
    if isinstance(cell, list | tuple):
        cell = "|".join(map(str, cell))
    if not isinstance(cell, str):
        return _quoted(str(cell), separator)
    text = printable(cell)
    # A lone dash is how several formats write "none", and no spreadsheet runs it.
    runs = text != "-" and text.lstrip().startswith(_FORMULA_STARTS)
    # Where the list separator is a semicolon, one of those starts a cell even inside quotes.
    return _quoted(_AFTER_SEMICOLON.sub("'", "'" + text if runs else text), separator)


def _quoted(text: str, separator: str) -> str:
    return '"' + text.replace('"', '""') + '"' if separator in text or '"' in text else text
