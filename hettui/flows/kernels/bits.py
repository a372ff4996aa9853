"""Bit counts of a 64-bit word. Within a kernel each is one instruction."""

from typing import SupportsInt


def leading_zeros(word: SupportsInt) -> int:
    return 64 - int(word).bit_length()


def trailing_zeros(word: SupportsInt) -> int:
    return (int(word) & -int(word)).bit_length() - 1 if word else 64
