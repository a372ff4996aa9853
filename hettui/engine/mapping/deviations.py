"""The second pass: how far each attack's rows lie from normal, overall and in context.

A *side* is the normal rows just before an attack row (0, prior) or just after it (1, post).
"""

import math
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import inlined_kernel, kernel
from hettui.engine.mapping.settings import ScoreSettings
from hettui.engine.mapping.survey import Surroundings
from hettui.engine.moments import TIE, Moments
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

# Far past any threshold, and low enough for every sum of z values to stay finite.
_HIGHEST_Z = 1e290
_CHILDREN = 8  # a shallow heap touches few cache lines
_LANES = 16  # loops over a multiple of this run wholly in vector instructions
_ORIGIN, _OFFSET, _STD = range(3)


class AttackRows(NamedTuple):
    """A block's cells, and where its scored rows and its normal rows lie."""

    lines: Floats
    rows: Ints
    classes: Ints
    """The scored classes that are here."""
    owners: Ints
    """For each of `rows`, its place in `classes`."""
    blocks: Ints
    """For each of `rows`, which of the job's bootstrap blocks it is in."""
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
        """The sums of no rows."""
        return cls(*np.zeros((2, classes, width)), *np.zeros((2, classes, 2, width)))


class Deviations(NamedTuple):
    """What one block holds of `classes`. A z above its floor is listed, and left out of `sums`."""

    classes: Ints
    sums: DeviationSums
    high_z: Floats
    high_cells: Ints
    """Where each of those belongs in `sums.z`, flattened."""
    group_z: Floats
    """The whole sums of z, by group, side and feature."""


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

    def add(self, block: Deviations) -> None:
        """Take in one block's deviations."""
        if len(block.classes):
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
    flows: Flows, block: slice, edges: Ints, is_scored: Bools, surroundings: Surroundings
) -> AttackRows:
    """One job's rows, whose bootstrap blocks lie between `edges`."""
    labels = flows.labels(block)
    rows = np.flatnonzero(is_scored.take(labels))
    is_here = np.bincount(labels[rows]) > 0
    return AttackRows(
        lines=flows.read(block, flows.features),
        rows=rows,
        classes=np.flatnonzero(is_here),
        owners=(np.cumsum(is_here) - 1)[labels[rows]],
        blocks=np.arange(len(edges) - 1).repeat(np.diff(rows.searchsorted(edges))),
        normal_rows=np.flatnonzero(labels == NORMAL),
        surroundings=surroundings,
    )


def deviations_of(
    block: AttackRows,
    normal: Moments,
    settings: ScoreSettings,
    floors: Floats | None = None,
    *,
    groups: tuple[Ints, int] | None = None,
    are_normal: bool = False,
) -> Deviations:
    """The sums behind the point and contextual scores. Without `floors`, no z is kept apart.

    `groups` is each row's line of `group_z`, and how many lines there are. Rows that `are_normal`
    are left out of their own windows.
    """
    width = len(block.lines)
    sums = DeviationSums.zeros(len(block.classes), width)
    numbers, count = groups or (block.owners, len(block.classes))
    group_z = np.zeros((count, 2, width))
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
        np.column_stack([block.rows, block.owners, numbers, gaps]),
        np.array([normal.origin, normal.offset, _reach(normal, settings)]),
        settings.context_window,
        int(are_normal),
        float(lowest_reaching(settings.context_sigmas)),
        np.full_like(sums.z, np.inf) if floors is None else floors,
        *sums,
        high_z,
        high_cells,
        group_z,
    )
    high = (high_z[:listed].copy(), high_cells[:listed].copy())
    return Deviations(block.classes, sums, *high, group_z)


def deviations_of_normal(
    block: AttackRows, ranks: Ints, normal: Moments, settings: ScoreSettings
) -> Floats:
    """For the normal rows of these rising `ranks`: whether each lies out, its prior and post z."""
    rows = block.normal_rows[ranks]
    alone = np.arange(len(rows))
    chosen = block._replace(rows=rows, classes=alone[:1], owners=0 * alone)
    z = deviations_of(chosen, normal, settings, groups=(alone, len(rows)), are_normal=True).group_z
    with np.errstate(over="ignore"):
        apart = block.lines.T[rows] - normal.origin - normal.offset
    is_outlying = np.abs(apart) >= _reach(normal, settings)
    return np.concatenate([is_outlying[:, None], z], axis=1)


@np.errstate(over="ignore")  # a reach past the largest number is one that nothing meets
def _reach(normal: Moments, settings: ScoreSettings) -> Floats:
    """How far from the normal mean a value has to be to lie out."""
    least = 0 if settings.count_constant else np.finfo(float).smallest_subnormal
    return np.maximum(lowest_reaching(settings.sigmas * normal.std), least)


def lowest_reaching(level: Floats | float) -> Floats | float:
    """The least value that counts as `level`, since a tie may be off by rounding."""
    return level * (1 - TIE)


def thinned(found: Deviations, trimmed: Ints) -> Deviations:
    """`found`, listing only the z values that may be among each class's `trimmed` highest.

    Until the floors have risen, a block lists far more.
    """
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
    skipped: int,
    least_z: float,
    floors: Floats,
    outlying: Floats,
    out_of_context: Floats,
    flat: Floats,
    z_sums: Floats,
    high_z: Floats,
    high_cells: Ints,
    group_z: Floats,
) -> int:
    """Add each attack row to the sums, list each z above its floor, and count those.

    A line of `attacks` is a row, its class, its group, and how many of `normal_rows` come before
    it. `skipped` is 1 if it is the next of those itself.
    """
    width, rows = lines.shape
    padded = -(-width // _LANES) * _LANES
    ring = np.zeros((2 * context + skipped, padded))  # the normal rows in use, each copied once
    windows = np.empty((6, padded))  # three lines of moments for each side
    values = np.empty(width)
    both_z = np.empty((2, width))
    copied = 0
    last_gap = -1
    listed = 0
    for attack in range(len(attacks)):
        row = attacks[attack, 0]
        owner = attacks[attack, 1]
        group = attacks[attack, 2]
        gap = attacks[attack, 3]
        if gap != last_gap:  # rows with no normal row between them share their windows
            start = max(gap - context, 0)
            stop = min(gap + skipped + context, len(normal_rows))
            for number in range(max(copied, start), stop):
                source = normal_rows[number]
                cells = lines[:, source] if source < rows else outside[source - rows]
                slot = number % len(ring)
                for at in range(width):
                    ring[slot, at] = cells[at]
            for side in range(2):
                first = gap + skipped if side else start
                _window_moments(ring, first, stop if side else gap, windows[3 * side :])
            copied = stop
            last_gap = gap
        # Short loops without branches, which compile to vector instructions.
        for at in range(width):
            values[at] = lines[at, row]
        for at in range(width):
            outlying[owner, at] += abs(values[at] - normal[0, at] - normal[1, at]) >= normal[2, at]
        for side in range(2):
            origin = windows[3 * side + _ORIGIN]
            offset = windows[3 * side + _OFFSET]
            std = windows[3 * side + _STD]
            z = both_z[side]
            for at in range(width):
                ratio = abs(values[at] - origin[at] - offset[at]) / std[at]
                ratio = _HIGHEST_Z if ratio > _HIGHEST_Z else ratio
                z[at] = ratio if std[at] else 0.0
            for at in range(width):
                flat[owner, side, at] += std[at] == 0
            for at in range(width):
                group_z[group, side, at] += z[at]
            high = 0
            for at in range(width):
                is_high = z[at] > floors[owner, side, at]
                z_sums[owner, side, at] += 0.0 if is_high else z[at]
                high += is_high
            if high:
                for at in range(width):
                    if z[at] > floors[owner, side, at]:
                        high_z[listed] = z[at]
                        high_cells[listed] = (2 * owner + side) * width + at
                        listed += 1
        for at in range(width):
            out_of_context[owner, at] += (both_z[0, at] >= least_z) & (both_z[1, at] >= least_z)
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
