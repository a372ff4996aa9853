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
