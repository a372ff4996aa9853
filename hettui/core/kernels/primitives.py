"""What a kernel does in one instruction. `compiler` puts those in place of these definitions."""

import ctypes
from typing import Any, SupportsInt

import numpy as np
from numpy.typing import NDArray


def memory_at(address: int, dtype: Any) -> Any:
    """A pointer to index. Only so can one kernel take any mix of types of array."""
    return ctypes.cast(int(address), ctypes.POINTER(np.ctypeslib.as_ctypes_type(dtype)))


def leading_zeros(word: SupportsInt) -> int:
    return 64 - int(word).bit_length()


def trailing_zeros(word: SupportsInt) -> int:
    return (int(word) & -int(word)).bit_length() - 1 if word else 64


def bit_count(word: SupportsInt) -> int:
    return int(word).bit_count()


def matching_bytes(letters: NDArray[np.uint8], at: int, byte: int) -> np.uint64:
    """A bit for each of the 64 letters from `at` on, set where it is `byte`.

    All must exist, which not even NUMBA_BOUNDSCHECK checks.
    """
    return np.uint64(np.packbits(letters[at : at + 64] == byte, bitorder="little").view("<u8")[0])
