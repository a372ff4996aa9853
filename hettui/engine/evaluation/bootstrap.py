"""95% intervals by the block bootstrap (Künsch, 1989), since neighbouring flows are dependent.

The rows are cut into contiguous blocks, and a resample says how often it drew each block. So any
figure that follows from counts is resampled by one matrix product of weights and counts by block.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TypeVar

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints, run_bounds

K = TypeVar("K")

BLOCKS = 32
"""Few and long, as in the method of batch means, so that a burst seldom spans two."""
FEWEST_BLOCKS = 5
"""A class that fills fewer of the table's blocks is cut into this many of its own."""
RESAMPLES = 1000
_TAIL = 0.025


@dataclass(frozen=True, eq=False)
class Stratum:
    """One class's rows, in blocks, and how often each resample draws each block."""

    rows: Ints
    """Positions, block by block. They ascend, unless rows were grouped."""
    bounds: Ints
    """Where in `rows` each block starts, and then their count. No block is empty."""
    draws: Ints
    """Resamples by blocks. The first resample is the data itself: it draws each block once."""
    cases: int
    """How many rows there are, with those of one group counted as one."""

    @property
    def sizes(self) -> Ints:
        """The rows in each block."""
        return np.diff(self.bounds)

    def blocks(self) -> Iterator[Ints]:
        """The positions in each block."""
        return (self.rows[start:stop] for start, stop in pairwise(self.bounds))

    def resampled(self, counts: Floats | Ints) -> Floats:
        """Totals in each resample, from `counts` that has a line for each block."""
        totals: Floats = self.draws.astype(float) @ counts
        return totals


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The resamples of one labelled table. Figures that share them can be compared in pairs."""

    strata: dict[int, Stratum]
    """By class number. A class with no rows has none."""
    blocks: int
    """How many blocks the whole table is cut into."""

    @classmethod
    def of(
        cls, labels: Ints, resamples: int = RESAMPLES, seed: int = 0, groups: Ints | None = None
    ) -> "Bootstrap":
        """Resample rows of these classes, which are in analysis order. A negative class is out.

        `groups` numbers the rows in order of first appearance, with one number for the copies of
        a row. Copies share a block, wherever they lie, and so add no certainty.
        """
        random = np.random.default_rng(seed)
        numbers = None if groups is None else np.flatnonzero(np.bincount(groups))
        units = len(labels if numbers is None else numbers)
        blocks = max(min(BLOCKS, units), 1)
        cuts = np.linspace(0, units, blocks + 1).astype(int)
        if numbers is not None:
            cuts = np.append(numbers[cuts[:-1]], numbers[-1] + 1)
        shared = _draws(blocks, resamples, random)
        strata = {}
        for label, members in _rows_by_class(labels):
            rows = members if groups is None else members[groups[members].argsort(kind="stable")]
            keys = rows if groups is None else groups[rows]
            runs = None if groups is None else run_bounds(keys)
            cases = len(rows) if runs is None else len(runs) - 1
            bounds = keys.searchsorted(cuts.astype(keys.dtype))
            sizes = np.diff(bounds)
            if effective_count(sizes) >= FEWEST_BLOCKS:
                strata[label] = Stratum(rows, np.unique(bounds), shared[:, sizes > 0], cases)
            else:
                own = min(FEWEST_BLOCKS, cases)
                starts = np.linspace(0, cases, own + 1).astype(int)
                strata[label] = Stratum(
                    rows,
                    starts if runs is None else runs[starts],
                    _draws(own, resamples, random),
                    cases,
                )
        return cls(strata, blocks)

    def estimate(
        self, value: float, resampled: Floats, *sides: Sequence[int], least: float = 0.0
    ) -> "Estimate":
        """A figure between `least` and 1, given its value in each resample.

        Each of `sides` lists classes that count together in it, as attacks and normal rows do.
        Its interval is no surer than the side with the fewest blocks allows.
        """
        sizes = [np.concatenate([self.strata[label].sizes for label in side]) for side in sides]
        blocks = min(self.blocks, *map(effective_count, sizes))
        rows = min(sum(self.strata[label].cases for label in side) for side in sides)
        return Estimate(float(value), resampled[1:], blocks, rows, least)

    def share(self, value: float, resampled: Floats, *sides: Sequence[int]) -> "Estimate":
        """As `estimate`, for a share of the first side's rows, such as recall."""
        cases = sum(self.strata[label].cases for label in sides[0])
        return replace(self.estimate(value, resampled, *sides), trials=cases)

    def among(self, labels: Collection[int]) -> "Bootstrap":
        """The same resamples, of only these classes' rows."""
        return replace(self, strata={k: one for k, one in self.strata.items() if k in labels})

    def mean(self, values: Floats, weights: Floats | Bools) -> Floats:
        """The weighted mean of a value for each row, in each resample."""
        rows, starts, draws = self._stacked
        sums = np.add.reduceat(np.column_stack([values * weights, weights])[rows], starts)
        return ratio(*(draws @ sums).T)

    @cached_property
    def _stacked(self) -> tuple[Ints, Ints, Floats]:
        """The rows of all strata, where each block starts among them, and each block's draws."""
        strata = self.strata.values()
        sizes = np.concatenate([stratum.sizes for stratum in strata])
        rows = np.concatenate([stratum.rows for stratum in strata])
        draws = np.hstack([stratum.draws for stratum in strata], dtype=float)
        return rows, sizes.cumsum() - sizes, draws


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure with its 95% interval."""

    value: float
    resampled: Floats
    """Its value in each resample; NaN where a resample lacks the rows for it."""
    blocks: float
    """The effective number of blocks behind it."""
    rows: int
    """The rows behind it, or 0 if it is a difference."""
    least: float = 0.0
    """The lowest that it can be: 0 for a share, and -1 for MCC or a difference. The most is 1."""
    trials: float = 0
    """For a share of rows, their number: it is no surer than if they were independent."""

    @property
    def low(self) -> float:
        """The lower end of the interval."""
        return self.interval[0]

    @property
    def high(self) -> float:
        """The upper end of the interval."""
        return self.interval[1]

    @cached_property
    def interval(self) -> tuple[float, float]:
        """Wilson's interval at the effective sample size that the resamples' variance implies.

        With Student's t for few blocks (Korn and Graubard, 1998). A percentile interval is too
        narrow when the attacks come in a few bursts.
        """
        from scipy.special import ndtri, stdtrit  # every view imports this module

        known = self.resampled[~np.isnan(self.resampled)]
        if math.isnan(self.value) or not len(known):
            return math.nan, math.nan
        blocks = max(self.blocks, 2)
        span = 1 - self.least
        variance = known.var() / span**2 * blocks / (blocks - 1)
        ends = _wilson((self.value - self.least) / span, variance * stdtrit(blocks - 1, _TAIL) ** 2)
        # At either limit, Wilson's interval spans everything if the resamples vary at all.
        tail = _TAIL if self.value in (self.least, 1) else 0
        low, high = (self.least + span * ends).clip(*np.quantile(known, [tail, 1 - tail])).tolist()
        if self.trials and 0 < self.value < 1:
            # A few blocks can agree by chance, and their resamples then hardly vary.
            binomial = self.value * (1 - self.value) / self.trials
            ends = _wilson(self.value, binomial * ndtri(_TAIL) ** 2)
            low = min(low, float(ends[0]))
            high = max(high, float(ends[1]))
        if self.rows and self.value in (self.least, 1):
            # No resample can show an error that the rows lack, so take Clopper and Pearson's bound.
            doubt = span * (1 - _TAIL ** (1 / self.rows))
            low = min(low, max(self.value - doubt, self.least))
            high = max(high, min(self.value + doubt, 1.0))
        return min(low, self.value), max(high, self.value)

    def columns(self, name: str) -> dict[str, float]:
        """As cells of a table: `name`, `name_low` and `name_high`."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The paired difference. Both must come from one `Bootstrap`."""
        blocks = min(self.blocks, other.blocks)
        return Estimate(self.value - other.value, self.resampled - other.resampled, blocks, 0, -1.0)

    @classmethod
    def mean(cls, parts: Sequence["Estimate"]) -> "Estimate":
        """The mean of figures, each counted once. One that a resample lacks keeps its value."""
        filled = [np.where(np.isnan(one.resampled), one.value, one.resampled) for one in parts]
        return cls(
            value=float(np.mean([one.value for one in parts])),
            resampled=np.mean(filled, axis=0),
            blocks=min(sum(one.blocks for one in parts), BLOCKS),
            rows=sum(one.rows for one in parts),
        )

    @classmethod
    def pooled(cls, seeds: Sequence["Estimate"]) -> "Estimate":
        """One figure from runs with different seeds, which take the resamples in turn."""
        resampled = seeds[0].resampled.copy()
        for turn, seed in enumerate(seeds):
            resampled[turn :: len(seeds)] = seed.resampled[turn :: len(seeds)]
        value = float(np.mean([seed.value for seed in seeds]))
        return replace(seeds[0], value=value, resampled=resampled)

    @classmethod
    def over_splits(cls, runs: Sequence["Estimate"], holdout: float) -> "Estimate":
        """One figure from runs that each held out another random `holdout` of the rows.

        The splits overlap, so the variance of one falls only by Nadeau and Bengio's (2003) factor.
        That variance is the resamples' or the runs', whichever is greater.
        """
        pooled = cls.pooled(runs)
        known = pooled.resampled[~np.isnan(pooled.resampled)]
        if len(runs) < 2 or not holdout or not len(known) or not known.var():
            return pooled
        between = np.var([run.value for run in runs], ddof=1)
        within = known.var() - between * (len(runs) - 1) / len(runs)
        factor = min(1 / len(runs) + holdout / (1 - holdout), 1)
        scale = math.sqrt(factor * max(within, between) / known.var())
        trials = pooled.trials / factor
        resampled = pooled.value + (pooled.resampled - pooled.value) * scale
        return replace(pooled, resampled=resampled.clip(pooled.least, 1), trials=trials)


UNKNOWN = Estimate(math.nan, np.full(RESAMPLES, np.nan), 0, 0)
"""A figure that the rows cannot give."""


def pool(runs: Sequence[Mapping[K, Estimate]], holdout: float) -> dict[K, Estimate]:
    """The first run's figures, each over the runs that have it. `holdout` 0 is a fixed test."""
    pooled = {}
    for key in runs[0]:
        known = [run[key] for run in runs if not math.isnan(run.get(key, UNKNOWN).value)]
        pooled[key] = Estimate.over_splits(known, holdout) if known else UNKNOWN
    return pooled


def as_columns(figures: Mapping[str, Estimate]) -> dict[str, float]:
    """A line of a table: each figure's value, and then the ends of each interval."""
    cells = {name: figure.value for name, figure in figures.items()}
    for name, figure in figures.items():
        cells |= figure.columns(name)
    return cells


def effective_count(sizes: Ints) -> float:
    """Kish's effective number of blocks: how many equal ones would vary as these do."""
    shares = sizes / sizes.sum()
    return float(1 / (shares @ shares))


def ratio(part: Floats, whole: Floats) -> Floats:
    """`part / whole`, and NaN where a resample has nothing to divide by."""
    return part / np.where(whole > 0, whole, np.nan)


def _wilson(share: float, squared_margin: float) -> Floats:
    spread = share * (1 - share)
    if not squared_margin:
        return np.full(2, share)
    centre = share * spread + squared_margin / 2
    reach = math.sqrt(squared_margin * spread**2 + squared_margin**2 / 4)
    return np.array([(centre + side) / (spread + squared_margin) for side in (-reach, reach)])


def _draws(blocks: int, resamples: int, random: np.random.Generator) -> Ints:
    draws = random.multinomial(blocks, np.full(blocks, 1 / blocks), resamples + 1)
    draws[0] = 1
    return draws.astype(np.int8)  # a count is at most BLOCKS


def _rows_by_class(labels: Ints) -> Iterator[tuple[int, Ints]]:
    order = np.argsort(labels, kind="stable").astype(np.min_scalar_type(len(labels)))
    starts = np.flatnonzero(np.diff(labels[order])) + 1
    for rows in np.split(order, starts):
        if len(rows) and labels[rows[0]] >= 0:
            yield int(labels[rows[0]]), rows
