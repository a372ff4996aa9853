"""A node's rows summed by feature and bin, and the best place to split them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats
from hettui.core.kernels import kernel
from hettui.engine.models.boosting.bins import WIDTH, Binned
from hettui.engine.models.trees import Singles

GRADIENT, CURVATURE, ROWS = SUMS = 0, 1, 2
"""The last axis of a histogram. Each row's slopes are the first two."""
LEAST_CURVATURE = 1e-3
_L2 = 1.0  # without it, a rare class's tiny curvature makes its leaves explode
_FEATURES_AT_ONCE = 16  # so many features' histograms stay in the processor's cache

Positions = NDArray[np.uint32]
"""Unsigned, which spares numba's test for negative indices."""


class Split(NamedTuple):
    gain: float
    feature: int
    last_bin: int
    """The last that goes left."""
    gradient: float
    curvature: float
    """The sums of the rows that go left."""


@kernel
def fill(histogram: Floats, data: Binned, slopes: Singles, rows: Positions, count: bool) -> None:
    """Sum `rows`. Without `count` they are all the rows, whose counts are known."""
    features = len(histogram)
    for feature in range(features):
        for place in range(data.sizes[feature]):
            sums = histogram[feature, place]
            sums[GRADIENT] = sums[CURVATURE] = 0
            sums[ROWS] = 0 if count else data.counts[feature, place]
    # Along a row, no addition waits for the one before, as it would down a column of equal cells.
    for first in range(0, features, _FEATURES_AT_ONCE):
        some = histogram[first : first + _FEATURES_AT_ONCE]
        for row in rows:
            gradient = slopes[row, GRADIENT]
            curvature = slopes[row, CURVATURE]
            cells = data.by_row[row, first:]
            for feature in range(len(some)):
                sums = some[feature, cells[feature]]
                sums[GRADIENT] += gradient
                sums[CURVATURE] += curvature
                if count:
                    sums[ROWS] += 1


@kernel
def subtract(whole: Floats, part: Floats, data: Binned) -> None:
    for feature in range(len(whole)):
        for place in range(data.sizes[feature]):
            for which in range(len(SUMS)):
                whole[feature, place, which] -= part[feature, place, which]


@kernel
def total(bins: Floats) -> float:
    """Added in NumPy's order, since the last digit decides between splits that are equally good."""
    result = 0.0
    for half in (bins[: WIDTH // 2], bins[WIDTH // 2 :]):
        result += _four_lanes(half) + _four_lanes(half[4:])
    return result


@kernel
def _four_lanes(values: Floats) -> float:
    a = b = c = d = 0.0
    for at in range(0, len(values), 8):
        a = a + values[at]
        b = b + values[at + 1]
        c = c + values[at + 2]
        d = d + values[at + 3]
    return (a + b) + (c + d)


@kernel
def newton_step(gradient: float, curvature: float) -> float:
    return -gradient / (curvature + _L2 + 1e-15)


@kernel
def best_split(histogram: Floats, data: Binned, node: Any, offered: Bools, least: int) -> Split:
    """The split, on a feature `offered`, that lowers the loss most. Its gain is 0 if none does."""
    best = Split(0.0, 0, 0, 0.0, 0.0)
    rows = node["stop"] - node["start"]
    loss = node["gradient"] * node["value"]
    for feature in range(len(histogram)):
        gradient = curvature = left = 0.0
        for place in range(data.sizes[feature] - 1 if offered[feature] else 0):
            sums = histogram[feature, place]
            gradient += sums[GRADIENT]
            curvature += sums[CURVATURE]
            left += sums[ROWS]
            other_gradient = node["gradient"] - gradient
            other_curvature = node["curvature"] - curvature
            if rows - left < least or other_curvature < LEAST_CURVATURE:
                break
            if left >= least and curvature >= LEAST_CURVATURE:
                gain = loss - gradient * newton_step(gradient, curvature)
                gain -= other_gradient * newton_step(other_gradient, other_curvature)
                if gain > best.gain:
                    best = Split(gain, feature, place, gradient, curvature)
    return best
