"""Which rows each window holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Ints


@dataclass(frozen=True)
class Windows:
    size: int
    slide: int
    count: int

    @classmethod
    def over(cls, rows: int, size: int, slide: int) -> "Windows":
        """Only full windows count, and a file shorter than one is one window."""
        size = min(size, rows)
        return cls(size, slide, (rows - size) // slide + 1)

    @property
    def starts(self) -> Ints:
        return np.arange(self.count) * self.slide

    def rows(self, first: int, stop: int | None = None) -> slice:
        """The rows of window `first`, or of all windows from it up to `stop`."""
        last = first if stop is None else stop - 1
        return slice(first * self.slide, last * self.slide + self.size)

    @property
    def batch(self) -> int:
        """How many of a window's flows are new."""
        return min(self.slide, self.size)

    def batches(self, by_row: NDArray[Any]) -> NDArray[Any]:
        """A line for each window, with the values of its new flows."""
        return by_row[self.size - self.batch :].reshape(self.count, self.batch)

    def holding(self, rows: Ints) -> tuple[Ints, Ints]:
        """For each row, the first window that holds it and the one after the last."""
        first = np.maximum((rows - self.size) // self.slide + 1, 0)
        return first, np.maximum(np.minimum(rows // self.slide + 1, self.count), first)
