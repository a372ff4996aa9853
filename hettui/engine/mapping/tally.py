"""The blocks' deviations added up, with each feature's highest z values kept apart."""

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.engine.mapping.deviations import Deviations, Sums
from hettui.engine.mapping.heaps import Heaps
from hettui.engine.mapping.settings import ScoreSettings
from hettui.flows.labels import NORMAL


class Tally:
    """Each scored class has a heap for each side and feature, of as many z values as it trims."""

    def __init__(self, class_rows: Ints, width: int, settings: ScoreSettings) -> None:
        is_attack = np.arange(len(class_rows)) != NORMAL
        self.is_scored = is_attack & (class_rows >= settings.min_rows)
        self.rows = class_rows[self.is_scored]
        self.sums = Sums.zeros(len(class_rows), width)
        trimmed = np.maximum(np.round(class_rows * settings.trim, 6), 1) * self.is_scored
        self.trimmed = trimmed.astype(np.int64)
        """By class: at least 1 if it is scored, and otherwise 0."""
        self._heaps = Heaps(self.trimmed, width)
        self._pushed = 0
        self.floors: Floats = np.zeros(self.sums.z.shape)
        """A recent copy of each heap's least, for jobs to hold. These only rise, so any will do."""

    def add(self, block: Deviations | None) -> None:
        if block:
            for total, part in zip(self.sums, block.sums, strict=True):
                total[block.classes] += part
            self._heaps.offer(block.high_z, block.high_cells, block.classes, self.sums.z)
            self._pushed += len(block.high_z)
            if self._pushed > self.floors.size:  # so the copies never cost more than the pushes
                self.floors = self._heaps.least.copy()
                self._pushed = 0

    def shares_and_means(self) -> tuple[Floats, Floats, Floats]:
        """By scored class: the share of rows that lie out, the mean z, and that once trimmed."""
        lower = self.sums.z[self.is_scored]
        rows = self.rows[:, None, None]
        firsts = self._heaps.edges[:-1].reshape(self.sums.z.shape)[self.is_scored]
        highest = np.add.reduceat(self._heaps.values, firsts.ravel()).reshape(lower.shape)
        left = np.maximum(rows - self.trimmed[self.is_scored, None, None], 1)
        return (
            self.sums.outlying[self.is_scored] / rows[:, 0],
            (lower + highest) / rows,
            lower / left,
        )
