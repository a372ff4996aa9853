"""The second pass: how far each attack's rows lie from normal, overall and in context.

A *side* is the normal rows just before an attack row (0, prior) or just after it (1, post).
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import inlined_kernel, kernel
from hettui.engine.mapping.settings import ScoreSettings
from hettui.engine.mapping.survey import Surroundings
from hettui.engine.moments import TIE, Moments
from hettui.flows.labels import NORMAL

# Far past any threshold, and low enough for every sum of z values to stay finite.
_HIGHEST_Z = 1e290
_CHILDREN = 8  # a shallow heap touches few cache lines
_ORIGIN, _OFFSET, _STD = range(3)


class Readable(Protocol):
    """As much of `Flows` as scoring reads."""

    @property
    def features(self) -> tuple[str, ...]: ...
    def labels(self, rows: slice) -> Ints: ...
    def read(self, rows: slice, columns: Sequence[str]) -> Floats: ...


class AttackRows(NamedTuple):
    """A block's cells, and where its scored rows and its normal rows lie."""

    lines: Floats
    rows: Ints
    classes: Ints
    """The scored classes that are here."""
    owners: Ints
    """For each of `rows`, its place in `classes`."""
    normal_rows: Ints
    surroundings: Surroundings


class DeviationSums(NamedTuple):
    """By class, then (for the last two) side, then feature."""

    outlying: Floats
    out_of_context: Floats
    flat: Floats
    """Windows that are empty or all one value. They give z = 0."""
    z: Floats

    @classmethod
    def zeros(cls, classes: int, width: int) -> "DeviationSums":
        return cls(*np.zeros((2, classes, width)), *np.zeros((2, classes, 2, width)))


class Deviations(NamedTuple):
    """What one block holds of `classes`. A z above its floor is listed, and left out of `sums`."""

    classes: Ints
    sums: DeviationSums
    high_z: Floats
    high_cells: Ints
    """Where each of those belongs in `sums.z`, flattened."""


class DeviationTotals:
    """The blocks' deviations added up, with the z values that a trimmed mean drops kept apart."""

    def __init__(self, class_rows: Ints, width: int, settings: ScoreSettings) -> None:
        is_attack = np.arange(len(class_rows)) != NORMAL
        self.is_scored = is_attack & (class_rows >= settings.min_rows)
        self.rows = class_rows[self.is_scored]
        self.sums = DeviationSums.zeros(len(class_rows), width)
        trimmed = np.maximum(np.round(class_rows * settings.trim, 6), 1) * self.is_scored
        self.trimmed = trimmed.astype(np.int64)
        """By class: at least 1 if it is scored, and otherwise 0."""
        self._heaps = _Heaps(self.trimmed, width)
        self._pushed = 0
        self.floors: Floats = np.zeros(self.sums.z.shape)
        """A recent copy of each heap's least, for jobs to hold. These only rise, so any will do."""

    def add(self, block: Deviations | None) -> None:
        """Take in one block's deviations, if it has any."""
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


class _Heaps:
    """A min-heap of the highest z values of each class, side and feature, which make up a cell.

    They lie end to end in `values`, and start full of zeros, as no z is lower.
    """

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


def read_attack_rows(
    flows: Readable, block: slice, is_scored: Bools, surroundings: Surroundings
) -> AttackRows | None:
    """None, without reading the features, if the block has no row of a scored class."""
    labels = flows.labels(block)
    rows = np.flatnonzero(is_scored.take(labels))
    if not len(rows):
        return None
    is_here = np.bincount(labels[rows]) > 0
    return AttackRows(
        lines=flows.read(block, flows.features),
        rows=rows,
        classes=np.flatnonzero(is_here),
        owners=(np.cumsum(is_here) - 1)[labels[rows]],
        normal_rows=np.flatnonzero(labels == NORMAL),
        surroundings=surroundings,
    )


def deviations_in(
    flows: Readable,
    block: slice,
    trimmed: Ints,
    surroundings: Surroundings,
    normal: Moments,
    settings: ScoreSettings,
    floors: Floats,
) -> Deviations | None:
    """One block's part. `trimmed` is how many z values each class drops, or 0 if it is unscored."""
    rows = read_attack_rows(flows, block, trimmed > 0, surroundings)
    if rows is None:
        return None
    found = deviations_of(rows, normal, settings, floors[rows.classes])
    return _thinned(found, trimmed[rows.classes])


def deviations_of(
    block: AttackRows, normal: Moments, settings: ScoreSettings, floors: Floats | None = None
) -> Deviations:
    """The sums behind the point and contextual scores. Without `floors`, no z is kept apart."""
    width = len(block.lines)
    sums = DeviationSums.zeros(len(block.classes), width)
    with np.errstate(over="ignore"):  # a reach past the largest number is one that nothing meets
        reach = np.asarray(lowest_reaching(settings.sigmas * normal.std))
    if not settings.count_constant:
        reach = np.maximum(reach, np.finfo(float).smallest_subnormal)
    room = 0 if floors is None else 2 * width * len(block.rows)
    high_z = np.empty(room)
    high_cells = np.empty(room, np.intp)
    # The surrounding rows join the normal ones, numbered on from the block's last row.
    before, after = block.surroundings
    outside = block.lines.shape[1] + np.arange(len(before) + len(after))
    normal_rows = np.concatenate(
        [outside[: len(before)], block.normal_rows, outside[len(before) :]]
    )
    gaps = len(before) + np.searchsorted(block.normal_rows, block.rows)
    listed = _sum_rows(
        block.lines,
        np.ascontiguousarray(np.concatenate([before, after])),
        normal_rows,
        np.column_stack([block.rows, block.owners, gaps]),
        np.array([normal.origin, normal.offset, reach]),
        settings.context_window,
        float(lowest_reaching(settings.context_sigmas)),
        np.full_like(sums.z, np.inf) if floors is None else floors,
        *sums,
        high_z,
        high_cells,
    )
    return Deviations(block.classes, sums, high_z[:listed].copy(), high_cells[:listed].copy())


def lowest_reaching(level: Floats | float) -> Floats | float:
    """The least value that counts as `level`, since a tie may be off by rounding."""
    return level * (1 - TIE)


def _thinned(found: Deviations, trimmed: Ints) -> Deviations:
    """Until the floors have risen, a block lists far more z values than can be the highest."""
    width = found.sums.z.shape[2]
    if len(found.high_z) <= 4 * width * trimmed.sum():
        return found
    heaps = _Heaps(trimmed, width)
    heaps.offer(found.high_z, found.high_cells, np.arange(len(trimmed)), found.sums.z)
    cells = np.arange(len(heaps.sizes)).repeat(heaps.sizes)
    return found._replace(high_z=heaps.values, high_cells=cells)


@kernel
def _sum_rows(
    lines: Floats,
    outside: Floats,
    normal_rows: Ints,
    attacks: Ints,
    normal: Floats,
    context: int,
    least_z: float,
    floors: Floats,
    outlying: Floats,
    out_of_context: Floats,
    flat: Floats,
    z_sums: Floats,
    high_z: Floats,
    high_cells: Ints,
) -> int:
    """Add each attack row to the sums, list each z above its floor, and count those.

    A line of `attacks` is a row, its class, and how many of `normal_rows` come before it.
    """
    width, rows = lines.shape
    ring = np.empty((2 * context, width))  # the normal rows in use, each copied once
    windows = np.empty((6, width))  # three lines of moments for each side
    copied = 0
    last_gap = -1
    listed = 0
    for attack in range(len(attacks)):
        row = attacks[attack, 0]
        owner = attacks[attack, 1]
        gap = attacks[attack, 2]
        if gap != last_gap:  # rows with no normal row between them share their windows
            start = max(gap - context, 0)
            stop = min(gap + context, len(normal_rows))
            for number in range(max(copied, start), stop):
                source = normal_rows[number]
                cells = lines[:, source] if source < rows else outside[source - rows]
                slot = number % len(ring)
                for at in range(width):
                    ring[slot, at] = cells[at]
            for side in range(2):
                first = gap if side else start
                _window_moments(ring, first, stop if side else gap, windows[3 * side :])
            copied = stop
            last_gap = gap
        for at in range(width):
            value = lines[at, row]
            outlying[owner, at] += abs(value - normal[0, at] - normal[1, at]) >= normal[2, at]
            is_out = True
            for side in range(2):
                apart = value - windows[3 * side + _ORIGIN, at] - windows[3 * side + _OFFSET, at]
                std = windows[3 * side + _STD, at]
                z = abs(apart) / std if std else 0.0
                z = _HIGHEST_Z if z > _HIGHEST_Z else z
                flat[owner, side, at] += std == 0
                is_out &= z >= least_z
                if z > floors[owner, side, at]:
                    high_z[listed] = z
                    high_cells[listed] = (2 * owner + side) * width + at
                    listed += 1
                else:
                    z_sums[owner, side, at] += z
            out_of_context[owner, at] += is_out
    return listed


@inlined_kernel
def _window_moments(ring: Floats, start: int, stop: int, window: Floats) -> None:
    """Each column's moments, as `Moments` has them, over some rows. `std` is 0 over none."""
    size, width = ring.shape
    count = max(stop - start, 1)
    for at in range(width):
        window[_ORIGIN, at] = ring[start % size, at]
        window[_OFFSET, at] = 0.0
        window[_STD, at] = 0.0
    for number in range(start + 1, stop):
        slot = number % size
        for at in range(width):
            window[_OFFSET, at] += ring[slot, at] - window[_ORIGIN, at]
    for at in range(width):
        window[_OFFSET, at] /= count
    for number in range(start, stop):
        slot = number % size
        for at in range(width):
            apart = ring[slot, at] - window[_ORIGIN, at] - window[_OFFSET, at]
            window[_STD, at] += apart * apart
    for at in range(width):
        std = math.sqrt(window[_STD, at] / count)
        if not std < math.inf:  # the sums overflowed, so divide first
            offset = std = 0.0
            for number in range(start, stop):
                offset += (ring[number % size, at] - window[_ORIGIN, at]) / count
            for number in range(start, stop):
                apart = ring[number % size, at] - window[_ORIGIN, at] - offset
                std = math.hypot(std, apart / math.sqrt(count))
            window[_OFFSET, at] = offset
        window[_STD, at] = std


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
    for place in range(len(high_z)):
        z = high_z[place]
        owner = cells[place] // per_class
        cell = cells[place] + (classes[owner] - owner) * per_class
        lower[cell] += min(z, least[cell])
        if z > least[cell]:
            least[cell] = _replace_least(heaps[edges[cell] : edges[cell + 1]], z)


@inlined_kernel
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
