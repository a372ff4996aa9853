"""All that the detector remembers of past flows. Its size depends on the columns alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.engine.detect.recipe import NEIGHBOURS
from hettui.engine.detect.tables import COUNTER, LEVEL, WAYS, Table
from hettui.engine.detect.tokens import TOKENS, Tokens

Counts = NDArray[np.int32]

MOMENTS = np.dtype([("weight", np.float64), ("sum", np.float64), ("squares", np.float64)])
TOTALS = np.dtype(
    [
        ("flows", np.int64),
        ("shapes", np.int64),  # how many shapes `counts` holds
        ("columns", np.int64),  # how many columns have held anything
        ("neighbours", np.int64),  # how many flows have entered the ring
    ]
)


class Memory(NamedTuple):
    totals: Table
    moments: Table
    """Of surprise among all shapes, and of surprise among neighbours."""
    counts: Counts
    """By column and token, the shapes that had it."""
    near: Counts
    """The same for the flows in `ring`."""
    ring: Tokens
    shapes: Table
    talks: Table
    """Flows by source, destination and service."""
    spreads: Table
    """New talks by two of those three."""
    averages: Table

    @classmethod
    def empty(cls, columns: int) -> "Memory":
        return cls(
            np.zeros(1, TOTALS),
            np.zeros(2, MOMENTS),
            np.zeros((columns, TOKENS), np.int32),
            np.zeros((columns, TOKENS), np.int32),
            np.zeros((NEIGHBOURS, columns), np.uint16),
            np.zeros(1 << 16, COUNTER),
            np.zeros(1 << 15, COUNTER),
            np.zeros(1 << 15, COUNTER),
            np.zeros(1 << 15, LEVEL),
        )

    def widened(self, columns: int) -> "Memory":
        """With so many more columns, in which every flow so far had a missing value."""
        counts = np.pad(self.counts, ((0, columns), (0, 0)))
        counts[-columns:, 0] = self.totals["shapes"][0]
        near = np.pad(self.near, ((0, columns), (0, 0)))
        near[-columns:, 0] = min(self.totals["neighbours"][0], NEIGHBOURS)
        ring = np.pad(self.ring, ((0, 0), (0, columns)))
        return self._replace(counts=counts, near=near, ring=ring)


class Norm(NamedTuple):
    """What a baseline tells the scorer. With no flows, there is no baseline."""

    flows: float
    bits: Counts
    """By column and token, its surprise."""
    mean: float
    spread: float
    peaks: Table
    """By key, the highest that its counter went."""

    @classmethod
    def none(cls) -> "Norm":
        return cls(0.0, np.zeros((0, TOKENS), np.int32), 0.0, 1.0, np.zeros(WAYS, LEVEL))
