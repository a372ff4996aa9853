"""Kernels that read plainly written numbers, exactly as `float` would.

Cells differ in length at random, so a loop over their letters is mostly mispredicted branches.
They are instead read eight letters at a time, as the bytes of one word, in loops that have no
branch and so take several cells at once.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel
from hettui.readers.plain.letters import Spans, Text, Words, last_bytes, longest

_POWERS = np.array([float(10**power) for power in range(23)])  # all that a float holds exactly
_EXACT = 2**53
_MOST_LETTERS = 18
_MOST_WORDS = 3
_SPACE, _PLUS, _MINUS, _POINT, _ZERO, _E = b" +-.0e"
_EACH_BYTE = 0x0101010101010101
_ZEROS, _POINTS, _PAST_NINE, _TOP_BITS = (
    np.uint64(byte * _EACH_BYTE) for byte in (_ZERO, _POINT ^ _ZERO, 0x76, 0x80)
)
_NONE = np.uint64(0)
_ONE = np.uint64(1)


class Reading(NamedTuple):
    """Working space: what has been read of each cell."""

    words: Words
    digits: Ints
    divisors: Ints
    """0 before a point, and negative once a cell has shown itself not to be plain."""

    @classmethod
    def empty(cls, rows: int) -> "Reading":
        return cls(np.empty(rows, np.uint64), np.empty(rows, np.int64), np.empty(rows, np.int64))


@kernel
def read_plain(text: Text, spans: Spans, points: bool, reading: Reading, numbers: Floats) -> int:
    """Read the cells that are digits, with one point if `points`, and make the others NaN.

    Gives the whole numbers ORed together, or -1 if any number has a point.
    """
    starts, stops = spans
    if stops[0] < 8 * _MOST_WORDS:
        numbers[:] = math.nan
        return 0
    most = longest(spans)
    reading.digits[:] = reading.divisors[:] = 0
    for after in range(min((most - 1) // 8, _MOST_WORDS - 1) * 8, -1, -8):
        for row in range(len(numbers)):
            reading.words[row] = text.words[np.uint64(stops[row] - after - 8)]
        for row in range(len(numbers)):
            word = (reading.words[row] ^ _ZEROS) & last_bytes(stops[row] - starts[row] - after)
            _append(word, reading, row)
    bits = 0
    for row in range(len(numbers)):
        digits = reading.digits[row]
        divisor = reading.divisors[row]
        length = stops[row] - starts[row]
        plain = ((divisor == 0) | (divisor > 0) & points & (length > 1)) & (length > 0)
        plain &= length <= _MOST_LETTERS
        numbers[row] = digits / max(divisor, 1) if plain else math.nan
        bits |= (-1 if divisor else digits) if plain else 0
    for row in range(len(numbers) if most > 16 else 0):
        digits = reading.digits[row]
        divisor = reading.divisors[row]
        rounded_twice = (digits > _EXACT) & (divisor > 0) & (numbers[row] >= 0)
        numbers[row] = _quotient(digits, float(divisor)) if rounded_twice else numbers[row]
    return bits


@kernel
def _append(word: np.uint64, reading: Reading, row: int) -> None:
    """Take in a cell's next eight letters, each less "0"."""
    mark = _others(word) >> np.uint64(7)
    divisor = reading.divisors[row]
    point = (mark << np.uint64(8)) - mark
    before = mark - _ONE if mark else _NONE
    odd = ((word ^ _POINTS) & point | mark & before != 0) | (mark != 0) & (divisor != 0)
    # The letters before the point move up one place, and cover it.
    word = (word & before) << np.uint64(8) | word & ~(before | point)
    reading.digits[row] = reading.digits[row] * (10**7 if mark else 10**8) + _value(word)
    reading.divisors[row] = -1 if odd | (divisor < 0) else divisor * 10**8 + _value(mark)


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
def read_number(letters: NDArray[np.uint8], start: int, stop: int) -> tuple[float, int]:
    """One number, letter by letter, and the same as an int if it is just digits, or else -1.

    NaN also for a number that cannot be rounded with certainty here.
    """
    while start < stop and letters[start] == _SPACE:
        start += 1
    negative = start < stop and letters[start] == _MINUS
    first = start + negative
    value, at = _run(letters, first, stop, 0)
    count = at - first
    power = 0
    if at == stop and count and not negative:
        return float(value), value
    if at < stop and letters[at] == _POINT:
        value, after = _run(letters, at + 1, stop, value)
        count = count + after - at - 1
        power = at + 1 - after
        at = after
    if at + 1 < stop and letters[at] | 32 == _E:
        sign = letters[at + 1]
        first = at + 1 + (sign == _MINUS) + (sign == _PLUS)
        exponent, at = _run(letters, first, min(stop, first + 3), 0)
        count = count * (at > first)
        power = power + (-exponent if sign == _MINUS else exponent)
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
    (a, b) = _halves(rough)
    (c, d) = _halves(divisor)
    product = rough * divisor
    lost = a * c - product + a * d + b * c + b * d  # Dekker's exact product
    mend = (float(value) - product - lost + (value - int(float(value)))) / divisor
    low = rough + mend * (1 - 1e-9)
    high = rough + mend * (1 + 1e-9)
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
        value = 10 * value + digit
        at = at + 1
    return value, at
