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
    def of(cls, lines: Floats, counted: Bools | None = None, first: int = 0) -> "Moments":
        """Of each line, or of its `counted` places, which begin at `first`."""
        counted = np.ones(lines.shape[1], bool) if counted is None else counted
        count = int(np.count_nonzero(counted))
        origin, offset, std = np.zeros((3, len(lines)))
        if count:
            origin[:] = lines[:, first + counted.argmax()]
            _sum_lines(np.ascontiguousarray(lines), first, counted, origin, offset, std)
        # Where sums overflow, divide first: NetFlow sets hold rates near 1e300.
        with np.errstate(over="ignore", invalid="ignore"):  # left to `require_measured`
            for at in np.flatnonzero(~np.isfinite(std)):
                apart = lines[at, first + np.flatnonzero(counted)] - origin[at]
                offset[at] = np.sum(apart / count)
                std[at] = np.hypot.reduce((apart - offset[at]) / math.sqrt(count), initial=0)
        return cls(count, origin, offset, std)

    def __add__(self, other: "Moments") -> "Moments":
        """The moments of both, by Chan's pairwise update."""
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
        """Each feature's mean."""
        return self.origin + self.offset

    def of_features(self, chosen: Ints) -> "Moments":
        """The moments of some of the features."""
        return Moments(self.count, self.origin[chosen], self.offset[chosen], self.std[chosen])


def require_measured(features: Sequence[str], *figures: Floats) -> None:
    """Refuse a feature whose values' differences overflowed. Features run along the last axis."""
    for figure in figures:
        if len(lost := np.nonzero(~np.isfinite(figure))[-1]):
            cause = f"{features[lost[0]]} has values over 1.8e308 apart, too far to measure"
            raise InputError(cause, "Leave it out with --exclude, or scale it down")


@summing_kernel
def _sum_lines(
    lines: Floats, first: int, counted: Bools, origin: Floats, offset: Floats, std: Floats
) -> None:
    """The two-pass algorithm."""
    count = 0
    for place in range(len(counted)):
        count += counted[place]
    for at in range(len(lines)):
        line = lines[at, first:]
        start = origin[at]
        total = 0.0
        for place in range(len(counted)):
            total += _apart(line[place], start, 0.0) if counted[place] else 0.0
        mean = total / count
        squares = 0.0
        for place in range(len(counted)):
            apart = _apart(line[place], start, mean) if counted[place] else 0.0
            squares += apart * apart
        offset[at] = mean
        std[at] = math.sqrt(squares / count)


@kernel
def _apart(value: float, origin: float, offset: float) -> float:
    """In a kernel of its own, so that the two subtractions are never reordered."""
    return value - origin - offset
