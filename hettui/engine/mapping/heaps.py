"""The few highest z values of each class, side and feature, which make up a cell."""

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel

_CHILDREN = 8  # a shallow heap touches few cache lines


class Heaps:
    """One for each cell, end to end in `values`. They start full of zeros, as no z is lower."""

    def __init__(self, class_sizes: Ints, width: int) -> None:
        self.sizes = class_sizes.repeat(2 * width)
        self.edges = np.append(0, self.sizes.cumsum())
        self.values = np.zeros(self.edges[-1])
        self.least = np.zeros((len(class_sizes), 2, width))

    def offer(self, z: Floats, cells: Ints, classes: Ints, lower: Floats) -> None:
        """`cells` count within `classes`. Whichever value is left over is added to `lower`."""
        least = self.least.ravel()
        per_class = self.least[0].size
        _offer(z, cells, classes, per_class, self.values, self.edges, least, lower.ravel())


@kernel
def _offer(
    high_z: Floats,
    cells: Ints,
    classes: Ints,
    per_class: int,
    heaps: Floats,
    edges: Ints,
    least: Floats,
    lower: Floats,
) -> None:
    for place, z in enumerate(high_z):
        owner, within = divmod(np.uint32(cells[place]), np.uint32(per_class))
        cell = classes[owner] * per_class + within
        lower[cell] += min(z, least[cell])
        if z > least[cell]:
            least[cell] = _replace_least(heaps[edges[cell] : edges[cell + 1]], z)


@kernel
def _replace_least(heap: Floats, value: float) -> float:
    """Put `value` in place of the least, and return the new least."""
    parent = 0
    while True:
        least = value
        child = parent
        first = _CHILDREN * parent + 1
        for other in range(first, min(first + _CHILDREN, len(heap))):
            lesser = heap[np.uint64(other)] < least
            least = min(least, heap[np.uint64(other)])
            child = other if lesser else child
        if child == parent:
            break
        heap[np.uint64(parent)] = least
        parent = child
    heap[parent] = value
    return float(heap[0])
