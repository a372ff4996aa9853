"""`Sample`: a bounded, uniform sample of the flows that no behaviour flags."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.hashing import Hashes, joined
from hettui.engine.detect.network import Groups
from hettui.engine.detect.outliers.bins import Bins

SAMPLE_FLOWS = 30_000


def is_drawn(rows: Ints, among: int) -> Bools:
    """Which rows are in a sample of so many. As they grow, it only loses rows that it had."""
    if among <= SAMPLE_FLOWS:
        return np.ones(len(rows), bool)
    draws = joined(rows.astype(np.int64), 1) & 0xFFFFFFFF
    return draws < SAMPLE_FLOWS / among * 2**32  # type: ignore[no-any-return]


class Sample(NamedTuple):
    """Some connections, in order. The last axis of each array is theirs."""

    rows: Ints
    conversations: Hashes
    sources: Hashes
    kinds: Ints
    bins: Bins

    @classmethod
    def empty(cls, columns: int) -> Self:
        """With no connection in it."""
        wide = np.zeros(0, np.int64)
        return cls(wide, wide, wide, np.zeros(0, np.int32), np.zeros((columns, 0), np.uint16))

    def where(self, holds: Bools) -> "Sample":
        """Only those for which this holds."""
        return Sample._make(np.compress(holds, field, axis=-1) for field in self)

    def then(self, later: "Sample") -> "Sample":
        """These, and then those."""
        pairs: Iterable[Any] = zip(self, later, strict=True)
        return Sample._make(np.concatenate(pair, axis=-1) for pair in pairs)

    def weights(self, damping: float, has_hosts: bool) -> Floats:
        """Repeats of a signature, and then a conversation's flows, weigh less than their number."""
        signatures = np.zeros(len(self.rows), np.int64)
        for line in self.bins:
            signatures = signatures * 0x9E3779B97F4A7C1 + line
        repeats: Floats = Groups(signatures).size().astype(float)
        if not has_hosts:  # no behaviour has taken the floods out, so each signature counts once
            return 1 / repeats
        weights: Floats = repeats**-damping
        weights *= np.maximum(Groups(self.conversations).total(weights), 1) ** -damping
        return weights
