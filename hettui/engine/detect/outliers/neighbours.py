"""A flow's surprisal among its neighbours: the other flows of its stretch of the log."""

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import kernel
from hettui.engine.detect.outliers.bins import BINS, Bins

STRETCH = 200
_LEAST_NEIGHBOURS = 50
_LOGS = np.log2(np.arange(STRETCH + 1) + 0.5)


def local_surprisals(bins: Bins, counts: Bools, first: int) -> Floats:
    """For consecutive flows from row `first`. Only those that `counts` marks are neighbours.

    Stretches begin at multiples of `STRETCH`, and one that is cut short reaches back for the rest.
    A flow that does not count, or has too few neighbours, gets NaN.
    """
    found = np.full(bins.shape[1], np.nan)
    kept = np.empty(STRETCH, np.uint32)
    _measure(bins, counts, first % STRETCH, _LOGS, np.zeros(BINS, np.uint32), kept, found)
    return found


@kernel
def _measure(
    bins: Bins, counts: Bools, offset: int, logs: Floats, tally: Ints, kept: Ints, found: Floats
) -> None:
    flows = bins.shape[1]
    for start in range(-offset, flows, STRETCH):
        stop = min(start + STRETCH, flows)
        size = 0
        own = 0  # the first of `kept` that is in the stretch itself
        for at in range(max(stop - STRETCH, 0), stop):
            if counts[at]:
                kept[size] = at
                size += 1
                own += at < start
        if size <= _LEAST_NEIGHBOURS:
            continue
        for at in range(own, size):
            found[kept[at]] = bins.shape[0] * logs[size]
        for column in range(bins.shape[0]):
            line = bins[column]
            for at in range(size):
                tally[line[kept[at]]] += 1
            for at in range(own, size):
                found[kept[at]] -= logs[tally[line[kept[at]]] - np.uint32(1)]
            for at in range(size):
                tally[line[kept[at]]] = 0
