"""Rounds of boosting: each a tree that grows by its best leaf first."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Bools, Floats
from hettui.core.kernels import kernel
from hettui.engine.models.boosting.bins import WIDTH, Binned
from hettui.engine.models.boosting.histograms import (
    CURVATURE,
    GRADIENT,
    LEAST_CURVATURE,
    SUMS,
    Positions,
    best_split,
    fill,
    newton_step,
    subtract,
    total,
)
from hettui.engine.models.trees import Singles

LEARNING_RATE = 0.07
Nodes = NDArray[Any]
NODE = np.dtype(
    [(name, int) for name in ("start", "stop", "histogram", "feature", "last_bin", "left")]
    + [(name, float) for name in ("gradient", "curvature", "value", "gain")]
    + [(name, float) for name in ("left_gradient", "left_curvature")]
)
"""Its rows are `start:stop` of the order. `left` is 0 in a leaf, and the right child is next."""


class Space(NamedTuple):
    """What a tree is grown in. Every round reuses it."""

    histograms: Floats
    slopes: Singles
    order: Positions
    spare: Positions

    @classmethod
    def to_grow(cls, leaves: int, rows: int, features: int) -> "Space":
        histograms = np.zeros((leaves, features, WIDTH, len(SUMS)))
        slopes = np.empty((rows, 2), np.float32)
        orders = np.empty((2, rows), np.uint32)
        return cls(histograms, slopes, *orders)


@kernel
def grow(
    trees: Nodes, space: Space, data: Binned, y: Bools, odds: Floats, offers: Bools, least: int
) -> int:
    """Fill each line of `trees`, which is zeroed, with a round's tree, and add it to `odds`.

    Each node that looks for a split takes the next line of `offers`. Gives the number taken.
    """
    taken = 0
    for nodes in trees:
        _plant(nodes[0], space, data, y, odds)
        taken += _branch(nodes, space, data, offers[taken:], least)
        for node in nodes:
            node["value"] = value = LEARNING_RATE * node["value"]
            for row in space.order[node["start"] : 0 if node["left"] else node["stop"]]:
                odds[row] += value
    return taken


@kernel
def _plant(root: Any, space: Space, data: Binned, y: Bools, odds: Floats) -> None:
    """Find the slopes of the log loss at each row, and sum them."""
    for row in range(len(y)):
        against = math.exp(min(-odds[row], 300.0))
        space.slopes[row, GRADIENT] = (-against if y[row] else 1.0) / (1 + against)
        space.slopes[row, CURVATURE] = against / (1 + against) ** 2
        space.order[row] = row
    fill(space.histograms[0], data, space.slopes, space.order, False)
    sums = space.histograms[0, 0]
    root["stop"] = len(y)
    root["gradient"] = total(sums[:, GRADIENT])
    root["curvature"] = total(sums[:, CURVATURE])


@kernel
def _branch(nodes: Nodes, space: Space, data: Binned, offers: Bools, least: int) -> int:
    count = 1
    taken = 0
    new = range(1 if nodes[0]["curvature"] >= LEAST_CURVATURE else 0)
    while True:
        for place in new:
            if nodes[place]["stop"] - nodes[place]["start"] >= 2 * least:
                _plan(nodes[place], space, data, offers[taken], least)
                taken += 1
        best = 0
        for place in range(count):
            best = place if nodes[place]["gain"] > nodes[best]["gain"] else best
        parent = nodes[best]
        if parent["gain"] <= 0:
            return taken
        left = nodes[count]
        right = nodes[count + 1]
        parent["left"] = count
        _divide(parent, left, right, space, data)
        new = range(count, count + 2)
        count = count + 2
        if count == len(nodes):
            return taken
        _share_histogram(parent, left, right, count // 2, space, data)


@kernel
def _plan(node: Any, space: Space, data: Binned, offered: Bools, least: int) -> None:
    split = best_split(space.histograms[node["histogram"]], data, node, offered, least)
    node["gain"] = split.gain
    node["feature"] = split.feature
    node["last_bin"] = split.last_bin
    node["left_gradient"] = split.gradient
    node["left_curvature"] = split.curvature


@kernel
def _divide(node: Any, left: Any, right: Any, space: Space, data: Binned) -> None:
    """Give `node` the children that it planned."""
    rows = space.order[node["start"] : node["stop"]]
    cells = data.by_feature[node["feature"]]
    middle = node["start"] + _partition(rows, cells, node["last_bin"], space.spare)
    gradient = node["left_gradient"]
    curvature = node["left_curvature"]
    _describe(left, node["start"], middle, gradient, curvature)
    gradient = node["gradient"] - gradient
    curvature = node["curvature"] - curvature
    _describe(right, middle, node["stop"], gradient, curvature)
    node["gain"] = 0


@kernel
def _describe(node: Any, start: int, stop: int, gradient: float, curvature: float) -> None:
    node["start"] = start
    node["stop"] = stop
    node["gradient"] = gradient
    node["curvature"] = curvature
    node["value"] = newton_step(gradient, curvature)


@kernel
def _partition(rows: Positions, cells: NDArray[np.uint8], last_bin: int, spare: Positions) -> int:
    """Move the rows that go left to the front, in order and with no branch, and count them."""
    left = right = np.uint64(0)
    for row in rows:
        rows[left] = spare[right] = row
        goes_left = cells[row] <= last_bin
        left += np.uint64(goes_left)
        right += np.uint64(not goes_left)
    rest = rows[left:]
    for place in range(len(rest)):
        rest[place] = spare[place]
    return len(rows) - len(rest)


@kernel
def _share_histogram(
    parent: Any, left: Any, right: Any, free: int, space: Space, data: Binned
) -> None:
    """Only the smaller child is summed. The larger has what is left of their parent's."""
    fewer_left = left["stop"] - left["start"] < right["stop"] - right["start"]
    small, large = (left, right) if fewer_left else (right, left)
    small["histogram"] = free
    large["histogram"] = parent["histogram"]
    rows = space.order[small["start"] : small["stop"]]
    fill(space.histograms[free], data, space.slopes, rows, True)
    subtract(space.histograms[parent["histogram"]], space.histograms[free], data)
