"""Tokens: a number's sign and power of two, or a text's hash. A flow's shape is its tokens."""

import numpy as np
from numpy.typing import NDArray

from hettui.engine.detect.hashing import Hashes
from hettui.flows.arrays import Floats
from hettui.flows.kernels import kernel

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
def number_tokens(bits: Hashes, tokens: Tokens) -> None:
    """Sign and floor(log2 |x|), read from the float's own bits."""
    for column in range(bits.shape[0]):
        for row in range(bits.shape[1]):
            exponent = bits[column, row] >> 52 & 0x7FF
            power = min(max(exponent - 1023 - _LEAST_POWER, 0), _POWERS - 1)
            token = 1 + power + _POWERS * (bits[column, row] < 0)
            tokens[column, row] = token * ((exponent != 0) & (exponent != 0x7FF))


@kernel
def text_tokens(codes: Floats, hashes: Hashes, tokens: Tokens) -> None:
    for row in range(len(codes)):
        text = hashes[int(codes[row])]
        tokens[row] = 1 + (text & 0xFFFFFFFF) % (TOKENS - 1) if text else 0


@kernel
def transpose(lines: Tokens, places: Hashes, tokens: Tokens) -> None:
    for row in range(len(tokens)):
        for line in range(len(places)):
            tokens[row, np.uint64(places[line])] = lines[line, row]


@kernel
def shapes(tokens: Tokens, salts: Hashes, sums: Hashes) -> None:
    """A sum, so that neither the order of columns nor an empty one changes a shape."""
    for row in range(len(tokens)):
        total = 0
        for column in range(len(salts)):
            total += tokens[row, column] * salts[column]
        sums[row] = total
