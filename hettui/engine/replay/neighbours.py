"""For each flow, the first few flows within eps on either side of it in the file.

Two flows within eps of each other are within eps in every feature. So each feature is cut into
cells, each cell has a bitset of the rows near it, and ANDing a flow's bitsets rules out most rows
64 at a time. Only those that remain get a distance, in float64.
"""

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel, summing_kernel
from hettui.core.kernels.primitives import leading_zeros, trailing_zeros
from hettui.engine.moments import TIE

Words = NDArray[np.uint64]

BEFORE = 0
AFTER = 1
_CELLS = 32  # cells wrap around, which only lets more rows through
_CELLS_PER_EPS = 4
_LANES = 8
_ONE = np.uint64(1)
_FULL = ~np.uint64(0)


def squared_radius(eps: float) -> float:
    """eps is inclusive, so a distance that equals it but for rounding is within it."""
    return eps * eps * (1 + TIE)


def packed(points: Floats) -> Floats:
    """`points` row by row, padded with zeros to whole vectors."""
    rows = np.zeros((len(points), -(-points.shape[1] // _LANES) * _LANES))
    rows[:, : points.shape[1]] = points
    return rows


def nearest_in_position(points: Floats, eps: float, most: int, reach: int) -> tuple[Ints, Ints]:
    """Up to `most` neighbours on each side of each `packed` row, at most `reach` rows away.

    Returns their rows, nearest in position first, as (row, side, most), and how many there are.
    """
    lists = np.empty((len(points), 2, most), np.int32)
    counts = np.zeros((len(points), 2), np.int32)
    if most:
        # Wider cells are always safe. The floor keeps cell numbers small for a tiny eps.
        width = max(eps, 1e-4) * 1.000001 / _CELLS_PER_EPS
        features = points.shape[1]
        words = (len(points) + 63) // 64
        cells = np.empty(points.shape, np.uint8)
        near = np.empty((features, _CELLS, words), np.uint64)
        _index(points, width, cells, near, np.empty((_CELLS + 1, features), np.uint64))
        candidates = np.empty(words, np.uint64)
        _scan(points, cells, near, squared_radius(eps), reach, candidates, lists, counts)
    return lists, counts


@kernel
def _index(
    points: Floats, width: float, cells: NDArray[np.uint8], near: Words, work: Words
) -> None:
    """Each value's cell, and for each feature and cell the bitset of rows within eps of it."""
    rows, features = points.shape
    inside = work[:_CELLS]
    around = work[_CELLS]
    per_unit = 1 / width
    for word in range(near.shape[2]):
        inside[:] = 0
        for row in range(64 * word, min(64 * word + 64, rows)):
            for feature in range(features):
                cell = np.int64(np.floor(points[row, feature] * per_unit))
                cells[row, feature] = cell & (_CELLS - 1)
            bit = _ONE << np.uint64(row & 63)
            for feature in range(features):
                inside[cells[row, feature], feature] |= bit
        for middle in range(_CELLS):
            around[:] = 0
            for other in range(middle - _CELLS_PER_EPS, middle + _CELLS_PER_EPS + 1):
                for feature in range(features):
                    around[feature] |= inside[other & (_CELLS - 1), feature]
            for feature in range(features):
                near[feature, middle, word] = around[feature]


@summing_kernel
def _scan(
    points: Floats,
    cells: NDArray[np.uint8],
    near: Words,
    radius2: float,
    reach: int,
    candidates: Words,
    lists: Ints,
    counts: Ints,
) -> None:
    rows, features = points.shape
    most = lists.shape[2]
    for row in range(rows):
        low = max(row - reach, 0)
        high = min(row + reach, rows - 1)
        first = low >> 6
        own = row >> 6
        last = high >> 6
        span = range(np.uint64(first), np.uint64(last + 1))  # unsigned indexes vectorise
        for at in span:
            candidates[at] = _FULL
        for f in range(0, features, 4):
            a = cells[row, f]
            b = cells[row, f + 1]
            c = cells[row, f + 2]
            d = cells[row, f + 3]
            for at in span:
                candidates[at] &= (
                    near[f, a, at] & near[f + 1, b, at] & near[f + 2, c, at] & near[f + 3, d, at]
                )
        candidates[first] &= _FULL << np.uint64(low & 63)
        candidates[last] &= _FULL >> np.uint64(63 - (high & 63))

        for side in (BEFORE, AFTER):
            word = own
            found = 0
            earlier = (_ONE << np.uint64(row & 63)) - _ONE
            bits = candidates[own] & (earlier if side == BEFORE else ~earlier << _ONE)
            while found < most:
                if not bits:
                    word += -1 if side == BEFORE else 1
                    if not first <= word <= last:
                        break
                    bits = candidates[word]
                    continue
                bit = 63 - leading_zeros(bits) if side == BEFORE else trailing_zeros(bits)
                bits ^= _ONE << np.uint64(bit)
                other = 64 * word + bit
                distance2 = 0.0
                for f in range(features):
                    distance2 += (points[row, f] - points[other, f]) ** 2
                if distance2 <= radius2:
                    lists[row, side, found] = other
                    found += 1
            counts[row, side] = found
