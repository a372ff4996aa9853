"""Collective mode as the paper words it: noise never enters the normal window.

Each batch then depends on the flags before it, so this pass runs in order. The window is a set
of slots, and each flow's neighbour count is kept up to date as flows come and go.
"""

from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import inlined_kernel, kernel
from hettui.core.progress import Progress
from hettui.engine.replay.dbscan import squared_radius
from hettui.engine.replay.settings import Density
from hettui.engine.replay.sliding import WindowLayout, window_noise
from hettui.engine.replay.space import FeatureSpace
from hettui.flows.table import Flows

_PAIRS_PER_CALL = 20_000_000


class _Ring(NamedTuple):
    slots: Floats
    """A column per flow, in use from `ends[0]` up to `ends[1]`."""
    neighbours: Ints
    """Each flow counts itself, so 0 marks a free slot."""
    ends: Ints
    room: int


def strict_noise(
    flows: Flows, windows: WindowLayout, space: FeatureSpace, density: Density, progress: Progress
) -> Bools:
    """Whether each flow was noise when it arrived. The first window arrives all at once."""
    noise = np.zeros(windows.rows(0, windows.count).stop, bool)
    seed = space.points(flows, windows.rows(0))
    noise[: windows.size] = window_noise(seed, density)
    if windows.count == 1:
        return noise

    size = windows.size
    radius2 = squared_radius(density.eps)
    slots = np.zeros((seed.shape[1], size))
    ends = np.zeros(2, np.int64)
    ring = _Ring(slots, np.zeros(size, np.int32), ends, size - windows.slide)
    normal = np.ascontiguousarray(seed[~noise[:size]])
    # With minPts 1 nothing is noise, so this just lets the seed in.
    _admit(normal, ring, radius2, 1, 1, np.empty(len(normal), bool))
    step = windows.slide * max(_PAIRS_PER_CALL // (windows.size * windows.slide), 1)
    for start in range(windows.size, len(noise), step):
        progress("Replaying", start, len(noise))
        rows = slice(start, min(start + step, len(noise)))
        points = np.ascontiguousarray(space.points(flows, rows))
        _admit(points, ring, radius2, density.min_pts, windows.slide, noise[rows])
    return noise


@kernel
def _admit(
    points: Floats, ring: _Ring, radius2: float, min_pts: int, batch: int, noise: Bools
) -> None:
    """Judge `points` a batch at a time, and keep the latest that are not noise."""
    slots, neighbours, ends, room = ring
    size = len(neighbours)
    distance2 = np.empty(size)
    oldest = ends[0]
    newest = ends[1]
    for start in range(0, len(points), batch):
        for new in range(batch):
            slot = (newest + new) % size
            _put(slots, slot, points[start + new])
            _measure(slots, slot, distance2)
            neighbours[slot] = 1 + _tell_neighbours(neighbours, distance2, radius2, 1)
        for new in range(batch):
            slot = (newest + new) % size
            noise[start + new] = neighbours[slot] < min_pts
            if 1 < neighbours[slot] < min_pts:
                _measure(slots, slot, distance2)
                cores = 0
                for other in range(size):
                    cores += (distance2[other] <= radius2) & (neighbours[other] >= min_pts)
                noise[start + new] = cores == 0
        arrived = newest
        for new in range(batch):
            slot = (arrived + new) % size
            if noise[start + new]:
                _evict(slots, neighbours, slot, distance2, radius2)
                continue
            if slot != newest % size:  # close the gap that noise left
                _put(slots, newest % size, slots[:, slot])
                neighbours[newest % size] = neighbours[slot]
                neighbours[slot] = 0
            newest += 1
        while newest - oldest > room:
            _evict(slots, neighbours, oldest % size, distance2, radius2)
            oldest += 1
    ends[0] = oldest
    ends[1] = newest


@inlined_kernel
def _put(slots: Floats, slot: int, point: Floats) -> None:
    for feature in range(len(point)):
        slots[feature, slot] = point[feature]


@kernel
def _evict(slots: Floats, neighbours: Ints, slot: int, distance2: Floats, radius2: float) -> None:
    alone = neighbours[slot] == 1
    neighbours[slot] = 0
    if not alone:
        _measure(slots, slot, distance2)
        _tell_neighbours(neighbours, distance2, radius2, -1)


@kernel
def _measure(slots: Floats, slot: int, distance2: Floats) -> None:
    distance2[:] = 0
    for feature in range(len(slots)):
        own = slots[feature, slot]
        for other in range(len(distance2)):
            distance2[other] += (slots[feature, other] - own) ** 2


@kernel
def _tell_neighbours(neighbours: Ints, distance2: Floats, radius2: float, change: int) -> int:
    """Add `change` to the count of every flow within eps, and return how many there are."""
    found = 0
    for other in range(len(neighbours)):
        near = (distance2[other] <= radius2) & (neighbours[other] > 0)
        neighbours[other] += change * near
        found += near
    return found
