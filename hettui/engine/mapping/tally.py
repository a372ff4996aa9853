"""The blocks' deviations added up, with each feature's highest z values kept apart."""

import numpy as np

from hettui.engine.mapping.deviations import Deviations, Sums
from hettui.engine.mapping.settings import ScoreSettings
from hettui.flows.arrays import Floats, Ints
from hettui.flows.kernels import kernel
from hettui.flows.labels import NORMAL

_CHILDREN = 8  # a shallow heap touches few cache lines


class Tally:
    """Each scored class has a heap for each side and feature, of as many z values as it trims."""

    def __init__(self, class_rows: Ints, width: int, settings: ScoreSettings) -> None:
        is_attack = np.arange(len(class_rows)) != NORMAL
        self.is_scored = is_attack & (class_rows >= settings.min_rows)
        self.rows = class_rows[self.is_scored]
        self.sums = Sums.zeros(len(class_rows), width)
        trimmed = np.maximum(np.round(class_rows * settings.trim, 6), 1) * self.is_scored
        self._trimmed = trimmed.astype(np.int64)
        self._edges = np.append(0, self._trimmed.repeat(2 * width).cumsum())
        self._heaps = np.zeros(self._edges[-1])
        self._least, self._pushed = np.zeros(self.sums.z.shape), 0
        self.floors = np.zeros(self.sums.z.shape)
        """A recent copy of each heap's least, for jobs to hold. These only rise, so any will do."""

    def add(self, block: Deviations | None) -> None:
        if block:
            for total, part in zip(self.sums, block.sums, strict=True):
                total[block.classes] += part
            _push(block, self._heaps, self._edges, self._least.ravel(), self.sums.z.ravel())
            self._pushed += len(block.high_z)
            if self._pushed > self.floors.size:  # so the copies never cost more than the pushes
                self.floors, self._pushed = self._least.copy(), 0

    def shares_and_means(self) -> tuple[Floats, Floats, Floats]:
        """By scored class: the share of rows that lie out, the mean z, and that once trimmed."""
        lower, rows = self.sums.z[self.is_scored], self.rows[:, None, None]
        firsts = self._edges[:-1].reshape(self.sums.z.shape)[self.is_scored]
        highest = np.add.reduceat(self._heaps, firsts.ravel()).reshape(lower.shape)
        left = np.maximum(rows - self._trimmed[self.is_scored, None, None], 1)
        return (
            self.sums.outlying[self.is_scored] / rows[:, 0],
            (lower + highest) / rows,
            lower / left,
        )


@kernel
def _push(block: Deviations, heaps: Floats, edges: Ints, least: Floats, lower: Floats) -> None:
    """Offer each high z to its heap, and add to `lower` whichever value is left over."""
    cells = np.uint32(2 * block.sums.z.shape[2])
    for place, z in enumerate(block.high_z):
        owner, within = divmod(np.uint32(block.high_cells[place]), cells)
        cell = block.classes[owner] * cells + within
        lower[cell] += min(z, least[cell])
        if z > least[cell]:
            least[cell] = _replace_least(heaps[edges[cell] : edges[cell + 1]], z)


@kernel
def _replace_least(heap: Floats, value: float) -> float:
    """Put `value` in place of the least, and return the new least."""
    parent = 0
    while True:
        least, child, first = value, parent, _CHILDREN * parent + 1
        for other in range(first, min(first + _CHILDREN, len(heap))):
            lesser = heap[np.uint64(other)] < least
            least, child = min(least, heap[np.uint64(other)]), other if lesser else child
        if child == parent:
            break
        heap[np.uint64(parent)], parent = least, child
    heap[parent] = value
    return float(heap[0])
