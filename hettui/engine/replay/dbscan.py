"""DBSCAN's noise flags in every window at once, from each flow's nearest neighbours in position.

Neighbours. Two flows within eps of each other are within eps in every feature. So each feature is
cut into cells, each cell has a bitset of the rows near it, and ANDing a flow's bitsets rules out
most rows 64 at a time. Only those that remain get a distance, in float64.

Noise. With k = minPts - 1, a flow is core in a window exactly when k of its listed neighbours lie
in it. Where it is not core, the lists hold all its neighbours in that window, so it is noise
exactly when none of them is core there. A flow's windows are kept as bits, in aligned words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel, summing_kernel
from hettui.core.kernels.primitives import leading_zeros, trailing_zeros
from hettui.engine.moments import TIE

Bitsets = NDArray[np.uint64]

BEFORE = 0
AFTER = 1
_CELLS = 32  # cells wrap around, which only lets more rows through
_CELLS_PER_EPS = 4
_LANES = 8
_ONE = np.uint64(1)
_FULL = ~np.uint64(0)


class NoiseRuns(NamedTuple):
    """Each entry says that a row is noise in the windows from `start` up to `stop`."""

    row: Ints
    start: Ints
    stop: Ints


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
        _index(points, width, cells, near)
        _scan(points, cells, near, squared_radius(eps), reach, lists, counts)
    return lists, counts


def noise_runs(lists: Ints, counts: Ints, min_pts: int, first: Ints, stop: Ints) -> NoiseRuns:
    """`first` and `stop` bound each row's windows. Lists may be longer than `min_pts` needs."""
    core = np.zeros((len(lists), int((stop - first).max()) // 64 + 2), np.uint64)
    _core_windows(lists, counts, min_pts - 1, first, stop, core)
    runs = np.empty((2 * core.size, 3), np.int64)
    while (found := _noise_runs(lists, counts, min_pts - 1, first, stop, core, runs)) > len(runs):
        runs = np.empty((found, 3), np.int64)
    return NoiseRuns(*runs[:found].T)


@kernel
def _index(points: Floats, width: float, cells: NDArray[np.uint8], near: Bitsets) -> None:
    """Each value's cell, and for each feature and cell the bitset of rows within eps of it."""
    rows, features = points.shape
    inside = np.empty((_CELLS, features), np.uint64)
    around = np.empty(features, np.uint64)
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
    near: Bitsets,
    radius2: float,
    reach: int,
    lists: Ints,
    counts: Ints,
) -> None:
    rows, features = points.shape
    most = lists.shape[2]
    candidates = np.empty(near.shape[2], np.uint64)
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


@kernel
def _bits_between(start: int, stop: int, word: int) -> np.uint64:
    """The part of the range from `start` up to `stop` that falls in `word`."""
    low = max(start - 64 * word, 0)
    high = min(stop - 64 * word, 64)
    if low >= high:
        return np.uint64(0)
    return (_FULL >> np.uint64(64 - high + low)) << np.uint64(low)


@kernel
def _core_windows(
    lists: Ints, counts: Ints, k: int, first: Ints, stop: Ints, core: Bitsets
) -> None:
    for row in range(len(lists)):
        base = first[row] >> 6
        for before in range(max(k - counts[row, AFTER], 0), min(counts[row, BEFORE], k) + 1):
            earliest = lists[row, BEFORE, before - 1] if before else row
            latest = lists[row, AFTER, k - before - 1] if before < k else row
            start = first[latest]
            end = stop[earliest]
            for word in range(start >> 6, (end + 63) >> 6):
                core[row, word - base] |= _bits_between(start, end, word)


@kernel
def _noise_runs(
    lists: Ints, counts: Ints, k: int, first: Ints, stop: Ints, core: Bitsets, runs: Ints
) -> int:
    """Count the runs, and write as many as there is room for."""
    found = 0
    for row in range(len(lists)):
        for word in range(first[row] >> 6, (stop[row] + 63) >> 6):
            noise = _bits_between(first[row], stop[row], word)
            noise &= ~core[row, word - (first[row] >> 6)]
            for side in (BEFORE, AFTER):
                for place in range(min(counts[row, side], k)):
                    if not noise:
                        break
                    other = lists[row, side, place]
                    theirs = word - (first[other] >> 6)
                    if 0 <= theirs < core.shape[1]:
                        noise &= ~core[other, theirs]
            while noise:
                low = trailing_zeros(noise)
                high = low + trailing_zeros(~(noise >> np.uint64(low)))
                noise &= ~_bits_between(low, high, 0)
                if found < len(runs):
                    run = runs[found]
                    run[0] = row
                    run[1] = 64 * word + low
                    run[2] = 64 * word + high
                found += 1
    return found
