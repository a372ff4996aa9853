"""In which windows each flow is noise, from its neighbour lists alone.

With k = minPts - 1, a flow is core in a window exactly when k of its listed neighbours lie in it.
Where it is not core, the lists hold all its neighbours in that window, so it is noise exactly
when none of them is core there. A flow's windows are kept as bits, aligned to multiples of 64.
"""

from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Ints
from hettui.core.kernels import kernel
from hettui.core.kernels.primitives import trailing_zeros
from hettui.engine.replay.neighbours import AFTER, BEFORE, Words

_FULL = ~np.uint64(0)


class NoiseRuns(NamedTuple):
    """Each entry says that a row is noise in the windows from `start` up to `stop`."""

    row: Ints
    start: Ints
    stop: Ints


def noise_runs(lists: Ints, counts: Ints, min_pts: int, first: Ints, stop: Ints) -> NoiseRuns:
    """`first` and `stop` bound each row's windows. Lists may be longer than `min_pts` needs."""
    core = np.zeros((len(lists), int((stop - first).max()) // 64 + 2), np.uint64)
    _core_windows(lists, counts, min_pts - 1, first, stop, core)
    runs = np.empty((2 * core.size, 3), np.int64)
    while (found := _noise_runs(lists, counts, min_pts - 1, first, stop, core, runs)) > len(runs):
        runs = np.empty((found, 3), np.int64)
    return NoiseRuns(*runs[:found].T)


@kernel
def _bits_between(start: int, stop: int, word: int) -> np.uint64:
    """The part of the range from `start` up to `stop` that falls in `word`."""
    low = max(start - 64 * word, 0)
    high = min(stop - 64 * word, 64)
    if low >= high:
        return np.uint64(0)
    return (_FULL >> np.uint64(64 - high + low)) << np.uint64(low)


@kernel
def _core_windows(lists: Ints, counts: Ints, k: int, first: Ints, stop: Ints, core: Words) -> None:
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
    lists: Ints, counts: Ints, k: int, first: Ints, stop: Ints, core: Words, runs: Ints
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
