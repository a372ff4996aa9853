"""Tokens: a number's sign and power of two, or a text's hash. A flow's shape is its tokens."""

import numpy as np
from numpy.typing import NDArray

from hettui.core.kernels import inlined_kernel, kernel
from hettui.engine.detect.hashing import bits_of

Tokens = NDArray[np.uint16]

TOKENS = 1000
"""Token 0 is zero or missing. Rows of a power of two would clash in the CPU's cache."""
_LEAST_POWER, _POWERS = -24, 96


def token_range(token: int) -> tuple[float, float]:
    """The numbers that have a token other than 0: from the first, up to but short of the second."""
    negative, power = divmod(token - 1, _POWERS)
    low = (-1.0 if negative else 1.0) * 2.0 ** (power + _LEAST_POWER)
    return low, 2 * low


@kernel
def power_of_two(number: float) -> int:
    """floor(log2 |x|), read from the float's own bits: -1023 for zero, 1024 if not finite."""
    return (bits_of(number) >> 52 & 0x7FF) - 1023


@inlined_kernel
def number_token(number: float) -> int:
    power = power_of_two(number)
    token = 1 + min(max(power - _LEAST_POWER, 0), _POWERS - 1) + _POWERS * (number < 0)
    return token * ((power != -1023) & (power != 1024))


@inlined_kernel
def text_token(text: int) -> int:
    return 1 + (text & 0xFFFFFFFF) % (TOKENS - 1) if text else 0
