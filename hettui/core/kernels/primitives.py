"""What a kernel does in one instruction. `compiler` puts those in place of these definitions."""

import ctypes
from typing import Any

import numpy as np


def memory_at(address: int, dtype: Any) -> Any:
    """A pointer to index. Only so can one kernel take any mix of types of array."""
    return ctypes.cast(int(address), ctypes.POINTER(np.ctypeslib.as_ctypes_type(dtype)))


def leading_zeros(word: np.uint64) -> int:
    """The zero bits above the highest one of a 64-bit word."""
    return 64 - int(word).bit_length()


def trailing_zeros(word: np.uint64) -> int:
    """The zero bits below the lowest one of a 64-bit word."""
    return (int(word) & -int(word)).bit_length() - 1 if word else 64
