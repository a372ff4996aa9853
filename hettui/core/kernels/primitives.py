"""What a kernel does in one instruction. `compiler` puts those in place of these definitions."""

import numpy as np


def leading_zeros(word: np.uint64) -> int:
    """The zero bits above the highest one of a 64-bit word."""
    return 64 - int(word).bit_length()


def trailing_zeros(word: np.uint64) -> int:
    """The zero bits below the lowest one of a 64-bit word."""
    return (int(word) & -int(word)).bit_length() - 1 if word else 64
