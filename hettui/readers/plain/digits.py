"""Kernels that read plainly written numbers, exactly as `float` would.

Cells differ in length at random, so a loop over their letters is mostly mispredicted branches.
Short numbers are instead read eight letters at a time, as the bytes of one word.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hettui.flows.kernels import kernel
from hettui.flows.kernels.primitives import leading_zeros
from hettui.readers.plain.letters import Text, last_bytes

_POWERS = np.array([float(10**power) for power in range(23)])  # all that a float holds exactly
_EXACT = 2**53
_SPACE, _PLUS, _MINUS, _POINT, _ZERO, _E = b" +-.0e"
_EACH_BYTE = 0x0101010101010101
_ZEROS, _PAST_NINE, _TOP_BITS = (np.uint64(byte * _EACH_BYTE) for byte in (_ZERO, 0x76, 0x80))


@kernel
def short_whole(text: Text, start: int, stop: int) -> int:
    """The value of one to eight digits, or -1."""
    if not 0 < stop - start <= 8 <= stop:
        return -1
    word = _last_digits(text, stop, stop - start)
    return -1 if _others(word) else _value(word)


@kernel
def read_number(text: Text, start: int, stop: int) -> tuple[float, int]:
    """The number, or NaN, and the same as an int if it is nothing but digits, or else -1."""
    length = stop - start
    if 0 < length <= 16 <= stop:
        high, low = _last_digits(text, stop - 8, length - 8), _last_digits(text, stop, length)
        marks = _others(low) | _others(high) >> np.uint64(4)
        point = marks != 0
        decimals = (int(np.int64(leading_zeros(marks))) // 8 + 8 * (_others(low) == 0)) * point
        alone = (marks & marks - np.uint64(1) == 0) & (length > point)
        if alone & ((text.letters[np.uint64(stop - decimals - 1)] == _POINT) | (not point)):
            # The letters before the point move up one place, and cover it.
            staying = decimals if point else 16
            low = _merged(low, _last_digits(text, stop - 1, length - 1), staying)
            high = _merged(high, high << np.uint64(8), staying - 8)
            whole = _value(high) * 10**8 + _value(low)
            return whole / _POWERS[np.uint64(decimals)], -1 if point else whole
    return _letter_by_letter(text.letters, start, stop)


@kernel
def _last_digits(text: Text, stop: int, count: int) -> np.uint64:
    """Up to eight letters, each less "0", after leading zeros."""
    return np.uint64((text.words[np.uint64(stop - 8)] ^ _ZEROS) & last_bytes(count))


@kernel
def _merged(last: np.uint64, first: np.uint64, count: int) -> np.uint64:
    return last & last_bytes(count) | first & ~last_bytes(count)


@kernel
def _others(word: np.uint64) -> np.uint64:
    """The top bit of each byte that is no digit."""
    return (word | word + _PAST_NINE) & _TOP_BITS


@kernel
def _value(word: np.uint64) -> int:
    """Eight digits, joined in pairs, then in fours, then all."""
    word = word * np.uint64(10 << 8 | 1) >> np.uint64(8) & np.uint64(0x00FF00FF00FF00FF)
    word = word * np.uint64(100 << 16 | 1) >> np.uint64(16) & np.uint64(0x0000FFFF0000FFFF)
    return int(np.int64(word * np.uint64(10_000 << 32 | 1) >> np.uint64(32)))


@kernel
def _letter_by_letter(letters: NDArray[np.uint8], start: int, stop: int) -> tuple[float, int]:
    """NaN also for a number that cannot be rounded with certainty here."""
    while start < stop and letters[start] == _SPACE:
        start += 1
    negative = start < stop and letters[start] == _MINUS
    first = start + negative
    value, at = _run(letters, first, stop, 0)
    count, power = at - first, 0
    if at == stop and count and not negative:
        return float(value), value
    if at < stop and letters[at] == _POINT:
        value, after = _run(letters, at + 1, stop, value)
        count, power, at = count + after - at - 1, at + 1 - after, after
    if at + 1 < stop and letters[at] | 32 == _E:
        sign = letters[at + 1]
        first = at + 1 + (sign == _MINUS) + (sign == _PLUS)
        exponent, at = _run(letters, first, min(stop, first + 3), 0)
        count, power = count * (at > first), power + (-exponent if sign == _MINUS else exponent)
    if at < stop or not count or abs(power) >= len(_POWERS):
        return math.nan, -1
    if value <= _EXACT:  # both are exact floats, so only one step rounds
        number = value / _POWERS[-power] if power < 0 else value * _POWERS[power]
    else:
        number = _quotient(value, _POWERS[-power]) if power <= 0 else math.nan
    return -number if negative else number, -1


@kernel
def _quotient(value: int, divisor: float) -> float:
    """A rough quotient, mended by its exact remainder. NaN if it is too near a tie to tell."""
    rough = float(value) / divisor
    (a, b), (c, d), product = _halves(rough), _halves(divisor), rough * divisor
    lost = a * c - product + a * d + b * c + b * d  # Dekker's exact product
    mend = (float(value) - product - lost + (value - int(float(value)))) / divisor
    low, high = rough + mend * (1 - 1e-9), rough + mend * (1 + 1e-9)
    return low if low == high else math.nan


@kernel
def _halves(number: float) -> tuple[float, float]:
    """Two floats of 26 bits that add up to `number`, so that their products are exact."""
    scaled = number * (2**27 + 1)
    high = scaled - (scaled - number)
    return high, number - high


@kernel
def _run(letters: NDArray[np.uint8], at: int, stop: int, value: int) -> tuple[int, int]:
    """`value` with the digits from `at` on written after it, and where they end or overflow."""
    while at < stop and value < 10**17:
        digit = int(np.int64(letters[np.uint64(at)])) - _ZERO
        if not 0 <= digit <= 9:
            break
        value, at = 10 * value + digit, at + 1
    return value, at
