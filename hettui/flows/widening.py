"""A part's columns, each of its own narrow type, to a matrix of floats in one call.

A NumPy call for each column would be as quick on one thread. But each hands the interpreter to
the next thread, and that costs more than the copying.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints, Rows
from hettui.core.kernels import kernel
from hettui.core.kernels.primitives import memory_at

_TYPES = {
    np.dtype(name): number
    for number, name in enumerate(["f8", "u1", "u2", "u4", "i1", "i2", "i4", "i8"])
}
_CONSECUTIVE = np.empty(0, np.int64)


class Columns:
    """Each column is its cells and, for text, the codes that those stand for."""

    def __init__(self, columns: Sequence[tuple[NDArray[Any], Ints | None]]) -> None:
        self._held = [
            (
                np.ascontiguousarray(cells, cells.dtype if cells.dtype in _TYPES else float),
                None if codes is None else np.ascontiguousarray(codes, np.int32),
            )
            for cells, codes in columns
        ]
        table = [
            (_TYPES[cells.dtype], cells.ctypes.data, 0 if codes is None else codes.ctypes.data)
            for cells, codes in self._held
        ]
        self._table = np.array(table, np.int64).reshape(-1, 3)

    def copy(self, rows: Rows, out: Floats, places: Rows, finite: bool) -> None:
        """`out[:, places] = columns[:, rows]`. With `finite`, any other number becomes 0."""
        start, chosen = (rows.start, _CONSECUTIVE) if isinstance(rows, slice) else (0, rows)
        chosen = np.ascontiguousarray(chosen, np.int64)
        if isinstance(places, slice):
            _widen(self._table, start, chosen, finite, out, places.start, places.stop)
        else:
            gathered = np.empty((len(out), len(places)))
            _widen(self._table, start, chosen, finite, gathered, 0, len(places))
            out[:, places] = gathered


@kernel
def _widen(
    table: Ints, start: int, chosen: Ints, finite: bool, out: Floats, first: int, stop: int
) -> None:
    """A line of `table` has a number from `_TYPES`, and the addresses of cells and any codes."""
    for column in range(len(table)):
        kind = table[column, 0]
        cells = table[column, 1]
        codes = table[column, 2]
        line = out[column, first:stop]
        if kind == 0:
            _copy(memory_at(cells, np.float64), start, chosen, line)
            for at in range(len(line) if finite else 0):
                line[at] = line[at] if math.isfinite(line[at]) else 0.0
        elif kind == 1:
            _copy(memory_at(cells, np.uint8), start, chosen, line)
        elif kind == 2:
            _copy(memory_at(cells, np.uint16), start, chosen, line)
        elif kind == 3:
            _copy(memory_at(cells, np.uint32), start, chosen, line)
        elif kind == 4:
            _copy(memory_at(cells, np.int8), start, chosen, line)
        elif kind == 5:
            _copy(memory_at(cells, np.int16), start, chosen, line)
        elif kind == 6:
            _copy(memory_at(cells, np.int32), start, chosen, line)
        else:
            _copy(memory_at(cells, np.int64), start, chosen, line)
        for at in range(len(line) if codes else 0):
            line[at] = memory_at(codes, np.int32)[int(line[at])]


@kernel
def _copy(cells: Any, start: int, chosen: Ints, line: Floats) -> None:
    if len(chosen):
        for at in range(len(line)):
            line[at] = cells[chosen[at]]
    else:
        for at in range(len(line)):
            line[at] = cells[start + at]
