"""The passes behind `firmness`: sums by block, from which each bootstrap resample follows.

Each resample learns its normal range from its own normal rows. The same passes try the other
settings of the sensitivity analysis.
"""

from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import Progress
from hettui.engine.mapping.deviations import deviations_of, read_attack_rows
from hettui.engine.mapping.measures import Measures
from hettui.engine.mapping.settings import FirmnessSettings, ScoreSettings
from hettui.engine.mapping.survey import Surroundings, block_repeats, merge_surveys, survey_block
from hettui.engine.moments import TIE, Moments
from hettui.flows.table import Flows

FACTORS = (0.5, 0.75, 1.0, 1.5, 2.0)
"""The multiples of each setting that the sensitivity view tries."""
AS_SET = FACTORS.index(1.0)
VARIED = ("sigmas", "collective_window", "context_window")


@dataclass(eq=False)
class CaseSums:
    """Sums over each attack's rows, by case (a resample or a factor), then attack."""

    rows: Floats
    outlying: Floats
    z: Floats
    repeats: Floats

    @classmethod
    def zeros(cls, cases: int, attacks: int, width: int) -> "CaseSums":
        return cls(*(np.zeros((cases, attacks, *rest)) for rest in [(), (width,), (2, width), ()]))

    def means(self) -> tuple[Floats, Floats, Floats]:
        """The share of outlying rows, the mean z and the collective score."""
        rows = np.maximum(self.rows, 1)
        return self.outlying / rows[..., None], self.z / rows[..., None, None], self.repeats / rows


@dataclass(frozen=True, eq=False)
class FirmnessSums:
    """The sums for each bootstrap resample, and for each factor on the settings."""

    resampled: CaseSums
    varied: CaseSums
    has_normal: Bools
    """By resample."""
    blocks_held: Ints
    """By attack: the blocks that hold any of its rows."""


@dataclass(frozen=True, eq=False)
class _ClassSums:
    """One class in one piece. But for `resampled_outlying`, arrays run over the factors."""

    rows: int
    outlying: Floats
    z: Floats
    repeats: Ints
    resampled_outlying: Ints


@dataclass(frozen=True, eq=False)
class NormalRanges:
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


def scaled(settings: FirmnessSettings, name: str, factor: float) -> FirmnessSettings:
    """The settings with one of `VARIED` multiplied. The paper's 2σ serves two scores."""
    if name == "sigmas":
        both = {key: factor * getattr(settings, key) for key in ("sigmas", "context_sigmas")}
        return replace(settings, **both)
    spec = next(spec for spec in ScoreSettings.specs() if spec.name == name)
    size: Any = int(np.clip(round(factor * getattr(settings, name)), spec.least, spec.most))
    return replace(settings, **{name: size})


def sum_by_block(
    flows: Flows, measures: Measures, settings: FirmnessSettings, progress: Progress
) -> FirmnessSums:
    """Two passes, which serve every resample of the block bootstrap and every factor."""
    measures.require_room(settings.resamples, "--resamples")
    width = len(flows.features)
    attacks = len(measures.attacks)
    pieces, block_of_piece = _pieces(flows, settings.blocks)
    blocks = block_of_piece[-1] + 1
    weights = draw_weights(blocks, settings.resamples, settings.seed)[:, block_of_piece]

    # Each varied setting moves a sum of its own, so one trial can try a factor on all three.
    trials = [reduce(partial(scaled, factor=factor), VARIED, settings) for factor in FACTORS]
    widest = trials[-1]
    jobs: list[tuple[Any, ...]] = [(flows, piece, widest) for piece in pieces]
    surveys = list(flows.runner.run(survey_block, jobs, "Resampling normal", progress))
    ranges = resampled_ranges([survey.normal for survey in surveys], weights, settings)
    surroundings = merge_surveys(surveys, widest.context_window).surroundings

    is_scored = np.isin(np.arange(len(flows.classes.names)), measures.labels)
    jobs = [
        (flows, piece, is_scored, around, measures.normal, ranges, trials)
        for piece, around in zip(pieces, surroundings, strict=True)
    ]
    resampled = CaseSums.zeros(settings.resamples, attacks, width)
    varied = CaseSums.zeros(len(FACTORS), attacks, width)
    held = np.zeros((attacks, blocks), bool)
    for piece, found in enumerate(
        flows.runner.run(_sum_piece, jobs, "Resampling attacks", progress)
    ):
        for label, own in found.items():
            attack = int(np.searchsorted(measures.labels, label))
            _add(varied, resampled, attack, own, weights[:, piece])
            held[attack, block_of_piece[piece]] = True
    has_normal = weights @ [survey.normal.count for survey in surveys] > 0
    return FirmnessSums(resampled, varied, has_normal, held.sum(axis=1))


def draw_weights(blocks: int, resamples: int, seed: int) -> Ints:
    """By resample and block: how many times the block is drawn."""
    return np.random.default_rng(seed).multinomial(blocks, [1 / blocks] * blocks, resamples)


@np.errstate(over="ignore")  # a limit past the largest number is one that nothing meets
def resampled_ranges(
    normals: list[Moments], weights: Ints, settings: ScoreSettings
) -> NormalRanges:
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
    return NormalRanges(low, high)


def _pieces(flows: Flows, blocks: int) -> tuple[list[slice], list[int]]:
    """The bootstrap's blocks, cut to the size that a pass may hold, and the block of each piece."""
    blocks = min(blocks, len(flows))
    most = flows.runner.rows_per_block(len(flows.features))
    edges = [block * len(flows) // blocks for block in range(blocks + 1)]
    found = [
        (slice(start, min(start + most, end)), block)
        for block, (first, end) in enumerate(pairwise(edges))
        for start in range(first, end, most)
    ]
    return [piece for piece, _ in found], [block for _, block in found]


def _sum_piece(
    flows: Flows,
    piece: slice,
    is_scored: Bools,
    around: Surroundings,
    normal: Moments,
    ranges: NormalRanges,
    trials: list[FirmnessSettings],
) -> dict[int, _ClassSums]:
    rows = read_attack_rows(flows, piece, is_scored, around)
    if rows is None:
        return {}
    sums = [deviations_of(rows, normal, trial).sums for trial in trials]
    outlying = np.array([one.outlying for one in sums])
    z = np.array([one.z for one in sums])
    repeats = np.array([block_repeats(flows, piece, trial.collective_window) for trial in trials])
    ends = np.bincount(rows.owners).cumsum()
    by_class = np.split(rows.lines.T[rows.rows[np.argsort(rows.owners, kind="stable")]], ends[:-1])
    return {
        label: _ClassSums(
            len(values),
            outlying[:, place],
            z[:, place],
            repeats[:, label],
            ranges.outlying(values).T,
        )
        for place, (label, values) in enumerate(zip(rows.classes.tolist(), by_class, strict=True))
    }


def _add(
    varied: CaseSums, resampled: CaseSums, attack: int, found: _ClassSums, times: Ints
) -> None:
    varied.rows[:, attack] += found.rows
    varied.outlying[:, attack] += found.outlying
    varied.z[:, attack] += found.z
    varied.repeats[:, attack] += found.repeats
    resampled.rows[:, attack] += times * found.rows
    resampled.outlying[:, attack] += times[:, None] * found.resampled_outlying
    resampled.z[:, attack] += times[:, None, None] * found.z[AS_SET]
    resampled.repeats[:, attack] += times * found.repeats[AS_SET]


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
