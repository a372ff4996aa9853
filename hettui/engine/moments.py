"""Means and population standard deviations that merge, and that survive extreme values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.errors import InputError
from hettui.core.kernels import kernel, summing_kernel

TIE = 1e-13
"""Values this close, relatively, are equal but for rounding. Ties then fall as on paper."""


@dataclass(frozen=True, eq=False)
class Moments:
    """The mean is `origin + offset`, where `origin` is one of the values.

    Measuring from a value keeps a timestamp's last digits, and makes `std` exactly 0 when, and
    only when, the values are all equal.
    """

    count: int
    origin: Floats
    offset: Floats
    std: Floats

    @classmethod
    def of(cls, lines: Floats, counted: Bools | None = None) -> "Moments":
        """Of each line, or of its `counted` places."""
        counted = np.ones(lines.shape[1], bool) if counted is None else counted
        found = np.zeros((3, len(lines)))
        if count := int(np.count_nonzero(counted)):
            _of_lines(lines, counted, int(counted.argmax()), count, found)
        return cls(count, *found)

    def __add__(self, other: "Moments") -> "Moments":
        if not (self.count and other.count):
            return self if self.count else other
        count = self.count + other.count
        ours = self.count / count
        theirs = other.count / count
        with np.errstate(over="ignore", invalid="ignore"):  # left to `require_measured`
            apart = (other.origin - self.origin + other.offset) - self.offset
            within = np.hypot(np.sqrt(ours) * self.std, np.sqrt(theirs) * other.std)
            std = np.hypot(within, np.sqrt(ours * theirs) * apart)
            return Moments(count, self.origin, self.offset + theirs * apart, std)

    @property
    def mean(self) -> Floats:
        return self.origin + self.offset

    def of_features(self, chosen: Ints) -> "Moments":
        return Moments(self.count, self.origin[chosen], self.offset[chosen], self.std[chosen])


def require_measured(features: Sequence[str], *figures: Floats) -> None:
    """Refuse a feature whose values' differences overflowed. Features run along the last axis."""
    for figure in figures:
        if len(lost := np.nonzero(~np.isfinite(figure))[-1]):
            cause = f"{features[lost[0]]} has values over 1.8e308 apart, too far to measure"
            raise InputError(cause, "Leave it out with --exclude, or scale it down")


@summing_kernel
def _of_lines(lines: Floats, counted: Bools, first: int, count: int, found: Floats) -> None:
    for at in range(len(lines)):
        line = lines[at]
        origin = lines[at, first]
        total = 0.0
        squares = 0.0
        for place in range(len(line)):
            total += _apart(line[place], origin, 0.0) if counted[place] else 0.0
        offset = total / count
        for place in range(len(line)):
            squares += _apart(line[place], origin, offset) ** 2 if counted[place] else 0.0
        std = math.sqrt(squares / count)
        if not std < math.inf:
            offset, std = _of_huge(line, counted, origin, count)
        found[0, at] = origin
        found[1, at] = offset
        found[2, at] = std


@kernel
def of_window(rows: Floats, origin: Floats, offset: Floats, std: Floats) -> None:
    """Write the moments of each column of a few rows. They are 0 where there are no rows."""
    count, width = rows.shape
    for at in range(width):
        origin[at] = rows[0, at] if count else 0.0
        offset[at] = 0.0
        std[at] = 0.0
    for row in range(1, count):
        for at in range(width):
            offset[at] += rows[row, at] - origin[at]
    for at in range(width):
        offset[at] /= max(count, 1)
    for row in range(count):
        for at in range(width):
            std[at] += _apart(rows[row, at], origin[at], offset[at]) ** 2
    overflowed = False
    for at in range(width):
        std[at] = math.sqrt(std[at] / max(count, 1))
        overflowed |= not std[at] < math.inf
    for at in range(width * overflowed):
        if not std[at] < math.inf:
            offset[at], std[at] = _of_huge(rows[:, at], None, origin[at], count)


@kernel
def _apart(value: float, origin: float, offset: float) -> float:
    """In a kernel of its own, so that the two subtractions are never reordered."""
    return value - origin - offset


@kernel
def _of_huge(line: Floats, counted: Bools | None, origin: float, count: int) -> tuple[float, float]:
    """The offset and deviation, slowly, where sums overflow: NetFlow sets hold rates near 1e300."""
    offset = std = 0.0
    for place in range(len(line)):
        if counted is None or counted[place]:
            offset += (line[place] - origin) / count
    for place in range(len(line)):
        if counted is None or counted[place]:
            std = math.hypot(std, _apart(line[place], origin, offset) / math.sqrt(count))
    return offset, std
