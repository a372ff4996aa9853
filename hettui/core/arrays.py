"""The NumPy array types that pass between layers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Rows = slice | Ints
"""Positions in a table, from 0: a range, or any positions in any order."""

EXACT_FLOATS = 2**53
"""A float holds every integer up to this size, and only some beyond it."""


def position_type(rows: int) -> type[np.int32 | np.int64]:
    """The narrower of the two types that can hold every position in so many rows."""
    return np.int32 if rows < 2**31 else np.int64


def positions_of(rows: Rows, count: int) -> Ints:
    """These rows of a table of `count`, as an array."""
    return np.arange(*rows.indices(count)) if isinstance(rows, slice) else rows


def slices(count: int, size: int) -> list[slice]:
    """The consecutive ranges of `size` that cover `count`. The last may be shorter."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def opens_run(values: NDArray[Any]) -> Bools:
    """Which values begin a run of equal ones."""
    opens = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=opens[1:])
    return opens


def run_bounds(values: NDArray[Any]) -> Ints:
    """Where each run of equal values starts, and then where the last ends."""
    return np.flatnonzero(np.append(opens_run(values), True))
