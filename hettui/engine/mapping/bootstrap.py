"""The block bootstrap: sums by block, gathered in the mapping's passes, give every resample.

Each resample learns its normal range from its own normal rows.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import kernel
from hettui.engine.mapping.deviations import AttackRows
from hettui.engine.mapping.rule import ScoreInputs
from hettui.engine.mapping.settings import BootstrapSettings, ScoreSettings
from hettui.engine.moments import TIE, Moments

MOST_CELLS = 10_000_000
"""Resamples × attacks × features. Past this there are fewer resamples, and fewer blocks."""
_TINY = float(np.finfo(float).tiny)


class Cuts(NamedTuple):
    """The bootstrap's blocks that one job's rows lie in."""

    blocks: slice
    edges: Ints
    """Where each starts and the last ends, counted within the job."""


@dataclass(frozen=True, eq=False)
class BlockDraws:
    """Equal blocks of consecutive rows, and how often each resample draws each."""

    settings: BootstrapSettings
    edges: Ints
    weights: Ints
    """By resample and block."""

    @classmethod
    def draw(cls, rows: int, cells: int, settings: BootstrapSettings) -> "BlockDraws":
        """For so many rows, and `cells` attacks × features."""
        room = max(MOST_CELLS // max(cells, 1), 2)
        blocks = min(settings.blocks, rows, room)
        weights = draw_weights(blocks, min(settings.resamples, room), settings.seed)
        return cls(settings, np.arange(blocks + 1) * rows // blocks, weights)

    def cuts(self, job: slice) -> Cuts:
        """How a job's rows fall into blocks."""
        first = int(self.edges.searchsorted(job.start, "right")) - 1
        end = int(self.edges.searchsorted(job.stop))
        edges = self.edges[first : end + 1].clip(job.start, job.stop) - job.start
        return Cuts(slice(first, end), edges)


@dataclass(frozen=True, eq=False)
class Resamples(ScoreInputs):
    """What the scores follow from in each resample, which is every array's first axis."""

    bootstrap: BlockDraws
    rows: Ints
    """By resample and attack. They are 0 in a resample without normal rows."""
    blocks_held: Ints
    """By attack: the blocks that hold any of its rows."""


class NormalRanges(NamedTuple):
    """By feature and resample: a value lies out if it is at most `low` or at least `high`."""

    low: Floats
    high: Floats


class OutlyingCounts(NamedTuple):
    """One job's rows that lie outside the resamples' normal ranges."""

    always: Floats
    """By block, class and feature: those that do in every resample."""
    sometimes: Ints
    """By class, feature and resample: the others, each as often as the resample draws it."""


class BlockTotals:
    """The jobs' sums by block and attack, added up."""

    def __init__(self, bootstrap: BlockDraws, labels: Ints, width: int) -> None:
        resamples, blocks = bootstrap.weights.shape
        self._bootstrap = bootstrap
        self._labels = labels
        self._rows = np.zeros((blocks, len(labels)), np.int64)
        self._z = np.zeros((blocks, len(labels), 2, width))
        self._always = np.zeros((blocks, len(labels), width))
        self._sometimes = np.zeros((len(labels), width, resamples), np.int64)

    def add(
        self, blocks: slice, classes: Ints, rows: Ints, z: Floats, outlying: OutlyingCounts
    ) -> None:
        """Take in one job. `rows` and `z` run over its `blocks`, and then its `classes`."""
        attacks = self._labels.searchsorted(classes)
        self._rows[blocks, attacks] += rows
        self._z[blocks, attacks] += z
        self._always[blocks, attacks] += outlying.always
        for attack, counts in zip(attacks, outlying.sometimes, strict=True):
            self._sometimes[attack] += counts

    def resampled(self, repeats: Ints, normal_rows: Ints) -> Resamples:
        """`repeats` is by block and attack, and `normal_rows` by block."""
        weights = self._bootstrap.weights
        rows = weights @ self._rows
        divisor = np.maximum(rows, 1)
        outlying = np.tensordot(weights, self._always, 1) + self._sometimes.transpose(2, 0, 1)
        return Resamples(
            outlying_share=outlying / divisor[..., None],
            mean_z=np.tensordot(weights, self._z, 1) / divisor[..., None, None],
            repetition=weights @ repeats / divisor,
            bootstrap=self._bootstrap,
            rows=rows * (weights @ normal_rows > 0)[:, None],
            blocks_held=np.count_nonzero(self._rows, axis=0),
        )


def draw_weights(blocks: int, resamples: int, seed: int) -> Ints:
    """By resample and block: how many times the block is drawn."""
    return np.random.default_rng(seed).multinomial(blocks, [1 / blocks] * blocks, resamples)


@np.errstate(over="ignore", invalid="ignore")  # nothing meets a limit past the largest number
def resampled_ranges(
    normals: list[Moments], weights: Ints, settings: ScoreSettings
) -> NormalRanges:
    """`weights` has a column for each of `normals`."""
    rows = weights * [part.count for part in normals]
    shares = rows / np.maximum(rows.sum(axis=1, keepdims=True), 1)
    parts = np.array([(part.origin, part.offset, part.std) for part in normals])
    origin, offset, std = pooled = np.zeros((3, len(weights), parts.shape[2]))
    _pool(parts, shares, pooled)
    reach = settings.sigmas * std * (1 - TIE)
    strict = (std == 0) & (not settings.count_constant)
    low = -_first_from(-origin, reach - offset, strict)
    high = _first_from(origin, reach + offset, strict)
    return NormalRanges(np.ascontiguousarray(low.T), np.ascontiguousarray(high.T))


def count_outlying(block: AttackRows, ranges: NormalRanges, times: Ints) -> OutlyingCounts:
    """`times` is by block and resample: how often the block is drawn."""
    width, resamples = ranges.low.shape
    always = np.zeros((len(times), len(block.classes), width))
    sometimes = np.zeros((len(block.classes), width, resamples), np.int32)
    low, high = ranges
    bounds = np.column_stack([low.min(axis=1), low.max(axis=1), high.min(axis=1), high.max(axis=1)])
    _count_outlying(
        block.lines,
        np.column_stack([block.rows, block.owners, block.blocks]),
        low,
        high,
        bounds,
        np.ascontiguousarray(times, np.int32),
        always,
        sometimes,
    )
    return OutlyingCounts(always, sometimes)


def _first_from(origin: Floats, distance: Floats, strict: Bools) -> Floats:
    """`origin + distance`, never rounded down, and just past it where `strict`."""
    limit = origin + distance
    return np.where(strict | (limit - origin < distance), np.nextafter(limit, np.inf), limit)


@kernel
def _pool(parts: Floats, shares: Floats, pooled: Floats) -> None:
    """Each resample's origin, offset and standard deviation, from its shares of the parts."""
    width = parts.shape[2]
    scale = np.empty(width)  # the largest spread, since squares would overflow
    for resample in range(len(shares)):
        own = shares[resample]
        origin = pooled[0, resample]
        offset = pooled[1, resample]
        std = pooled[2, resample]
        first = 0
        while first < len(own) - 1 and own[first] == 0:
            first += 1
        for at in range(width):
            origin[at] = parts[first, 0, at]
            scale[at] = _TINY
        for step in range(3):
            for part in range(len(own)):
                if own[part] == 0:
                    continue
                for at in range(width):
                    mean = parts[part, 0, at] - origin[at] + parts[part, 1, at]
                    if step == 0:
                        offset[at] += own[part] * mean
                    elif step == 1:
                        scale[at] = max(scale[at], parts[part, 2, at], abs(mean - offset[at]))
                    else:
                        within = parts[part, 2, at] / scale[at]
                        between = (mean - offset[at]) / scale[at]
                        std[at] += own[part] * (within * within + between * between)
        for at in range(width):
            std[at] = scale[at] * math.sqrt(std[at])


@kernel
def _count_outlying(
    lines: Floats,
    attacks: Ints,
    low: Floats,
    high: Floats,
    bounds: Floats,
    times: Ints,
    always: Floats,
    sometimes: Ints,
) -> None:
    """A line of `attacks` is a row, its class and its block.

    The resamples' limits lie close together, so few values have to be tried against each.
    """
    last = len(attacks) - 1
    for at in range(len(lines)):
        line = lines[at]
        least_low = bounds[at, 0]
        most_low = bounds[at, 1]
        least_high = bounds[at, 2]
        most_high = bounds[at, 3]
        alike = 0
        for attack in range(len(attacks)):
            value = line[attacks[attack, 0]]
            if most_low < value < least_high:
                continue
            owner = attacks[attack, 1]
            block = attacks[attack, 2]
            if value <= least_low or value >= most_high:
                always[block, owner, at] += 1
                continue
            alike += 1  # a flood's equal values are tried once
            if (
                attack < last
                and line[attacks[attack + 1, 0]] == value
                and attacks[attack + 1, 1] == owner
                and attacks[attack + 1, 2] == block
            ):
                continue
            for resample in range(low.shape[1]):
                is_out = (value <= low[at, resample]) | (value >= high[at, resample])
                sometimes[owner, at, resample] += is_out * alike * times[block, resample]
            alike = 0
