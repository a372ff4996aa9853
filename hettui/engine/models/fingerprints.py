"""Hashes by which a model knows its training rows and their near-duplicates, without the rows."""

from dataclasses import dataclass

import numpy as np

from hettui.core.archive import require
from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import Progress
from hettui.engine.duplicates import DuplicateGroups
from hettui.engine.features.encoder import FeatureEncoder
from hettui.engine.near_duplicates import TOLERANCE, near_duplicates
from hettui.flows.table import Flows

_SHIFTS = (0.25, 0.75)  # a number that is near a boundary of one grid is far from the other's
_MULTIPLIER = 0x9E3779B97F4A7C15
_FINEST = 1e-14
_TOLD_APART = 0.95


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """The hash of each training row's cell in two shifted grids: locality-sensitive hashing."""

    width: float
    """Of a cell, on the scale of asinh."""
    hashes: Ints
    """Sorted."""

    def __post_init__(self) -> None:
        require(self.width >= _FINEST / 10, "its fingerprints have no width")
        require(self.hashes.ndim == 1 and len(self.hashes) > 0, "it has no fingerprints")

    @classmethod
    def of(cls, encoder: FeatureEncoder, flows: Flows, rows: Ints) -> "Fingerprints":
        """Of distinct `rows`, in the widest cells that tell apart all but near-duplicates."""
        each = np.arange(len(rows))
        groups = near_duplicates(
            flows.select(rows, "fitted"), DuplicateGroups(each, each), flows.behaviour
        )
        x = encoder.reader(flows)(rows)
        width = TOLERANCE
        while True:
            hashes = np.unique(_hashes(encoder, x, width))
            if len(hashes) >= _TOLD_APART * len(_SHIFTS) * len(groups) or width <= _FINEST:
                return cls(width, hashes)
            width /= 10

    def count_in(self, encoder: FeatureEncoder, flows: Flows, progress: Progress) -> int:
        """How many rows of `flows` are training rows or near-duplicates of them."""
        read = encoder.reader(flows)

        def count(block: slice) -> int:
            hashes = _hashes(encoder, read(block), self.width)
            known: Bools = self.hashes.take(self.hashes.searchsorted(hashes), mode="clip") == hashes
            return int(np.count_nonzero(known.any(axis=0)))

        runner = flows.runner.here
        jobs = [(block,) for block in runner.blocks(len(flows), len(encoder.features))]
        return sum(runner.run(count, jobs, "Looking for training rows", progress))


def _hashes(encoder: FeatureEncoder, x: Floats, width: float) -> Ints:
    """Grids by rows. Model files hold these, so the arithmetic must never change."""
    starts = np.arange(1, len(_SHIFTS) + 1, dtype=np.uint64) * np.uint64(_MULTIPLIER)
    hashes = np.repeat(starts[:, None], len(x), axis=1)
    for feature, line in zip(encoder.features, x.T, strict=True):
        places = line if feature.is_text else np.arcsinh(line) / width
        hashes += np.floor(np.add.outer(_SHIFTS, places)).astype(np.int64).view(np.uint64)
        hashes *= np.uint64(_MULTIPLIER)
        hashes ^= hashes >> np.uint64(32)
    return hashes.view(np.int64)
