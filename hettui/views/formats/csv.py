"""A table as CSV that a spreadsheet will not run. Arrow writes it, a column at a time."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from hettui.core.progress import Progress
from hettui.core.runners import LOCAL
from hettui.views.document import View
from hettui.views.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@")
_AFTER_SEMICOLON = re.compile(r"""(?<=;)(?=[ "]*[=+@-])""")


def as_csv(view: View) -> str:
    return frame_as_csv(view.flat)


def csv_chunks(
    lines_of: Callable[[slice], pd.DataFrame], count: int, columns: int, progress: Progress
) -> Iterator[str]:
    """A table of `count` lines, made and written a block at a time on the thread pool."""

    def block_as_csv(lines: slice) -> str:
        return frame_as_csv(lines_of(lines), header=lines.start == 0)

    blocks = LOCAL.blocks(count, columns) or [slice(0, 0)]
    return LOCAL.run(block_as_csv, [(lines,) for lines in blocks], "Writing", progress)


def frame_as_csv(frame: pd.DataFrame, *, header: bool = True) -> str:
    heading = ",".join(_field(str(name)) for name in frame.columns) + "\n" if header else ""
    if frame.empty:
        return heading
    # A line with nothing on it would not be read as a row.
    missing = '""' if frame.shape[1] == 1 else ""
    columns = [_fields(cells).cast(pa.large_string()) for _, cells in frame.items()]
    comma, newline = (pa.scalar(mark, pa.large_string()) for mark in ",\n")
    lines = pc.binary_join_element_wise(
        *columns, comma, null_handling="replace", null_replacement=missing
    )
    if isinstance(lines, pa.ChunkedArray):
        lines = lines.combine_chunks()
    page = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), newline)
    return f"{heading}{page[0].as_py()}\n"


def _fields(cells: "pd.Series[Any]") -> pa.Array:
    if is_numeric_dtype(cells) and not is_bool_dtype(cells):
        return _numbers(pa.array(cells))
    if cells.dtype == object and pd.api.types.infer_dtype(cells) != "string":
        return pa.array(cells.map(_field, na_action="ignore"), pa.string(), from_pandas=True)
    codes, distinct = pd.factorize(cells)
    fields = pa.array([_field(one) or None for one in distinct.tolist()], pa.string())
    return fields.take(pa.array(codes, mask=codes < 0))


def _numbers(cells: pa.Array) -> pa.Array:
    """Whole numbers are written as such, whatever else their column holds."""
    if not pa.types.is_floating(cells.type):
        return cells
    numbers = cells.to_numpy(zero_copy_only=False)
    whole = (numbers == np.rint(numbers)) & (np.abs(numbers) < 2.0**63)
    integers = pa.array(np.where(whole, numbers, 0).astype(np.int64))
    if whole.all():
        return integers
    fractions = pa.array(numbers, mask=whole | np.isnan(numbers))
    return pc.if_else(whole, integers.cast(pa.string()), fractions.cast(pa.string()))


def _field(cell: object) -> str:
    if isinstance(cell, list | tuple):
        cell = "|".join(map(str, cell))
    if not isinstance(cell, str):
        return _quoted(str(cell))
    text = printable(cell)
    # A lone dash is how several formats write "none", and no spreadsheet runs it.
    runs = text != "-" and text.lstrip().startswith(_FORMULA_STARTS)
    # Where the list separator is a semicolon, one of those starts a cell even inside quotes.
    return _quoted(_AFTER_SEMICOLON.sub("'", "'" + text if runs else text))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text
