"""The block bootstrap's normal range, which each resample learns from its own normal rows."""

from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.mapping.settings import ScoreSettings
from hettui.engine.moments import TIE, Moments


@dataclass(frozen=True, eq=False)
class Limits:
    """By feature and resample: a value lies out if it is at most `low` or at least `high`."""

    low: Floats
    high: Floats

    def outlying(self, values: Floats) -> Ints:
        """How many of `values` (rows by features) lie out, by feature and resample."""
        lines = np.sort(values.T, axis=1)
        inside = [
            line.searchsorted(high) - line.searchsorted(low, "right")
            for line, low, high in zip(lines, self.low, self.high, strict=True)
        ]
        return len(values) - np.maximum(inside, 0)


def draw_weights(blocks: int, resamples: int, seed: int) -> Ints:
    """By resample and block: how many times the block is drawn."""
    return np.random.default_rng(seed).multinomial(blocks, [1 / blocks] * blocks, resamples)


@np.errstate(over="ignore")  # a limit past the largest number is one that nothing meets
def resampled_limits(normals: list[Moments], weights: Ints, settings: ScoreSettings) -> Limits:
    """`weights` has a column for each of `normals`."""
    counts = np.array([part.count for part in normals])
    parts = np.array([(part.origin, part.offset, part.std) for part in normals])
    low, high = np.zeros((2, parts.shape[2], len(weights)))
    for resample, rows in enumerate(weights * counts):
        if not rows.any():
            continue
        origin, offset, std = _pooled(parts[rows > 0], rows[rows > 0] / rows.sum())
        reach = settings.sigmas * std * (1 - TIE)
        strict = (std == 0) & (not settings.count_constant)
        low[:, resample] = -_first_from(-origin, reach - offset, strict)
        high[:, resample] = _first_from(origin, reach + offset, strict)
    return Limits(low, high)


def _first_from(origin: Floats, distance: Floats, strict: Bools) -> Floats:
    """`origin + distance`, never rounded down, and just past it where `strict`."""
    limit = origin + distance
    return np.where(strict | (limit - origin < distance), np.nextafter(limit, np.inf), limit)


def _pooled(parts: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
    """The origin, offset and standard deviation of parts that make up these shares of a whole."""
    origins, offsets, stds = parts.transpose(1, 0, 2)
    means = origins - origins[0] + offsets
    offset = shares @ means
    spreads = np.concatenate([stds, np.abs(means - offset)])
    scale = np.maximum(spreads.max(axis=0), np.finfo(float).tiny)  # squares would overflow
    return origins[0], offset, scale * np.sqrt(np.tile(shares, 2) @ np.square(spreads / scale))
